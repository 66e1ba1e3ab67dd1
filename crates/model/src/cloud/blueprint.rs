//! What a cluster needs of any cloud. Each cloud's resources, and their HCL, follow from it alone.

use std::fmt;

use ipnet::Ipv4Net;

use super::{Placement, Shape, Traffic};
use crate::cluster::{Cluster, Plugin, Pool};
use crate::hosts::KEY_MARK;
use crate::{Error, Result};
use crate::{MachineSpec, Role};

#[derive(Debug, Clone)]
pub struct Blueprint {
    pub cluster: Cluster,
    pub api_port: u16,
    /// What the nodes admit. Nothing else comes in.
    pub rules: Vec<Rule>,
    /// The lines of a new machine's `authorized_keys`.
    pub keys: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Rule {
    /// In a word or two, such as `ssh`.
    pub purpose: &'static str,
    pub traffic: Traffic,
    pub from: Sender,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sender {
    Nodes,
    Range(Ipv4Net),
}

impl fmt::Display for Sender {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nodes => f.write_str("nodes"),
            Self::Range(range) => range.fmt(f),
        }
    }
}

impl Blueprint {
    /// `own_keys` are the user's, which machines get if the file names no key.
    pub fn of(cluster: &Cluster, own_keys: &[String]) -> Self {
        let api_port = cluster.distribution.info().api_port;
        let listed = &cluster.access.authorized_keys;
        let keys = match listed.as_slice() {
            [] => own_keys.into(),
            _ => listed.iter().map(|line| format!("{line}{KEY_MARK}")).collect(),
        };
        Self { cluster: cluster.clone(), api_port, rules: rules(cluster, api_port), keys }
    }

    pub fn shapes(&self) -> impl Iterator<Item = (&Pool, &Shape)> {
        let pools = self.cluster.pools.iter().filter(|pool| pool.count > 0);
        pools.filter_map(|pool| Some((pool, pool.machine.as_ref()?)))
    }

    /// Whether users reach the API through a load balancer.
    pub fn has_balancer(&self) -> bool {
        self.cluster.control_plane_count() > 1
    }

    /// Whether the API is reached from outside the machines' network.
    pub fn is_public(&self) -> bool {
        self.shapes().any(|(pool, shape)| pool.role == Role::ControlPlane && shape.public_address)
    }

    /// Whether some machine has no address of its own to reach the outside world from.
    pub fn has_private_pool(&self) -> bool {
        self.shapes().any(|(_, shape)| !shape.public_address)
    }

    /// Whether machines may send packets that bear their pods' addresses.
    pub fn forwards(&self) -> bool {
        is_unwrapped(self.cluster.network.plugin)
    }

    /// The nodes that a new cluster gets.
    pub fn first_nodes(&self) -> Vec<MachineSpec> {
        let nodes = self.cluster.pools.iter().flat_map(|pool| {
            (1..=pool.count).map(|number| MachineSpec {
                name: format!("{}-{number}", pool.name),
                pool: pool.name.clone(),
                role: pool.role,
            })
        });
        nodes.collect()
    }

    /// Fails if a machine of this size is too small for its node, and its pool does not allow that.
    pub fn check_size(&self, placement: &Placement, cpus: u32, memory_mib: u32) -> Result<()> {
        let (node, cluster) = (&placement.node, &self.cluster);
        let (least_cpus, least_memory) = cluster.distribution.info().least_size(node.role);
        let is_allowed = cluster.pool(&node.pool).is_some_and(|pool| pool.allow_undersized);
        if is_allowed || cpus >= least_cpus && memory_mib >= least_memory {
            return Ok(());
        }
        let (size, role) = (&placement.shape.machine_type, node.role.as_str());
        Err(Error::usage(format!(
            "{size} has {cpus} CPU and {memory_mib} MiB, and a {role} node needs {least_cpus} and {least_memory}"
        ))
        .hint("choose a larger machine.type, or give the pool `allowUndersized: true`"))
    }

    /// Fails if a borrowed subnet shares addresses with the pods or the Services.
    pub fn check_range(&self, subnet: &str, range: Ipv4Net) -> Result<()> {
        let network = &self.cluster.network;
        let ranges = [("podCidr", network.pod_cidr), ("serviceCidr", network.service_cidr)];
        let overlaps = |taken: &Ipv4Net| taken.contains(&range) || range.contains(taken);
        match ranges.into_iter().find(|(_, taken)| overlaps(taken)) {
            Some((field, taken)) => Err(Error::usage(format!(
                "network.{field}, {taken}, overlaps the subnet {subnet}, {range}"
            ))
            .hint(format!("set network.{field} to a range that your networks do not use"))),
            None => Ok(()),
        }
    }

    /// None if the node's pool has left the file.
    pub fn place(&self, node: &MachineSpec) -> Option<Placement> {
        Some(Placement::new(self, node, self.cluster.pool(&node.pool)?.machine.as_ref()?))
    }
}

fn is_unwrapped(plugin: Plugin) -> bool {
    matches!(plugin, Plugin::Routes | Plugin::None)
}

fn rules(cluster: &Cluster, api_port: u16) -> Vec<Rule> {
    let rule = |purpose, traffic, from| Rule { purpose, traffic, from };
    let mut rules = match is_unwrapped(cluster.network.plugin) {
        true => vec![
            rule("nodes", Traffic::All, Sender::Nodes),
            rule("pods", Traffic::All, Sender::Range(cluster.network.pod_cidr)),
        ],
        false => vec![
            rule("nodes", Traffic::Tcp(0, u16::MAX), Sender::Nodes),
            rule("overlay", Traffic::Udp(0, u16::MAX), Sender::Nodes),
            rule("path MTU", Traffic::Icmp, Sender::Nodes),
        ],
    };
    let users = [("ssh", 22), ("api", api_port)].into_iter().flat_map(|(purpose, port)| {
        let ranges = cluster.access.allow_from.iter();
        ranges.map(move |range| rule(purpose, Traffic::Tcp(port, port), Sender::Range(*range)))
    });
    let others = cluster.network.ingress.iter().flat_map(|ingress| {
        ingress.from.iter().map(|range| rule("ingress", ingress.traffic, Sender::Range(*range)))
    });
    for next in users.chain(others) {
        if !rules.iter().any(|it| (it.traffic, it.from) == (next.traffic, next.from)) {
            rules.push(next);
        }
    }
    rules
}
