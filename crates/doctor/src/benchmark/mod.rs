//! The scored checks of the CIS Kubernetes Benchmark, on each node that they apply to.

mod check;
mod report;

use std::collections::BTreeMap;

use check::CHECKS;
pub(crate) use check::{Check, Outcome};
use hullwright_facts::Facts;
use hullwright_facts::security::{Component, Host};
use itertools::Itertools;
pub use report::{Audit, CheckResult, Status};

/// Judges facts that were gathered at `Depth::Security`, from the API or from pasted manifests.
pub fn audit(facts: &Facts) -> Audit {
    let hosts = hosts(facts);
    let mut checks = Vec::new();
    for check in CHECKS.iter() {
        let concerned = hosts.iter().filter(|(name, host)| runs(facts, name, host, check.of));
        let mut outcomes =
            concerned.map(|(name, host)| (*name, check.on(name, host))).collect_vec();
        if outcomes.is_empty() {
            outcomes.push(("cluster", Outcome::Unseen(format!("{} was not seen", check.of))));
        }
        checks.extend(outcomes.into_iter().map(|(node, it)| CheckResult::new(check, node, it)));
    }
    Audit::new(checks, &facts.unseen)
}

/// What the probe and the API show of each node, which they may call by different names.
fn hosts(facts: &Facts) -> BTreeMap<&str, Host> {
    let mut hosts: BTreeMap<&str, Host> = BTreeMap::new();
    for node in facts.cluster.named_nodes() {
        hosts.entry(&node.name).or_default().is_machine = true;
    }
    // The probe's views come first, as their evidence names the file to change.
    for (name, seen) in facts.security.hosts.iter().sorted_by_key(|(_, it)| !it.is_machine) {
        let node = facts.cluster.node(name).filter(|_| seen.is_machine);
        let host = hosts.entry(node.map_or(name, |node| &node.name)).or_default();
        host.is_machine |= seen.is_machine;
        host.views.extend(seen.views.iter().cloned());
        host.files = host.files.take().or_else(|| seen.files.clone());
        host.has_etcd_user = host.has_etcd_user.or(seen.has_etcd_user);
    }
    hosts
}

/// etcd may run elsewhere and kube-proxy nowhere, so those two count only where they are seen.
fn runs(facts: &Facts, name: &str, host: &Host, component: Component) -> bool {
    let is_control_plane = facts.cluster.node(name).is_some_and(|node| node.control_plane)
        || facts.machine(name).is_some_and(|machine| machine.is_control_plane());
    host.views.iter().any(|view| view.component == component)
        || (host.is_machine && component == Component::Kubelet)
        || (is_control_plane && Component::OF_CONTROL_PLANE.contains(&component))
}
