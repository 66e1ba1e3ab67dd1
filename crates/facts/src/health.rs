//! What a health check found. `status`, `apply`, `verify`, `doctor` and the health gate all read this.

use serde::Serialize;

/// One of the things that must work for a new workload to run and be reached.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(into = "&str")]
#[strum(serialize_all = "kebab-case")]
pub enum Aspect {
    Nodes,
    ControlPlane,
    EtcdMembers,
    EtcdAlarms,
    Admission,
    Scheduling,
    /// A node's packet filter.
    Forwarding,
    PodNetwork,
    Dns,
    /// The API server's way to the kubelets, which `kubectl logs` and `exec` take.
    KubeletApi,
    Addons,
    /// Those that the control planes take on a schedule.
    Backups,
}

impl Aspect {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub aspect: Aspect,
    /// The node that it is about, which `text` names too.
    pub node: Option<String>,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Unchecked {
    #[serde(rename = "check")]
    pub aspect: Aspect,
    pub reason: String,
    /// The check was tried and gave no answer, rather than having nothing to try.
    #[serde(skip)]
    pub failed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Health {
    pub problems: Vec<Problem>,
    pub unchecked: Vec<Unchecked>,
}

impl Health {
    pub fn problem(&mut self, aspect: Aspect, text: impl Into<String>) {
        self.problems.push(Problem { aspect, node: None, text: text.into() });
    }

    pub fn problem_on(&mut self, aspect: Aspect, node: &str, text: impl Into<String>) {
        self.problems.push(Problem { aspect, node: Some(node.into()), text: text.into() });
    }

    /// There is nothing to try, or no harmless way to.
    pub fn skipped(&mut self, aspect: Aspect, reason: impl Into<String>) {
        self.unchecked.push(Unchecked { aspect, reason: reason.into(), failed: false });
    }

    pub fn unknown(&mut self, aspect: Aspect, reason: impl Into<String>) {
        self.unchecked.push(Unchecked { aspect, reason: reason.into(), failed: true });
    }

    pub fn add(&mut self, other: Self) {
        self.problems.extend(other.problems);
        self.unchecked.extend(other.unchecked);
    }

    pub fn has(&self, aspect: Aspect) -> bool {
        self.problems.iter().any(|problem| problem.aspect == aspect)
    }

    pub fn texts(&self) -> Vec<String> {
        self.problems.iter().map(|problem| problem.text.clone()).collect()
    }
}
