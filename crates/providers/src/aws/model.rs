//! A blueprint as AWS's resources.

use std::collections::BTreeSet;

use hullwright_core::cloud::{Aws, Blueprint, Placement, Sender, Traffic};
use hullwright_core::cluster::{Cluster, ProviderSpec};
use hullwright_core::machine::Role;
use ipnet::Ipv4Net;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::identity;
use crate::cloud::Nature::{Address, Anchor, Machine, Part, Plain, Volume};
use crate::cloud::{Key, Kind, Wanted};

pub static MACHINE: Kind = Kind::new("machine", Machine, 0);
pub static BINDING: Kind = Kind::new("binding", Part, 0);
pub static TARGET: Kind = Kind::new("target", Part, 0);
pub static RULE: Kind = Kind::new("rule", Part, 1);
pub static LISTENER: Kind = Kind::new("listener", Part, 1);
pub static BALANCER: Kind = Kind::new("load-balancer", Plain, 1);
pub static CLASSIC_BALANCER: Kind = Kind::new("classic-load-balancer", Plain, 1);
pub static NAT: Kind = Kind::new("nat-gateway", Plain, 1);
pub static PROFILE: Kind = Kind::new("instance-profile", Plain, 1);
pub static VOLUME: Kind = Kind::new("volume", Volume, 1);
pub static TARGET_GROUP: Kind = Kind::new("target-group", Plain, 2);
pub static ADDRESS: Kind = Kind::new("address", Address, 2);
pub static GROUP: Kind = Kind::new("security-group", Plain, 2);
pub static ROLE: Kind = Kind::new("role", Plain, 2);
pub static ROUTE: Kind = Kind::new("route", Part, 3);
pub static ROUTING: Kind = Kind::new("routing", Part, 3);
pub static TABLE: Kind = Kind::new("route-table", Plain, 4);
pub static SUBNET: Kind = Kind::new("subnet", Plain, 4);
pub static GATEWAY: Kind = Kind::new("internet-gateway", Plain, 5);
pub static VPC: Kind = Kind::new("vpc", Plain, 6);
/// A key pair: EC2 keeps its name unique, it is free, and it needs no network.
pub static ANCHOR: Kind = Kind::new("key-pair", Anchor, 7);

pub const MAIN: &str = "main";
pub const NODES: &str = "nodes";
pub const API: &str = "api";
pub const PUBLIC_ADDRESS: &str = "public IPv4 address";
pub const NAT_BILL: &str = "NAT gateway";
pub const BALANCER_BILL: &str = "load balancer";

/// One of ours, or the user's by its id.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Link {
    Own(Key),
    Borrowed(String),
}

/// The subnet of a machine, or of one of a balancer's zones.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Seat {
    Own(Key),
    Borrowed { among: Vec<String>, zone: Option<String>, is_public: bool, turn: usize },
}

/// None is the cluster's own; else it is that of this borrowed subnet.
pub type Vpc = Option<String>;

