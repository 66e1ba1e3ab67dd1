//! Distributions make clusters out of machines. They know nothing of where those come from.

use hullwright_facts::ProposedConfig;
use hullwright_facts::health::Health;
use hullwright_model::Findings;

use super::PlanContext;
use crate::prelude::*;
use crate::{ApiFacts, HostFacts, HostReader, Observed, Op, PlanBuilder, PlannedNode, StepId};

pub trait Distribution: HostReader + Send + Sync {
    /// What its plans need to know about a node.
    fn sections(&self) -> Vec<Section>;

    /// Those of the objects that its plans need to know.
    fn api_paths(&self) -> &'static [&'static str];

    fn plan(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()>;

    /// Renews the certificates, and does nothing else.
    fn renew_certificates(&self, ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()>;

    /// Begins or finishes a rotation, as the goal says, and does nothing else.
    fn rotate(&self, ctx: &PlanContext, _: &mut PlanBuilder) -> Result<()> {
        let title = ctx.cluster.distribution.title();
        Err(Error::usage(format!("hullwright does not rotate the keys of {title}"))
            .hint("follow its own manual; `hullwright renew-certs` renews what the CA has signed"))
    }

    /// The steps that update a node's container runtime, where no package does: those that may
    /// run at any time, and those for once it is drained.
    fn runtime_update(&self, _: &PlanContext, _: &PlannedNode) -> [Vec<(String, Op)>; 2] {
        Default::default()
    }

    /// What `security.profile: standard` would add to the cluster as it was found.
    fn lacks(&self, _: &Cluster, _: &Observed) -> Vec<&'static str> {
        Vec::new()
    }

    /// Adds the steps that need the record on the control planes, given those that store it.
    fn after_record(&self, _: &PlanContext, _: &mut PlanBuilder, _stored: &[StepId]) {}

    /// Prints, on a control plane, its last hour's audit events for APIs that are to be removed or,
    /// with no audit log, its server's metrics of them.
    fn recent_requests(&self) -> Option<Script> {
        None
    }

    /// What a pool's declared settings would make of its nodes' files, for the doctor's rules.
    fn proposed_config(&self, cluster: &Cluster, pool: &Pool) -> Result<ProposedConfig>;

    /// The doctor's rules whose faults its plans fix, on any node that they touch.
    fn fixed_rules(&self) -> &'static [&'static str];

    /// Whether its Kubernetes has been set up on this host, by anyone.
    fn has_kubernetes(&self, host: &HostFacts) -> bool;

    /// Whether a plan sets Kubernetes up anew on this host, as some of its files are gone or empty.
    fn sets_up_anew(&self, _: &Cluster, _: &HostFacts, _: Role) -> bool {
        false
    }

    /// Whether this host was set up by hand as a node of the cluster that the file adopts.
    fn is_adopted(&self, cluster: &Cluster, host: &HostFacts) -> bool;

    /// What a cluster that was built by hand is. The first of `hosts` is a control plane.
    fn inspect(&self, api: &ApiFacts, hosts: &[(&str, &HostFacts)]) -> Result<Findings>;

    /// Whether this host will start an API server by itself.
    fn expects_api(&self, host: &HostFacts) -> bool;

    /// Takes Kubernetes off a node. Its etcd folder is moved aside, not erased.
    fn reset(&self) -> Script {
        Script::new()
    }

    /// Undoes what else it did to a host, once that is reset and has its own files again.
    fn restore_host(&self) -> Script {
        Script::new()
    }

    /// The CA that a control plane belongs to, where a plan would make other nodes follow it.
    fn ca(&self, _: &HostFacts) -> Option<CaBundle> {
        None
    }

    /// Adds the steps that take a control plane out of the data store, and gives the last of them.
    fn leave(
        &self,
        _: &PlanContext,
        _: &mut PlanBuilder,
        _: &PlannedNode,
        after: &[StepId],
    ) -> Result<Vec<StepId>> {
        Ok(after.into())
    }

    /// Fails if the data store would lose its quorum while this node is down.
    fn check_downtime(&self, _: &Observed, _node: &str) -> Result<()> {
        Ok(())
    }

    /// Turns clients away from one of several control planes, which is about to stop.
    fn step_aside(&self) -> Option<Script> {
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

    /// What is wrong with the add-ons that it installs, CoreDNS aside.
    fn addon_problems(&self, _: &ApiFacts) -> Vec<String> {
        Vec::new()
    }

    /// Prints, on a control plane, a kubeconfig with a new certificate.
    fn issue_kubeconfig(&self, user: &NewUser) -> Script;

    /// The command line that loads an image archive from its input.
    fn import_images(&self) -> String;

    /// Defines `k8s_ctr`, containerd's client on Kubernetes' images, if that is the runtime.
    fn ctr(&self) -> Option<Script> {
        None
    }
}

#[derive(Debug, Clone)]
pub struct NewUser {
    pub name: String,
    pub groups: Vec<String>,
    pub lifetime: Duration,
}
