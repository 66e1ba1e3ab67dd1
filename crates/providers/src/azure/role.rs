//! The role of the control planes' identity, which every pod that runs there can use.

use serde_json::Value;

use super::json::items;

/// What the cloud controller and the disk driver call, with the rights that Azure checks on what
/// a balancer, an interface or a machine links to. Attaching a disk is a write to its machine.
const ACTIONS: [(&str, &[&str]); 12] = [
    ("Compute/disks", &["read", "write", "delete"]),
    ("Compute/snapshots", &["read", "write", "delete"]),
    ("Compute/locations", &["diskOperations/read", "operations/read", "vmSizes/read"]),
    ("Compute/virtualMachines", &["read", "write", "instanceView/read"]),
    ("ManagedIdentity/userAssignedIdentities", &["assign/action"]),
    (
        "Network/applicationSecurityGroups",
        &["joinIpConfiguration/action", "joinNetworkSecurityRule/action"],
    ),
    (
        "Network/loadBalancers",
        &[
            "read",
            "write",
            "delete",
            "backendAddressPools/read",
            "backendAddressPools/write",
            "backendAddressPools/delete",
            "backendAddressPools/join/action",
        ],
    ),
    ("Network/networkInterfaces", &["read", "write", "join/action"]),
    ("Network/networkSecurityGroups", &["read", "write", "join/action"]),
    ("Network/privateLinkServices", &["read"]),
    ("Network/publicIPAddresses", &["read", "write", "delete", "join/action"]),
    ("Network/virtualNetworks", &["read", "subnets/read", "subnets/join/action"]),
];

pub fn actions() -> impl Iterator<Item = String> {
    ACTIONS
        .into_iter()
        .flat_map(|(kind, verbs)| verbs.iter().map(move |verb| format!("Microsoft.{kind}/{verb}")))
}

/// Whether a definition allows these and no more.
pub fn is_as_wanted(definition: &Value) -> bool {
    let [only] = items(definition, "/properties/permissions") else { return false };
    let listed = |field| items(only, field).iter().filter_map(Value::as_str).map(str::to_lowercase);
    let (mut found, mut wanted): (Vec<_>, Vec<_>) =
        (listed("/actions").collect(), actions().map(|it| it.to_lowercase()).collect());
    found.sort();
    wanted.sort();
    found == wanted && listed("/notActions").chain(listed("/dataActions")).next().is_none()
}
