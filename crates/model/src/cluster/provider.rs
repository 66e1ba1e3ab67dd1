//! What the file says of where machines come from, and of what a cloud lets in.

use std::collections::BTreeMap;
use std::fmt;

use ipnet::Ipv4Net;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
pub enum ProviderSpec {
    /// Containers on this machine.
    Local(crate::HostLinks),
    /// The user's own hosts.
    #[serde(rename_all = "camelCase")]
    Ssh { config_file: Option<String> },
    /// Instances of EC2.
    Aws(Aws),
    /// Virtual machines of Azure.
    Azure(Azure),
}

pub type Tags = BTreeMap<String, String>;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Aws {
    pub region: String,
    /// The account that the credentials must be for.
    pub account: Option<String>,
    pub endpoint: Option<String>,
    pub vpc_id: Option<String>,
    /// Sorted. With none, the network is ours.
    pub subnet_ids: Vec<String>,
    /// Sorted. With none, the firewall is ours.
    pub security_group_ids: Vec<String>,
    pub key_pair: Option<String>,
    pub tags: Tags,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Azure {
    pub location: String,
    pub subscription: Option<String>,
    pub endpoint: Option<String>,
    /// With none, the group is ours.
    pub resource_group: Option<String>,
    /// With none, the network is ours.
    pub subnet_id: Option<String>,
    pub tags: Tags,
}

impl Azure {
    pub fn group(&self, cluster: &str) -> String {
        self.resource_group.clone().unwrap_or_else(|| format!("hullwright-{cluster}"))
    }
}

/// A pool's `machine`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    #[serde(rename = "type")]
    pub machine_type: String,
    /// `ubuntu-RELEASE`, `amazon-linux-2023`, or the cloud's own name for an image.
    pub image: String,
    #[serde(rename = "diskGiB")]
    pub disk_gib: u32,
    pub disk_type: String,
    /// Sorted. Empty where the cloud, or a borrowed subnet, decides.
    pub zones: Vec<String>,
    pub spot: bool,
    pub public_address: bool,
}

impl Shape {
    pub fn ubuntu_release(&self) -> Option<&str> {
        self.image.strip_prefix("ubuntu-")
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[derive(strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Traffic {
    Tcp(u16, u16),
    Udp(u16, u16),
    Icmp,
    All,
}

impl Traffic {
    pub fn protocol(self) -> &'static str {
        self.into()
    }

    /// The first and the last.
    pub fn ports(self) -> Option<(u16, u16)> {
        match self {
            Self::Tcp(first, last) | Self::Udp(first, last) => Some((first, last)),
            Self::Icmp | Self::All => None,
        }
    }

    pub fn covers(self, other: Self) -> bool {
        let ports = self.ports().zip(other.ports());
        let has_ports = ports.is_none_or(|(outer, inner)| outer.0 <= inner.0 && inner.1 <= outer.1);
        self == Self::All || self.protocol() == other.protocol() && has_ports
    }
}

impl fmt::Display for Traffic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.protocol())?;
        match self.ports() {
            None | Some((0, u16::MAX)) => Ok(()),
            Some((first, last)) if first == last => write!(f, " {first}"),
            Some((first, last)) => write!(f, " {first}-{last}"),
        }
    }
}

/// An entry of `network.ingress`, for one run of ports.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Ingress {
    pub traffic: Traffic,
    pub from: Vec<Ipv4Net>,
}

impl ProviderSpec {
    pub fn name(&self) -> &'static str {
        self.into()
    }

    pub fn is_cloud(&self) -> bool {
        matches!(self, Self::Aws(_) | Self::Azure(_))
    }

    pub fn borrows_network(&self) -> bool {
        match self {
            Self::Aws(aws) => !aws.subnet_ids.is_empty(),
            Self::Azure(azure) => azure.subnet_id.is_some(),
            Self::Local { .. } | Self::Ssh { .. } => false,
        }
    }

    pub fn borrows_firewall(&self) -> bool {
        matches!(self, Self::Aws(aws) if !aws.security_group_ids.is_empty())
    }

    /// Whether the cloud itself gives new machines a key, which we cannot see.
    pub fn adds_key(&self) -> bool {
        matches!(self, Self::Aws(aws) if aws.key_pair.is_some())
    }

    /// The user's own, for every resource.
    pub fn tags(&self) -> Tags {
        match self {
            Self::Aws(Aws { tags, .. }) | Self::Azure(Azure { tags, .. }) => tags.clone(),
            Self::Local { .. } | Self::Ssh { .. } => Tags::new(),
        }
    }
}
