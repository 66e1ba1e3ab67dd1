//! Machines on this host: runc containers that boot systemd, on a network of their own.
//!
//! A cluster is a folder, a named network namespace, and a few long-lived helpers: a supervisor
//! for each machine that is on, a forwarder for the API and other ports, and perhaps an uplink
//! and a registry.

mod balancers;
mod cgroups;
mod cluster;
mod container;
mod dial;
mod disk;
mod files;
mod forwarder;
mod helper;
mod host_folders;
mod lease;
mod machines;
mod mounts;
mod network;
mod owner;
mod registry;
mod relay;
mod removal;
mod requirements;
mod saved;
mod shared;
mod subnet;
mod supervisor;
mod uplink;
mod visitor;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use cluster::{Cluster, MachineFolder};
pub use helper::{HELPER_ARGUMENT, helper_main};
use hullwright_host::{Host, Login, SshHost};
use hullwright_model::cloud::DesiredInfra;
use hullwright_model::{
    Context, Error, Inventory, Machine, MachineNetwork, MachineSpec, Place, Result, Secret,
    Snapshot, SnapshotChange, hosts,
};
use hullwright_software::Cache;
use tokio::net::TcpSocket;
use tokio::sync::Semaphore;
use tokio::time::timeout;
use visitor::Visitor;

use crate::{LeaseStore, PrivateKey, Progress, Provider, Snapshots, SshTarget, Through};

const CONNECT_DEADLINE: Duration = Duration::from_secs(3);
/// More would only run out of threads and file descriptors sooner.
const CHANGES_AT_ONCE: usize = 16;

#[derive(Clone)]
pub struct Local {
    cluster: Cluster,
    cache: Cache,
    program: PathBuf,
    /// Of a cluster that it makes.
    owner: Option<u32>,
    turns: Arc<Semaphore>,
}

/// As [`Local::new`], which only Linux has. `sudo_user` may later look at a cluster that is made now.
pub fn open(
    cluster_name: &str,
    cache: Cache,
    program: PathBuf,
    sudo_user: Option<u32>,
) -> Result<Arc<dyn Provider>> {
    if !requirements::is_root() {
        return Ok(Arc::new(Visitor::of(cluster_name)?));
    }
    Ok(Arc::new(Local { owner: sudo_user, ..Local::new(cluster_name, cache, program)? }))
}

/// The names of this host's clusters, including those that a killed run left unfinished.
pub fn cluster_names() -> Result<Vec<String>> {
    match Cluster::all() {
        Err(_) if !requirements::is_root() => Visitor::names(),
        all => Ok(all?.into_iter().map(|cluster| cluster.name).collect()),
    }
}

fn place() -> Place {
    let account = rustix::system::uname().nodename().to_string_lossy().into_owned();
    Place { provider: "local".into(), account, region: "local".into() }
}

impl Local {
    /// `program` must call [`helper_main`] when its first argument is [`HELPER_ARGUMENT`].
    pub fn new(cluster_name: &str, cache: Cache, program: PathBuf) -> Result<Self> {
        let cluster = Cluster::named(cluster_name)?;
        requirements::is_root().then_some(()).ok_or_else(requirements::needs_root)?;
        Ok(Self {
            cluster,
            cache,
            program,
            owner: None,
            turns: Arc::new(Semaphore::new(CHANGES_AT_ONCE)),
        })
    }

    /// Ends everything on a machine at once, with no shutdown. It stays off until it is started.
    pub async fn cut_power(&self, machine: &str) -> Result<()> {
        let machine = self.cluster.machine(machine)?;
        self.in_turn(move |_| machine.existing().and_then(|_| machines::cut_power(&machine))).await
    }

    async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let local = self.clone();
        tokio::task::spawn_blocking(move || work(&local)).await.context("the local provider")?
    }

    async fn in_turn(&self, work: impl FnOnce(&Self) -> Result<()> + Send + 'static) -> Result<()> {
        let _turn = self.turns.acquire().await.context("the local provider")?;
        self.blocking(work).await
    }
}

#[async_trait]
impl LeaseStore for Local {
    async fn read_lease(&self) -> Result<Option<String>> {
        self.blocking(|local| files::read(&local.cluster.lease())).await
    }

    async fn swap_lease(&self, current: Option<&str>, new: Option<&str>) -> Result<bool> {
        let (current, new) = (current.map(String::from), new.map(String::from));
        self.blocking(move |local| lease::swap(&local.cluster, current.as_deref(), new.as_deref()))
            .await
    }
}

#[async_trait]
impl Provider for Local {
    fn place(&self) -> Place {
        place()
    }

    fn snapshots(&self) -> Option<&dyn Snapshots> {
        Some(self)
    }

    async fn check(&self, network: &MachineNetwork, _: Option<&DesiredInfra>) -> Result<()> {
        let network = network.clone();
        self.blocking(move |local @ Self { cluster, cache, .. }| {
            shared::plan(local, &network)?;
            shared::check_ports(cluster, &network.links)?;
            requirements::check(cluster, &network, cache)
        })
        .await
    }

