//! How the cluster's components are set up, and who may read their files.

mod objects;
mod readout;
mod settings;

use std::collections::BTreeMap;

use serde::Deserialize;
pub use settings::{Component, Settings};

#[derive(Debug, Default)]
pub struct Security {
    /// By node. A pasted document that names none goes by its source.
    pub hosts: BTreeMap<String, Host>,
    /// The files in kube-proxy's ConfigMap.
    proxy_files: serde_json::Value,
}

#[derive(Debug, Default)]
pub struct Host {
    /// It is a machine, whether or not it was reached, and no pasted document.
    pub is_machine: bool,
    pub views: Vec<Settings>,
    /// None unless the probe looked for them.
    pub files: Option<Vec<File>>,
    pub has_etcd_user: Option<bool>,
}

#[derive(Clone, Debug)]
pub struct File {
    pub component: Component,
    pub kind: FileKind,
    pub path: String,
    pub mode: u32,
    /// `USER:GROUP`.
    pub owner: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum FileKind {
    /// A static pod's, or MicroK8s's file of arguments.
    Manifest,
    Kubeconfig,
    /// The administrators' kubeconfigs.
    Administrator,
    /// The folder of keys and certificates, and all in it.
    Certificates,
    /// etcd's folder.
    Data,
    /// A systemd unit and its drop-ins.
    Unit,
    Config,
}

impl Security {
    pub(crate) fn host(&mut self, name: &str) -> &mut Host {
        self.hosts.entry(name.to_owned()).or_default()
    }
}
