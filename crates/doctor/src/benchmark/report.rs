//! The outcome of the checks, as JSON (by serde) or text (by `Display`).

use std::fmt::{self, Formatter};

use hullwright_facts::Unseen;
use itertools::Itertools;
use serde::Serialize;

use super::{Check, Outcome};
use crate::finding::Evidence;
use crate::mask::mask;
use crate::report::Verdict;

const BENCHMARK: &str = "CIS Kubernetes Benchmark 1.12";
/// The text shows this many nodes, and lines of evidence, for one check; the JSON has them all.
const SHOWN: usize = 5;

#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    benchmark: &'static str,
    /// One for each check on each node, in the benchmark's order.
    pub checks: Vec<CheckResult>,
    /// What could not be reached or read.
    pub unseen: Vec<Unseen>,
}

/// The gravest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Failed,
    Unseen,
    Waived,
    Passed,
}

#[derive(Clone, Debug, Serialize)]
pub struct CheckResult {
    pub number: &'static str,
    pub title: &'static str,
    /// `cluster` if the component was seen nowhere.
    pub node: String,
    pub result: Status,
    pub evidence: Vec<Evidence>,
    pub fix: Option<String>,
    /// Why it is unseen or waived.
    pub reason: Option<String>,
}

impl CheckResult {
    pub(super) fn new(check: &'static Check, node: &str, outcome: Outcome) -> Self {
        let (result, origins, fix, reason) = match outcome {
            Outcome::Passed => (Status::Passed, Vec::new(), None, None),
            Outcome::Failed { evidence, fix } => (Status::Failed, evidence, Some(fix), None),
            Outcome::Waived(why) => (Status::Waived, Vec::new(), None, Some(why)),
            Outcome::Unseen(why) => (Status::Unseen, Vec::new(), None, Some(why)),
        };
        let printable = |text: &str| text.replace(char::is_control, "");
        let evidence = origins.iter().map(|it| Evidence {
            source: printable(&it.source),
            line: it.line,
            text: mask(&it.text),
        });
        Self {
            number: check.number,
            title: &check.title,
            node: printable(node),
            result,
            evidence: evidence.collect(),
            fix: fix.as_deref().map(printable),
            reason: reason.as_deref().map(mask),
        }
    }
}

impl Audit {
    pub(super) fn new(checks: Vec<CheckResult>, unseen: &[Unseen]) -> Self {
        let masked =
            |it: &Unseen| Unseen::new(mask(&it.subject), mask(&it.what), mask(&it.command));
        Self { benchmark: BENCHMARK, checks, unseen: unseen.iter().map(masked).collect() }
    }

    pub fn verdict(&self) -> Verdict {
        let any = |status| self.checks.iter().any(|check| check.result == status);
        match (any(Status::Failed), any(Status::Passed)) {
            (true, _) => Verdict::Problems,
            (false, true) => Verdict::NothingFound,
            (false, false) => Verdict::NothingToJudge,
        }
    }

    /// The results of each check that have this status, if any has.
    fn with(&self, status: Status) -> impl Iterator<Item = Vec<&CheckResult>> {
        let chosen =
            self.by_check().map(move |all| all.iter().filter(move |it| it.result == status));
        chosen.map(Vec::from_iter).filter(|results| !results.is_empty())
    }

    fn by_check(&self) -> impl Iterator<Item = &[CheckResult]> {
        self.checks.chunk_by(|one, next| one.number == next.number)
    }
}

fn nodes(results: &[&CheckResult]) -> String {
    let names = results.iter().map(|it| &it.node).unique().collect_vec();
    let shown = names.iter().take(SHOWN).join(", ");
    match names.len().saturating_sub(SHOWN) {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

impl fmt::Display for Audit {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        for results in self.with(Status::Failed).chain(self.with(Status::Waived)) {
            let CheckResult { result, number, title, .. } = results[0];
            writeln!(out, "{result}[{number}] {}: {title}", nodes(&results))?;
            // Nodes that are set up alike are shown by the first.
            let distinct = results.iter().unique_by(|it| (&it.fix, &it.reason));
            for it in distinct.take(SHOWN) {
                for Evidence { source, text, .. } in it.evidence.iter().take(SHOWN) {
                    writeln!(out, "  --> {source}: {text}")?;
                }
                it.fix.iter().try_for_each(|fix| writeln!(out, "  fix: {fix}"))?;
                it.reason.iter().try_for_each(|why| writeln!(out, "  why: {why}"))?;
            }
            writeln!(out)?;
        }
        let gravest = self
            .by_check()
            .filter_map(|all| all.iter().map(|it| it.result).min())
            .counts_by(|it| it as usize);
        let counts = [Status::Passed, Status::Failed, Status::Waived, Status::Unseen]
            .map(|status| format!("{} {status}", gravest.get(&(status as usize)).unwrap_or(&0)));
        writeln!(out, "{BENCHMARK}, scored checks: {}.", counts.join(", "))?;

        let unseen = self.with(Status::Unseen).flatten().collect_vec();
        if !unseen.is_empty() || !self.unseen.is_empty() {
            writeln!(out, "\nNot seen:")?;
        }
        for reason in unseen.iter().filter_map(|it| it.reason.as_ref()).unique() {
            let alike = unseen.iter().filter(|it| it.reason.as_ref() == Some(reason));
            let alike = alike.copied().collect_vec();
            let numbers = alike.iter().map(|it| it.number).dedup().join(" ");
            writeln!(out, "  {}: {reason}\n     {numbers}", nodes(&alike))?;
        }
        self.unseen.iter().try_for_each(|unseen| {
            writeln!(out, "  {}: {}\n     $ {}", unseen.subject, unseen.what, unseen.command)
        })
    }
}
