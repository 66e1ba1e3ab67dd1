//! The user's hosts, as the engine asks of any provider.

use std::mem::replace;
use std::sync::Arc;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures::future::join_all;
use hullwright_host::{Host, OpenSsh, Output};
use hullwright_model::cloud::DesiredInfra;
use hullwright_model::{
    Context, Error, HostId, Inventory, Machine, MachineSpec, NetworkStatus, Place, Record, Result,
    Role, lease, record, shell,
};
use itertools::Itertools;

use super::discovery::{Hosts, SCRIPT_DEADLINE};
use super::matching::MatchedHost;
use super::{Route, Ssh, report};
use crate::{LeaseStore, Progress, Provider, SshTarget};

/// A host that was lost on the way and took this long to fail is not tried again for a while.
const SLOW_FAILURE: Duration = Duration::from_secs(8);
const RESPITE: Duration = Duration::from_secs(60);

impl Ssh {
    /// The id that the hosts bear: the record's, or that of nodes whose control planes are lost.
    fn id_on(&self, hosts: &Hosts) -> Option<String> {
        let expected = self.wanted.as_ref().map_or("", |cluster| &cluster.id);
        let all = hosts.reports().flat_map(|it| &it.identity).filter(|it| it.cluster == self.name);
        let borne = all.map(|it| &it.cluster_id).find(|id| expected.is_empty() || *id == expected);
        hosts.record.as_ref().map(|record| &record.cluster.id).or(borne).cloned()
    }

    /// The hosts of a role that may be written to: the nodes first, and then by name.
    fn writable(&self, hosts: &Hosts, role: Role) -> Vec<(MatchedHost, Arc<OpenSsh>)> {
        let id = self.id_on(hosts);
        let usable = hosts.kept().filter(|it| it.barred.is_none() && it.machine.role == role);
        let mut ours =
            Vec::from_iter(usable.filter_map(|it| Some((it, hosts.reached(&it.login)?))));
        ours.retain(|(_, (_, it))| {
            it.identity.iter().all(|it| Some(&it.cluster_id) == id.as_ref())
        });
        ours.sort_by_key(|&(host, (_, it))| (it.identity.is_none(), &host.machine.name));
        ours.into_iter().map(|(host, (login, _))| (host.clone(), login.clone())).collect()
    }

    /// None if no host answers, as while the only one reboots. Nobody can take the lease then.
    async fn on_first_host(&self, script: &str) -> Result<Option<(String, Output)>> {
        let hosts = self.discovered().await?;
        let by_role = [Role::ControlPlane, Role::Worker].map(|role| self.writable(&hosts, role));
        drop(hosts);
        for (host, login) in by_role.into_iter().find(|it| !it.is_empty()).unwrap_or_default() {
            if let Some(Ok(output)) = login.run_within(script, SCRIPT_DEADLINE).await {
                return Ok(Some((host.machine.name, output)));
            }
        }
        Ok(None)
    }
}

fn succeeded(output: &Output, what: &str) -> Result<()> {
    let error = Error::failed(format!("{what}: {}", output.stderr.trim()));
    let hint = "fix the cause there, and run the command again";
    if output.status == 0 { Ok(()) } else { Err(error.hint(hint)) }
}

fn not_ours(name: &str) -> Error {
    Error::failed(format!("{name} is a host of yours, which hullwright neither creates nor powers"))
}

/// The lease is the file that the engine keeps on each control plane. Taking it on the first that
/// answers covers the time before there is a cluster.
#[async_trait]
impl LeaseStore for Ssh {
    async fn read_lease(&self) -> Result<Option<String>> {
        let mut hosts = self.discovered().await?;
        if !replace(&mut hosts.lease_was_read, true) {
            let first = self.writable(&hosts, Role::ControlPlane).into_iter().next();
            return Ok(first.and_then(|(host, _)| hosts.reached(&host.login)?.1.lease.clone()));
        }
        drop(hosts);
        let script = lease::read_on_node();
        let Some((name, output)) = self.on_first_host(&script).await? else { return Ok(None) };
        let text = output.printed().context(format!("{name}: cannot read the lease"))?;
        Ok(Some(text.trim_end().to_owned()).filter(|text| !text.is_empty()))
    }

    async fn swap_lease(&self, current: Option<&str>, new: Option<&str>) -> Result<bool> {
        let script = lease::swap_on_node(current, new).render();
        let Some((name, output)) = self.on_first_host(&script).await? else { return Ok(true) };
        if output.stdout.trim() == lease::CHANGED {
            return Ok(false);
        }
        succeeded(&output, &format!("{name}: cannot write the lease"))?;
        // Until now, another run could have changed what the hosts told us.
        let mut hosts = self.hosts.lock().await;
        if new.is_some() && !replace(&mut hosts.lease_was_taken, true) {
            hosts.is_current = false;
        }
        Ok(true)
    }
}

