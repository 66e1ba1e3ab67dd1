//! What nearly every rule uses.

pub(crate) use hullwright_facts::health::Aspect;
pub(crate) use hullwright_facts::node::{Layout, UnitState, Version};
pub(crate) use hullwright_facts::{Api, Facts, Mention, NodeFacts, Origin, Sign, pattern};

pub(crate) use crate::defaults::is_pasted_from_another;
pub(crate) use crate::finding::{quote, quote_or};
pub(crate) use crate::present::{machine_of, outdates};
pub(crate) use crate::recovery::{Until, may_be_same_host, ready_after, standing, stands};
pub(crate) use crate::rule::{Kind, Part, Rule};
pub(crate) use crate::{Cure, Finding, Severity};

/// A finding for each machine on which the sign still stands.
pub(crate) fn from_lines(
    facts: &Facts,
    sign: &'static Sign,
    until: &[Until],
    summary: &str,
) -> Vec<Finding> {
    standing(facts, sign, until).into_iter().map(|line| Finding::from_line(line, summary)).collect()
}

/// One finding about the cluster, if the sign still stands anywhere.
pub(crate) fn from_any_line(
    facts: &Facts,
    sign: &'static Sign,
    until: &[Until],
    summary: &str,
) -> Option<Finding> {
    let lines = standing(facts, sign, until);
    (!lines.is_empty()).then(|| {
        Finding::about("cluster", summary).evidence(lines.iter().take(2).map(|line| &line.origin))
    })
}

pub(crate) fn per_machine<'a>(
    facts: &'a Facts,
    check: impl Fn(&'a NodeFacts) -> Option<Finding>,
) -> Vec<Finding> {
    facts.machines.iter().filter_map(check).collect()
}

/// Suggests the same commands for each finding.
pub(crate) fn running(
    findings: impl IntoIterator<Item = Finding>,
    commands: &[&str],
) -> Vec<Finding> {
    findings
        .into_iter()
        .map(|finding| commands.iter().fold(finding, |finding, command| finding.run(*command)))
        .collect()
}

/// The machine that a finding is about.
pub(crate) fn machine_in<'a>(facts: &'a Facts, finding: &Finding) -> Option<&'a NodeFacts> {
    facts.machine(finding.node.as_deref()?)
}

/// Suggests for each finding a command that names the unit of its machine's kubelet.
pub(crate) fn on_kubelets(
    facts: &Facts,
    findings: Vec<Finding>,
    command: impl Fn(&str) -> String,
) -> Vec<Finding> {
    let suggest = |finding: Finding| {
        let unit = machine_in(facts, &finding).map_or("kubelet", NodeFacts::kubelet_unit);
        finding.run(command(unit))
    };
    findings.into_iter().map(suggest).collect()
}

/// The first group of the pattern that matched, or "".
pub(crate) fn capture<'a>(pattern: &hullwright_facts::Regex, text: &'a str) -> &'a str {
    pattern
        .captures(text)
        .and_then(|found| found.iter().skip(1).flatten().next())
        .map_or("", |group| group.as_str())
}

/// Whether a machine is part of a cluster. One that is still being prepared may have its services off.
pub(crate) fn is_member(facts: &Facts, machine: &NodeFacts) -> bool {
    let has = |path| machine.has(path) == Some(true);
    if !machine.live {
        return !is_pasted_from_another(facts, machine);
    }
    machine.layout != Layout::Kubeadm
        || has("/etc/kubernetes/kubelet.conf")
        || machine.is_control_plane()
        || facts.cluster.node(&machine.name).is_some()
}

/// The machine's Kubernetes version, or failing that any that the input shows.
pub(crate) fn version_of(facts: &Facts, machine: &NodeFacts) -> Option<Version> {
    let listed =
        || facts.cluster.node(&machine.name).or(facts.cluster.nodes.values().next())?.version;
    machine.kubelet.version.value().copied().or_else(listed)
}

/// A live object that is still young may simply not have got there yet.
pub(crate) fn has_had_time(facts: &Facts, created: Option<jiff::Timestamp>) -> bool {
    facts.api != Api::Answered
        || created.is_none_or(|created| facts.now.duration_since(created).as_secs() > 90)
}
