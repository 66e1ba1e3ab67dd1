//! What is asked of a provider, and what it reports back.

use std::net::{Ipv4Addr, SocketAddr};

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

use crate::software::FetchOf;
use crate::{ArchivePlace, Cluster, HostLinks, Role, ServicePort, Source};

/// Where a cluster lives. Every plan opens with it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Place {
    pub provider: String,
    pub account: String,
    pub region: String,
}

/// What a cluster's machines share: their network and the users' way in to the API.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct MachineNetwork {
    pub cluster_id: String,
    /// The control planes' port that users must be able to reach.
    pub api_port: u16,
    /// Ranges that the machines' network must stay out of.
    pub reserved: Vec<Ipv4Net>,
    pub links: HostLinks,
    /// The Kubernetes that new machines may come with, to save copying it to each.
    pub preload: Option<Preloaded>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Preloaded {
    /// The assembled bundle of this version.
    Assembled(String),
    Fetched(FetchOf),
}

impl Preloaded {
    pub fn of(cluster: &Cluster) -> Option<Self> {
        match cluster.software.source {
            Source::Assembled => Some(Self::Assembled(cluster.version.clone())),
            Source::Archive(ArchivePlace::Cache) => {
                Some(Self::Fetched(FetchOf::new(cluster, &cluster.version)))
            }
            _ => None,
        }
    }

    /// For a folder.
    pub fn name(&self) -> String {
        match self {
            Self::Assembled(version) => version.clone(),
            Self::Fetched(archive) => format!("upstream-{}", archive.version),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct MachineSpec {
    /// Also the machine's host name.
    pub name: String,
    pub pool: String,
    pub role: Role,
}

impl MachineSpec {
    /// That with which its name ends, or 0.
    pub fn number(&self) -> usize {
        self.name.rsplit('-').next().and_then(|number| number.parse().ok()).unwrap_or(0)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Power {
    On,
    Off,
}

/// A machine that exists. One that its provider does not list is absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    /// Differs between two machines that bore the same name.
    pub id: String,
    pub name: String,
    pub pool: String,
    pub role: Role,
    /// Where the other machines reach it.
    pub address: Ipv4Addr,
    pub power: Power,
}

impl Machine {
    pub fn spec(&self) -> MachineSpec {
        MachineSpec { name: self.name.clone(), pool: self.pool.clone(), role: self.role }
    }
}

/// A [`MachineNetwork`] as it was found.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct NetworkStatus {
    pub cluster_id: String,
    /// Where users reach the API.
    pub api_endpoint: SocketAddr,
    /// False if a part is missing or down, as after `stop` or a reboot of the host.
    pub up: bool,
    pub links: HostLinks,
    pub services: Vec<ServicePort>,
}

impl NetworkStatus {
    /// Of machines that are not on this host.
    pub fn remote(cluster_id: String, api_endpoint: SocketAddr) -> Self {
        let (links, services) = Default::default();
        Self { cluster_id, api_endpoint, up: true, links, services }
    }
}

/// A copy of every machine's disk.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Snapshot {
    pub name: String,
    pub taken: jiff::Timestamp,
    pub nodes: Vec<String>,
}

/// Everything a provider holds under one cluster name.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inventory {
    pub network: Option<NetworkStatus>,
    pub machines: Vec<Machine>,
    /// The provider's copy of the record, as it was saved.
    pub record: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SnapshotChange {
    /// Of machines that are off.
    Save,
    /// Puts its machines, which are off, and its record in place of those that there are.
    Restore,
    Delete,
}
