//! Software that reaches a cluster by way of the engine, as data for it.

use crate::cluster::Cluster;

/// An archive of `hullwright bundle`, and the Kubernetes that it must hold.
#[derive(Debug, Clone)]
pub struct ArchiveOf {
    /// From the cluster file's folder.
    pub path: String,
    pub version: String,
}

#[derive(Debug, Clone)]
pub enum Supply {
    /// Fails unless the archive has these files, undamaged.
    Check {
        archive: ArchiveOf,
        members: Vec<String>,
    },
    /// Feeds one of its files to a command on the node.
    Send {
        archive: ArchiveOf,
        member: String,
        command: String,
    },
    /// Gets the network's manifest into the cache, before there is anything to leave half made.
    FetchNetwork(Box<Cluster>),
    InstallNetwork(Box<Cluster>),
    InstallProvisioner(Box<Cluster>),
}
