//! What a rule is, and how causes relate to their symptoms.

use hullwright_facts::{Facts, Sign};

use crate::{Finding, Severity};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// Why something is broken now.
    Cause,
    /// What will break later, or is unsafe.
    Risk,
    /// Something broken that has several possible causes.
    Symptom,
}

/// A part of the cluster that a cause breaks, and that a symptom shows to be broken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Runtime,
    Kubelet,
    Etcd,
    ControlPlane,
    /// Reaching the API server.
    Api,
    /// `kubeadm init` or a join.
    Bootstrap,
    NodeHealth,
    NetworkPlugin,
    /// Packets between nodes' pods.
    PodNetwork,
    Dns,
    Volumes,
    Scheduling,
    Pods,
    Trust,
    CloudIdentity,
}

impl Part {
    /// Whether breaking this part breaks the other too.
    pub fn takes_down(self, other: Self) -> bool {
        use Part::*;
        let next: &[Part] = match self {
            Runtime => &[Kubelet],
            Kubelet => &[Etcd, NodeHealth],
            Etcd => &[ControlPlane],
            ControlPlane => &[Api, Bootstrap, Pods],
            NodeHealth => &[Scheduling, PodNetwork],
            PodNetwork => &[Dns],
            NetworkPlugin => &[NodeHealth],
            Volumes => &[Scheduling],
            Scheduling | Dns => &[Pods],
            Api | Bootstrap | Pods | Trust | CloudIdentity => &[],
        };
        self == other || next.iter().any(|part| part.takes_down(other))
    }
}

pub(crate) struct Rule {
    pub id: &'static str,
    pub kind: Kind,
    /// Three lines: `Cause:`, `Evidence:` and `Cure:`. The last is also a finding's fix.
    pub explain: &'static str,
    pub signs: &'static [&'static Sign],
    pub breaks: &'static [Part],
    /// Its findings are folded under any cause that breaks one of these.
    pub follows: &'static [Part],
    pub check: fn(&Facts) -> Vec<Finding>,
}

impl Rule {
    pub const fn new(
        id: &'static str,
        kind: Kind,
        explain: &'static str,
        check: fn(&Facts) -> Vec<Finding>,
    ) -> Self {
        Self { id, kind, explain, signs: &[], breaks: &[], follows: &[], check }
    }

    pub const fn watching(self, signs: &'static [&'static Sign]) -> Self {
        Self { signs, ..self }
    }

    pub const fn breaks(self, breaks: &'static [Part]) -> Self {
        Self { breaks, ..self }
    }

    pub const fn follows(self, follows: &'static [Part]) -> Self {
        Self { follows, ..self }
    }

    /// The highest severity of its findings.
    pub fn severity(&self) -> Severity {
        if self.kind == Kind::Risk { Severity::Warning } else { Severity::Error }
    }

    /// The text after `Cause`, `Evidence` or `Cure`, as a sentence.
    pub fn paragraph(&self, label: &str) -> &'static str {
        self.explain
            .lines()
            .find_map(|line| line.strip_prefix(label)?.strip_prefix(": "))
            .unwrap_or_default()
    }
}
