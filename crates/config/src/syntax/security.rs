//! The sections `security` and `backups`.

use hullwright_model::PodSecurity;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{At, Changes, OneOrMore, Scalar, Text, TextOrSecret};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("restart"))]
pub struct Security {
    /// `standard` encrypts Secrets, audits, and more; a new kubeadm cluster has it. `stock` is kubeadm
    /// as it comes; an adopted cluster and one of an earlier release have that.
    #[schemars(extend("enum" = ["standard", "stock"]))]
    pub profile: Option<Text>,
    /// The Pod Security level that is enforced. Without it, `baseline` only warns.
    #[schemars(with = "Option<PodSecurity>")]
    pub pod_security: Option<Text>,
    /// An audit Policy in place of the usual one, by its path from the cluster file.
    pub audit_policy: Option<Text>,
    /// `managed`, the default, installs what enforces NetworkPolicies; `external` leaves that to you.
    #[schemars(extend("enum" = ["managed", "external"], "x-change" = "in-place"))]
    pub network_policy: Option<Text>,
    /// Lets people log in with an OpenID Connect provider. Their names and groups start with `oidc:`.
    pub oidc: Option<At<Oidc>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Oidc {
    /// Its https URL, exactly as its tokens have it.
    pub issuer: Text,
    #[schemars(with = "Scalar")]
    pub client_id: Text,
    /// The default is `sub`.
    pub username_claim: Option<Text>,
    pub groups_claim: Option<Text>,
    /// The CA of the issuer's certificate, by its path from the cluster file.
    pub ca_file: Option<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Backups {
    /// The time between two, such as 30m, 12h or 7d; or hourly, daily, weekly or never. The default is 12h.
    pub schedule: Option<Text>,
    /// How many each control plane keeps. The default is 5.
    #[schemars(with = "Option<u32>")]
    pub keep: Option<Text>,
    /// A folder on the control planes, or s3://BUCKET/PREFIX. Either needs `encryptTo`.
    pub to: Option<Text>,
    /// age public keys.
    #[schemars(with = "Option<Vec<String>>")]
    pub encrypt_to: Option<OneOrMore>,
    pub s3: Option<At<S3>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct S3 {
    /// The default is us-east-1.
    pub region: Option<Text>,
    /// The URL of a server other than AWS's.
    pub endpoint: Option<Text>,
    pub access_key_id: At<TextOrSecret>,
    /// `{fromEnv: NAME}` or `{fromFile: PATH}`.
    pub secret_access_key: At<TextOrSecret>,
}
