//! What the engine asks of any provider.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use hullwright_host::Host;
use hullwright_model::cloud::{Bill, DesiredInfra, Estimate, InfraPlan, ResourceChange};
use hullwright_model::{
    Cluster, Error, HostKey, Inventory, Login, Machine, MachineNetwork, MachineSpec, Place, Result,
    Secret, Snapshot, SnapshotChange,
};

/// Told what a slow call is doing, in a few words.
pub type Progress = Arc<dyn Fn(&str) + Send + Sync>;

/// Somewhere that holds one lease, as opaque text.
#[async_trait]
pub trait LeaseStore: Send + Sync {
    async fn read_lease(&self) -> Result<Option<String>>;

    /// Stores `new` only if `current` is what is stored, atomically. Says whether it did.
    async fn swap_lease(&self, current: Option<&str>, new: Option<&str>) -> Result<bool>;
}

/// One cluster name at one provider. Every call that changes something may be killed at any
/// point, and is finished by making it again. A [`DesiredInfra`] comes from a cloud's
/// [`Infrastructure::review`].
#[async_trait]
pub trait Provider: LeaseStore {
    fn place(&self) -> Place;

    /// False if the machines are the user's own, which it neither creates nor powers.
    fn owns_machines(&self) -> bool {
        true
    }

    /// Some on a cloud.
    fn infrastructure(&self) -> Option<&dyn Infrastructure> {
        None
    }

    /// Some if it can copy its machines whole.
    fn snapshots(&self) -> Option<&dyn Snapshots> {
        None
    }

    /// Fails, with the command to run, if this network could not be built. Changes nothing.
    async fn check(&self, _: &MachineNetwork, _: Option<&DesiredInfra>) -> Result<()> {
        Ok(())
    }

    /// Changes nothing.
    async fn observe(&self) -> Result<Inventory>;

    /// Its copy of the record, which may be whole where the rest of what it stores is damaged.
    async fn stored_record(&self) -> Result<Option<String>> {
        Ok(self.observe().await?.record)
    }

    /// A read-only script that is about to be run on every machine. A provider that finds its
    /// machines by logging in to them runs it with that login, which saves a round trip.
    fn run_at_login(&self, _script: String) {}

    /// What that script printed there, if it ran. It is given only once.
    async fn take_login_output(&self, _machine: &Machine) -> Option<String> {
        None
    }

    /// What the last observation and our own changes since then add up to, where asking is slow.
    async fn recall(&self) -> Result<Inventory> {
        self.observe().await
    }

    /// Creates what the machines share, or starts and updates it. Refuses another cluster id's.
    async fn set_up_network(
        &self,
        _network: &MachineNetwork,
        _desired: Option<&DesiredInfra>,
        _progress: Progress,
    ) -> Result<()> {
        Ok(())
    }

    /// Ends what runs on behalf of machines that are all off.
    async fn take_down_network(&self) -> Result<()> {
        Ok(())
    }

    async fn save_record(&self, record: &str) -> Result<()>;

    /// Creates a machine and powers it on. It need not answer yet.
    async fn create(&self, _: &MachineSpec, _: Option<&DesiredInfra>, _: Progress) -> Result<()>;

    async fn start(&self, machine: &str) -> Result<()>;

    /// Shuts a machine down, and cuts its power if that takes too long.
    async fn stop(&self, machine: &str) -> Result<()>;

    async fn destroy(&self, machine: &str) -> Result<()>;

    /// One attempt, with the machine's host key pinned.
    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>>;

    /// How a plain `ssh` does the same.
    async fn ssh_target(&self, _machine: &Machine) -> Result<SshTarget> {
        let provider = self.place().provider;
        Err(Error::failed(format!("the {provider} provider has no way in for other tools")))
    }

    /// Removes the machines, their network and the record, and whatever a killed run left of them.
    /// Gives what a cloud has kept, each with why.
    async fn delete(&self, with_volumes: bool) -> Result<Vec<String>>;
}

#[async_trait]
pub trait Snapshots: Send + Sync {
    /// The oldest first.
    async fn list(&self) -> Result<Vec<Snapshot>>;

    async fn change(&self, change: SnapshotChange, name: &str) -> Result<()>;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Billing {
    Now,
    /// Once every machine is off.
    Stopped,
}

/// The resources that a cloud holds for a cluster, beside its machines.
#[async_trait]
pub trait Infrastructure: Send + Sync {
    /// Compares the last observation with what a cluster of these nodes needs, and changes nothing.
    async fn review(&self, cluster: &Cluster, nodes: &[MachineSpec]) -> Result<InfraPlan>;

    /// Removes the surplus.
    async fn prune(&self, desired: &DesiredInfra) -> Result<()>;

    /// What `delete` would remove.
    async fn review_deletion(&self, with_volumes: bool) -> Result<Vec<ResourceChange>>;

    fn bills(&self, billing: Billing) -> Vec<Bill>;

    /// From the cloud's own price list. Fails within seconds if that is refused or slow.
    async fn estimate(&self, bills: &[Bill]) -> Result<Estimate>;

    /// The name or address at which users reach the API of several control planes.
    fn balancer(&self) -> Option<String>;

    /// For how much longer a machine that does not answer may only be booting.
    fn boot_time_left(&self, node: &str) -> Duration;

    /// Of all clusters in the region.
    async fn cluster_names(&self) -> Result<Vec<String>>;
}

/// How a plain `ssh` gets in to a machine, for the tools that bring their own.
#[derive(Debug, Clone)]
pub struct SshTarget {
    pub login: Login,
    /// With none, ssh tries its agent and its usual keys.
    pub key: Option<PrivateKey>,
    /// In place of `~/.ssh/config`.
    pub config_file: Option<PathBuf>,
    /// With none, the user's `known_hosts` decides.
    pub host_key: Option<HostKey>,
    pub through: Option<Through>,
}

#[derive(Debug, Clone)]
pub enum PrivateKey {
    File(PathBuf),
    /// One that the provider keeps, in OpenSSH's format.
    Text(Secret<String>),
}

#[derive(Debug, Clone)]
pub enum Through {
    /// A bastion, or another of the cluster's machines.
    Host(Box<SshTarget>),
    /// A program and its arguments, whose input and output are the connection.
    Program(Vec<String>),
}
