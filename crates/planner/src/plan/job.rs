//! The scripts that run on nodes, by what they do.

use super::Disruption;
use crate::Losses;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Job {
    /// Notes on a host which cluster it belongs to.
    Claim,
    Packages,
    Unpack,
    Images,
    AskCoreDns,
    Firewall,
    Prepare {
        /// Whether it restarts something that pods depend on.
        restarts: bool,
    },
    Keys,
    /// A script of the user's.
    Hook,
    Routes,
    Volumes,
    /// Gives empty folders to volumes whose own have gone.
    EmptyVolumes(Losses),
    /// Removes the file that a killed `verify` left in a volume.
    RemoveProofs,
    Record,
    KeepCa,
    /// Gives a worker the cluster's `ca.crt` again.
    TrustCa,
    /// Gives a control plane the CA again, from our copy.
    PutCaBack,
    /// Starts a new cluster's first control plane.
    Init,
    /// Starts a control plane again around its data and its CA.
    Rebuild,
    /// Starts one that has lost either.
    Reinit(Losses),
    ShareCa,
    Join,
    RevokeToken,
    /// Gets a kubelet a new certificate.
    Enrol,
    Certificates,
    /// Writes the Secrets' keys where the API server will next read them.
    SecretsKey,
    /// Makes the key that a rotation brings in, or drops what is left of one.
    NextKey,
    /// Takes a node through one phase of a rotation.
    Rotate,
    /// Drops etcd's old revisions from its file.
    Compact,
    /// Approves the kubelets' requests for serving certificates.
    Approve,
    Timers,
    /// Closes files to other users.
    Modes,
    TryBackup,
    /// Updates the system's packages.
    Patch,
    Readdress,
    /// Moves a member to a later patch of its minor.
    PatchEtcd,
    Upgrade,
    /// Readies a control plane for its stop.
    StepAside,
    RestartKubelet,
    RestartKubelite,
    RestartPods,
    /// Has kubeadm write a control plane's ruined manifests again.
    Manifests,
    /// Undoes a change to the settings that nobody confirmed.
    Undo,
    /// Has an OpenShift node follow its own group again.
    Follow,
    InstallAddon,
    DisableAddon(Losses),
    UpdateEtcdMembers,
    RemoveEtcdMembers,
    /// Takes another control plane out of dqlite.
    RemoveDqliteMember,
    AwaitVoters,
    /// `kubeadm reset`.
    Reset(Losses),
    /// `microk8s leave`.
    Leave(Losses),
    /// Moves a MicroK8s control plane's data aside.
    Detach(Losses),
    /// Takes Kubernetes and our files off a host of the user's.
    GiveBack(Losses),
    /// Takes only our own files off a host.
    LetGo,
    StageRestore,
    Restore(Losses),
}

