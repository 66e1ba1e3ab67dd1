//! What a command asks for on top of the cluster file.

use super::{Job, Op, Step};
use crate::Observed;
use crate::prelude::*;

#[derive(Debug, Clone, Default)]
pub enum Goal {
    #[default]
    None,
    /// Gives one node a new machine, and takes nothing else away.
    Replace,
    /// Renews the certificates that the control planes had at the start, given as DER.
    Renew(Vec<Vec<u8>>),
    /// Begins a rotation, unless one of that key is under way.
    Rotate(Key),
    /// What is left of it once the new key exists.
    FinishRotation,
    /// Updates the nodes' packages, and the runtime where it is ours.
    Patch(Vec<Updates>),
    Restore(RestoreSource),
    /// What is left of a restore once the data is in place. It names the nodes of that time.
    FinishRestore(Vec<String>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Encryption,
    ServiceAccount,
    Ca,
}

/// What a node's package manager has to offer.
#[derive(Debug, Clone)]
pub struct Updates {
    pub node: String,
    pub packages: Vec<String>,
    /// Why earlier updates are not in force, if they are not.
    pub awaits_reboot: Option<String>,
}

/// Where the data to restore comes from.
#[derive(Debug, Clone)]
pub enum RestoreSource {
    Backup(UnpackedBackup),
    /// A control plane whose etcd has outlived the others.
    Survivor(String),
}

/// A backup that has been checked.
#[derive(Debug, Clone)]
pub struct UnpackedBackup {
    pub taken: jiff::Timestamp,
    /// The data store's snapshot, on this machine.
    pub snapshot: PathBuf,
    /// The distribution's other parts, by name.
    pub parts: Secret<BTreeMap<String, String>>,
    /// The nodes that the cluster had.
    pub nodes: Vec<String>,
}

impl Goal {
    pub fn renew(observed: &Observed) -> Self {
        let hosts = observed.control_planes().filter_map(|machine| observed.host(&machine.name));
        let certificates = hosts.flat_map(|host| &host.node.certificates);
        Self::Renew(certificates.map(|certificate| certificate.der.clone()).collect())
    }

    pub fn restoring(&self) -> Option<&RestoreSource> {
        if let Self::Restore(source) = self { Some(source) } else { None }
    }

    /// What remains to ask for once a stage with these steps has run. A restore cannot be told
    /// from the data that it leaves, so it is asked for only until its step has run.
    #[must_use]
    pub fn after(self, steps: &[Step]) -> Self {
        let restores = |step: &Step| matches!(step.op, Op::Job { job: Job::Restore(_), .. });
        let restored = steps.iter().any(restores);
        let rotates = |it: &Step| matches!(it.op, Op::Job { job: Job::NextKey | Job::Rotate, .. });
        match self {
            Self::Rotate(_) if steps.iter().any(rotates) => Self::FinishRotation,
            Self::Restore(RestoreSource::Backup(it)) if restored => Self::FinishRestore(it.nodes),
            Self::Restore(_) if restored => Self::FinishRestore(Vec::new()),
            other => other,
        }
    }

    /// Whether what the file no longer has is to go. The file last applied may have been applied
    /// only in part, so a repair that goes by it removes nothing.
    pub fn removes(&self) -> bool {
        !matches!(
            self,
            Self::Replace
                | Self::Renew(_)
                | Self::Rotate(_)
                | Self::FinishRotation
                | Self::Patch(_)
        )
    }
}
