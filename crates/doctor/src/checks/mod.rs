//! The code behind the rules that need more than a signature, one file for each topic.
//!
//! A topic lists its `CHECKS` by rule id, and in `SIGNS` any other wordings that they look up.

mod certificates;
mod cloud;
mod cloud_config;
mod control_plane;
mod daemon_sets;
mod firewall;
mod health;
mod host;
mod identity;
mod install;
mod kernel;
mod kubeconfig;
mod kubelet;
mod layout;
mod microk8s;
mod next_boot;
mod openshift;
mod pod_network;
mod pods;
mod prelude;
mod ranges;
mod runtime;
mod scheduling;
mod security;
mod storage;
mod swap;
mod wiring;

use std::collections::HashMap;
use std::sync::LazyLock;

use hullwright_facts::Complaint;
pub use layout::distributions_shown;
pub use openshift::pools::excuse as excuse_openshift_update;
use prelude::*;
use scheduling::FailedScheduling;

use crate::catalog::rules;

/// Checks, each with the id of its rule. Those of one rule run in this order.
type Checks = &'static [(&'static str, Check)];
type Signs = &'static [&'static Sign];

static TOPICS: &[(Checks, Signs)] = &[
    (certificates::CHECKS, certificates::SIGNS),
    (cloud::CHECKS, cloud::SIGNS),
    (cloud_config::CHECKS, cloud_config::SIGNS),
    (control_plane::CHECKS, control_plane::SIGNS),
    (daemon_sets::CHECKS, daemon_sets::SIGNS),
    (firewall::CHECKS, firewall::SIGNS),
    (health::CHECKS, &[]),
    (host::CHECKS, host::SIGNS),
    (identity::CHECKS, identity::SIGNS),
    (install::CHECKS, install::SIGNS),
    (kernel::CHECKS, &[]),
    (kubeconfig::CHECKS, kubeconfig::SIGNS),
    (kubelet::CHECKS, kubelet::SIGNS),
    (&[], layout::LAYOUT_SIGNS),
    (microk8s::CHECKS, microk8s::SIGNS),
    (next_boot::CHECKS, &[]),
    (&[], openshift::cloud_provider::SIGNS),
    (openshift::nodes::CHECKS, openshift::nodes::SIGNS),
    (openshift::operators::CHECKS, &[]),
    (openshift::pools::CHECKS, &[]),
    (pod_network::CHECKS, pod_network::SIGNS),
    (pods::CHECKS, pods::SIGNS),
    (ranges::CHECKS, ranges::SIGNS),
    (runtime::CHECKS, runtime::SIGNS),
    (scheduling::CHECKS, scheduling::SIGNS),
    (security::CHECKS, &[]),
    (storage::CHECKS, storage::SIGNS),
    (swap::CHECKS, swap::SIGNS),
    (wiring::CHECKS, wiring::SIGNS),
];

/// Lines that tell of health, so that a paste with nothing else still counts as judged.
pub static HEALTHY_SIGNS: [&Sign; 2] = [&microk8s::RUNNING, &install::CURRENT_REPOSITORY];

/// Errors whose checks weigh them against newer readings. One that they pass over is history.
pub static WEIGHED_SIGNS: [&Sign; 6] = [
    &cloud::DENIED,
    &control_plane::NO_ANSWER,
    &host::FULL,
    &kernel::NO_MODULE,
    &pod_network::UNCONFIGURED,
    &runtime::NO_CRI,
];