impl Job {
    /// In the names of its unit and its log.
    pub fn name(&self) -> &'static str {
        self.kind().0
    }

    pub fn disruption(&self) -> Disruption {
        self.kind().1
    }

    fn kind(&self) -> (&'static str, Disruption) {
        match self {
            Self::Claim => ("claim", Disruption::None),
            Self::Packages => ("packages", Disruption::None),
            Self::Unpack => ("unpack", Disruption::None),
            Self::Images => ("images", Disruption::None),
            Self::AskCoreDns => ("coredns", Disruption::None),
            Self::Firewall => ("firewall", Disruption::None),
            Self::Prepare { restarts: false } => ("prepare", Disruption::None),
            Self::Prepare { restarts: true } => ("prepare", Disruption::Restart),
            Self::Keys => ("keys", Disruption::None),
            Self::Hook => ("hook", Disruption::None),
            Self::Routes => ("routes", Disruption::None),
            Self::Volumes => ("volumes", Disruption::None),
            Self::EmptyVolumes(_) => ("empty-volumes", Disruption::None),
            Self::RemoveProofs => ("proofs", Disruption::None),
            Self::Record => ("record", Disruption::None),
            Self::KeepCa => ("keep-pki", Disruption::None),
            Self::TrustCa => ("ca", Disruption::None),
            Self::PutCaBack => ("ca", Disruption::Restart),
            Self::Init => ("init", Disruption::None),
            Self::Rebuild => ("init", Disruption::Restart),
            Self::Reinit(_) => ("init", Disruption::Reset),
            Self::ShareCa => ("share", Disruption::None),
            Self::Join => ("join", Disruption::None),
            Self::RevokeToken => ("revoke", Disruption::None),
            Self::Enrol => ("enrol", Disruption::Restart),
            Self::Certificates => ("certificates", Disruption::Restart),
            Self::SecretsKey => ("secrets-key", Disruption::None),
            Self::NextKey => ("next-key", Disruption::None),
            Self::Rotate => ("rotate", Disruption::Restart),
            Self::Compact => ("compact", Disruption::None),
            Self::Approve => ("approve", Disruption::None),
            Self::Timers => ("timers", Disruption::None),
            Self::Modes => ("modes", Disruption::None),
            Self::TryBackup => ("try-backup", Disruption::None),
            Self::Patch => ("patch", Disruption::Restart),
            Self::Readdress => ("readdress", Disruption::Restart),
            Self::PatchEtcd => ("etcd-patch", Disruption::Restart),
            Self::Upgrade => ("upgrade", Disruption::Restart),
            Self::StepAside => ("step-aside", Disruption::Restart),
            Self::RestartKubelet => ("kubelet", Disruption::Restart),
            Self::RestartKubelite => ("kubelite", Disruption::Restart),
            Self::RestartPods => ("restart-pods", Disruption::Restart),
            Self::Manifests => ("manifests", Disruption::Restart),
            Self::Undo => ("undo", Disruption::Restart),
            Self::Follow => ("follow", Disruption::None),
            Self::InstallAddon => ("addon", Disruption::None),
            Self::DisableAddon(_) => ("addon", Disruption::Destroy),
            Self::UpdateEtcdMembers => ("etcd-members", Disruption::None),
            Self::RemoveEtcdMembers => ("etcd-members", Disruption::Reset),
            Self::RemoveDqliteMember => ("forget", Disruption::Reset),
            Self::LetGo => ("forget", Disruption::None),
            Self::AwaitVoters => ("voters", Disruption::None),
            Self::Reset(_) => ("reset", Disruption::Reset),
            Self::GiveBack(_) => ("reset", Disruption::Destroy),
            Self::Leave(_) => ("leave", Disruption::Reset),
            Self::Detach(_) => ("detach", Disruption::Reset),
            Self::StageRestore => ("stage-restore", Disruption::None),
            Self::Restore(_) => ("restore", Disruption::Reset),
        }
    }

    pub fn losses(&self) -> Option<&Losses> {
        match self {
            Self::Reinit(losses)
            | Self::EmptyVolumes(losses)
            | Self::DisableAddon(losses)
            | Self::Reset(losses)
            | Self::Leave(losses)
            | Self::Detach(losses)
            | Self::GiveBack(losses)
            | Self::Restore(losses) => Some(losses),
            _ => None,
        }
    }

    /// Whether it syncs all that it writes, so that the node's disks need no flush after it.
    pub fn syncs_by_itself(&self) -> bool {
        use Job::{
            Approve, Claim, Keys, Modes, Prepare, Record, Routes, StepAside, Timers, Volumes,
        };
        matches!(
            self,
            Approve
                | Claim
                | Keys
                | Modes
                | Prepare { .. }
                | Record
                | Routes
                | StepAside
                | Timers
                | Volumes
        )
    }

    /// Whether, run on a control plane, it is sure to leave the workers as they are.
    pub fn spares_workers(&self) -> bool {
        use Job::{Claim, Firewall, Init, Keys, Modes, Prepare, Record, Routes, Timers, Volumes};
        matches!(
            self,
            Claim
                | Firewall
                | Prepare { .. }
                | Init
                | Keys
                | Routes
                | Volumes
                | Record
                | Timers
                | Modes
        )
    }

    /// Whether what it disrupts is something other than the node that it runs on.
    pub(super) fn acts_elsewhere(&self) -> bool {
        matches!(self, Self::DisableAddon(_) | Self::RemoveEtcdMembers | Self::RemoveDqliteMember)
    }
}
