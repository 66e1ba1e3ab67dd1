//! The sections `provider` and `cloudIntegration`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{At, Changes, Text, TextOrSecret, even_if_bare};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// Nodes as containers on this machine. Needs Linux and root.
    pub local: Option<Local>,
    /// Machines that you already have, listed in each pool's `hosts`.
    #[serde(default, deserialize_with = "even_if_bare")]
    #[schemars(!default)]
    pub ssh: Option<Ssh>,
    /// Machines on Amazon EC2.
    #[serde(default, deserialize_with = "even_if_bare")]
    #[schemars(!default)]
    pub aws: Option<Aws>,
    /// Virtual machines on Azure.
    #[serde(default, deserialize_with = "even_if_bare")]
    #[schemars(!default)]
    pub azure: Option<Azure>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Local {
    /// Lets nodes and pods reach the outside world. A new cluster with upstream's software does,
    /// if slirp4netns is installed.
    pub uplink: Option<bool>,
    /// Lets nodes pull public images through this machine, which keeps them. A new cluster does,
    /// unless `uplink` is false.
    pub image_cache: Option<At<bool>>,
    /// A registry for your own images, which this machine and the nodes know as localhost:PORT.
    #[serde(default, deserialize_with = "even_if_bare")]
    #[schemars(!default)]
    pub registry: Option<Registry>,
    /// Ports of this machine that lead to the nodes.
    pub ports: Option<Vec<Port>>,
    /// Folders of this machine that every node has.
    pub mounts: Option<Vec<Mount>>,
    /// Gives each Service of type LoadBalancer an address on this machine. A new cluster does.
    pub load_balancers: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Registry {
    /// On 127.0.0.1. The default is 5001.
    #[schemars(with = "Option<u16>")]
    pub port: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Port {
    #[schemars(with = "u16")]
    pub host_port: Text,
    /// A Service's nodePort, or over TCP a pod's hostPort.
    #[schemars(with = "u16")]
    pub node_port: Text,
    /// Where to listen. The default is 127.0.0.1; 0.0.0.0 lets other machines in.
    pub address: Option<Text>,
    /// tcp or udp. The default is tcp.
    pub protocol: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Mount {
    /// A folder, by its path from the cluster file.
    pub host_path: Text,
    /// Where the nodes have it, for a pod's hostPath volume.
    pub node_path: Text,
    /// The default is false.
    pub read_only: Option<bool>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Ssh {
    /// In place of ~/.ssh/config.
    #[schemars(extend("x-change" = "in-place"))]
    pub config_file: Option<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("never"))]
pub struct Aws {
    /// Such as us-east-2. Required.
    pub region: Option<Text>,
    /// Credentials for any other account are refused.
    #[schemars(extend("type" = ["string", "number"]))]
    pub account: Option<Text>,
    /// One address for all of AWS's services, in place of their own.
    #[schemars(extend("x-change" = "in-place"))]
    pub endpoint: Option<Text>,
    /// The VPC that `subnetIds` must be in.
    pub vpc_id: Option<Text>,
    /// Subnets to borrow, in place of a network of the cluster's own.
    pub subnet_ids: Option<At<Vec<Text>>>,
    /// Security groups to borrow, in place of one of the cluster's own.
    pub security_group_ids: Option<At<Vec<Text>>>,
    /// The name of an EC2 key pair that new machines also admit.
    #[schemars(extend("x-change" = "in-place"))]
    pub key_pair: Option<Text>,
    /// For every resource that is created.
    #[schemars(extend("x-change" = "in-place"))]
    pub tags: Option<At<BTreeMap<Text, Text>>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("never"))]
pub struct Azure {
    /// Such as swedencentral. Required.
    pub location: Option<Text>,
    /// The subscription's id. The default is the one of your login.
    pub subscription: Option<Text>,
    /// In place of https://management.azure.com.
    #[schemars(extend("x-change" = "in-place"))]
    pub endpoint: Option<Text>,
    /// A resource group to borrow, in place of one of the cluster's own.
    pub resource_group: Option<Text>,
    /// The resource id of a subnet to borrow, in place of a network of the cluster's own.
    pub subnet_id: Option<Text>,
    /// With `cloudIntegration`, what the control planes may do in the resource group. The default
    /// is `minimal`: what the cloud controller and the disk driver need.
    #[schemars(extend("enum" = ["minimal", "contributor", null], "x-change" = "in-place"))]
    pub identity_role: Option<Text>,
    /// For every resource that is created.
    #[schemars(extend("x-change" = "in-place"))]
    pub tags: Option<At<BTreeMap<Text, Text>>>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloudIntegration {
    #[serde(default, deserialize_with = "even_if_bare")]
    #[schemars(!default)]
    pub aws: Option<Switch>,
    #[serde(default, deserialize_with = "even_if_bare")]
    #[schemars(!default)]
    pub azure: Option<AzureIntegration>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
pub struct Switch {}

/// Empty with the azure provider. On OpenShift it says what goes into each node's azure.conf.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct AzureIntegration {
    pub tenant_id: Option<At<TextOrSecret>>,
    pub subscription_id: Option<At<TextOrSecret>>,
    /// Of a service principal that is a Contributor of the resource group.
    pub client_id: Option<At<TextOrSecret>>,
    /// `{fromEnv: NAME}` or `{fromFile: PATH}`.
    pub client_secret: Option<At<TextOrSecret>>,
    /// The one that holds every node's machine.
    pub resource_group: Option<Text>,
    /// Such as swedencentral.
    pub location: Option<Text>,
    /// The default is AzurePublicCloud.
    #[schemars(extend("enum" = ["AzurePublicCloud", "AzureUSGovernmentCloud", "AzureChinaCloud", null]))]
    pub cloud: Option<Text>,
    /// Where hullwright reaches Resource Manager, in place of that cloud's own address.
    pub endpoint: Option<Text>,
    /// For Services of type LoadBalancer, as are the next two.
    pub vnet_name: Option<Text>,
    pub security_group_name: Option<Text>,
    pub primary_availability_set_name: Option<Text>,
}
