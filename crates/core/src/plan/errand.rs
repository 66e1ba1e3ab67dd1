//! What a command asks for on top of the cluster file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use crate::Secret;
use crate::observed::Observed;

#[derive(Debug, Clone, Default)]
pub enum Errand {
    #[default]
    None,
    /// Renews the certificates that the control planes had at the start, given as DER.
    Renew(Vec<Vec<u8>>),
    Restore(Origin),
    /// What is left of a restore once the data is in place. It names the nodes of that time.
    FinishRestore(Vec<String>),
}

/// Where the data to restore comes from.
#[derive(Debug, Clone)]
pub enum Origin {
    Backup(Unpacked),
    /// A control plane whose etcd has outlived the others.
    Survivor(String),
}

/// A backup that has been checked.
#[derive(Debug, Clone)]
pub struct Unpacked {
    pub taken: jiff::Timestamp,
    /// The data store's snapshot, on this machine.
    pub snapshot: PathBuf,
    /// The distribution's other parts, by name.
    pub parts: Secret<BTreeMap<String, String>>,
    /// The nodes that the cluster had.
    pub nodes: Vec<String>,
}

impl Errand {
    pub fn renew(observed: &Observed) -> Self {
        let hosts = observed.control_planes().filter_map(|machine| observed.host(&machine.name));
        let certificates = hosts.flat_map(|host| &host.node.certificates);
        Self::Renew(certificates.map(|certificate| certificate.der.clone()).collect())
    }

    pub fn restoring(&self) -> Option<&Origin> {
        if let Self::Restore(origin) = self { Some(origin) } else { None }
    }

    /// What remains to ask for once a stage with these steps has run. A restore cannot be told
    /// from the data that it leaves, so it is asked for only until its step has run.
    #[must_use]
    pub fn after(self, steps: &[super::Step]) -> Self {
        let restored = steps.iter().any(
            |step| matches!(step.action, super::Action::Job { name, .. } if name == Self::RESTORE_JOB),
        );
        match self {
            Self::Restore(Origin::Backup(backup)) if restored => Self::FinishRestore(backup.nodes),
            Self::Restore(Origin::Survivor(_)) if restored => Self::FinishRestore(Vec::new()),
            other => other,
        }
    }

    pub(crate) const RESTORE_JOB: &str = "restore";
}
