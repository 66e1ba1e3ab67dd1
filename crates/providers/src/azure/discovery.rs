//! Finding a cluster's resources, and those that its controllers made.

use std::collections::{BTreeMap, BTreeSet};

use async_trait::async_trait;
use futures::future::try_join_all;
use hullwright_model::cloud::Tags;
use hullwright_model::{Error, Result};
use serde_json::Value;

use super::ids::{self, same};
use super::model::{CONTRIBUTOR, MINIMAL, NETWORK_CONTRIBUTOR, Names, SUBNET_TAG};
use super::{Azure, found, id_of, is_controllers, is_restored_disk, maker, name_taken, references};
use crate::cloud::{Discovery, Features, Found, Json, Kind, tags};

/// Descriptions by their ids in lower case.
type Bodies = BTreeMap<String, Value>;

#[async_trait]
impl Discovery for Azure {
    async fn anchors(&self) -> Result<Vec<Found>> {
        let mut bodies = self.arm.list(&ids::collection(&self.root, &ids::ANCHOR)).await?;
        bodies.retain(|it| {
            maker(it).is_some_and(|by| same(&Names(by).anchor().name, it.text("name")))
        });
        bodies.retain(|it| self.searched.is_empty() || it["location"] == self.searched);
        Ok(bodies.into_iter().map(|body| found(&ids::ANCHOR, body)).collect())
    }

    async fn anchor(&self) -> Result<Option<Found>> {
        let (name, location, groups) = (&self.cluster, &self.location, self.namesakes.join(", "));
        if !groups.is_empty() {
            let why = format!("each of these resource groups has a cluster named {name}: {groups}");
            return Err(Error::usage(why).hint("choose one by its cluster file, with -f"));
        }
        match self.arm.get(&self.id(&self.names().anchor())).await? {
            Some(body) if !self.is_ours(&body) => Err(name_taken(&body)),
            Some(body) if body["location"] != *location => Err(Error::failed(format!(
                "the cluster {name} in the resource group {} is in {}, not {location}",
                ids::name_of(&self.group),
                body.text("location"),
            ))
            .hint("a cluster cannot move; a second one needs another name or provider.azure.resourceGroup")),
            body => Ok(body.map(|body| found(&ids::ANCHOR, body))),
        }
    }

    async fn list(&self, uses: Features) -> Result<Vec<Found>> {
        let Some(group) = self.arm.get(&self.group).await? else { return Ok(Vec::new()) };
        let mut kinds = Vec::from(ids::LISTED.map(|(kind, _)| kind));
        kinds.retain(|kind| uses.balancer || **kind != ids::BALANCER);
        kinds.retain(|kind| uses.integration || **kind != ids::IDENTITY);
        let (mut bodies, names) = (self.lists(&kinds).await?, self.names());
        let mut shared =
            vec![ids::FIREWALL.key(names.0), ids::NETWORK.key(names.0), names.members()];
        shared.extend(uses.integration.then(|| names.identity()));
        self.fill_gaps(&mut bodies, &Vec::from_iter(shared.iter().map(|it| self.id(it)))).await?;
        // A group may be made in a location that then refuses all else, and holds resources of any.
        let is_here = group["location"] == self.location
            || bodies.values().any(|it| it["location"] == self.location && self.is_ours(it));
        let is_own = |body: &Value| self.is_ours(body) && body["location"] == self.location;
        let restored = bodies.iter().filter(|(_, body)| is_restored_disk(body));
        let restored: BTreeSet<_> = restored.map(|(id, _)| id.clone()).collect();
        bodies.retain(|id, body| is_own(body) && !same(id, &self.id(&names.anchor())));
        let mut all = self.described(bodies);
        self.add_power_states(&mut all).await?;

        let mut parts =
            Vec::from_iter(all.iter().filter_map(|it| self.swapped_disk(it, &restored)));
        for identity in all.iter().filter(|it| it.is_a(&ids::IDENTITY)) {
            parts.extend(self.grants(identity).await?);
        }
        parts.extend(
            (self.is_ours(&group) && !self.borrows_group && is_here)
                .then(|| found(&ids::GROUP, group)),
        );
        Ok([all, parts].concat())
    }

    /// The controllers give what they make the cluster's id, and never say which resource it is.
    async fn made_by_controllers(&self, cluster_id: &str, _: Features) -> Result<Vec<Found>> {
        let bodies = self.lists(&[&ids::BALANCER, &ids::ADDRESS, &ids::DISK]).await?;
        let mut all = self.described(bodies);
        all.retain(|it| it.tag(tags::ID) == Some(cluster_id) && it.tag(tags::RESOURCE).is_none());
        all.iter_mut().filter(|it| it.is_a(&ids::DISK)).for_each(|it| it.key.kind = &ids::VOLUME);
        all.iter_mut().for_each(|it| it.is_copy = !is_controllers(it, cluster_id));
        Ok(all)
    }