#[derive(Debug, Clone)]
pub enum Spec {
    Anchor {
        name: String,
    },
    Vpc {
        range: Ipv4Net,
    },
    Gateway,
    Subnet {
        range: Ipv4Net,
        zone: String,
    },
    Table,
    /// To everywhere, through the gateway or the NAT gateway.
    Route {
        table: Key,
        through: Key,
    },
    Routing {
        table: Key,
        subnet: Key,
    },
    Address,
    Nat {
        subnet: Key,
        address: Key,
    },
    Group {
        name: String,
        vpc: Vpc,
    },
    Rule {
        group: Key,
        traffic: Traffic,
        from: Source,
        purpose: &'static str,
    },
    Balancer {
        name: String,
        is_public: bool,
        seats: Vec<Seat>,
        groups: Vec<Link>,
    },
    TargetGroup {
        name: String,
        port: u16,
        vpc: Vpc,
    },
    Listener {
        balancer: Key,
        targets: Key,
        port: u16,
    },
    Target {
        targets: Key,
        machine: Key,
    },
    Role {
        name: String,
        path: String,
        trust: Value,
        policy: Value,
    },
    Profile {
        name: String,
        path: String,
        role: Key,
    },
    Machine(Box<Launch>),
    Binding {
        address: Key,
        machine: Key,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    Group(Key),
    Range(Ipv4Net),
}

#[derive(Debug, Clone)]
pub struct Launch {
    pub placement: Placement,
    pub seat: Seat,
    pub groups: Vec<Link>,
    pub key_pair: Option<String>,
    pub profile: Option<Key>,
    /// A control plane has an address that it keeps, in place of this.
    pub gets_address: bool,
    pub forwards: bool,
}

pub fn settings(blueprint: &Blueprint) -> Aws {
    match &blueprint.cluster.provider {
        ProviderSpec::Aws(aws) => aws.clone(),
        _ => Aws::default(),
    }
}

pub fn anchor_name(cluster: &str) -> String {
    format!("hullwright-{cluster}")
}

/// What the names of a cluster's balancers, groups and roles start with.
pub fn prefix(cluster: &str) -> String {
    format!("hw-{}-", cluster[..cluster.len().min(16)].trim_end_matches('-'))
}

/// Unique in the account, and within a balancer's 32 characters.
fn unique_name(cluster: &Cluster, purpose: &str) -> String {
    let digest = hex::encode(Sha256::digest(format!("{} {purpose}", cluster.id)));
    format!("{}{}-{}", prefix(&cluster.name), &purpose[..3], &digest[..8])
}

pub fn rule_key(group: &str, traffic: Traffic, from: &Source) -> Key {
    let from = match from {
        Source::Group(group) => group.name.clone(),
        Source::Range(range) => range.to_string(),
    };
    RULE.key(format!("{traffic} from {from} to {group}"))
}

pub fn target_key(targets: &str, node: &str) -> Key {
    TARGET.key(format!("{node} in {targets}"))
}

pub fn site(blueprint: &Blueprint) -> Vec<Wanted<Spec>> {
    let (cluster, aws) = (&blueprint.cluster, settings(blueprint));
    let name = anchor_name(&cluster.name);
    let about = "holds the cluster's id and lease in its tags; opens no machine";
    let mut all = vec![Wanted::new(ANCHOR.key(&name), about, Spec::Anchor { name })];
    if aws.subnet_ids.is_empty() {
        network(blueprint, &mut all);
    }
    if aws.security_group_ids.is_empty() {
        firewall(blueprint, &aws, &mut all);
    }
    if blueprint.has_balancer() {
        balancer(blueprint, &aws, &mut all);
    }
    if cluster.cloud_integration {
        identities(cluster, &aws, &mut all);
    }
    named(cluster, all)
}

pub fn machine(blueprint: &Blueprint, placement: &Placement) -> Vec<Wanted<Spec>> {
    let (cluster, aws, node) = (&blueprint.cluster, settings(blueprint), &placement.node.name);
    let keeps_address = placement.shape.public_address && placement.is_control_plane();
    let launch = Launch {
        placement: placement.clone(),
        seat: seat(&aws, placement),
        groups: groups(&aws, NODES),
        key_pair: aws.key_pair.clone(),
        profile: cluster.cloud_integration.then(|| PROFILE.key(placement.node.role.as_str())),
        gets_address: placement.shape.public_address && !keeps_address,
        forwards: blueprint.forwards(),
    };
    let (key, address) = (MACHINE.key(node), ADDRESS.key(node));
    let mut needs = own(std::slice::from_ref(&launch.seat), &launch.groups);
    needs.extend(launch.profile.clone());
    // First, so that a quota on addresses is met before there is a machine to pay for.
    needs.extend(keeps_address.then(|| address.clone()));
    let bill = launch.gets_address.then_some(PUBLIC_ADDRESS);
    let machine =
        Wanted::new(key.clone(), &placement.shape.machine_type, Spec::Machine(launch.into()));
    let machine =
        Wanted { bill, ..machine }.needing(needs).tagged(cluster.aws_cluster_tag(), "owned");

    let mut all = vec![machine];
    if keeps_address {
        let about = "stays the same through a stop or a new machine";
        all.insert(0, Wanted::new(address.clone(), about, Spec::Address).billed_as(PUBLIC_ADDRESS));
        let spec = Spec::Binding { address: address.clone(), machine: key.clone() };
        all.push(
            Wanted::new(BINDING.key(node), "gives it its address", spec)
                .needing([address, key.clone()]),
        );
    }
    if placement.is_control_plane() && blueprint.has_balancer() {
        let targets = TARGET_GROUP.key(balancer_name(blueprint));
        let spec = Spec::Target { targets: targets.clone(), machine: key.clone() };
        let target = Wanted::new(target_key(&targets.name, node), "the balancer leads to it", spec);
        all.push(target.needing([targets, key]));
    }
    named(cluster, all)
}

/// For AWS's console.
fn named(cluster: &Cluster, all: Vec<Wanted<Spec>>) -> Vec<Wanted<Spec>> {
    let name = |wanted: Wanted<Spec>| {
        let name = format!("{}-{}", cluster.name, wanted.key.name);
        if wanted.key.is(Anchor) { wanted } else { wanted.tagged("Name", name) }
    };
    all.into_iter().map(name).collect()
}

fn side(is_public: bool) -> &'static str {
    if is_public { "public" } else { "private" }
}

