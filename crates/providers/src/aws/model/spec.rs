//! The kinds of resource, and what each is made from.

use hullwright_model::cloud::{Flat, Placement, Traffic};
use ipnet::Ipv4Net;
use serde_json::Value;

use crate::cloud::Category::{Address, Anchor, Machine, Part, Plain, Volume};
pub use crate::cloud::Link;
use crate::cloud::{Key, Kind, Needs};

const IPV4: &str = "public IPv4 address";

pub static MACHINE: Kind =
    Kind::new("machine", Machine, 0, "aws_instance").billed_as(IPV4, Flat::Address);
pub static BINDING: Kind = Kind::new("binding", Part, 0, "aws_eip_association");
pub static TARGET: Kind = Kind::new("target", Part, 0, "aws_lb_target_group_attachment");
pub static RULE: Kind = Kind::new("rule", Part, 1, "aws_vpc_security_group_ingress_rule");
pub static LISTENER: Kind = Kind::new("listener", Part, 1, "aws_lb_listener");
pub static BALANCER: Kind =
    Kind::new("load-balancer", Plain, 1, "aws_lb").billed_as("load balancer", Flat::Balancer);
pub static CLASSIC_BALANCER: Kind = Kind::new("classic-load-balancer", Plain, 1, "");
pub static NAT: Kind = Kind::new("nat-gateway", Plain, 1, "aws_nat_gateway")
    .billed_as("NAT gateway", Flat::NatGateway);
pub static PROFILE: Kind = Kind::new("instance-profile", Plain, 1, "aws_iam_instance_profile");
pub static VOLUME: Kind = Kind::new("volume", Volume, 1, "");
pub static TARGET_GROUP: Kind = Kind::new("target-group", Plain, 2, "aws_lb_target_group");
pub static ADDRESS: Kind =
    Kind::new("address", Address, 2, "aws_eip").billed_as(IPV4, Flat::Address);
pub static GROUP: Kind = Kind::new("security-group", Plain, 2, "aws_security_group");
pub static ROLE: Kind = Kind::new("role", Plain, 2, "aws_iam_role");
/// To everywhere, through the internet gateway or the NAT gateway.
pub static ROUTE: Kind = Kind::new("route", Part, 3, "aws_route");
pub static ROUTING: Kind = Kind::new("routing", Part, 3, "aws_route_table_association");
pub static TABLE: Kind = Kind::new("route-table", Plain, 4, "aws_route_table");
pub static SUBNET: Kind = Kind::new("subnet", Plain, 4, "aws_subnet");
pub static GATEWAY: Kind = Kind::new("internet-gateway", Plain, 5, "aws_internet_gateway");
pub static VPC: Kind = Kind::new("vpc", Plain, 6, "aws_vpc");
/// A key pair: EC2 keeps its name unique, it is free, and it needs no network.
pub static ANCHOR: Kind = Kind::new("key-pair", Anchor, 7, "");

pub const MAIN: &str = "main";
pub const NODES: &str = "nodes";
pub const API: &str = "api";
pub const EVERYWHERE: &str = "0.0.0.0/0";

/// A borrowed VPC is known by the id of a subnet in it.
pub enum Spec {
    Anchor,
    Vpc { range: Ipv4Net },
    Gateway { vpc: Key },
    Subnet { vpc: Key, range: Ipv4Net, zone: String },
    Table { vpc: Key },
    Route { table: Key, via: Key },
    Routing { table: Key, subnet: Key },
    Address,
    Nat { subnet: Key, address: Key },
    Group { name: String, vpc: Link },
    Rule { group: Key, traffic: Traffic, from: Source },
    Balancer(Balancer),
    TargetGroup { name: String, port: u16, vpc: Link },
    Listener { balancer: Key, targets: Key, port: u16 },
    Target { targets: Key, machine: Key },
    Role { name: String, trust: Value, policy: Value },
    Profile { name: String, role: Key },
    Machine(Box<Launch>),
    Binding { address: Key, machine: Key },
}

/// The subnet of a machine, or of one of a balancer's zones.
pub type SubnetChoice = Link<Among>;

#[derive(PartialEq)]
pub struct Among {
    pub ids: Vec<String>,
    pub zone: Option<String>,
    pub is_public: bool,
    pub turn: usize,
}

pub enum Source {
    Group(Key),
    Range(Ipv4Net),
}

pub struct Balancer {
    pub name: String,
    pub is_public: bool,
    pub subnets: Vec<SubnetChoice>,
    pub groups: Vec<Link>,
}

pub struct Launch {
    pub placement: Placement,
    pub subnet: SubnetChoice,
    pub groups: Vec<Link>,
    pub key_pair: Option<String>,
    pub profile: Option<Key>,
    /// A control plane has an address that it keeps, in place of this.
    pub gets_address: bool,
    pub forwards: bool,
}

impl Needs for Spec {
    fn needs(&self) -> Vec<&Key> {
        match self {
            Self::Anchor | Self::Vpc { .. } | Self::Address | Self::Role { .. } => Vec::new(),
            Self::Gateway { vpc } | Self::Subnet { vpc, .. } | Self::Table { vpc } => vec![vpc],
            Self::Route { table, via } => vec![table, via],
            Self::Routing { table, subnet } => vec![table, subnet],
            Self::Nat { subnet, address } => vec![subnet, address],
            Self::Group { vpc, .. } | Self::TargetGroup { vpc, .. } => Vec::from_iter(vpc.own()),
            Self::Rule { group, from: Source::Group(peer), .. } => vec![peer, group],
            Self::Rule { group, .. } => vec![group],
            Self::Balancer(it) => own(&it.subnets).chain(own(&it.groups)).collect(),
            Self::Listener { balancer, targets, .. } => vec![balancer, targets],
            Self::Target { targets, machine } => vec![targets, machine],
            Self::Profile { role, .. } => vec![role],
            Self::Machine(it) => {
                own(&it.groups).chain(it.subnet.own()).chain(&it.profile).collect()
            }
            Self::Binding { address, machine } => vec![address, machine],
        }
    }
}

fn own<B>(links: &[Link<B>]) -> impl Iterator<Item = &Key> {
    links.iter().filter_map(Link::own)
}

/// As EC2 writes them, where -1 is any.
pub fn protocol_and_ports(traffic: Traffic) -> (&'static str, Option<(i32, i32)>) {
    match traffic {
        Traffic::All => ("-1", None),
        Traffic::Icmp => ("icmp", Some((-1, -1))),
        _ => (traffic.protocol(), traffic.ports().map(|(first, last)| (first.into(), last.into()))),
    }
}