    async fn volumes_by_name(&self) -> Result<Vec<Tags>> {
        if self.arm.get(&self.group).await?.is_none() {
            return Ok(Vec::new());
        }
        let mut disks = self.described(self.lists(&[&ids::DISK]).await?);
        disks.retain(|it| it.tag(tags::CLUSTER) == Some(&self.cluster));
        Ok(disks.into_iter().map(|it| it.tags).collect())
    }
}

impl Azure {
    pub(super) async fn lists(&self, kinds: &[&Kind]) -> Result<Bodies> {
        let paths: Vec<_> = kinds.iter().map(|kind| ids::collection(&self.group, kind)).collect();
        let lists = try_join_all(paths.iter().map(|path| self.arm.list(path))).await?;
        Ok(lists.into_iter().flatten().map(|body| (id_of(&body), body)).collect())
    }

    fn described(&self, bodies: Bodies) -> Vec<Found> {
        let describe = |(id, body): (String, _)| Some(found(ids::kind_in(&self.group, &id)?, body));
        bodies.into_iter().filter_map(describe).collect()
    }

    /// Lists lag, and reads by name do not. This asks for what the lists left out of the
    /// `expected` ids, and of all that our resources point to.
    async fn fill_gaps(&self, bodies: &mut Bodies, expected: &[String]) -> Result<()> {
        let mut asked = BTreeSet::new();
        loop {
            let linked = bodies.values().filter(|body| self.is_ours(body)).flat_map(references);
            let all = linked.chain(expected.iter().map(String::as_str)).map(str::to_lowercase);
            let mut missing: Vec<_> = all.filter(|id| !bodies.contains_key(id)).collect();
            missing
                .retain(|id| ids::kind_in(&self.group, id).is_some() && asked.insert(id.clone()));
            if missing.is_empty() {
                return Ok(());
            }
            let read = try_join_all(missing.iter().map(|id| self.arm.get(id))).await?;
            bodies.extend(missing.into_iter().zip(read).filter_map(|(id, body)| Some((id, body?))));
        }
    }

    /// Only the list of a whole subscription has them.
    async fn add_power_states(&self, all: &mut [Found]) -> Result<()> {
        let mut machines: Vec<_> = all.iter_mut().filter(|it| it.is_a(&ids::MACHINE)).collect();
        if machines.is_empty() {
            return Ok(());
        }
        let path = format!("{}?statusOnly=true", ids::collection(&self.root, &ids::MACHINE));
        let listed = match self.arm.list(&path).await {
            Err(error) if error.status == 403 => Vec::new(),
            listed => listed?,
        };
        let view = |it: &Value| (id_of(it), it.at("properties/instanceView").clone());
        let views = &BTreeMap::from_iter(listed.iter().map(view));
        let fill = machines.iter_mut().map(|machine| async move {
            let view = match views.get(&machine.id).filter(|view| !view.is_null()) {
                Some(view) => Some(view.clone()),
                None => self.arm.get(&format!("{}/instanceView", self.id(&machine.key))).await?,
            };
            machine.detail["properties"]["instanceView"] = view.unwrap_or_default();
            Result::Ok(())
        });
        try_join_all(fill.collect::<Vec<_>>()).await.map(drop)
    }

    /// A disk that someone put in place of ours, as a restore does, meets the need for one.
    fn swapped_disk(&self, machine: &Found, restored: &BTreeSet<String>) -> Option<Found> {
        let key = self.names().key(&ids::DISK, &machine.key.name);
        let name = machine.text("properties/storageProfile/osDisk/name");
        let is_swapped = machine.is_a(&ids::MACHINE)
            && (!same(name, &key.name) || restored.contains(&self.id(&key).to_lowercase()));
        is_swapped.then(|| Found { is_foreign: true, ..machine.part(key, Value::Null) })
    }

    async fn grants(&self, identity: &Found) -> Result<Vec<Found>> {
        let subnet = identity.tag(SUBNET_TAG).and_then(|names| {
            let [group, network, subnet] = Vec::from_iter(names.split('/')).try_into().ok()?;
            let group = format!("{}/resourceGroups/{group}", self.root);
            Some(format!("{}/subnets/{subnet}", ids::id_in(&group, &ids::NETWORK.key(network))))
        });
        let (principal, group) = (identity.text("properties/principalId"), Some(&self.group));
        let mut all = vec![(ids::ROLE.key(MINIMAL.name), ids::role_id(&self.group, &self.cluster))];
        let on = [(MINIMAL, group), (CONTRIBUTOR, group), (NETWORK_CONTRIBUTOR, subnet.as_ref())];
        all.extend(on.iter().flat_map(|&(it, on)| Some((it.key(), it.grant_id(on?, principal)))));
        let mut grants = Vec::new();
        for (key, id) in all {
            grants
                .extend(self.arm.get(&id).await?.map(|it| Found { id, ..identity.part(key, it) }));
        }
        Ok(grants)
    }
}
