//! The cluster file as it is written. Doc comments here become the JSON Schema's descriptions.
//!
//! Scalars are read as the text that was typed, so that `1.30` stays `1.30` and each can get an
//! error of its own.

mod network;
mod pools;
mod provider;
mod security;
mod software;
mod values;

use hullwright_model::DistributionName;
use hullwright_model::names::{CLUSTER_NAME_LIMIT, NAME_PATTERN};
pub use network::*;
pub use pools::*;
pub use provider::*;
use schemars::JsonSchema;
pub use security::*;
use serde::Deserialize;
pub use software::*;
pub use values::*;

use crate::problem::{At, Text};

pub const API_VERSION: &str = "hullwright/v1";
pub const KIND: &str = "Cluster";
pub const NODE_LIMIT: u32 = 1000;

/// A Kubernetes cluster. `x-change` says how each field can be changed once the cluster exists:
/// `in-place`, `restart`, `replacement` or `never`.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(title = "hullwright cluster file")]
pub struct Document {
    #[schemars(extend("const" = API_VERSION, "x-change" = "never"))]
    pub api_version: Text,
    #[schemars(extend("const" = KIND, "x-change" = "never"))]
    pub kind: Text,
    /// Another name is another cluster.
    #[schemars(regex(pattern = NAME_PATTERN), length(max = CLUSTER_NAME_LIMIT), extend("x-change" = "never"))]
    pub name: Text,
    /// Tells this cluster from another of the same name. Without it, the file takes the one it finds.
    #[schemars(regex(pattern = "^[a-z0-9-]{8,40}$"), extend("x-change" = "never"))]
    pub id: Option<Text>,
    /// Written by `adopt`, for a cluster that was built by hand.
    pub adopted: Option<Adopted>,
    /// Refuses `delete`. The default is false.
    #[schemars(extend("x-change" = "in-place"))]
    pub protect: Option<bool>,
    /// Where the machines come from. The default is `local`.
    #[schemars(extend("x-change" = "never"))]
    pub provider: Option<Provider>,
    #[schemars(with = "Option<DistributionName>", extend("x-change" = "never"))]
    pub distribution: Option<Text>,
    /// A patch such as 1.34.3, or a minor for its newest patch at creation. The default is the newest.
    /// Raising it upgrades the cluster, one minor at a time. For MicroK8s, a minor or a channel.
    #[schemars(extend("type" = ["string", "number"], "x-change" = "restart"))]
    pub version: Option<Text>,
    #[serde(default, deserialize_with = "or_default")]
    #[schemars(!default, with = "Option<Network>")]
    pub network: Network,
    /// Where Kubernetes and its images come from.
    #[serde(default, deserialize_with = "or_default")]
    #[schemars(!default, with = "Option<Software>")]
    pub software: Software,
    /// How to log in to the nodes, and who may.
    #[serde(default, deserialize_with = "or_default")]
    #[schemars(!default, with = "Option<Access>")]
    pub access: Access,
    /// How users reach the API.
    #[serde(default, deserialize_with = "or_default")]
    #[schemars(!default, with = "Option<Api>")]
    pub api: Api,
    /// What keeps the cluster's data and API from strangers.
    #[serde(default, deserialize_with = "or_default")]
    #[schemars(!default, with = "Option<Security>")]
    pub security: Security,
    /// Backups by a timer on each control plane. With the standard profile they are on, except on `local`.
    #[serde(default, deserialize_with = "placed_even_if_bare")]
    #[schemars(!default, extend("x-change" = "in-place"))]
    pub backups: Option<At<Backups>>,
    /// Groups of like nodes. The default is one `master` and two of `worker`.
    #[schemars(extend("x-change" = "in-place"))]
    pub pools: Option<At<Vec<Pool>>>,
    /// MicroK8s's add-ons, each as it is typed after `microk8s enable`. dns and rbac are always on.
    #[schemars(extend("x-change" = "in-place"))]
    pub addons: Option<At<Vec<Text>>>,
    /// Helm releases, installed in this order.
    #[schemars(extend("x-change" = "in-place"))]
    pub releases: Option<Vec<Release>>,
    /// Files of Kubernetes objects, folders of those, and kustomizations, by their paths from this file.
    #[schemars(extend("x-change" = "in-place"))]
    pub manifests: Option<At<Vec<Text>>>,
    /// Runs metrics-server, for `kubectl top` and HorizontalPodAutoscalers. The default is false.
    #[schemars(extend("x-change" = "in-place"))]
    pub metrics: Option<At<bool>>,
    /// A default StorageClass on the nodes' own disks. `storage: {}` is enough.
    #[serde(default, deserialize_with = "placed_even_if_bare")]
    #[schemars(!default, extend("x-change" = "in-place"))]
    pub storage: Option<At<Storage>>,
    /// Runs the cloud's controller and disk driver, with a default StorageClass: `{aws: {}}` or `{azure: {}}`.
    /// On OpenShift, `azure` has fields.
    #[schemars(extend("x-change" = "restart"))]
    pub cloud_integration: Option<At<CloudIntegration>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Adopted {
    /// The SHA-256 of the cluster's CA certificate. Only hosts that trust it are taken over.
    #[schemars(extend("x-change" = "in-place"))]
    pub ca_fingerprint: Text,
}

impl Document {
    pub fn pools(&self) -> &[Pool] {
        listed(&self.pools)
    }
}
