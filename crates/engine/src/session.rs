//! Which cluster a command is for, and what it has to work with.

use std::path::PathBuf;
use std::sync::Arc;

use hullwright_host::Host;
use hullwright_model::{DistributionName, Error, Result};
use hullwright_providers::{Infrastructure, Provider, Snapshots};
use hullwright_software::Cache;

use crate::{Connections, Folder, Hosts, Observation, ObserveMode, Observer, Software, Tasks, Ui};

#[derive(Clone)]
pub struct Session {
    pub observer: Observer,
    /// Makes the folder for backups, when one is first needed.
    pub backup_folder: fn() -> Result<PathBuf>,
    cache: Arc<Cache>,
}

impl Session {
    /// `distribution` serves unless the cluster's record names its own.
    pub fn new(
        name: &str,
        provider: Arc<dyn Provider>,
        distribution: DistributionName,
        cache: Cache,
        ui: Arc<dyn Ui>,
    ) -> Self {
        let observer = Observer {
            name: name.into(),
            id: None,
            folder: Folder::Unknown,
            distribution,
            tasks: Tasks::new(ui),
            connections: Arc::new(Connections::new(provider)),
            client: None,
        };
        Self { observer, backup_folder: || Ok(".".into()), cache: Arc::new(cache) }
    }

    pub fn name(&self) -> &str {
        &self.observer.name
    }

    pub fn cloud(&self) -> Option<&dyn Infrastructure> {
        self.observer.provider().infrastructure()
    }

    pub fn snapshots(&self) -> Result<&dyn Snapshots> {
        self.observer.provider().snapshots().ok_or_else(|| {
            Error::usage(format!(
                "only a local cluster has snapshots, and {} is not one",
                self.name()
            ))
            .hint("`hullwright backup` saves any cluster's objects")
        })
    }

    pub async fn host(&self, node: &str) -> Result<Arc<dyn Host>> {
        self.observer.connections.host(node).await
    }

    pub async fn observe(&self, mode: ObserveMode) -> Result<Observation> {
        self.observer.observe(mode).await
    }

    pub(crate) fn software(&self) -> Software<'_> {
        let Observer { folder, connections, .. } = &self.observer;
        Software { cache: &self.cache, folder, connections }
    }
}
