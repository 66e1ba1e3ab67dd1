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
        ];
        let switched = switches.into_iter().filter(|(_, old, new)| old != new);
        let switched = switched.map(|(name, _, new)| format!("{name} becomes {new}")).collect();
        [switched, told(&old.ports, &self.ports), told(&old.mounts, &self.mounts)].concat()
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
