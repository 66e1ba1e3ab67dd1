//! Providers make machines. They know nothing of what runs on them.

mod aws;
pub mod azure;
pub mod cloud;
mod clouds;
mod graph;
#[cfg_attr(not(target_os = "linux"), path = "local/unsupported.rs")]
pub mod local;
mod provider;
pub mod ssh;

pub use azure::list_azure_machines;
pub use clouds::{export_terraform, open_cloud};
pub use graph::run_graph;
pub use provider::{
    Billing, Infrastructure, LeaseStore, PrivateKey, Progress, Provider, Snapshots, SshTarget,
    Through,
};
