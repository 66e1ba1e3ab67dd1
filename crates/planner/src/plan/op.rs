//! The operations that steps are made of, and what each does to its targets.

use hullwright_model::cloud::DesiredInfra;
use hullwright_model::software::{ArchiveOf, Image};
use hullwright_model::{MachineNetwork, SnapshotChange};

use super::ownership::{ObjectRef, Owned};
use super::{Disruption, Impact, Job, Target, Work};
use crate::helm::{Install, Uninstall};
use crate::prelude::*;
use crate::transaction::{Edit, Rollout};
use crate::{LabelsAndTaints, Losses};

#[derive(Debug, Clone)]
pub enum Op {
    /// With the cloud's other resources, on a cloud.
    SetUpNetwork(MachineNetwork, Option<Arc<DesiredInfra>>),
    /// Closes the API's endpoint.
    TakeDownNetwork,
    /// Removes the resources of a cloud that the cluster no longer needs.
    Prune(Option<Arc<DesiredInfra>>),
    /// Gives the provider its copy of the record.
    SaveRecord(Box<Record>),
    /// Ends once it has booted.
    CreateMachine(MachineSpec, Option<Arc<DesiredInfra>>),
    /// Ends once it has booted.
    StartMachine,
    /// Ends once it has booted again.
    Reboot,
    /// As `Reboot`, if the script prints why.
    RebootIf(Script),
    /// Powers it off, and keeps its disk.
    StopMachine,
    /// Destroys every machine and their network.
    DeleteCluster { with_volumes: bool },
    /// Of a host of the user's, only forgets it.
    DestroyMachine(Owned<String>, Losses),
    /// Acts on the provider's snapshot of this name.
    Snapshot(SnapshotChange, String),
    /// Runs a script as a named unit on the node.
    Job { job: Job, script: Script },
    /// Feeds a file of the bundle to a command on the node.
    Push { version: String, file: BundleFile, command: String },
    /// Fails unless the archive has these files, undamaged.
    CheckArchive { archive: ArchiveOf, members: Vec<String> },
    /// Feeds one of its files to a command on the node.
    SendFromArchive { archive: ArchiveOf, member: String, command: String, is_needed: bool },
    /// Gets the network's manifest into the cache, before there is anything to leave half made.
    FetchNetwork(Box<Cluster>),
    /// Flannel or Calico.
    InstallNetwork(Box<Cluster>),
    /// Rancher's local-path.
    InstallProvisioner(Box<Cluster>),
    /// The cloud's controller and disk driver.
    InstallIntegration(Box<Integration>),
    /// Joins a node with a secret that another issues for it.
    Handover(Box<Handover>),
    /// Feeds a file of the user's to a command on the node.
    Upload { path: PathBuf, command: String },
    /// As `Upload`, for an archive of images. What `held` lists by digest on the node is left out.
    LoadImages { path: PathBuf, held: Option<Script>, command: String },
    /// Feeds what a script prints on another node to a command on this one.
    Copy { from: String, script: Script, command: String },
    /// Creates the object at an API path, or makes it so.
    Put { path: String, object: Secret<Value> },
    /// As `Put`, for several objects by their paths.
    PutAll(Secret<Vec<(String, Value)>>),
    /// Installs or upgrades a Helm release.
    Install(Box<Install>, Losses),
    /// Removes a Helm release.
    Uninstall(Owned<Uninstall>, Losses),
    /// Sends a JSON merge patch to an API path.
    MergePatch { path: String, patch: Value },
    /// Removes objects from the API.
    Delete(Owned<ObjectRef>),
    /// Gives the Node its pool's labels and taints.
    Label(LabelsAndTaints),
    /// Has the cloud's controller label the node, and waits until it has.
    Initialise,
    /// Lifts the taint by which the node waits for that controller.
    ForgoInitialising,
    /// Changes nodes batch by batch behind a health gate, and undoes it on all if one fails.
    RollOut(Rollout),
    /// Cordons the node and evicts its pods. If that fails, the cordon is lifted.
    /// It spares those that no controller would make again, as the node is coming back.
    Drain,
    /// Drains a node that is not coming back, and so also of the pods that are among these.
    Evacuate(Losses),
    /// Lifts the cordon, if it is ours.
    Uncordon,
    /// Until the node's own API server is ready. Later steps go through that one.
    AwaitApi,
    /// Until the node is known to the API and has a pod range.
    AwaitRegistered,
    /// Gives the pods of a kubelet that has just restarted the time to be ready again. It never fails.
    AwaitPods,
    /// Until the node has reported Ready since it booted.
    AwaitReady,
    /// Until the node is Ready, with its kubelet at this patch or minor.
    AwaitVersion(String),
    /// Until a new pod with this image runs on the node, and the health check finds nothing there.
    AwaitWorking(String),
    /// Has the API store each Secret again, under the key that it now writes with.
    RewriteSecrets,
    /// Once every namespace has these CAs, rolls out each workload that is not marked with them.
    RestartWorkloads(String),
    /// Takes a backup from the node, into the backup folder.
    Backup,
}

