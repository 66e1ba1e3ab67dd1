//! Azure's resource types, and the ids that name resources. Ids ignore letter case.

use hullwright_model::cloud::Flat;
use hullwright_model::sha256;

use crate::cloud::Category::{Address, Anchor, Machine, Part, Plain, Volume};
use crate::cloud::{Key, Kind};

pub static MACHINE: Kind = Kind::new("machine", Machine, 0, "azurerm_linux_virtual_machine");
/// On a borrowed subnet, or else on the group.
pub static GRANT: Kind = Kind::new("role assignment", Part, 0, "azurerm_role_assignment");
pub static INTERFACE: Kind = Kind::new("network interface", Plain, 1, "azurerm_network_interface");
/// The machine makes it. Only its tags are left to us.
pub static DISK: Kind = Kind::new("disk", Plain, 1, "");
pub static VOLUME: Kind = Kind::new("volume", Volume, 1, "");
/// The cluster's own. It goes after its assignment, and before the identity by which it is found.
pub static ROLE: Kind = Kind::new("role", Part, 1, "azurerm_role_definition");
pub static IDENTITY: Kind = Kind::new("identity", Plain, 2, "azurerm_user_assigned_identity");
pub static BALANCER: Kind =
    Kind::new("load balancer", Plain, 2, "azurerm_lb").billed_as("load balancer", Flat::Balancer);
pub static NETWORK: Kind = Kind::new("virtual network", Plain, 3, "azurerm_virtual_network");
pub static GATEWAY: Kind = Kind::new("NAT gateway", Plain, 4, "azurerm_nat_gateway")
    .billed_as("NAT gateway", Flat::NatGateway);
pub static FIREWALL: Kind = Kind::new("security group", Plain, 4, "azurerm_network_security_group");
pub static ADDRESS: Kind = Kind::new("public address", Address, 5, "azurerm_public_ip")
    .billed_as("public address", Flat::Address);
/// What the nodes' interfaces join, so that rules can name them.
pub static MEMBERS: Kind =
    Kind::new("application security group", Plain, 5, "azurerm_application_security_group");
/// An application security group that nothing joins: it is free, and never busy.
pub static ANCHOR: Kind = Kind::new("anchor", Anchor, 6, "");
pub static GROUP: Kind = Kind::new("resource group", Plain, 7, "azurerm_resource_group");

const APPLICATION_GROUPS: &str = "Microsoft.Network/applicationSecurityGroups";
const DISKS: &str = "Microsoft.Compute/disks";

/// The kinds that a group's lists give, each with its type.
pub static LISTED: [(&Kind, &str); 10] = [
    (&MACHINE, "Microsoft.Compute/virtualMachines"),
    (&DISK, DISKS),
    (&INTERFACE, "Microsoft.Network/networkInterfaces"),
    (&BALANCER, "Microsoft.Network/loadBalancers"),
    (&NETWORK, "Microsoft.Network/virtualNetworks"),
    (&GATEWAY, "Microsoft.Network/natGateways"),
    (&FIREWALL, "Microsoft.Network/networkSecurityGroups"),
    (&ADDRESS, "Microsoft.Network/publicIPAddresses"),
    (&MEMBERS, APPLICATION_GROUPS),
    (&IDENTITY, "Microsoft.ManagedIdentity/userAssignedIdentities"),
];

/// The version of each API that requests are written for, by how a type begins.
const VERSIONS: [(&str, &str); 6] = [
    ("microsoft.network/", "2026-05-01"),
    ("microsoft.compute/disks", "2026-03-02"),
    ("microsoft.compute/skus", "2021-07-01"),
    ("microsoft.compute/", "2026-04-01"),
    ("microsoft.managedidentity/", "2024-11-30"),
    ("microsoft.authorization/", "2022-04-01"),
];
const SUBSCRIPTIONS_VERSION: &str = "2022-12-01";
const RESOURCES_VERSION: &str = "2025-04-01";

pub fn version(path: &str) -> &'static str {
    let path = path.to_lowercase();
    if path.matches('/').count() == 2 {
        return SUBSCRIPTIONS_VERSION;
    }
    let rest = path.rsplit_once("/providers/").map_or("", |(_, rest)| rest);
    // A namespace itself is Resource Manager's to register.
    let known = VERSIONS.iter().find(|(start, _)| rest.starts_with(start));
    let known = known.filter(|_| rest.split_once('/').is_none_or(|(_, it)| it != "register"));
    known.map_or(RESOURCES_VERSION, |(_, version)| version)
}

/// The path that lists a kind's resources in a group or a subscription.
pub fn collection(scope: &str, kind: &Kind) -> String {
    let listed = LISTED.iter().find(|(listed, _)| *listed == kind).map(|(_, name)| *name);
    let other = if *kind == VOLUME { DISKS } else { APPLICATION_GROUPS };
    format!("{scope}/providers/{}", listed.unwrap_or(other))
}

/// A key's name is the resource's name in Azure.
pub fn id_in(group: &str, key: &Key) -> String {
    let own = format!("{}/{}", collection(group, key.kind), key.name);
    if *key.kind == GROUP { group.into() } else { own }
}

/// The kind of what an id in this group names, if it is a listed one.
pub fn kind_in(group: &str, id: &str) -> Option<&'static Kind> {
    let folder = id.rsplit_once('/')?.0;
    LISTED.iter().map(|(kind, _)| *kind).find(|kind| same(folder, &collection(group, kind)))
}

pub fn same(one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
}

pub fn is_within(id: &str, scope: &str) -> bool {
    id.get(..=scope.len()).is_some_and(|start| same(start, &format!("{scope}/")))
}

pub fn name_of(id: &str) -> &str {
    id.rsplit('/').next().unwrap_or_default()
}

fn start_of(id: &str, parts: usize) -> &str {
    id.match_indices('/').nth(parts).map_or(id, |(end, _)| &id[..end])
}

pub fn group_of(id: &str) -> &str {
    start_of(id, 4)
}

/// The resource that a subnet, a pool or an IP configuration is part of.
pub fn top_of(id: &str) -> &str {
    start_of(id, 8)
}

/// Azure wants a GUID for some names. A derived one is found again, and never made twice.
fn guid(scope: &str, what: &str) -> String {
    let hex = sha256(format!("hullwright {scope} {what}").to_lowercase());
    [&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..32]].join("-")
}

/// `what` tells the assignments of one scope apart.
pub fn grant_id(scope: &str, what: &str) -> String {
    format!("{scope}/providers/Microsoft.Authorization/roleAssignments/{}", guid(scope, what))
}

/// Of a cluster's own role.
pub fn role_id(group: &str, cluster: &str) -> String {
    format!("{group}/providers/Microsoft.Authorization/roleDefinitions/{}", guid(group, cluster))
}
