//! A blueprint as AWS's resources.

mod network;
mod spec;

use hullwright_model::cloud::{Aws, Blueprint, Placement, Traffic};
use hullwright_model::{Cluster, MachineSpec, ProviderSpec, Role, sha256};
use network::{firewall, network};
pub use spec::*;

use super::identity;
use crate::cloud::{Category, Key, Model, Wanted};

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
    format!("hw-{}-", format!("{cluster:.16}").trim_end_matches('-'))
}

/// Unique in the account, and within a balancer's 32 characters.
fn unique_name(cluster: &Cluster, purpose: &str) -> String {
    name_for(&cluster.name, &cluster.id, purpose)
}

pub fn name_for(cluster: &str, id: &str, purpose: &str) -> String {
    format!("{}{purpose:.3}-{:.8}", prefix(cluster), sha256(format!("{id} {purpose}")))
}

pub fn rule_key(group: &str, traffic: Traffic, from: &Source) -> Key {
    match from {
        Source::Group(peer) => RULE.key(format!("{traffic} from {} to {group}", peer.name)),
        Source::Range(range) => RULE.key(format!("{traffic} from {range} to {group}")),
    }
}

pub fn target_key(targets: &str, node: &str) -> Key {
    TARGET.key(format!("{node} in {targets}"))
}

impl Model for super::Aws {
    type Spec = Spec;

    fn shared(blueprint: &Blueprint) -> Vec<Wanted<Spec>> {
        let (cluster, aws) = (&blueprint.cluster, settings(blueprint));
        let about = "holds the cluster's id and lease in its tags; opens no machine";
        let mut all =
            vec![Wanted::new(&ANCHOR.key(anchor_name(&cluster.name)), about, Spec::Anchor)];
        if aws.subnet_ids.is_empty() {
            network(blueprint, &mut all);
        }
        if aws.security_group_ids.is_empty() {
            firewall(blueprint, &aws, &mut all);
        }
        if blueprint.has_balancer() {
            all.extend(balancer(blueprint, &aws));
        }
        if cluster.cloud_integration {
            let roles = [Role::ControlPlane, Role::Worker].into_iter();
            all.extend(roles.flat_map(|role| role_and_profile(cluster, &aws, role)));
        }
        named(cluster, all)
    }

    fn machine(blueprint: &Blueprint, placement: &Placement) -> Vec<Wanted<Spec>> {
        let (cluster, aws, node) = (&blueprint.cluster, settings(blueprint), &placement.node.name);
        let keeps_address = placement.shape.public_address && placement.is_control_plane();
        let launch = Launch {
            placement: placement.clone(),
            subnet: subnet(&aws, placement),
            groups: groups(&aws, NODES),
            key_pair: aws.key_pair.clone(),
            profile: cluster.cloud_integration.then(|| PROFILE.key(placement.node.role.as_str())),
            gets_address: placement.shape.public_address && !keeps_address,
            forwards: blueprint.forwards(),
        };
        let (key, address) = (MACHINE.key(node), ADDRESS.key(node));
        let machine =
            Wanted::new(&key, &placement.shape.machine_type, Spec::Machine(launch.into()));
        // First, so that a quota on addresses is met before there is a machine to pay for.
        let machine = machine.needing(keeps_address.then(|| address.clone()));
        let mut all = vec![machine.tagged(cluster.aws_cluster_tag(), "owned")];
        if keeps_address {
            let about = "stays the same through a stop or a new machine";
            all.insert(0, Wanted::new(&address, about, Spec::Address));
            let spec = Spec::Binding { address, machine: key.clone() };
            all.push(Wanted::new(&BINDING.key(node), "gives it its address", spec));
        }
        if placement.is_control_plane() && blueprint.has_balancer() {
            let balancer = balancer_name(blueprint);
            let spec = Spec::Target { targets: TARGET_GROUP.key(balancer), machine: key };
            all.push(Wanted::new(&target_key(balancer, node), "the balancer leads to it", spec));
        }
        named(cluster, all)
    }

    /// These families are charged for a load above their baseline, and not slowed down.
    fn surcharge(machine_type: &str) -> Option<&'static str> {
        let family = machine_type.split('.').next()?;
        let is_burstable =
            family.strip_prefix('t')?.starts_with(|digit| matches!(digit, '3'..='9'));
        is_burstable.then_some("CPU credits (while busy)")
    }
}

