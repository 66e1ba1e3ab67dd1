//! A local cluster as its owner sees it without sudo. Whatever needs the lease is refused.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use hullwright_host::{Host, Login, SshHost};
use hullwright_model::cloud::DesiredInfra;
use hullwright_model::{
    Context, Error, Inventory, Machine, MachineSpec, Place, Result, Snapshot, SnapshotChange,
};
use tokio::io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

use super::cluster::{self, Cluster};
use super::files;
use super::owner::{self, View};
use super::requirements::needs_root;
use crate::{LeaseStore, Progress, Provider, Snapshots, SshTarget};

pub struct Visitor(Cluster);

impl Visitor {
    /// Fails unless the cluster is this user's.
    pub fn of(name: &str) -> Result<Self> {
        let cluster = Cluster::named(name)?;
        File::open(owner::file(&cluster)).map(|_| Self(cluster)).map_err(|_| needs_root())
    }

    /// Of this user's clusters. With none, only root can tell whether there are others.
    pub fn names() -> Result<Vec<String>> {
        let files = files::names(Path::new(owner::FOLDER))?;
        let names = files.iter().filter_map(|file| file.strip_suffix(".json"));
        let own = Vec::from_iter(names.flat_map(Self::of).map(|it| it.0.name));
        if own.is_empty() { Err(needs_root()) } else { Ok(own) }
    }

    async fn ask(&self, line: &str) -> io::Result<BufReader<UnixStream>> {
        let mut stream = UnixStream::connect(owner::socket(&self.0)).await?;
        stream.write_all(format!("{line}\n").as_bytes()).await.map(|()| BufReader::new(stream))
    }

    async fn view(&self) -> Result<View> {
        let Ok(mut stream) = self.ask(owner::LOOK).await else {
            return cluster::load(&owner::file(&self.0))?.ok_or_else(needs_root);
        };
        let (mut answer, cannot_look) = (Vec::new(), "cannot look at the cluster without sudo");
        stream.read_to_end(&mut answer).await.context(cannot_look)?;
        let view: Result<View, String> = serde_json::from_slice(&answer).context(cannot_look)?;
        view.map_err(Error::failed)
    }
}

#[async_trait]
impl LeaseStore for Visitor {
    async fn read_lease(&self) -> Result<Option<String>> {
        Err(needs_root())
    }

    async fn swap_lease(&self, _: Option<&str>, _: Option<&str>) -> Result<bool> {
        Err(needs_root())
    }
}

#[async_trait]
impl Snapshots for Visitor {
    async fn list(&self) -> Result<Vec<Snapshot>> {
        Err(needs_root())
    }

    async fn change(&self, _: SnapshotChange, _: &str) -> Result<()> {
        Err(needs_root())
    }
}

#[async_trait]
impl Provider for Visitor {
    fn place(&self) -> Place {
        super::place()
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        Some(self)
    }

    async fn observe(&self) -> Result<Inventory> {
        Ok(self.view().await?.inventory)
    }

    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>> {
        let View { private_key, mut host_keys, .. } = self.view().await?;
        let unreachable = format!("cannot reach {} on port 22", machine.address);
        let (mut stream, mut refusal) =
            (self.ask(&machine.id).await.context(&unreachable)?, String::new());
        stream.read_line(&mut refusal).await.context(&unreachable)?;
        let host_key = host_keys.remove(&machine.id).filter(|_| refusal == "\n");
        let host_key = host_key.ok_or_else(|| Error::failed(refusal.trim()).within(unreachable))?;
        let login = Login { user: "root".into(), private_key, host_key };
        Ok(Arc::new(SshHost::connect(stream, &login).await?))
    }

    async fn ssh_target(&self, _: &Machine) -> Result<SshTarget> {
        Err(needs_root())
    }

    async fn save_record(&self, _: &str) -> Result<()> {
        Err(needs_root())
    }

    async fn create(&self, _: &MachineSpec, _: Option<&DesiredInfra>, _: Progress) -> Result<()> {
        Err(needs_root())
    }

    async fn start(&self, _: &str) -> Result<()> {
        Err(needs_root())
    }

    async fn stop(&self, _: &str) -> Result<()> {
        Err(needs_root())
    }

    async fn destroy(&self, _: &str) -> Result<()> {
        Err(needs_root())
    }

    async fn delete(&self, _: bool) -> Result<Vec<String>> {
        Err(needs_root())
    }
}
