//! What a node is for.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    ControlPlane,
    Worker,
}

impl Role {
    pub fn as_str(self) -> &'static str {
        if self == Self::ControlPlane { "control-plane" } else { "worker" }
    }

    /// For a sentence.
    pub fn in_words(self) -> String {
        self.as_str().replace('-', " ")
    }
}
