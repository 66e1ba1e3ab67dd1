//! Distributions make clusters out of machines. They know nothing of where those come from.

use std::time::Duration;

use hullwright_facts::ProposedConfig;
use hullwright_facts::node::Authority;
use hullwright_facts::probe::Section;

use crate::cluster::{Cluster, DistributionName, Pool};
use crate::health::Health;
use crate::kubeadm::Kubeadm;
use crate::machine::Role;
use crate::observed::{ApiFacts, HostFacts, Observed};
use crate::plan::{PlanBuilder, PlanContext, PlannedNode, StepId};
use crate::shell::Script;
use crate::version::Version;
use crate::{Result, Secret};

pub trait Distribution: Send + Sync {
    fn api_port(&self) -> u16;

    /// The port of this control plane's API server, where its builder had the choice.
    fn api_port_on(&self, _: &HostFacts) -> u16 {
        self.api_port()
    }

    /// False if its clusters are only ever adopted. Its hosts are then never reset either.
    fn installs(&self) -> bool {
        true
    }

    /// The CPUs and MiB of memory that a machine needs, unless its pool allows less.
    fn least_size(&self, role: Role) -> (u32, u32) {
        use crate::plan::{LEAST_CPUS, LEAST_MEMORY_MB};
        if role == Role::ControlPlane { (LEAST_CPUS, LEAST_MEMORY_MB as u32) } else { (0, 0) }
    }

    /// Whether it installs `network.plugin` by itself.
    fn brings_network(&self) -> bool {
        false
    }

    /// Whether a minor in `version` is settled to its newest patch, which every node then gets.
    fn pins_patch(&self) -> bool {
        true
    }

    /// What its plans need to know about a node.
    fn sections(&self) -> Vec<Section>;

    /// The API paths of the objects that its plans need to know.
    fn objects(&self) -> &'static [&'static str];

    fn plan(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()>;

    /// Renews the certificates, and does nothing else.
    fn renew_certificates(&self, scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()>;

    /// What a pool's declared settings would make of its nodes' files, for the doctor's rules.
    fn foresee(&self, cluster: &Cluster, _: &Pool) -> Result<ProposedConfig> {
        Ok(ProposedConfig::new(&cluster.version))
    }

    /// The doctor's rules whose faults its plans mend, on any node that they touch.
    fn cures(&self) -> &'static [&'static str];

    /// Paths, any of which shows that a host is a node of this distribution.
    fn signs(&self) -> &'static [&'static str] {
        &[]
    }

    /// What the user would run to take it off a host.
    fn reset_by_hand(&self) -> &'static str {
        "kubeadm reset"
    }

    /// Whether its Kubernetes has been set up on this host, by anyone.
    fn has_kubernetes(&self, host: &HostFacts) -> bool;

    /// Whether this host was set up by hand as a node of the cluster that the file adopts.
    fn is_adopted(&self, _cluster: &Cluster, _host: &HostFacts) -> bool {
        false
    }

    /// What a cluster that was built by hand is. The first of `hosts` is a control plane.
    fn inspect(
        &self,
        _api: &ApiFacts,
        _hosts: &[(&str, &HostFacts)],
    ) -> Result<crate::adoption::Findings> {
        Err(crate::Error::usage("a cluster of this distribution cannot be adopted"))
    }

    /// Whether this host will start an API server by itself.
    fn expects_api(&self, host: &HostFacts) -> bool;

    /// Takes Kubernetes off a node. Its etcd folder is moved aside, not erased.
    fn reset(&self) -> Script {
        Script::new()
    }

    fn standing(&self, host: &HostFacts) -> DatastoreState {
        if self.has_kubernetes(host) { DatastoreState::HoldsData } else { DatastoreState::Empty }
    }

    /// The CA that a control plane belongs to, where a plan would make other nodes follow it.
    fn authority(&self, _: &HostFacts) -> Option<Authority> {
        None
    }

    /// Adds the steps that take a control plane out of the data store, and gives the last of them.
    fn leave(
        &self,
        _: &PlanContext<'_>,
        _: &mut PlanBuilder,
        _: &PlannedNode<'_>,
        after: &[StepId],
    ) -> Result<Vec<StepId>> {
        Ok(after.into())
    }

    /// Fails if the data store would lose its quorum while this node is down.
    fn check_downtime(&self, _: &Observed, _node: &str) -> Result<()> {
        Ok(())
    }

    /// The version of this control plane's servers.
    fn server_version(&self, _: &HostFacts) -> Option<Version> {
        None
    }

    /// The files of a backup, each with the script that prints it on a serving control plane.
    fn backup_parts(&self) -> Vec<(&'static str, Script)> {
        Vec::new()
    }

    /// What is wrong with the data store's list of members.
    fn datastore_health(&self, _: &Observed) -> Health {
        Health::default()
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

    /// Where pods of that image may run on any node. Quotas and admission policies seldom apply here.
    fn probe_namespace(&self) -> &'static str {
        "kube-system"
    }
}

/// What a control plane has of the cluster's data, from least to most.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum DatastoreState {
    Empty,
    /// It is stopped or unreachable, and may hold anything.
    Unseen,
    HoldsData,
    /// It is whole, and its data store has just answered with a quorum.
    Serving,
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
            Self::Microk8s => &crate::microk8s::Microk8s,
            Self::Openshift => &crate::openshift::Openshift,
        }
    }

    /// Read-only shell that prints the name of each distribution that has set this host up.
    pub fn detection() -> String {
        let mut script = Script::new();
        for name in Self::ALL {
            for path in name.driver().signs() {
                script.set("sign", path).set("name", name.as_str());
                script.text(r#"if [ -e "$sign" ]; then echo "$name"; fi"#);
            }
        }
        script.body().into()
    }

    /// Those that [`DistributionName::detection`] printed.
    pub fn detected(printed: &str) -> Vec<Self> {
        let is_printed = |name: &Self| printed.lines().any(|line| line == name.as_str());
        Self::ALL.into_iter().filter(is_printed).collect()
    }
}
