//! Providers make machines. They know nothing of what runs on them.

#[cfg(feature = "local")]
#[cfg_attr(not(target_os = "linux"), path = "local/unsupported.rs")]
pub mod local;
#[cfg(feature = "ssh")]
pub mod ssh;

use std::sync::Arc;

use async_trait::async_trait;
use hullwright_core::Result;
use hullwright_core::machine::{Inventory, Machine, MachineSpec, Place, Site};
use hullwright_host::Host;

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
/// point, and is finished by making it again.
#[async_trait]
pub trait Provider: LeaseStore {
    fn place(&self) -> Place;

    /// False if the machines are the user's own, which it neither creates nor powers.
    fn owns_machines(&self) -> bool {
        true
    }

    /// Fails, with the command to run, if this site could not be built. Changes nothing.
    async fn check(&self, site: &Site) -> Result<()>;

    /// Changes nothing.
    async fn observe(&self) -> Result<Inventory>;

    /// Creates the site, or brings it up and into line. Refuses one that has another id.
    async fn raise_site(&self, site: &Site, progress: Progress) -> Result<()>;

    /// Ends what the site runs on behalf of machines that are all off.
    async fn lower_site(&self) -> Result<()>;

    async fn save_record(&self, record: &str) -> Result<()>;

    /// Creates a machine and powers it on. It need not answer yet.
    async fn create(&self, machine: &MachineSpec, progress: Progress) -> Result<()>;

    async fn start(&self, machine: &str) -> Result<()>;

    /// Shuts a machine down, and cuts its power if that takes too long.
    async fn stop(&self, machine: &str) -> Result<()>;

    async fn destroy(&self, machine: &str) -> Result<()>;

    /// One attempt, with the machine's host key pinned.
    async fn connect(&self, machine: &Machine) -> Result<Arc<dyn Host>>;

    /// Removes the machines, the site and the record, and whatever a killed run left of them.
    async fn delete(&self) -> Result<()>;
}