/// For AWS's console.
fn named(cluster: &Cluster, mut all: Vec<Wanted<Spec>>) -> Vec<Wanted<Spec>> {
    for wanted in all.iter_mut().filter(|it| !it.key.is(Category::Anchor)) {
        wanted.tags.insert("Name".into(), format!("{}-{}", cluster.name, wanted.key.name));
    }
    all
}

pub fn side(is_public: bool) -> &'static str {
    if is_public { "public" } else { "private" }
}

fn subnet_key(zone: &str, is_public: bool) -> Key {
    SUBNET.key(format!("{}-{zone}", side(is_public)))
}

pub fn subnet(aws: &Aws, placement: &Placement) -> SubnetChoice {
    let (zone, is_public) = (placement.zone.clone(), placement.shape.public_address);
    let (ids, own) = (aws.subnet_ids.clone(), subnet_key(zone.as_deref().unwrap_or(""), is_public));
    let among = Among { ids, zone, is_public, turn: placement.turn };
    if among.ids.is_empty() { Link::Own(own) } else { Link::Borrowed(among) }
}

fn groups(aws: &Aws, own: &str) -> Vec<Link> {
    match aws.security_group_ids.as_slice() {
        [] => vec![Link::Own(GROUP.key(own))],
        ids => ids.iter().cloned().map(Link::Borrowed).collect(),
    }
}

fn vpc(aws: &Aws) -> Link {
    aws.subnet_ids.first().cloned().map_or(Link::Own(VPC.key(MAIN)), Link::Borrowed)
}

/// AWS cannot turn one kind into the other.
fn balancer_name(blueprint: &Blueprint) -> &'static str {
    if blueprint.is_public() { API } else { "internal-api" }
}

fn balancer(blueprint: &Blueprint, aws: &Aws) -> [Wanted<Spec>; 3] {
    let (purpose, port) = (balancer_name(blueprint), blueprint.api_port);
    let (name, is_public) = (unique_name(&blueprint.cluster, purpose), blueprint.is_public());
    let mut subnets = Vec::new();
    for (pool, shape) in blueprint.shapes().filter(|(pool, _)| pool.role == Role::ControlPlane) {
        let node = MachineSpec { name: String::new(), pool: pool.name.clone(), role: pool.role };
        let Some(mut placement) = blueprint.place(&node) else { continue };
        let turns = if shape.zones.is_empty() { aws.subnet_ids.len() } else { shape.zones.len() };
        for turn in (0..turns).filter(|_| shape.public_address == is_public) {
            (placement.zone, placement.turn) = (shape.zones.get(turn).cloned(), turn);
            let next = subnet(aws, &placement);
            subnets.extend((!subnets.contains(&next)).then_some(next));
        }
    }
    let (balancer, targets) = (BALANCER.key(purpose), TARGET_GROUP.key(purpose));
    let spec = Balancer { name: name.clone(), is_public, subnets, groups: groups(aws, API) };
    let gateway = aws.subnet_ids.is_empty().then(|| GATEWAY.key(MAIN));
    let group = Spec::TargetGroup { name, port, vpc: vpc(aws) };
    let about = format!("tcp {port}");
    [
        Wanted::new(&balancer, "users' way to the API", Spec::Balancer(spec)).needing(gateway),
        Wanted::new(&targets, "the control planes", group),
        Wanted::new(&LISTENER.key(purpose), about, Spec::Listener { balancer, targets, port }),
    ]
}

fn role_and_profile(cluster: &Cluster, aws: &Aws, of: Role) -> [Wanted<Spec>; 2] {
    let name = unique_name(cluster, of.as_str());
    let [role, profile] = [&ROLE, &PROFILE].map(|kind| kind.key(of.as_str()));
    let (trust, policy) =
        (identity::trust(&aws.region), identity::policy(cluster, &aws.region, of));
    let about = match of {
        Role::ControlPlane => "may manage the cluster's load balancers and disks",
        Role::Worker => "may describe machines",
    };
    [
        Wanted::new(&role, about, Spec::Role { name: name.clone(), trust, policy }),
        Wanted::new(&profile, "gives machines that role", Spec::Profile { name, role }),
    ]
}
