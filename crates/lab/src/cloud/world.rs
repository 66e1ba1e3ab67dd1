//! What a stand-in says of its machines. `clouds/standins/world.py` explains each field.

use std::net::Ipv4Addr;

use ipnet::Ipv4Net;
use serde::Deserialize;

#[derive(Debug, Clone, Deserialize)]
pub struct World {
    pub machines: Vec<Machine>,
    pub balancers: Vec<Balancer>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Machine {
    pub id: String,
    pub name: String,
    pub running: bool,
    pub private_address: Ipv4Addr,
    pub public_address: Option<Ipv4Addr>,
    pub outbound_address: Option<Ipv4Addr>,
    pub network: Ipv4Net,
    pub user: String,
    pub keys: Vec<String>,
    pub user_data: String,
    pub gateway_route: bool,
    pub rules: Vec<Rule>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Rule {
    pub allow: bool,
    pub protocol: String,
    pub sources: Vec<Ipv4Net>,
    pub ports: Option<(u16, u16)>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Balancer {
    pub address: Ipv4Addr,
    pub listeners: Vec<Listener>,
    pub gateway_route: bool,
    pub rules: Option<Vec<Rule>>,
    pub dns_name: Option<String>,
    pub source_address: Option<Ipv4Addr>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Listener {
    pub port: u16,
    pub target_port: u16,
    pub targets: Vec<Ipv4Addr>,
}

impl World {
    /// The harness lays out one network.
    pub fn network(&self) -> Option<Ipv4Net> {
        let network = self.machines.first()?.network;
        assert!(self.machines.iter().all(|it| it.network == network), "two networks: {self:?}");
        Some(network)
    }
}

impl Machine {
    /// The public address, if packets reach it.
    pub fn entrance(&self) -> Option<Ipv4Addr> {
        self.public_address.filter(|_| self.gateway_route)
    }

    /// Where the outside sees its connections come from.
    pub fn exit(&self) -> Option<Ipv4Addr> {
        self.entrance().or(self.outbound_address)
    }
}

impl Rule {
    pub fn is_for(&self, sender: Ipv4Addr) -> bool {
        self.sources.iter().any(|range| range.contains(&sender))
    }

    pub fn admit_tcp(rules: &[Self], sender: Ipv4Addr, port: u16) -> bool {
        let decides = |rule: &&Self| {
            matches!(&*rule.protocol, "tcp" | "any")
                && rule.is_for(sender)
                && rule.ports.is_none_or(|(first, last)| (first..=last).contains(&port))
        };
        rules.iter().find(decides).is_some_and(|rule| rule.allow)
    }
}
