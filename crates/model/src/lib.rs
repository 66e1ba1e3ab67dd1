//! A cluster, its machines and its record, as plain values. Nothing here does I/O.

pub mod adopted;
pub mod backup;
pub mod cloud;
mod cluster;
pub mod distributions;
pub mod document;
mod error;
mod host_links;
pub mod hosts;
mod identity;
pub mod lease;
pub mod machine;
pub mod mask;
pub mod names;
pub mod record;
pub mod reserved;
mod role;
mod secret;
pub mod shell;
pub mod software;
pub mod version;

pub use adopted::{Findings, FoundHost};
pub use cluster::{
    Addon, Adopted, Api, ApiArgs, ArchivePlace, AzureMachine, BackupStore, Backups, Bucket, Chart,
    Cluster, Digests, DistributionName, Effect, Endpoint, Flags, Given, Hooks, InTreeAzure,
    Mirrors, Network, NodePortAddresses, Oidc, OpenFile, Plugin, PodSecurity, Pool, PoolFile,
    Principal, ProviderSpec, Proxy, ProxyMode, Release, Safeguards, SecretSource, Security,
    Settings, Software, Source, Storage, Taint,
};
pub use distributions::DistributionInfo;
pub use error::{Context, Error, ErrorKind, Result};
pub use host_links::{HostLinks, ImageCache, Mount, Port, Protocol, ServicePort};
pub use hosts::{Access, HostId, HostKey, HostSpec, HostsFrom, KnownHost, Login, Tool};
pub use identity::Identity;
pub use lease::{Holder, Lease};
pub use machine::{
    Inventory, Machine, MachineNetwork, MachineSpec, NetworkStatus, Place, Power, Preloaded,
    Snapshot, SnapshotChange,
};
pub use record::Record;
pub use role::Role;
pub use secret::{Secret, sha256};
pub use shell::Script;
pub use version::Version;