/// The secret goes from one node to the other by way of no argument and no log.
#[derive(Debug, Clone)]
pub struct Handover {
    pub issuer: String,
    /// Prints the secret.
    pub issue: Script,
    /// Runs on the issuer afterwards, whatever has become of the job.
    pub revoke: Script,
    /// Finds the secret in the variable `secret`.
    pub script: Script,
}

impl Handover {
    pub fn script_with(&self, secret: &str) -> Script {
        Script::new().set("secret", secret).append(&self.script).clone()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum BundleFile {
    Program(&'static str),
    Image(Image),
}

/// The `cloudIntegration` of one cluster.
#[derive(Debug, Clone)]
pub struct Integration {
    pub cluster: Cluster,
    /// Of any of its machines, since Azure's tells the subscription.
    pub provider_id: String,
}

impl Op {
    pub fn job(job: Job, script: Script) -> Self {
        Self::Job { job, script }
    }

    pub fn put(path: impl Into<String>, object: Value) -> Self {
        Self::Put { path: path.into(), object: Secret::new(object) }
    }

    pub fn patch(path: impl Into<String>, patch: Value) -> Self {
        Self::MergePatch { path: path.into(), patch }
    }

    /// Tells one kind of operation from another.
    pub fn name(&self) -> &'static str {
        self.kind().0
    }

    /// None if it only waits, checks, or notes what the run has done.
    pub fn disruption(&self) -> Option<Disruption> {
        self.kind().1
    }

    fn kind(&self) -> (&'static str, Option<Disruption>) {
        use Disruption::{Destroy, Restart, Stop};
        let harmless = Some(Disruption::None);
        match self {
            Self::SetUpNetwork(..) => ("set-up-network", harmless),
            Self::TakeDownNetwork => ("take-down-network", harmless),
            Self::Prune(_) => ("prune", Some(Destroy)),
            Self::SaveRecord(_) => ("save-record", None),
            Self::CreateMachine(..) => ("create-machine", harmless),
            Self::StartMachine => ("start-machine", Some(Restart)),
            Self::Reboot => ("reboot", Some(Restart)),
            Self::RebootIf(_) => ("reboot", Some(Restart)),
            Self::StopMachine => ("stop-machine", Some(Stop)),
            Self::DeleteCluster { .. } => ("delete-cluster", Some(Destroy)),
            Self::DestroyMachine(..) => ("destroy-machine", Some(Destroy)),
            Self::Job { job: job @ (Job::Record | Job::AwaitVoters), .. } => (job.name(), None),
            Self::Job { job, .. } => (job.name(), Some(job.disruption())),
            Self::Push { .. } | Self::SendFromArchive { .. } => ("copy-software", harmless),
            Self::CheckArchive { .. } => ("check-archive", None),
            Self::FetchNetwork(_) => ("fetch-network", None),
            Self::InstallNetwork(_) => ("install-network", harmless),
            Self::InstallProvisioner(_) => ("install-provisioner", harmless),
            Self::InstallIntegration(_) => ("install-integration", harmless),
            Self::Handover(_) => (Job::Join.name(), harmless),
            Self::Upload { .. } | Self::LoadImages { .. } | Self::Copy { .. } => {
                ("upload", harmless)
            }
            Self::Snapshot(SnapshotChange::Save, _) => ("snapshot", harmless),
            Self::Snapshot(..) => ("snapshot", Some(Destroy)),
            Self::Put { .. } | Self::PutAll(_) => ("put", harmless),
            Self::Install(..) => ("install-release", harmless),
            Self::Uninstall(..) => ("uninstall-release", Some(Destroy)),
            Self::MergePatch { .. } => ("patch", harmless),
            Self::Delete(object) => ("delete", Some(object.disruption)),
            Self::Label(_) => ("label", harmless),
            Self::Initialise => ("initialise", harmless),
            Self::ForgoInitialising => ("forgo-initialising", harmless),
            Self::RollOut(rollout) => ("roll-out", rollout.edits().map(Edit::disruption).max()),
            Self::Drain | Self::Evacuate(_) => ("drain", Some(Restart)),
            Self::Uncordon => ("uncordon", harmless),
            Self::AwaitApi | Self::AwaitRegistered | Self::AwaitPods => ("wait", None),
            Self::AwaitReady | Self::AwaitVersion(_) | Self::AwaitWorking(_) => ("wait", None),
            Self::RewriteSecrets => ("rewrite-secrets", harmless),
            Self::RestartWorkloads(_) => ("restart-workloads", Some(Restart)),
            Self::Backup => ("backup", harmless),
        }
    }

    pub fn losses(&self) -> Option<&Losses> {
        match self {
            Self::DestroyMachine(_, losses) | Self::Evacuate(losses) => Some(losses),
            Self::Install(_, losses) | Self::Uninstall(_, losses) => Some(losses),
            Self::Job { job, .. } => job.losses(),
            _ => None,
        }
    }

    /// Any rollout but one that only gives a new node files of our own.
    pub fn is_gated_rollout(&self) -> bool {
        matches!(self, Self::RollOut(rollout) if rollout.ungated().is_none())
    }

    /// Whether it only brings software to a node, which need not be set up yet.
    pub fn brings_software(&self) -> bool {
        matches!(
            self,
            Self::Push { .. }
                | Self::CheckArchive { .. }
                | Self::SendFromArchive { .. }
                | Self::FetchNetwork(_)
                | Self::InstallProvisioner(_)
                | Self::Job { job: Job::Packages | Job::Unpack | Job::Images, .. }
        )
    }

    /// All that it does when it runs on `subject`, as part of the changes to `targets`.
    pub(super) fn impacts(&self, subject: &str, targets: &[Target]) -> Vec<Impact> {
        let Some(disruption) = self.disruption() else { return Vec::new() };
        let (files, acts_elsewhere) = match self {
            Self::RollOut(it) => return it.edits().map(Edit::impact).collect(),
            Self::Job { job, script } => (script.files(), job.acts_elsewhere()),
            Self::Prune(_) | Self::DeleteCluster { .. } | Self::Snapshot(..) => (&[][..], true),
            Self::Uninstall(..) | Self::Delete(_) | Self::RestartWorkloads(_) => (&[][..], true),
            _ => (&[][..], false),
        };
        let files = files.iter().cloned().map(Work::File);
        let work = Vec::from_iter(files.chain([Work::Op(self.name())]));
        let losses = self.losses().cloned().unwrap_or_default();
        let on = |target, losses| Impact { target, disruption, losses, work: work.clone() };
        let mut impacts = Vec::from_iter(targets.iter().map(|it| on(it.clone(), losses.clone())));
        // Whichever change it is part of, the node that suffers it is named.
        let node = Target::node(subject);
        if disruption > Disruption::None && !acts_elsewhere && !targets.contains(&node) {
            impacts.push(on(node, if targets.is_empty() { losses } else { Losses::default() }));
        }
        impacts
    }
}

impl Edit {
    pub(crate) fn impact(&self) -> Impact {
        let work = self.writes.iter().map(|write| Work::File(write.path().into())).collect();
        let (target, disruption) = (Target::node(&self.machine.name), self.disruption());
        Impact { target, disruption, losses: Losses::default(), work }
    }

    pub fn disruption(&self) -> Disruption {
        let restarts = !self.units.is_empty()
            || !self.commands.is_empty()
            || self.checks.iter().any(|check| check.restarts);
        if restarts { Disruption::Restart } else { Disruption::None }
    }
}
