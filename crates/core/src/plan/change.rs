//! A change as the user is shown it. Those shown bound the run.

use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub action: Verb,
    pub target: Target,
    pub reason: String,
    pub data_loss: bool,
    /// For each file a line `=== PATH`, then its lines with `+`, `-` or a space before each.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

/// From the mildest to the gravest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Update,
    Restart,
    Create,
    Replace,
    Remove,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Target {
    pub kind: &'static str,
    pub name: String,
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
}

impl Verb {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Update => "update",
            Self::Restart => "restart",
            Self::Create => "create",
            Self::Replace => "replace",
            Self::Remove => "remove",
        }
    }
}

impl Change {
    pub fn new(action: Verb, target: Target, reason: impl Into<String>) -> Self {
        Self { action, target, reason: reason.into(), data_loss: false, diff: String::new() }
    }

    /// Whether agreeing to `approved` was agreeing to this too.
    pub fn is_within(&self, approved: &[Change]) -> bool {
        let covers = |shown: &Change| {
            let as_grave = if shown.action == Verb::Remove {
                self.action == Verb::Remove
            } else {
                shown.action >= self.action
            };
            shown.target == self.target && as_grave && shown.data_loss >= self.data_loss
        };
        // Every run ends by writing down what it did.
        (self.target.kind == "record" && !approved.is_empty()) || approved.iter().any(covers)
    }
}