    async fn observe(&self) -> Result<Inventory> {
        let network = self.blocking(|local| shared::observe(&local.cluster)).await?;
        let machines = self.blocking(|local| machines::list(&local.cluster)).await?;
        Ok(Inventory { network, machines, record: self.stored_record().await? })
    }

    async fn stored_record(&self) -> Result<Option<String>> {
        self.blocking(|local| files::read(&local.cluster.record())).await
    }

    async fn set_up_network(
        &self,
        network: &MachineNetwork,
        _: Option<&DesiredInfra>,
        progress: Progress,
    ) -> Result<()> {
        let network = network.clone();
        self.blocking(move |local| shared::set_up(local, &network, &*progress)).await
    }

    async fn take_down_network(&self) -> Result<()> {
        self.blocking(|local| shared::take_down(&local.cluster)).await
    }

    async fn save_record(&self, record: &str) -> Result<()> {
        let record = record.to_owned();
        self.blocking(move |Self { cluster, .. }| {
            let _lock = files::lock(&cluster.folder)?;
            files::write(&cluster.record(), &record)?;
            owner::publish(cluster)
        })
        .await
    }

    async fn create(
        &self,
        spec: &MachineSpec,
        _: Option<&DesiredInfra>,
        progress: Progress,
    ) -> Result<()> {
        let spec = spec.clone();
        self.in_turn(move |local| {
            let machine = local.cluster.machine(&spec.name)?;
            progress("creating");
            machines::create(&machine, &spec)?;
            progress("booting");
            machines::start(&machine, &local.program)
        })
        .await
    }

    async fn start(&self, machine: &str) -> Result<()> {
        let machine = self.cluster.machine(machine)?;
        self.in_turn(move |local| machines::start(&machine, &local.program)).await
    }

    async fn stop(&self, machine: &str) -> Result<()> {
        let machine = self.cluster.machine(machine)?;
        self.in_turn(move |_| machines::stop(&machine)).await
    }

    async fn destroy(&self, machine: &str) -> Result<()> {
        let machine = self.cluster.machine(machine)?;
        self.in_turn(move |_| machines::destroy(&machine)).await
    }

    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>> {
        Ok(Arc::new(log_in(&self.cluster, machine).await?))
    }

    async fn ssh_target(&self, machine: &Machine) -> Result<SshTarget> {
        let folder = self.cluster.machine(&machine.name)?;
        let program = self.program.to_string_lossy();
        let dial = [&program, HELPER_ARGUMENT, dial::JOB, &self.cluster.name, &machine.name];
        let state = self.blocking(move |_| folder.existing()).await?;
        let shared = self.blocking(|local| local.cluster.existing()).await?;
        let (address, user) = (state.address.to_string(), Some("root".into()));
        Ok(SshTarget {
            login: hosts::Login { address, port: None, user },
            key: Some(PrivateKey::Text(Secret::new(shared.private_key))),
            config_file: None,
            host_key: hosts::HostKey::parse(&state.host_key),
            through: Some(Through::Program(dial.map(String::from).into())),
        })
    }

    async fn delete(&self, _: bool) -> Result<Vec<String>> {
        self.blocking(|local| shared::delete(&local.cluster)).await.map(|()| Vec::new())
    }
}

#[async_trait]
impl Snapshots for Local {
    async fn list(&self) -> Result<Vec<Snapshot>> {
        self.blocking(|local| saved::list(&local.cluster)).await
    }

    async fn change(&self, change: SnapshotChange, name: &str) -> Result<()> {
        let name = name.to_owned();
        self.blocking(move |Self { cluster, .. }| match change {
            SnapshotChange::Save => saved::save(cluster, &name),
            SnapshotChange::Restore => saved::restore(cluster, &name),
            SnapshotChange::Delete => saved::delete(cluster, &name),
        })
        .await
    }
}

async fn log_in(cluster: &Cluster, machine: &Machine) -> Result<SshHost> {
    let (folder, id) = (cluster.machine(&machine.name)?, machine.id.clone());
    let (socket, login) = tokio::task::spawn_blocking(move || socket_to(&folder, &id))
        .await
        .context("the local provider")??;
    let unreachable = format!("cannot reach {} on port 22", machine.address);
    let stream = timeout(CONNECT_DEADLINE, socket.connect((machine.address, 22).into())).await;
    let stream = stream.unwrap_or(Err(io::Error::other("no answer"))).context(&unreachable)?;
    stream.set_nodelay(true).context(&unreachable)?;
    SshHost::connect(stream, &login).await
}

/// A socket in the cluster's network, and what logs in to this machine over it.
fn socket_to(machine: &MachineFolder, id: &str) -> Result<(TcpSocket, Login)> {
    let state = machine.existing()?;
    if state.id != id {
        return Err(Error::failed("another machine has taken its name"));
    }
    if !machine.supervisor().is_running()? {
        return Err(Error::failed("it is powered off").hint("run `hullwright start`"));
    }
    let open = || TcpSocket::new_v4().context("cannot open a socket");
    let (host_key, private_key) = (state.host_key, machine.cluster.existing()?.private_key);
    let login = Login { user: "root".into(), private_key, host_key };
    Ok((network::inside(&machine.cluster.namespace(), open)?, login))
}