fn subnet_key(zone: &str, is_public: bool) -> Key {
    SUBNET.key(format!("{}-{zone}", side(is_public)))
}

pub fn seat(aws: &Aws, placement: &Placement) -> Seat {
    let (zone, is_public) = (placement.zone.clone(), placement.shape.public_address);
    match aws.subnet_ids.as_slice() {
        [] => Seat::Own(subnet_key(&zone.unwrap_or_default(), is_public)),
        among => Seat::Borrowed { among: among.into(), zone, is_public, turn: placement.turn },
    }
}

fn groups(aws: &Aws, own: &str) -> Vec<Link> {
    match aws.security_group_ids.as_slice() {
        [] => vec![Link::Own(GROUP.key(own))],
        ids => ids.iter().cloned().map(Link::Borrowed).collect(),
    }
}

fn own(seats: &[Seat], groups: &[Link]) -> Vec<Key> {
    let subnets =
        seats.iter().filter_map(|it| if let Seat::Own(key) = it { Some(key) } else { None });
    let groups =
        groups.iter().filter_map(|it| if let Link::Own(key) = it { Some(key) } else { None });
    subnets.chain(groups).cloned().collect()
}

fn in_vpc(wanted: Wanted<Spec>, vpc: &Vpc) -> Wanted<Spec> {
    wanted.needing(vpc.is_none().then(|| VPC.key(MAIN)))
}

