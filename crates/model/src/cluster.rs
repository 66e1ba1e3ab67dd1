//! The cluster that is wanted, valid and with every default resolved.

mod api;
mod backups;
mod given;
mod in_tree;
mod kube_proxy;
mod provider;
mod release;
mod security;
mod settings;
mod software;

use std::collections::BTreeMap;
use std::fmt;

pub use api::{Api, Endpoint};
pub use backups::{BackupStore, Backups, Bucket};
pub use given::{Given, SecretSource, Secrets, Transient};
pub use in_tree::{AzureMachine, InTreeAzure, Principal};
use ipnet::Ipv4Net;
pub use kube_proxy::{NodePortAddresses, ProxyMode};
pub use provider::{Aws, Azure, Ingress, ProviderSpec, Shape, Tags, Traffic};
pub use release::{Chart, Digests, Release};
use schemars::JsonSchema;
pub use security::{Oidc, OpenFile, PodSecurity, Security};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
pub use settings::{ApiArgs, Flags, PoolFile, Safeguards, Settings, Storage};
pub use software::{ArchivePlace, Mirrors, Proxy, Software, Source};

use crate::Role;
use crate::host_links::HostLinks;
use crate::hosts::{Access, HostSpec};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cluster {
    pub name: String,
    pub id: String,
    pub provider: ProviderSpec,
    pub distribution: DistributionName,
    /// Exact, without a `v`.
    pub version: String,
    pub network: Network,
    /// Control planes first, then by name, so that their order in the file means nothing.
    pub pools: Vec<Pool>,
    #[serde(default)]
    pub api: Api,
    #[serde(default)]
    pub software: Software,
    #[serde(default, skip_serializing_if = "Access::is_default")]
    pub access: Access,
    /// Set if the cluster was built by hand.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub adopted: Option<Adopted>,
    /// Whether `delete` is refused.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub protect: bool,
    /// In the file's order, which is the order of installation.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub releases: Vec<Release>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub storage: Option<Storage>,
    /// Whether the cloud's controller and disk driver run in it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub cloud_integration: bool,
    /// Set if those are the ones inside an old Kubernetes, on machines that are the user's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub in_tree_azure: Option<InTreeAzure>,
    /// The distribution's own, in the order in which they are enabled.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub addons: Vec<Addon>,
    #[serde(default, skip_serializing_if = "Safeguards::is_default")]
    pub safeguards: Safeguards,
    #[serde(default, skip_serializing_if = "Security::is_default")]
    pub security: Security,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backups: Option<Backups>,
    /// Filled in by the run that needs them, and never stored.
    #[serde(skip)]
    pub secrets: Secrets,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DistributionName {
    Kubeadm,
    Microk8s,
    Openshift,
}

/// The file's consent to manage hosts whose Kubernetes we did not install.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adopted {
    /// Only hosts that trust this CA are taken over. It is the SHA-256 of its certificate.
    pub ca_fingerprint: String,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Addon {
    /// With its repository before a slash, if the file gives one.
    pub name: String,
    pub args: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Network {
    pub pod_cidr: Ipv4Net,
    pub service_cidr: Ipv4Net,
    pub plugin: Plugin,
    /// The range of the addresses by which machines reach each other.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine_cidr: Option<Ipv4Net>,
    /// The interface that has that address, on every machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub interface: Option<String>,
    /// What the cloud's or the hosts' firewalls let in, beside SSH and the API.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ingress: Vec<Ingress>,
    /// With none, a kube-proxy that runs keeps its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy_mode: Option<ProxyMode>,
    /// With none, a kube-proxy that runs keeps its own, and a new one has the primary address.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub node_port_addresses: Option<NodePortAddresses>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Plugin {
    Routes,
    Vxlan,
    Flannel,
    Calico,
    None,
}

impl Plugin {
    pub const NAMES: [&str; 5] = ["routes", "vxlan", "flannel", "calico", "none"];

    pub fn as_str(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pool {
    pub name: String,
    pub role: Role,
    pub count: u32,
    pub labels: BTreeMap<String, String>,
    pub taints: Vec<Taint>,
    /// How many of its nodes an upgrade or a change may take on at once.
    #[serde(default = "one")]
    pub max_unavailable: u32,
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    pub settings: Settings,
    /// The user's own machines, as many as `count`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<HostSpec>,
    /// Where those were read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hosts_from: Option<crate::hosts::HostsFrom>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub allow_undersized: bool,
    /// Set on a cloud.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub machine: Option<Shape>,
    #[serde(default, skip_serializing_if = "Hooks::is_empty")]
    pub hooks: Hooks,
}

/// Shell scripts of the user's, which run on a node as root.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Hooks {
    pub before_join: Option<String>,
    pub before_remove: Option<String>,
}

impl Hooks {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

fn one() -> u32 {
    1
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Taint {
    pub key: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub value: String,
    pub effect: Effect,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Pool {
    /// Whether its source could not be read, so that only a record can tell its hosts.
    pub fn lacks_hosts(&self) -> bool {
        self.hosts_from.is_some() && self.hosts.is_empty()
    }
}

impl Cluster {
    /// Whether its machines are the user's, which are never created, powered or destroyed.
    pub fn borrows_machines(&self) -> bool {
        matches!(self.provider, ProviderSpec::Ssh { .. })
    }

    /// None off the local provider.
    pub fn host_links(&self) -> Option<&HostLinks> {
        match &self.provider {
            ProviderSpec::Local(links) => Some(links),
            _ => None,
        }
    }

    pub fn hosts(&self) -> impl Iterator<Item = (&Pool, &HostSpec)> {
        self.pools.iter().flat_map(|pool| pool.hosts.iter().map(move |host| (pool, host)))
    }

    pub fn pool(&self, name: &str) -> Option<&Pool> {
        self.pools.iter().find(|pool| pool.name == name)
    }

    pub fn control_plane_count(&self) -> u32 {
        let pools = self.pools.iter().filter(|pool| pool.role == Role::ControlPlane);
        pools.map(|pool| pool.count).sum()
    }

    /// The API's name inside the cluster. It never changes; each node resolves it by itself.
    pub fn api_name(&self) -> String {
        format!("api.{}.hullwright.internal", self.name)
    }

    pub fn has_workers(&self) -> bool {
        self.pools.iter().any(|pool| pool.role == Role::Worker && pool.count > 0)
    }

    /// The pool's own taints, and the usual one that keeps pods off a control plane while there
    /// are workers to take them.
    pub fn taints_of(&self, pool: &Pool) -> Vec<Taint> {
        let mut taints = pool.taints.clone();
        let usual = Taint::control_plane();
        if pool.role == Role::ControlPlane
            && self.has_workers()
            // There, the taint is its builder's choice.
            && self.adopted.is_none()
            && !taints.iter().any(|taint| taint.id() == usual.id())
        {
            taints.push(usual);
        }
        taints
    }
}

impl Addon {
    /// Without its repository.
    pub fn short_name(&self) -> &str {
        self.name.rsplit('/').next().unwrap_or(&self.name)
    }
}

impl Network {
    /// The longest prefix of a pod range: room for one node with 13 pods.
    pub const NARROWEST_POD_PREFIX: u8 = 28;

    /// The prefix length of each node's share of the pod range: the usual /24, made smaller
    /// where that would leave room for under 16 nodes. Kubernetes allows 2^16 shares at most.
    pub fn node_prefix(&self) -> u8 {
        let prefix = self.pod_cidr.prefix_len();
        (prefix + 4).clamp(24, Self::NARROWEST_POD_PREFIX).min(prefix + 16)
    }

    pub fn room_for_nodes(&self) -> u32 {
        1 << self.node_prefix().saturating_sub(self.pod_cidr.prefix_len())
    }

    /// How many pods one node has addresses for.
    pub fn room_for_pods(&self) -> u32 {
        (1 << (32 - self.node_prefix())) - 3
    }
}

impl Taint {
    pub fn control_plane() -> Self {
        let key = "node-role.kubernetes.io/control-plane".into();
        Self { key, value: String::new(), effect: Effect::NoSchedule }
    }

    /// One that lasts, whatever the taint's value.
    pub fn toleration(&self) -> Value {
        json!({"key": self.key, "operator": "Exists", "effect": self.effect})
    }

    /// A node holds one taint for each key and effect.
    pub fn id(&self) -> String {
        format!("{}:{:?}", self.key, self.effect)
    }
}

impl fmt::Display for Taint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.value.as_str() {
            "" => f.write_str(&self.id()),
            value => write!(f, "{}={value}:{:?}", self.key, self.effect),
        }
    }
}
