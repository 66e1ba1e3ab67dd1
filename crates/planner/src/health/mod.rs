//! What healthy means: a new workload can run and be reached.
//!
//! This judges. The engine asks the API and sends the packets that one observation cannot show.

pub mod admission;
pub mod backups;
mod forwarding;
pub mod host;
pub mod leases;
pub mod scheduling;
pub mod traffic;

use std::collections::HashSet;

pub use forwarding::PodRanges;
pub use hullwright_facts::health::{Aspect, Health, Problem, Unchecked};

use crate::addons::network::{self, coredns, routes};
use crate::addons::{cloud_integration, releases};
use crate::prelude::*;
use crate::{ApiFacts, DatastoreState, Distribution, HostFacts, Observed};

/// Those that need a pod network.
const OF_PODS: [Aspect; 4] =
    [Aspect::Scheduling, Aspect::PodNetwork, Aspect::Dns, Aspect::KubeletApi];

/// One observation of a recorded cluster.
struct Check<'a> {
    distribution: &'a dyn Distribution,
    record: &'a Record,
    observed: &'a Observed,
    lacks_network: bool,
    health: Health,
}

/// What one observation shows.
pub fn observed(distribution: &dyn Distribution, record: &Record, observed: &Observed) -> Health {
    let mut health = Health::default();
    if observed.is_stopped() {
        health.problem(Aspect::Nodes, "the cluster is stopped");
        return health;
    }
    let lacks_network = awaits_network(record, observed);
    let mut check = Check { distribution, record, observed, lacks_network, health };
    record.nodes.iter().for_each(|node| check.node(&node.name));
    check.health.add(distribution.datastore_health(observed));
    check.health.add(backups::judge(&record.cluster, observed));
    match observed.api.as_ref().map(|api| check.api(api)) {
        Ok(Ok(())) => {}
        Ok(Err(unreadable)) => check.health.unknown(Aspect::Addons, unreadable.message),
        Err(why) => {
            check.health.problem(Aspect::ControlPlane, format!("the API does not answer: {why}"));
            for aspect in [Aspect::Admission].into_iter().chain(OF_PODS) {
                check.health.skipped(aspect, "the API does not answer");
            }
        }
    }
    if observed.inventory.network.as_ref().is_some_and(|network| !network.up) {
        check.health.problem(Aspect::ControlPlane, "the API's endpoint is down");
    }
    check.health
}

/// Whether the file leaves the pod network to the user, who has yet to install one.
pub fn awaits_network(record: &Record, observed: &Observed) -> bool {
    let awaits = |node| network::awaits_users_network(&record.cluster, node);
    observed.api.as_ref().is_ok_and(|api| !api.nodes.is_empty() && api.nodes.values().all(awaits))
}

/// The first few of many names.
pub fn listed(names: &[&str]) -> String {
    const SHOWN: usize = 5;
    match names.len().saturating_sub(SHOWN) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names[..SHOWN].join(", ")),
    }
}

