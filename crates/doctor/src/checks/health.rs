//! What the health check of a live cluster has found.

use hullwright_facts::health::{Aspect, Problem};

use super::prelude::*;

pub static CHECKS: Checks = &[
    ("node-not-ready", EachNode(listed_not_ready)),
    ("node-not-ready", Many(|facts| on_nodes(facts, Aspect::Nodes))),
    ("etcd-alarm", Many(|facts| on_nodes(facts, Aspect::EtcdAlarms))),
    ("etcd-member-down", Many(|facts| on_nodes(facts, Aspect::EtcdMembers))),
    ("forwarding-dropped", Many(|facts| on_nodes(facts, Aspect::Forwarding))),
    ("kubelet-unreachable", Many(|facts| on_nodes(facts, Aspect::KubeletApi))),
    ("pods-not-admitted", Many(|facts| on_cluster(facts, Aspect::Admission))),
    ("no-schedulable-node", Many(|facts| on_cluster(facts, Aspect::Scheduling))),
    ("pod-network-broken", Many(|facts| on_cluster(facts, Aspect::PodNetwork))),
    ("dns-broken", Many(|facts| on_cluster(facts, Aspect::Dns))),
    ("addon-not-ready", Many(|facts| on_cluster(facts, Aspect::Addons))),
    ("backup-overdue", Many(|facts| on_nodes(facts, Aspect::Backups))),
];

fn listed_not_ready(_: &Facts, node: &Node) -> Option<Finding> {
    let origin = not_ready(node)?;
    let look = format!("kubectl describe node {}", quote_or(&node.name, "NODE"));
    Some(Finding::on(&node.name, "the node is NotReady").evidence([origin]).suggest(look))
}

/// A finding for each problem, on its node if it has one.
pub fn on_nodes(facts: &Facts, aspect: Aspect) -> Vec<Finding> {
    let problems = facts.problems.iter().filter(|problem| problem.aspect == aspect);
    problems.map(|problem| finding(problem, problem.node.as_deref())).collect()
}

/// For a fault whose cause may lie on any node.
fn on_cluster(facts: &Facts, aspect: Aspect) -> Vec<Finding> {
    let problems = facts.problems.iter().filter(|problem| problem.aspect == aspect);
    problems.map(|problem| finding(problem, None)).collect()
}

fn finding(Problem { aspect, text, .. }: &Problem, node: Option<&str>) -> Finding {
    let finding = node.map_or_else(|| Finding::cluster(text), |node| Finding::on(node, text));
    finding.evidence([&Origin::new(format!("health check {}", aspect.name()), None, text)])
}
