//! Distributions make clusters out of machines. They know nothing of where those come from.

use std::time::Duration;

use hullwright_facts::Proposal;

use crate::cluster::{Cluster, DistributionName, Pool};
use crate::kubeadm::Kubeadm;
use crate::observed::{ApiFacts, HostFacts};
use crate::plan::{Draft, Scene};
use crate::shell::Script;
use crate::{Result, Secret};

pub trait Distribution: Send + Sync {
    fn api_port(&self) -> u16;

    /// Labels and read-only shell for what its plans need to know about a node.
    fn sections(&self) -> Vec<(&'static str, String)>;

    /// The API paths of the objects that its plans need to know.
    fn objects(&self) -> &'static [&'static str];

    fn plan(&self, scene: &Scene<'_>, draft: &mut Draft) -> Result<()>;

    /// What a pool's declared settings would make of its nodes' files, for the doctor's rules.
    fn foresee(&self, cluster: &Cluster, _: &Pool) -> Result<Proposal> {
        Ok(Proposal::new(&cluster.version))
    }

    /// The doctor's rules whose faults its plans mend, on any node that they touch.
    fn cures(&self) -> &'static [&'static str];

    /// Whether any Kubernetes has been set up on this host, by anyone.
    fn has_kubernetes(&self, host: &HostFacts) -> bool;

    /// Whether this host will start an API server by itself.
    fn expects_api(&self, host: &HostFacts) -> bool;

    /// Takes Kubernetes off a node. Its etcd folder is moved aside, not erased.
    fn reset(&self) -> Script {
        Script::new()
    }

    /// What is wrong with the add-ons that it installs.
    fn addon_problems(&self, api: &ApiFacts) -> Vec<String>;

    fn admin_kubeconfig(&self, host: &HostFacts) -> Option<Secret<String>>;

    /// Prints, on a control plane, a kubeconfig with a new certificate.
    fn issue_kubeconfig(&self, user: &NewUser) -> Script;

    /// The group that may do anything.
    fn admin_group(&self) -> &'static str;

    /// The command line that loads an image archive from its input.
    fn import_images(&self) -> String;

    /// An image that every node has, with a shell, `httpd`, `wget` and `nslookup`.
    fn probe_image(&self, cluster: &Cluster) -> String;
}

#[derive(Debug, Clone)]
pub struct NewUser {
    pub name: String,
    pub groups: Vec<String>,
    pub lifetime: Duration,
}

impl DistributionName {
    pub fn driver(self) -> &'static dyn Distribution {
        match self {
            Self::Kubeadm => &Kubeadm,
        }
    }
}
