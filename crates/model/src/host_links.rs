//! What joins a local cluster to its host.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddrV4};

use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HostLinks {
    pub uplink: bool,
    /// Sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ports: Vec<Port>,
    /// Sorted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mounts: Vec<Mount>,
    /// Whether a Service of type LoadBalancer gets an address on the host's loopback.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub load_balancers: bool,
    /// What `uplink` is when the file leaves it out. It is settled at creation.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub usual_uplink: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub image_cache: Option<ImageCache>,
    /// The port of the cluster's own registry, on the host's loopback.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registry: Option<u16>,
}

/// The host pulls public images for the nodes, and keeps them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ImageCache {
    /// As [`Mirrors::registry`](crate::Mirrors).
    pub mirror: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Port {
    pub address: Ipv4Addr,
    pub host_port: u16,
    pub node_port: u16,
    pub protocol: Protocol,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Protocol {
    Tcp,
    Udp,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Mount {
    pub node_path: String,
    /// As written, until a run has made it absolute. The record keeps that, as a boot has no file.
    pub host_path: String,
    pub read_only: bool,
}

/// Where the host reaches one port of a Service of type LoadBalancer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServicePort {
    /// As `NAMESPACE/NAME`.
    pub service: String,
    pub port: u16,
    pub via: Port,
}

impl Port {
    pub fn on_host(&self) -> SocketAddrV4 {
        SocketAddrV4::new(self.address, self.host_port)
    }

    /// Whether the two cannot both listen.
    pub fn clashes_with(&self, other: &Self) -> bool {
        let is_shared = self.address == other.address
            || self.address.is_unspecified()
            || other.address.is_unspecified();
        is_shared && (self.host_port, self.protocol) == (other.host_port, other.protocol)
    }
}

impl HostLinks {
    /// Where nodes and pods reach the host's servers. It is link-local, so in no cluster's ranges.
    pub const ADDRESS: Ipv4Addr = Ipv4Addr::new(169, 254, 77, 1);
    pub const IMAGE_CACHE: SocketAddrV4 = SocketAddrV4::new(Self::ADDRESS, 5000);
    pub const REGISTRY: SocketAddrV4 = SocketAddrV4::new(Self::ADDRESS, 5001);

    pub fn registry_port(&self) -> Option<Port> {
        let (address, node_port) = (Ipv4Addr::LOCALHOST, Self::REGISTRY.port());
        Some(Port { address, host_port: self.registry?, node_port, protocol: Protocol::Tcp })
    }

    /// Those that the file names.
    pub fn host_ports(&self) -> impl Iterator<Item = Port> {
        self.ports.iter().copied().chain(self.registry_port())
    }

    /// Whether the first release could have said the same.
    pub fn has_only_uplink(&self) -> bool {
        *self == Self { uplink: self.uplink, ..Self::default() }
    }

    /// What becomes different, in words.
    pub fn changes_from(&self, old: &Self) -> Vec<String> {
        fn told<T: PartialEq + fmt::Display>(old: &[T], new: &[T]) -> Vec<String> {
            let gone = old.iter().filter(|it| !new.contains(it)).map(|it| format!("drops {it}"));
            let added = new.iter().filter(|it| !old.contains(it)).map(|it| format!("adds {it}"));
            gone.chain(added).collect()
        }
        let switches = [
            ("uplink", old.uplink, self.uplink),
            ("loadBalancers", old.load_balancers, self.load_balancers),
            ("imageCache", old.image_cache.is_some(), self.image_cache.is_some()),
        ];
        let switched = switches.into_iter().filter(|(_, old, new)| old != new);
        let switched = switched.map(|(name, _, new)| format!("{name} becomes {new}")).collect();
        let servers = |it: &Self| {
            let mirror = it.image_cache.as_ref().and_then(|cache| cache.mirror.as_ref());
            let registry = it.registry.map(|port| format!("the registry localhost:{port}"));
            Vec::from_iter(
                mirror.map(|url| format!("the mirror {url}")).into_iter().chain(registry),
            )
        };
        let (ports, mounts) = (told(&old.ports, &self.ports), told(&old.mounts, &self.mounts));
        [switched, ports, mounts, told(&servers(old), &servers(self))].concat()
    }
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{} to the nodes' port {}", self.on_host(), self.protocol, self.node_port)
    }
}

impl fmt::Display for Mount {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let how = if self.read_only { "read-only" } else { "writable" };
        write!(f, "{} as {} ({how})", self.host_path, self.node_path)
    }
}
