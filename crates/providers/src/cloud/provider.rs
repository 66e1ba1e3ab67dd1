//! A cloud, as the engine asks of any provider.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hullwright_host::Host;
use hullwright_model::cloud::ResourceAction::{Remove, RemoveWithData};
use hullwright_model::cloud::{
    Bill, Blueprint, DesiredInfra, Estimate, InfraPlan, ResourceChange, Tags,
};
use hullwright_model::{
    Cluster, Error, Inventory, Machine, MachineNetwork, MachineSpec, NetworkStatus, Place, Power,
    Record, Result,
};
use itertools::Itertools;
use jiff::{SignedDuration, Timestamp};

use super::compare::{compare, desire, outlives_machine};
use super::{Category, Cloud, Driver, Found, bills, summary, tags};
use crate::{Billing, Infrastructure, Progress, Provider, SshTarget};

/// From a machine's start to its first login.
const BOOT_TIME: SignedDuration = SignedDuration::from_mins(3);

impl<D: Driver> Cloud<D> {
    fn inventory(&self) -> Inventory {
        let state = self.state();
        let resources = &state.cache.resources;
        let (mut machines, mut nodes, mut entrances) = (Vec::new(), Vec::new(), Vec::new());
        for found in resources.of(Category::Machine) {
            let known = tags::node_of(found).zip(self.driver.instance(found, resources));
            let Some((node, instance)) = known else { continue };
            let address = instance.private;
            if tags::is_of_control_plane(found) {
                entrances.push((!instance.is_on, instance.public.unwrap_or(address)));
            }
            nodes.push(node.clone());
            let MachineSpec { name, pool, role } = node;
            let power = if instance.is_on { Power::On } else { Power::Off };
            machines.push(Machine { id: instance.id, name, pool, role, address, power });
        }
        let summarized = || summary::record(resources.anchor()?, &self.target.provider, nodes);
        let record = state.record.clone().or_else(summarized);
        let cluster = record.as_ref().map(|it| &it.cluster).or(self.target.wanted.as_ref());
        let port = cluster.map_or(0, |cluster| cluster.distribution.info().api_port);
        let entrance = entrances.into_iter().min_by_key(|(is_off, _)| *is_off);
        let network = state.cache.existing_id().map(|cluster_id| NetworkStatus {
            cluster_id,
            api_endpoint: (entrance.map_or([0; 4].into(), |(_, address)| address), port).into(),
            up: true,
            links: Default::default(),
            services: Vec::new(),
        });
        Inventory { network, machines, record: record.map(|record| record.to_json()) }
    }

    async fn power(&self, node: &str, is_on: bool) -> Result<()> {
        let machine = self.state().cache.machine(node)?;
        let now = self.driver.power(&machine, is_on).await?;
        let mut state = self.state();
        state.cache.insert(now);
        state.logins.retain(|place, _| !place.starts_with(&format!("{node} ")));
        Ok(())
    }
}

#[async_trait]
impl<D: Driver> Provider for Cloud<D> {
    fn place(&self) -> Place {
        self.driver.place()
    }

    fn infrastructure(&self) -> Option<&dyn Infrastructure> {
        Some(self)
    }

    async fn check(&self, _: &MachineNetwork, desired: Option<&DesiredInfra>) -> Result<()> {
        let lacks_key = |it: &DesiredInfra| !it.new.is_empty() && it.blueprint.keys.is_empty();
        if !desired.is_some_and(lacks_key) || self.target.provider.adds_key() {
            return Ok(());
        }
        Err(Error::refused("you have no SSH key for the new machines")
            .hint("make one with `ssh-keygen -t ed25519`, or name one in access.identityFile"))
    }

    async fn observe(&self) -> Result<Inventory> {
        self.refresh().await?;
        self.visited.get_or_init(|| self.visit_control_planes()).await;
        Ok(self.inventory())
    }

    async fn recall(&self) -> Result<Inventory> {
        Ok(self.inventory())
    }

    async fn set_up_network(
        &self,
        _: &MachineNetwork,
        desired: Option<&DesiredInfra>,
        progress: Progress,
    ) -> Result<()> {
        // `start` reviews nothing, and a cloud's network is never down.
        let Some(desired) = desired else { return Ok(()) };
        self.set_up(desired, &progress).await
    }

    async fn save_record(&self, record: &str) -> Result<()> {
        let record = Record::parse(record)?;
        let summary = summary::of(&record.cluster, record.established);
        self.learn(Some(record));
        self.seal().await?;
        self.write_pins().await?;
        let is_stale = |it: &Found| summary.iter().any(|(tag, value)| it.tag(tag) != Some(value));
        let Some(anchor) = self.anchor().filter(|it| is_stale(it)) else { return Ok(()) };
        self.retag(&anchor, &summary, &Tags::new()).await
    }