#[async_trait]
impl Provider for Ssh {
    fn place(&self) -> Place {
        let cluster = self.wanted.as_ref().or(self.remembered.as_ref().map(|it| &it.cluster));
        let Route { user, bastion, .. } = cluster.map(|it| self.route_for(it)).unwrap_or_default();
        let region = bastion.map_or("direct".into(), |login| format!("behind {}", login.place()));
        Place { provider: "ssh".into(), account: user.unwrap_or("default".into()), region }
    }

    fn owns_machines(&self) -> bool {
        false
    }

    async fn observe(&self) -> Result<Inventory> {
        let hosts = self.discovered().await?;
        let network = self
            .id_on(&hosts)
            .zip(hosts.endpoint)
            .map(|(cluster_id, api_endpoint)| NetworkStatus::remote(cluster_id, api_endpoint));
        let machines = hosts.kept().map(|host| host.machine.clone()).collect();
        Ok(Inventory { network, machines, record: hosts.record.as_ref().map(Record::to_json) })
    }

    fn run_at_login(&self, script: String) {
        self.first_script.get_or_init(|| report::followed_by(&script));
    }

    async fn take_login_output(&self, machine: &Machine) -> Option<String> {
        let hosts = self.hosts.lock().await;
        let host = hosts.of(machine).ok().filter(|host| host.barred.is_none())?;
        hosts.reached(&host.login)?.0.take_aside()
    }

    async fn save_record(&self, text: &str) -> Result<()> {
        let record = Record::parse(text)?;
        let mut holders = self.writable(&*self.discovered().await?, Role::ControlPlane);
        holders.retain(|(host, _)| record.nodes.iter().any(|node| node.name == host.machine.name));
        let script = &shell::store(record::PATH_ON_NODE, text).render();
        let stores = holders.iter().map(|(MatchedHost { machine, .. }, login)| async move {
            let name = &machine.name;
            match login.run_within(script, SCRIPT_DEADLINE).await {
                Some(Ok(output)) => Ok(succeeded(&output, &format!("{name} cannot store it"))),
                Some(Err(error)) => Err(format!("\n  {name}: {error}")),
                None => Err(format!("\n  {name} does not answer")),
            }
        });
        // One that was lost on the way gets its copy from the next run.
        let (reached, lost): (Vec<_>, String) =
            join_all(stores).await.into_iter().partition_result();
        let none =
            || Error::failed(format!("no control plane can be reached to hold the record{lost}"));
        reached.into_iter().reduce(Result::and).ok_or_else(none)??;
        self.set_record(&mut *self.hosts.lock().await, Some(record));
        Ok(())
    }

    async fn create(&self, it: &MachineSpec, _: Option<&DesiredInfra>, _: Progress) -> Result<()> {
        Err(not_ours(&it.name))
    }

    async fn start(&self, machine: &str) -> Result<()> {
        Err(not_ours(machine))
    }

    async fn stop(&self, machine: &str) -> Result<()> {
        Err(not_ours(machine))
    }

    /// The machine stays as it is; it is only no longer the cluster's.
    async fn destroy(&self, machine: &str) -> Result<()> {
        self.hosts.lock().await.released.insert(machine.into());
        Ok(())
    }

    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>> {
        let mut hosts = self.discovered().await?;
        let host = hosts.of(machine)?;
        host.barred.clone().map_or(Ok(()), Err)?;
        let (place, route) = (host.login.place(), hosts.route.clone());
        let visit = hosts.visits.get_mut(&place).expect("a host that is not barred was visited");
        let (login, _) = visit.outcome.clone()?;
        if !replace(&mut visit.lent, true) && !login.is_closed() {
            return Ok(login);
        }
        if let Some((_, error)) = visit.lost.clone().filter(|(when, _)| when.elapsed() < RESPITE) {
            return Err(error);
        }
        drop(hosts);

        let (started, pins) = (Instant::now(), Vec::from_iter(login.host_key().cloned()));
        let again = self.dialer.dial(&route, login.destination().login(), &pins, ":").await;
        let was_slow = started.elapsed() > SLOW_FAILURE;
        let mut hosts = self.hosts.lock().await;
        let visit = hosts.visits.get_mut(&place).expect("no visit is forgotten");
        match (&again, &mut visit.outcome) {
            (Ok(again), Ok((login, _))) => *login = again.clone(),
            (Err(error), _) if was_slow => visit.lost = Some((Instant::now(), error.clone())),
            _ => {}
        }
        Ok(again?)
    }

    async fn ssh_target(&self, machine: &Machine) -> Result<SshTarget> {
        let hosts = self.discovered().await?;
        Ok(hosts.route.ssh_target(&hosts.of(machine)?.login, HostId::parse(&machine.id).key))
    }

    /// The hosts have been reset by then, and the record has gone with that.
    async fn delete(&self, _: bool) -> Result<Vec<String>> {
        self.hosts.lock().await.record = None;
        (self.keep)(None);
        Ok(Vec::new())
    }
}
