//! What the file says of security, beyond its profile, which is among the [`Safeguards`](super::Safeguards).

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Security {
    /// The level that is enforced.
    pub pod_security: Option<PodSecurity>,
    pub audit_policy: Option<OpenFile>,
    pub oidc: Option<Oidc>,
    /// Whether the user installs what enforces NetworkPolicies.
    pub has_own_enforcer: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PodSecurity {
    Baseline,
    Restricted,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Oidc {
    pub issuer: String,
    pub client_id: String,
    pub username_claim: Option<String>,
    pub groups_claim: Option<String>,
    pub ca_file: Option<OpenFile>,
}

/// A file beside the cluster file that is no secret. The record keeps its text, so that a repair
/// or a restore works from any folder.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct OpenFile {
    pub path: String,
    /// Empty until it has been read.
    pub text: String,
}

impl Security {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}
