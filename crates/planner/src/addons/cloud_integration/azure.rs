//! cloud-provider-azure, its node manager, and the Azure Disk driver.

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::cloud::{AZURE_IDENTITY, AZURE_SUBNET};

use super::objects::{
    CONFIG_KEY, container, give_config, name_of, on_control_planes, pod, remove_volumes, set_flag,
};
use super::{Cloud, Integration, pins};
use crate::prelude::*;

const CONTROLLER: &str = "cloud-controller-manager";
const NODE_MANAGER: &str = "cloud-node-manager";
const DISK_CONTROLLER: &str = "csi-azuredisk-controller";
const DISK_AGENT: &str = "csi-azuredisk-node";
/// The disk driver looks for it by this name.
const CONFIG: &str = "azure-cloud-provider";

pub const CLOUD: Cloud = Cloud {
    controller: pins::AZURE_CONTROLLER,
    disks: pins::AZURE_DISKS,
    driver: "disk.csi.azure.com",
    registry: "mcr.microsoft.com",
    workloads: &[CONTROLLER, NODE_MANAGER, DISK_CONTROLLER, DISK_AGENT],
    // Those that upstream's chart installs.
    releases: &[(33, "v1.33.12"), (34, "v1.34.9"), (35, "v1.35.4"), (36, "v1.36.0")],
    class_parameters,
    fit_controller,
    fit_disks: |integration, objects| fit_disks(integration, objects),
};

fn class_parameters(cluster: &Cluster) -> Value {
    // Some sizes cannot attach a premium disk. One that boots from such a disk can.
    let mut shapes = cluster.pools.iter().filter_map(|pool| pool.machine.as_ref());
    let is_premium = shapes.all(|shape| shape.disk_type.starts_with("Premium"));
    let sku = if is_premium { "Premium_LRS" } else { "StandardSSD_LRS" };
    json!({"skuName": sku, "tags": tags(cluster)})
}

/// By these `delete` finds what the cluster has made.
fn tags(cluster: &Cluster) -> String {
    format!("hullwright:cluster={},hullwright:id={}", cluster.name, cluster.id)
}

/// The name that follows `kind` in a resource's id.
fn segment<'a>(id: &'a str, kind: &str) -> Option<&'a str> {
    id.split('/').skip_while(|part| !part.eq_ignore_ascii_case(kind)).nth(1)
}

fn config(Integration { cluster, provider_id }: &Integration) -> Option<Value> {
    let ProviderSpec::Azure(azure) = &cluster.provider else { return None };
    let group = azure.group(&cluster.name);
    let [network_group, network, subnet] = match &azure.subnet_id {
        Some(id) => ["resourceGroups", "virtualNetworks", "subnets"].map(|kind| segment(id, kind)),
        None => [&group, &cluster.name, AZURE_SUBNET].map(Some),
    };
    let cloud = match &azure.location {
        place if place.starts_with("china") => "AzureChinaCloud",
        it if it.starts_with("usgov") || it.starts_with("usdod") => "AzureUSGovernmentCloud",
        _ => "AzurePublicCloud",
    };
    let subscription = segment(provider_id, "subscriptions")?;
    let identity = format!(
        "/subscriptions/{subscription}/resourceGroups/{group}/providers/Microsoft.ManagedIdentity/userAssignedIdentities/{}-{AZURE_IDENTITY}",
        cluster.name
    );
    Some(json!({
        "cloud": cloud,
        "subscriptionId": subscription,
        "resourceGroup": group,
        "location": azure.location,
        "vnetResourceGroup": network_group?,
        "vnetName": network?,
        "subnetName": subnet?,
        "securityGroupName": cluster.name,
        "useManagedIdentityExtension": true,
        // A policy or an agent may give the machine another.
        "userAssignedIdentityID": identity,
        "useInstanceMetadata": true,
        "vmType": "standard",
        "loadBalancerSku": "standard",
        // Machines go out by their own address or the NAT gateway.
        "disableOutboundSNAT": true,
        // A label decides that, as it can follow the cluster's workers.
        "excludeMasterFromStandardLB": false,
        "tags": tags(cluster),
    }))
}

fn fit_controller(integration: &Integration, objects: &mut Vec<Value>) -> Option<()> {
    let cluster = &integration.cluster;
    let release = CLOUD.release(cluster);
    let image = |name| json!(format!("mcr.microsoft.com/oss/v2/kubernetes/azure-{name}:{release}"));
    // Upstream's Secret is a form to fill in.
    objects.retain(|object| object["kind"] != "Secret" && !name_of(object).ends_with("-windows"));
    objects.push(json!({
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": CONFIG},
        "data": {CONFIG_KEY: BASE64_STANDARD.encode(format!("{:#}\n", config(integration)?))},
    }));

    let manager = container(pod(objects, NODE_MANAGER)?, NODE_MANAGER)?;
    manager["image"] = image(NODE_MANAGER);
    set_flag(manager, "wait-routes", "false");

    let pod = on_control_planes(objects, CONTROLLER)?;
    // It has no use for the first, which holds the cluster's CAs.
    remove_volumes(pod, &["etc-kubernetes", "msi"]);
    give_config(pod, CONTROLLER, json!({"secret": {"secretName": CONFIG}}))?;
    let controller = container(pod, CONTROLLER)?;
    controller["image"] = image(CONTROLLER);
    for (name, value) in [
        // It names its load balancers by this, and ours bears the cluster's name.
        ("cluster-name", cluster.id.as_str()),
        ("cluster-cidr", &cluster.network.pod_cidr.to_string()),
        ("allocate-node-cidrs", "false"),
        ("configure-cloud-routes", "false"),
        ("v", "2"),
    ] {
        set_flag(controller, name, value);
    }
    Some(())
}

fn fit_disks(_: &Integration, objects: &mut [Value]) -> Option<()> {
    // Both read the Secret, and so need no /etc/kubernetes.
    remove_volumes(on_control_planes(objects, DISK_CONTROLLER)?, &["azure-cred"]);
    remove_volumes(pod(objects, DISK_AGENT)?, &["azure-cred"]);
    Some(())
}