/// Each zone has a sixteenth of the range for each side, so that no later zone moves a subnet.
fn network(blueprint: &Blueprint, all: &mut Vec<Wanted<Spec>>) {
    let cluster = &blueprint.cluster;
    let range = cluster.network.machine_cidr.unwrap_or_default();
    let (vpc, gateway) = (VPC.key(MAIN), GATEWAY.key(MAIN));
    all.push(Wanted::new(vpc.clone(), range.to_string(), Spec::Vpc { range }));
    all.push(
        Wanted::new(gateway.clone(), "the way in and out", Spec::Gateway).needing([vpc.clone()]),
    );

    let shapes = blueprint.shapes().map(|(_, shape)| shape);
    let zones =
        shapes.flat_map(|it| it.zones.iter().map(|zone| (it.public_address, zone.as_str())));
    let mut subnets: BTreeSet<_> = zones.collect();
    // The control planes' first zone stays for as long as any does.
    let first = blueprint.shapes().find_map(|(_, shape)| shape.zones.first());
    let nat_zone = first.filter(|_| blueprint.has_private_pool());
    subnets.extend(nat_zone.map(|zone| (true, zone.as_str())));

    for is_public in [true, false] {
        let (name, table) = (side(is_public), TABLE.key(side(is_public)));
        let through = match nat_zone {
            _ if is_public => gateway.clone(),
            Some(zone) => nat(zone, all),
            None => break,
        };
        all.push(
            Wanted::new(table.clone(), format!("of the {name} subnets"), Spec::Table)
                .needing([vpc.clone()]),
        );
        let about = format!("0.0.0.0/0 through the {}", through.kind.name);
        let spec = Spec::Route { table: table.clone(), through: through.clone() };
        all.push(Wanted::new(ROUTE.key(name), about, spec).needing([table.clone(), through]));

        for (_, zone) in subnets.iter().filter(|(side, _)| *side == is_public) {
            let letter = zone.bytes().next_back().unwrap_or(b'a').saturating_sub(b'a');
            let slot = 2 * usize::from(letter) + usize::from(!is_public);
            let share =
                range.subnets(range.prefix_len() + 4).ok().and_then(|mut all| all.nth(slot));
            let (range, key) = (share.unwrap_or(range), subnet_key(zone, is_public));
            let subnet = Wanted::new(
                key.clone(),
                range.to_string(),
                Spec::Subnet { range, zone: zone.to_string() },
            );
            let role = if is_public {
                "kubernetes.io/role/elb"
            } else {
                "kubernetes.io/role/internal-elb"
            };
            all.push(
                subnet
                    .needing([vpc.clone()])
                    .tagged(cluster.aws_cluster_tag(), "owned")
                    .tagged(role, "1"),
            );
            let spec = Spec::Routing { table: table.clone(), subnet: key.clone() };
            let routing =
                Wanted::new(ROUTING.key(&key.name), format!("by the route table {name}"), spec);
            all.push(routing.needing([table.clone(), key]));
        }
    }
}

fn nat(zone: &str, all: &mut Vec<Wanted<Spec>>) -> Key {
    let (key, address, subnet) =
        (NAT.key(zone), ADDRESS.key(format!("nat-{zone}")), subnet_key(zone, true));
    all.push(
        Wanted::new(address.clone(), "of the NAT gateway", Spec::Address).billed_as(PUBLIC_ADDRESS),
    );
    let spec = Spec::Nat { subnet: subnet.clone(), address: address.clone() };
    let nat = Wanted::new(key.clone(), "the private machines' way out", spec).billed_as(NAT_BILL);
    all.push(nat.needing([subnet, address, GATEWAY.key(MAIN)]));
    key
}

fn firewall(blueprint: &Blueprint, aws: &Aws, all: &mut Vec<Wanted<Spec>>) {
    let (cluster, vpc) = (&blueprint.cluster, aws.subnet_ids.first().cloned());
    let group = |name: &str, about: &str| {
        let spec = Spec::Group { name: unique_name(cluster, name), vpc: vpc.clone() };
        in_vpc(Wanted::new(GROUP.key(name), about, spec), &vpc)
    };
    let rule = |group: &str, purpose, traffic, from: Source| {
        let peer = if let Source::Group(peer) = &from { Some(peer.clone()) } else { None };
        let key = rule_key(group, traffic, &from);
        let spec = Spec::Rule { group: GROUP.key(group), traffic, from, purpose };
        Wanted::new(key, purpose, spec).needing(peer.into_iter().chain([GROUP.key(group)]))
    };
    // Kubernetes' controller fails if two of a machine's groups have this tag, and adds its rules to the one.
    all.push(group(NODES, "closed but for its rules").tagged(cluster.aws_cluster_tag(), "owned"));
    all.extend(blueprint.rules.iter().map(|it| {
        let from = match it.from {
            Sender::Nodes => Source::Group(GROUP.key(NODES)),
            Sender::Range(range) => Source::Range(range),
        };
        rule(NODES, it.purpose, it.traffic, from)
    }));
    if blueprint.has_balancer() {
        let api = Traffic::Tcp(blueprint.api_port, blueprint.api_port);
        all.push(group(API, "of the load balancer"));
        all.extend(
            cluster.access.allow_from.iter().map(|it| rule(API, "api", api, Source::Range(*it))),
        );
        all.push(rule(NODES, "balancer", api, Source::Group(GROUP.key(API))));
    }
}

