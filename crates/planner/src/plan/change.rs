//! A change as the user is shown it: all that a run does to one target.

use serde::Serializer;

use crate::Losses;
use crate::prelude::*;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    action: Verb,
    pub target: Target,
    pub reason: String,
    #[serde(rename = "dataLoss", serialize_with = "any")]
    losses: Losses,
    /// For each file a line `=== PATH`, then its lines with `+`, `-` or a space before each.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
    #[serde(skip)]
    disruption: Disruption,
    #[serde(skip)]
    work: BTreeSet<Work>,
    /// Whether it also stands for work that cannot be planned yet.
    #[serde(skip)]
    is_open: bool,
}

/// From the mildest to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Verb {
    Update,
    Restart,
    Create,
    Replace,
    Remove,
}

/// What an operation does to that which runs on its target, from the least to the most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Disruption {
    None,
    Restart,
    /// It stays off.
    Stop,
    /// It loses its state, and is set up again.
    Reset,
    Destroy,
}

/// One thing that is done to a target.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Work {
    Op(&'static str),
    /// A file that is written or removed.
    File(String),
    LiftProtection,
}

/// What one operation does to one target.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Impact {
    pub target: Target,
    pub disruption: Disruption,
    pub losses: Losses,
    pub work: Vec<Work>,
}

/// How a change compares with what was approved for its target.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Covered,
    /// It does something else, which is no more disruptive.
    Unshown,
    Graver,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Target {
    pub kind: &'static str,
    pub name: String,
}

fn any<S: Serializer>(losses: &Losses, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bool(!losses.is_empty())
}

impl Target {
    pub fn new(kind: &'static str, name: &str) -> Self {
        Self { kind, name: name.into() }
    }

    pub fn node(name: &str) -> Self {
        Self::new("node", name)
    }

    pub fn record(cluster: &str) -> Self {
        Self::new("record", cluster)
    }

    pub fn machine_network() -> Self {
        Self::new("network", "machines")
    }

    pub(crate) fn local_storage() -> Self {
        Self::new("storage", "local")
    }
}

/// A bare name is a node's.
impl From<&str> for Target {
    fn from(node: &str) -> Self {
        Self::node(node)
    }
}

impl Verb {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

impl Change {
    /// A change whose operations are not known here.
    pub fn new(action: Verb, target: Target, reason: impl Into<String>) -> Self {
        Self::empty(target).foresee(action).because(&reason.into()).clone()
    }

    pub(super) fn empty(target: Target) -> Self {
        let (reason, losses, diff, work, is_open) = Default::default();
        let (action, disruption) = (Verb::Update, Disruption::None);
        Self { action, target, reason, losses, diff, disruption, work, is_open }
    }

    pub fn action(&self) -> Verb {
        self.action
    }

    pub fn disruption(&self) -> Disruption {
        self.disruption
    }

    pub fn losses(&self) -> &Losses {
        &self.losses
    }

    pub fn loses_data(&self) -> bool {
        !self.losses.is_empty()
    }

    /// Adds to its reason what that does not say yet.
    pub(crate) fn because(&mut self, reason: &str) -> &mut Self {
        if self.reason.is_empty() {
            self.reason.push_str(reason);
        } else if !reason.is_empty() && !self.reason.split("; ").any(|said| said == reason) {
            self.reason += &format!("; {reason}");
        }
        self
    }

    pub fn lose(&mut self, losses: &Losses) -> &mut Self {
        self.losses.add(losses);
        self
    }

    pub(crate) fn disrupt(&mut self, disruption: Disruption) -> &mut Self {
        self.disruption = self.disruption.max(disruption);
        self.action = self.action.max(match disruption {
            Disruption::None | Disruption::Stop => Verb::Update,
            Disruption::Restart => Verb::Restart,
            Disruption::Reset | Disruption::Destroy => Verb::Replace,
        });
        self
    }

    pub(super) fn foresee(&mut self, action: Verb) -> &mut Self {
        self.is_open = true;
        self.action = self.action.max(action);
        self.disrupt(match action {
            Verb::Update | Verb::Create => Disruption::None,
            Verb::Restart => Disruption::Restart,
            Verb::Replace => Disruption::Reset,
            Verb::Remove => Disruption::Destroy,
        })
    }

    pub fn add(&mut self, impact: &Impact) -> &mut Self {
        self.work.extend(impact.work.iter().cloned());
        self.disrupt(impact.disruption).lose(&impact.losses)
    }

    pub(crate) fn lift_protection(&mut self) {
        self.work.insert(Work::LiftProtection);
    }

    pub(super) fn lifts_protection(&self) -> bool {
        self.work.contains(&Work::LiftProtection)
    }

    /// Makes an approved change stand for another of its target too.
    pub(super) fn widen(&mut self, other: &Self) {
        // A node that proves to hold data is spared, and then may no longer be removed.
        if self.action == Verb::Remove && other.action != Verb::Remove {
            return self.clone_from(other);
        }
        self.action = self.action.max(other.action);
        self.is_open |= other.is_open;
        self.work.extend(other.work.iter().cloned());
        self.diff += &other.diff;
        self.disrupt(other.disruption).lose(&other.losses);
    }

    pub(super) fn coverage(&self, approved: Option<&Self>) -> Coverage {
        let nothing = Self::empty(self.target.clone());
        let shown = approved.unwrap_or(&nothing);
        // What this run has made has nothing to lose by a reset.
        let ceiling = match shown.action {
            Verb::Create => shown.disruption.max(Disruption::Reset),
            _ => shown.disruption,
        };
        let (goes, was_to_go) = (self.action == Verb::Remove, shown.action == Verb::Remove);
        if self.disruption > ceiling
            || !self.losses.is_within(&shown.losses)
            || goes && !was_to_go
            || self.lifts_protection() && !shown.lifts_protection()
        {
            return Coverage::Graver;
        }
        let lines: BTreeSet<_> = shown.diff.lines().collect();
        let is_in_diff = |line| lines.contains(line) || str::starts_with(line, ' ');
        let is_listed = self.work.is_subset(&shown.work) && self.diff.lines().all(is_in_diff);
        let is_shown = approved.is_some() && goes == was_to_go && (shown.is_open || is_listed);
        if is_shown { Coverage::Covered } else { Coverage::Unshown }
    }

    /// Whether approving this allows that.
    pub fn allows(&self, impact: &Impact) -> bool {
        let mut change = Self { action: self.action, ..Self::empty(impact.target.clone()) };
        change.add(impact);
        self.target == impact.target && change.coverage(Some(self)) == Coverage::Covered
    }
}
