//! What the health check of a live cluster has found.

pub mod addon_not_ready;
pub mod dns_broken;
pub mod etcd_alarm;
pub mod etcd_member_down;
pub mod forwarding_dropped;
pub mod kubelet_unreachable;
pub mod no_schedulable_node;
pub mod pod_network_broken;
pub mod pods_not_admitted;

use hullwright_facts::health::Problem;

use crate::rules::prelude::*;

pub static RULES: &[&Rule] = &[
    &etcd_alarm::RULE,
    &forwarding_dropped::RULE,
    &pods_not_admitted::RULE,
    &etcd_member_down::RULE,
    &no_schedulable_node::RULE,
    &pod_network_broken::RULE,
    &dns_broken::RULE,
    &kubelet_unreachable::RULE,
    &addon_not_ready::RULE,
];

/// A finding for each problem, on its node if it has one.
pub(super) fn on_nodes(facts: &Facts, aspect: Aspect) -> Vec<Finding> {
    let finding = |problem: &Problem| match &problem.node {
        Some(node) => Finding::on(node, &problem.text).evidence([&origin(problem)]),
        None => about_cluster(problem),
    };
    of(facts, aspect).map(finding).collect()
}

/// For a fault whose cause may lie on any node.
fn on_cluster(facts: &Facts, aspect: Aspect) -> Vec<Finding> {
    of(facts, aspect).map(about_cluster).collect()
}

fn of(facts: &Facts, aspect: Aspect) -> impl Iterator<Item = &Problem> {
    facts.problems.iter().filter(move |problem| problem.aspect == aspect)
}

fn about_cluster(problem: &Problem) -> Finding {
    Finding::about("cluster", &problem.text).evidence([&origin(problem)])
}

fn origin(problem: &Problem) -> Origin {
    Origin::new(format!("health check {}", problem.aspect.name()), None, &problem.text)
}