impl Check<'_> {
    fn node(&mut self, name: &str) {
        if let Some((aspect, problem)) = self.node_problem(name) {
            self.health.problem_on(aspect, name, format!("{name} {problem}"));
        }
        let Some(facts) = self.observed.host(name) else { return };
        let cluster = Some(self.record.cluster.network.pod_cidr);
        let node = self.observed.node(name).and_then(|node| node.pod_range()).or(cluster);
        let mut own = host::judge(name, host::printed_by(facts), PodRanges { node, cluster });
        if self.lacks_network {
            own.problems.retain(|problem| problem.aspect != Aspect::Forwarding);
        } else if facts.node.sysctl_running("net.ipv4.ip_forward") == Some("0") {
            let text = format!("{name} forwards no packets, as net.ipv4.ip_forward is 0");
            own.problem_on(Aspect::PodNetwork, name, text);
        }
        self.health.add(own);
    }

    fn node_problem(&self, name: &str) -> Option<(Aspect, String)> {
        let (observed, fault) = (self.observed, |text: String| Some((Aspect::Nodes, text)));
        let Some(machine) = observed.machine(name) else { return fault("has no machine".into()) };
        match (observed.unreadable(name), observed.unreachable(name)) {
            _ if machine.power == Power::Off => return fault("is stopped".into()),
            (Some(why), _) => return fault(format!("could not be read: {why}")),
            (_, Some(why)) => return fault(format!("is unreachable: {why}")),
            (None, None) => {}
        }
        let state =
            |name: &str| observed.host(name).map(|it| self.distribution.datastore_state(it));
        let serves = |name: &str| state(name) == Some(DatastoreState::Serving);
        let is_idle = machine.role == Role::ControlPlane && !serves(name);
        if is_idle && observed.control_planes().any(|other| serves(&other.name)) {
            let text = "is not serving, though other control planes are";
            return Some((Aspect::EtcdMembers, text.into()));
        }
        let host = observed.host(name)?;
        // The API takes most of a minute to notice these.
        if let Some(unit) = host.stopped_unit() {
            return fault(format!("is not running {unit}"));
        }
        let boot_id = host.node.boot_id();
        match observed.api.as_ref().ok()?.nodes.get(name) {
            Some(_) if self.lacks_network => None,
            Some(it) => fault(format!("is not Ready: {}", it.not_ready_since(boot_id?)?)),
            None => fault("has not joined".into()),
        }
    }

    fn api(&mut self, api: &ApiFacts) -> Result<()> {
        let cluster = &self.record.cluster;
        let mut addons = Vec::new();
        if self.lacks_network {
            let why = "no pod network is installed yet";
            OF_PODS.into_iter().for_each(|aspect| self.health.skipped(aspect, why));
        } else {
            self.health.add(scheduling::judge(&api.nodes, Some(self.record)));
            self.routes();
            addons.extend(network::problem(cluster.network.plugin, api)?);
            addons.extend(cloud_integration::problems(cluster, api)?);
            addons.drain(..).for_each(|text| self.health.problem(Aspect::Addons, text));
            let has_coredns = self.distribution.api_paths().contains(&coredns::DEPLOYMENT);
            if has_coredns && !coredns::has_ready_pod(api)? {
                self.health.problem(Aspect::Dns, "CoreDNS has no ready pod");
            }
            addons.extend(self.distribution.addon_problems(api));
        }
        addons.extend(releases::agent_problems(cluster, self.record.nodes.len(), api)?);
        addons.into_iter().for_each(|text| self.health.problem(Aspect::Addons, text));
        Ok(())
    }

    /// No packet shows a missing route to a node that has no pod yet.
    fn routes(&mut self) {
        let observed = self.observed;
        let names = self.record.nodes.iter().map(|node| node.name.as_str());
        let names = names
            .filter(|it| routes::are_ours(&self.record.cluster) && observed.machine(it).is_some());
        let ranges = names.filter_map(|it| Some((it, observed.node(it)?.pod_range()?.to_string())));
        let ranges = Vec::from_iter(ranges);
        for (name, _) in &ranges {
            // Counted first, as comparing every pair takes long in a large cluster.
            let is_short = |it: &&HostFacts| routes::running(it).count() + 1 < ranges.len();
            let Some(host) = observed.host(name).filter(is_short) else { continue };
            let routed =
                HashSet::<_>::from_iter(routes::running(host).flat_map(|it| it.split(' ').next()));
            let lacks = |(peer, range): &&(_, String)| peer != name && !routed.contains(&**range);
            let peers = Vec::from_iter(ranges.iter().filter(lacks).map(|(peer, _)| *peer));
            let text = format!("{name} has no route to the pods of {}", listed(&peers));
            self.health.problem_on(Aspect::PodNetwork, name, text);
        }
    }
}