    async fn create(
        &self,
        machine: &MachineSpec,
        desired: Option<&DesiredInfra>,
        progress: Progress,
    ) -> Result<()> {
        let placed = desired.and_then(|it| Some((it.blueprint.place(machine)?, it)));
        let (placed, desired) = placed.ok_or(Error::failed("no pool of the file has it"))?;
        let resources = tags::machines::<D>(&desired.blueprint, &[placed]);
        self.ensure_all(desired, &resources, &progress).await
    }

    async fn start(&self, machine: &str) -> Result<()> {
        self.power(machine, true).await
    }

    async fn stop(&self, machine: &str) -> Result<()> {
        self.power(machine, false).await
    }

    async fn destroy(&self, machine: &str) -> Result<()> {
        self.state().unpinned.retain(|(found, _)| found.key.name != machine);
        let its = self.owned(|found| found.node() == Some(machine) && !outlives_machine(found));
        self.remove_all(its).await.map(drop)
    }

    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>> {
        Ok(self.log_in(&machine.name).await?)
    }

    async fn ssh_target(&self, machine: &Machine) -> Result<SshTarget> {
        self.target_of(&machine.name).await
    }

    async fn delete(&self, with_volumes: bool) -> Result<Vec<String>> {
        let kept = self.delete_all(with_volumes).await?;
        (self.target.keep)(None);
        self.state().record = None;
        Ok(kept)
    }
}

#[async_trait]
impl<D: Driver> Infrastructure for Cloud<D> {
    async fn review(&self, cluster: &Cluster, nodes: &[MachineSpec]) -> Result<InfraPlan> {
        let own_keys = self.own_keys().await;
        let blueprint = Blueprint::of(cluster, &own_keys[..own_keys.len().min(1)]);
        let recorded = self.inventory().record.map(|text| Record::parse(&text)).transpose()?;
        let desired = desire(blueprint, recorded.as_ref());
        let (plan, desired) = compare(&self.driver, &self.state().cache, desired, nodes);
        self.refuse_lockout(cluster, !desired.new.is_empty()).await?;
        let is_changed = recorded.is_none_or(|record| {
            record.cluster.network != cluster.network || record.cluster.access != cluster.access
        });
        if is_changed || !desired.new.is_empty() || !plan.changes.is_empty() {
            let check = || self.driver.check(&desired.blueprint, &desired.new);
            self.checked.get_or_try_init(check).await?;
        }
        Ok(InfraPlan { desired: Some(desired.into()), ..plan })
    }

    async fn prune(&self, desired: &DesiredInfra) -> Result<()> {
        let kept = self.remove_all(self.owned(|it| desired.surplus.contains(&it.handle()))).await?;
        if kept.is_empty() {
            return Ok(());
        }
        Err(Error::failed(format!("these could not be removed:\n  {}", kept.join("\n  ")))
            .hint("take out what is not the cluster's, and apply again"))
    }

    async fn review_deletion(&self, with_volumes: bool) -> Result<Vec<ResourceChange>> {
        let mut all = self.belongings().await?;
        all.retain(|found| !found.is_copy);
        all.sort_by_key(|found| found.key.kind.wave);
        let change = |found: &Arc<Found>| {
            let with_data = found.key.change(RemoveWithData, "with all its data");
            let reason = match found.key.kind.category {
                Category::Part => return None,
                Category::Machine => return Some(ResourceChange { kind: "node", ..with_data }),
                Category::Volume => return with_volumes.then_some(with_data),
                _ if found.tag(tags::RESOURCE).is_none() => "the cluster itself made it",
                _ => found.id.rsplit('/').next().unwrap_or_default(),
            };
            Some(found.key.change(Remove, reason))
        };
        Ok(all.iter().filter_map(change).collect())
    }

    fn bills(&self, billing: Billing) -> Vec<Bill> {
        bills::found(&self.driver, &self.state().cache, billing == Billing::Stopped)
    }

    async fn estimate(&self, bills: &[Bill]) -> Result<Estimate> {
        bills::estimate(&self.driver, bills).await
    }

    fn balancer(&self) -> Option<String> {
        self.driver.balancer(&self.state().cache.resources)
    }

    fn boot_time_left(&self, node: &str) -> Duration {
        let started = self.locate(node).ok().and_then(|(_, instance, _)| instance.started);
        let left = started.map(|started| BOOT_TIME - Timestamp::now().duration_since(started));
        left.and_then(|left| left.min(BOOT_TIME).try_into().ok()).unwrap_or_default()
    }

    async fn cluster_names(&self) -> Result<Vec<String>> {
        let anchors = self.driver.anchors().await?.into_iter();
        Ok(anchors.filter_map(|mut it| it.tags.remove(tags::CLUSTER)).sorted().dedup().collect())
    }
}