/// AWS cannot turn one kind into the other.
fn balancer_name(blueprint: &Blueprint) -> &'static str {
    if blueprint.is_public() { API } else { "internal-api" }
}

fn balancer(blueprint: &Blueprint, aws: &Aws, all: &mut Vec<Wanted<Spec>>) {
    let (purpose, port, is_public) =
        (balancer_name(blueprint), blueprint.api_port, blueprint.is_public());
    let (name, vpc) = (unique_name(&blueprint.cluster, purpose), aws.subnet_ids.first().cloned());
    let (key, targets) = (BALANCER.key(purpose), TARGET_GROUP.key(purpose));
    let mut seats = Vec::new();
    for (pool, shape) in blueprint.shapes().filter(|(pool, _)| pool.role == Role::ControlPlane) {
        let node = hullwright_core::machine::MachineSpec {
            name: String::new(),
            pool: pool.name.clone(),
            role: pool.role,
        };
        let Some(first) = blueprint.place(&node).filter(|_| shape.public_address == is_public)
        else {
            continue;
        };
        let turns = if shape.zones.is_empty() { aws.subnet_ids.len() } else { shape.zones.len() };
        for turn in 0..turns {
            let next = seat(
                aws,
                &Placement { zone: shape.zones.get(turn).cloned(), turn, ..first.clone() },
            );
            seats.extend((!seats.contains(&next)).then_some(next));
        }
    }
    let groups = groups(aws, API);
    let mut needs = own(&seats, &groups);
    needs.extend(vpc.is_none().then(|| GATEWAY.key(MAIN)));
    let spec = Spec::Balancer { name: name.clone(), is_public, seats, groups };
    all.push(
        Wanted::new(key.clone(), "users' way to the API", spec)
            .needing(needs)
            .billed_as(BALANCER_BILL),
    );
    let spec = Spec::TargetGroup { name, port, vpc: vpc.clone() };
    all.push(in_vpc(Wanted::new(targets.clone(), "the control planes", spec), &vpc));
    let spec = Spec::Listener { balancer: key.clone(), targets: targets.clone(), port };
    all.push(
        Wanted::new(LISTENER.key(purpose), format!("tcp {port}"), spec).needing([key, targets]),
    );
}

fn identities(cluster: &Cluster, aws: &Aws, all: &mut Vec<Wanted<Spec>>) {
    for role in [Role::ControlPlane, Role::Worker] {
        let (name, path) =
            (unique_name(cluster, role.as_str()), identity::path(&aws.region, &cluster.name));
        let (key, trust, policy) = (
            ROLE.key(role.as_str()),
            identity::trust(&aws.region),
            identity::policy(cluster, role),
        );
        let about = match role {
            Role::ControlPlane => "may manage the cluster's load balancers and disks",
            Role::Worker => "may describe machines",
        };
        all.push(Wanted::new(
            key.clone(),
            about,
            Spec::Role { name: name.clone(), path: path.clone(), trust, policy },
        ));
        let spec = Spec::Profile { name, path, role: key.clone() };
        all.push(
            Wanted::new(PROFILE.key(role.as_str()), "gives machines that role", spec)
                .needing([key]),
        );
    }
}
