//! The rules in a configuration change's service: to refuse it beforehand, and to explain its failure.

use std::collections::BTreeSet;

use futures::future::try_join_all;
use hullwright_doctor::{Finding, Severity, diagnose, is_symptom};
use hullwright_facts::probe::Depth;
use hullwright_model::{Cluster, Context, Error, Pool, Result, Script};
use hullwright_planner::settings::has_open_transaction;
use hullwright_planner::{Change, Verb};

use super::{collector, listed, probe};
use crate::{Connections, Hosts, Observation};

const GATE: &str = "health gate";
/// The faults that declared settings alone can bring about, or fix.
const OF_SETTINGS: [&str; 9] = [
    "br-netfilter-missing",
    "cgroup-driver-mismatch",
    "cloud-config-missing",
    "cloud-provider-removed",
    "config-invalid",
    "cri-plugin-disabled",
    "ip-forward-off",
    "kubelet-flag-removed",
    "static-pod-invalid",
];

/// Those of the files that setting a node up writes.
const OF_NODE_FILES: [&str; 2] = ["config-invalid", "static-pod-invalid"];

/// Whether the finding is about settings that this plan replaces or takes back.
pub(super) fn is_superseded(
    finding: &Finding,
    cluster: &Cluster,
    seen: &Observation,
    changes: &[Change],
) -> bool {
    let Some(node) = &finding.node else { return false };
    let Some((host, machine)) = seen.host(node).zip(seen.machine(node)) else { return false };
    let is_rewritten = changes.iter().any(|it| it.target.name == *node && !it.diff.is_empty());
    let is_set_up_anew = seen.distribution().sets_up_anew(cluster, host, machine.role);
    is_rewritten && OF_SETTINGS.contains(&finding.rule)
        || is_set_up_anew && OF_NODE_FILES.contains(&finding.rule)
        || has_open_transaction(host)
}

/// Judges the declared settings on each node that the plan makes or changes.
pub async fn refuse_known_bad(
    cluster: &Cluster,
    seen: &Observation,
    changes: &[Change],
    ignored: &[String],
) -> Result<()> {
    let is_touched = |pool: &Pool, change: &Change| {
        let name = &change.target.name;
        let is_edited =
            !change.diff.is_empty() || seen.host(name).is_some_and(has_open_transaction);
        match seen.machine(name) {
            _ if change.target.kind != "node" || change.action() == Verb::Remove => false,
            Some(machine) => machine.pool == pool.name && is_edited,
            // A machine that is yet to be made is named after its pool.
            None => name.rsplit_once('-').is_some_and(|(start, _)| start == pool.name),
        }
    };
    let declares = |pool: &&Pool| !pool.settings.is_empty() || !cluster.api.args.is_empty();
    let mut judging = Vec::new();
    for pool in cluster.pools.iter().filter(declares) {
        let touched = changes.iter().filter(|change| is_touched(pool, change));
        judging.extend(touched.map(|change| judge(cluster, pool, seen, &change.target.name)));
    }
    let (mut findings, mut said) = (try_join_all(judging).await?.concat(), BTreeSet::new());
    findings.retain(|finding| {
        finding.severity == Severity::Error
            && !ignored.iter().any(|rule| rule == finding.rule)
            && said.insert(finding.summary.clone())
    });
    let Some(first) = findings.first().map(|finding| finding.rule) else { return Ok(()) };
    // Their fixes are for a node that is broken already.
    findings.iter_mut().for_each(|finding| finding.fix = Default::default());
    let shown = listed(&findings);
    Err(Error::failed(format!("these settings would break a node, so nothing was changed:\n\n{shown}"))
        .hint(format!(
            "correct the cluster file; `hullwright explain {first}` says more, and `--ignore {first}` tries it all the same"
        )))
}

/// What the rules make of a pool's settings on one of its nodes.
async fn judge(
    cluster: &Cluster,
    pool: &Pool,
    seen: &Observation,
    name: &str,
) -> Result<Vec<Finding>> {
    let mut config = seen.distribution().proposed_config(cluster, pool)?;
    config.sysctls = pool.settings.sysctls.clone();
    let named = config.cloud_configs.iter().map(|(_, path)| path.clone());
    config.absent = named.filter(|path| !pool.settings.files.contains_key(path)).collect();
    if seen.host(name).is_some() {
        let mut script = Script::new();
        script.run(["set", "--"].into_iter().chain(config.absent.iter().map(String::as_str)));
        script.text(r#"for path; do [ -e "$path" ] || printf '%s\n' "$path"; done"#);
        script.text("containerd --version");
        let said = seen.observer.connections.run(name, script.body()).await.context(name)?.stdout;
        config.absent.retain(|path| said.lines().any(|line| line == path));
        config.containerd = said.lines().find(|it| it.starts_with("containerd ")).map(Into::into);
    }
    let mut collector = collector();
    collector.read_proposed_config(name, &config);
    Ok(hullwright_doctor::findings_of(&OF_SETTINGS, &collector.finish()))
}

/// What is wrong on a node while it still has the change that failed there.
pub async fn findings_on(hosts: &Connections, node: &str, failure: &str) -> Vec<Finding> {
    let mut collector = collector();
    if let Ok(readout) = probe(hosts, node, Depth::Full).await {
        collector.read_node(node, &readout);
    }
    collector.read_failed_step(node, GATE, failure);
    let mut findings = diagnose(&collector.finish()).findings;
    findings.retain(|finding| finding.severity == Severity::Error);
    if findings.iter().any(|finding| !is_symptom(finding.rule)) {
        findings.retain(|finding| !is_symptom(finding.rule));
    }
    findings.truncate(2);
    for finding in &mut findings {
        // The rollback is the fix, and the failure is shown already.
        finding.fix = Default::default();
        finding.evidence.retain(|it| !it.source.ends_with(GATE) && !it.source.contains("journal"));
        finding.evidence.retain(|it| !failure.contains(&it.text));
    }
    findings
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_faults_of_settings_are_rules() {
        let rules: Vec<_> = hullwright_doctor::rule_ids().collect();
        assert!(
            super::OF_SETTINGS.iter().chain(&super::OF_NODE_FILES).all(|rule| rules.contains(rule))
        );
    }
}
