//! What a cluster should be, what it is, and the steps between the two. Nothing here does I/O.

pub mod adoption;
pub mod backup;
mod client_certificate;
pub mod cloud;
pub mod cloud_integration;
pub mod cluster;
pub mod cluster_file;
pub mod data;
pub mod distribution;
mod document;
mod error;
mod firewall;
pub mod health;
pub mod hosts;
pub mod hosts_from;
mod kubeadm;
pub mod lease;
pub mod machine;
mod microk8s;
mod network;
pub mod observed;
mod openshift;
pub mod plan;
pub mod record;
pub mod releases;
mod secret;
pub mod settings;
mod setup;
pub mod shell;
pub mod software;
pub mod storage;
mod system;
pub mod version;

pub use error::{Context, Error, ErrorKind, Result};
pub use network::{awaits_users_network, manifest};
pub use secret::Secret;
