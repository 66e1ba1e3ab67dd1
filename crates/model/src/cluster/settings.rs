//! What the file declares for nodes, the control plane's programs, storage and safety.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Given;

/// By name, without the dashes.
pub type Flags = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Settings {
    /// A merge patch for the KubeletConfiguration.
    pub kubelet: Map<String, Value>,
    pub kubelet_args: Flags,
    /// A merge patch for containerd's configuration.
    pub containerd: Map<String, Value>,
    pub sysctls: BTreeMap<String, String>,
    /// By path.
    pub files: BTreeMap<String, PoolFile>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct PoolFile {
    pub content: Given,
    pub mode: u32,
    /// The units that read it.
    pub restart: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct ApiArgs {
    pub api_server: Flags,
    pub controller_manager: Flags,
    pub scheduler: Flags,
    pub etcd: Flags,
}

impl Settings {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl ApiArgs {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// The safe defaults that a cluster was created with, or has been given since.
/// All are off in a record of format 1 or 2, whose cluster must not change unasked.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Safeguards {
    /// Whether hosts' firewalls keep strangers from the API and the NodePorts.
    pub closes_firewalls: bool,
    /// Whether an enforcing SELinux is left so.
    pub keeps_selinux: bool,
    /// Whether Azure's control planes get a role of their own, in place of Contributor.
    pub narrows_azure_role: bool,
    /// Whether `security.profile` is `standard`.
    pub standard_profile: bool,
    /// The one exception that the file can make: snaps with no assertion may be installed.
    pub allows_unsigned_snaps: bool,
}

impl Safeguards {
    pub fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

/// What backs the default StorageClass.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Storage {
    /// Kubernetes' own local volumes, made in advance. They need no image.
    #[serde(rename_all = "camelCase")]
    LocalVolumes { per_node: u32 },
    /// Rancher's provisioner, which makes a folder for each claim.
    LocalPath,
}
