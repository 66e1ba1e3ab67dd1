//! The rules in a run's service: before it changes a node, and after something has failed.

use std::time::Duration;

use futures::future::join_all;
use hullwright_doctor::{Finding, Severity, diagnose, is_symptom};
use hullwright_facts::API_LISTS;
use hullwright_facts::probe::Depth;
use hullwright_model::{Cluster, Context, Error, Result};
use hullwright_planner::{Change, Disruption, Step};
use tokio::time::timeout_at;

use super::failing_pods::keep_logs;
use super::gather::{probe, read_list};
use super::settings::is_superseded;
use super::{DoctorTarget, collector};
use crate::{Observation, Observer};

const FINDINGS_SHOWN: usize = 3;
/// How far the search may outlast `--timeout`, soon after which the whole run is cut off.
const SEARCH_GRACE: Duration = Duration::from_secs(6);

pub struct FailedStep<'a> {
    pub step: &'a Step,
    pub error: Error,
}

impl FailedStep<'_> {
    pub fn summarize(failures: &[Self]) -> Error {
        let line = |it: &Self| format!("{}: {}: {}", it.step.subject, it.step.title, it.error);
        let hint = failures.iter().find_map(|failure| failure.error.hint.as_deref());
        Error::failed(Vec::from_iter(failures.iter().map(line)).join("\n"))
            .hint(hint.unwrap_or("fix the error above, then run the command again"))
    }
}

/// Fails on an error that the plan does not fix, on a node that it keeps and changes.
pub async fn preflight(
    cluster: &Cluster,
    seen: &Observation,
    changes: &[Change],
    ignored: &[String],
) -> Result<()> {
    let is_kept = |it: &&Change| it.disruption() < Disruption::Destroy && !it.loses_data();
    let kept = changes.iter().filter(|change| change.target.kind == "node").filter(is_kept);
    let touched =
        Vec::from_iter(kept.map(|it| &it.target.name).filter(|it| seen.host(it).is_some()));
    if touched.is_empty() {
        return Ok(());
    }
    let (Observer { connections, tasks, .. }, mut collector) = (&seen.observer, collector());
    let probes = join_all(touched.iter().map(|name| probe(&**connections, name, Depth::Full)));
    let readouts = tasks.run(Step::CLUSTER, "preflight", async |_| Ok::<_, Error>(probes.await));
    for (name, readout) in touched.iter().zip(readouts.await?) {
        collector.read_node(name, &readout.context(format!("{name}: preflight"))?);
    }
    // With the Nodes, an error in a journal is seen to have cleared. Workloads never block.
    if let (Ok(api), Ok(_)) = (seen.observer.client(), &seen.api) {
        let mut limit = Duration::MAX;
        for list in API_LISTS.iter().filter(|list| list.kind == "Node") {
            read_list(api, list, &mut collector, &mut limit).await;
        }
    }
    let mut findings = diagnose(&collector.finish()).findings;
    findings.retain(|finding| {
        let passes = is_expected(finding, &seen.observer)
            || is_superseded(finding, cluster, seen, changes)
            || ignored.iter().any(|rule| rule == finding.rule);
        finding.severity == Severity::Error && finding.node.is_some() && !passes
    });
    let Some(first) = findings.first() else { return Ok(()) };
    let shown = listed(&findings);
    Err(Error::failed(format!("the plan would not fix this, so nothing was changed:\n\n{shown}"))
        .hint(format!("fix it first, or add `--ignore {}`", first.rule)))
}

/// Adds what the rules make of the failed steps and their nodes.
pub async fn explain(observer: &Observer, failures: &[FailedStep<'_>]) -> Error {
    let mut findings = errors(observer, failures).await;
    let mut nodes = observer.connections.connected_control_planes();
    nodes.extend(failures.iter().map(|failure| failure.step.subject.clone()));
    findings.retain(|finding| finding.node.as_ref().is_none_or(|node| nodes.contains(node)));
    // A node that has yet to be set up has faults that explain nothing.
    if failures.iter().all(|failure| failure.step.op.brings_software()) {
        findings.retain(|finding| !is_expected(finding, observer));
    }
    let mut error = FailedStep::summarize(failures);
    if !findings.is_empty() {
        error.message += &format!("\n\ndoctor finds:\n{}", listed(&findings));
    }
    error
}

/// What `doctor` would call errors now. Failing to look must not hide what failed first.
pub async fn errors(observer: &Observer, failures: &[FailedStep<'_>]) -> Vec<Finding> {
    let mut collector = collector();
    for FailedStep { step, error } in failures {
        collector.read_failed_step(&step.subject, &step.title, &error.message);
    }
    let target = DoctorTarget::managed(observer.clone());
    let end = observer.tasks.deadline.0.map(|end| end + SEARCH_GRACE);
    let search = async |_| {
        let search = async { tokio::join!(target.diagnose(collector), keep_logs(observer)).0 };
        let Some(end) = end else { return search.await };
        timeout_at(end, search).await.unwrap_or(Err(Error::failed("--timeout ran out")))
    };
    let report = observer.tasks.run(Step::CLUSTER, "look for the cause", search).await;
    let findings = report.into_iter().flat_map(|report| report.findings);
    findings.filter(|finding| finding.severity == Severity::Error).take(FINDINGS_SHOWN).collect()
}

pub fn listed(findings: &[Finding]) -> String {
    Vec::from_iter(findings.iter().map(Finding::to_string)).join("\n").trim_end().into()
}

/// Whether it only follows from another fault, or is one that the distribution's plans fix.
fn is_expected(finding: &Finding, observer: &Observer) -> bool {
    is_symptom(finding.rule) || observer.distribution().fixed_rules().contains(&finding.rule)
}

#[cfg(test)]
mod tests {
    use hullwright_model::DistributionName;

    #[test]
    fn what_a_distribution_fixes_are_rules() {
        let rules: Vec<_> = hullwright_doctor::rule_ids().collect();
        let unknown: Vec<_> = DistributionName::ALL
            .iter()
            .flat_map(|name| hullwright_distros::of(*name).fixed_rules())
            .filter(|rule| !rules.contains(rule))
            .collect();
        assert!(unknown.is_empty(), "{unknown:?}");
    }
}