/// One way to find a fault, by what it is called for.
enum Check {
    Once(fn(&Facts) -> Option<Finding>),
    Many(fn(&Facts) -> Vec<Finding>),
    EachMachine(fn(&Facts, &NodeFacts) -> Option<Finding>),
    EachNode(fn(&Facts, &Node) -> Option<Finding>),
    EachFirewallRule(fn(&Facts, &FirewallRule) -> Option<Finding>),
    /// The latest event of each pod that waits for a node.
    EachEvent(fn(&Facts, &FailedScheduling) -> Option<Finding>),
    /// Each unresolved line that bears the sign.
    EachLine(&'static Sign, &'static [Until], fn(&Facts, &Mention) -> Option<Finding>),
    /// Weaker evidence, which counts only if the rule has found nothing so far.
    Otherwise(&'static Check),
}

impl Check {
    fn run(&self, facts: &Facts, found: &mut Vec<Finding>) {
        match *self {
            Once(check) => found.extend(check(facts)),
            Many(check) => found.extend(check(facts)),
            EachMachine(check) => found.extend(each(facts, &facts.machines, check)),
            EachNode(check) => found.extend(each(facts, facts.cluster.nodes.values(), check)),
            EachFirewallRule(check) => found.extend(each(facts, &facts.infra.firewall, check)),
            EachEvent(check) => found.extend(each(facts, &FailedScheduling::all(facts), check)),
            EachLine(sign, until, check) => {
                found.extend(each(facts, unresolved(facts, sign, until), check))
            }
            Otherwise(check) if found.is_empty() => check.run(facts, found),
            Otherwise(_) => {}
        }
    }
}

fn each<'a, T: 'a>(
    facts: &Facts,
    items: impl IntoIterator<Item = &'a T>,
    check: fn(&Facts, &T) -> Option<Finding>,
) -> Vec<Finding> {
    items.into_iter().filter_map(|item| check(facts, item)).collect()
}

static BY_RULE: LazyLock<HashMap<&str, Vec<&Check>>> = LazyLock::new(|| {
    let checks = TOPICS.iter().flat_map(|(checks, _)| *checks);
    checks.map(|(rule, check)| (*rule, check)).into_group_map()
});

/// Adds the findings of a rule's checks to those that it has so far.
pub fn run(rule: &str, facts: &Facts, found: &mut Vec<Finding>) {
    BY_RULE.get(rule).into_iter().flatten().for_each(|check| check.run(facts, found));
}

/// Every wording that a check looks for.
pub fn signs() -> impl Iterator<Item = &'static Sign> {
    let checks = TOPICS.iter().flat_map(|(checks, _)| *checks);
    let of_lines = checks.filter_map(|(_, check)| match check {
        EachLine(sign, ..) | Otherwise(EachLine(sign, ..)) => Some(*sign),
        _ => None,
    });
    of_lines.chain(TOPICS.iter().flat_map(|(_, signs)| signs.iter().copied()))
}

/// What ends an error, by each check that knows its words.
pub fn ends_of(complaint: &Complaint) -> impl Iterator<Item = &'static [Until]> {
    TOPICS.iter().flat_map(|(checks, _)| *checks).filter_map(|(_, check)| match check {
        EachLine(sign, until, _) | Otherwise(EachLine(sign, until, _)) => {
            complaint.bears(sign).then_some(*until)
        }
        _ => None,
    })
}

fn has_signature(facts: &Facts, rule: &str) -> bool {
    let mut signatures = rules().filter(|it| it.id == rule).flat_map(|it| &it.signatures);
    signatures.any(|it| it.is_plain() && any_unresolved(facts, it.sign(), &it.until))
}

/// One finding about the cluster, if the sign is unresolved anywhere.
fn from_any_line(
    facts: &Facts,
    sign: &'static Sign,
    until: &[Until],
    summary: &str,
) -> Option<Finding> {
    let lines = unresolved(facts, sign, until);
    let origins = lines.iter().take(2).map(|line| &line.origin);
    (!lines.is_empty()).then(|| Finding::cluster(summary).evidence(origins))
}

#[cfg(test)]
mod tests {
    use super::BY_RULE;
    use crate::catalog::rules;

    #[test]
    fn every_check_has_a_rule_and_every_rule_can_fire() {
        for id in BY_RULE.keys() {
            assert!(rules().any(|rule| rule.id == *id), "the catalog lacks {id}");
        }
        for rule in rules() {
            let can_fire = BY_RULE.contains_key(rule.id) || !rule.signatures.is_empty();
            assert!(
                can_fire || rule.id == crate::catalog::UNEXPLAINED,
                "{} has neither a signature nor a check",
                rule.id
            );
        }
    }
}
