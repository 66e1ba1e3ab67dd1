//! The section `pools`.

use std::collections::BTreeMap;

use hullwright_model::names::{NAME_PATTERN, POOL_NAME_LIMIT};
use hullwright_model::{Effect, Role};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer};

use super::{At, Changes, Flags, NODE_LIMIT, Scalar, Text, TextOrSecret, Tree, text_or_map};

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Pool {
    /// Its machines are called NAME-1, NAME-2 and so on. A control-plane pool keeps its name.
    #[schemars(regex(pattern = NAME_PATTERN), length(max = POOL_NAME_LIMIT), extend("x-change" = "replacement"))]
    pub name: Text,
    #[schemars(with = "Role", extend("x-change" = "never"))]
    pub role: Text,
    /// How many machines. The default is 1.
    #[schemars(with = "Option<u32>", range(max = NODE_LIMIT))]
    pub count: Option<Text>,
    /// With the ssh provider, its machines, in place of `count`. Their order means nothing.
    pub hosts: Option<At<Vec<At<Host>>>>,
    /// On a cloud, what its machines are. A change replaces them one at a time.
    #[schemars(extend("x-change" = "replacement"))]
    pub machine: Option<At<Machine>>,
    /// In place of `hosts`: Terraform's outputs or an Ansible inventory that lists them.
    pub hosts_from: Option<At<HostsFrom>>,
    /// Lets a control plane have under 2 CPUs or 1700 MB of memory. The default is false.
    pub allow_undersized: Option<bool>,
    /// Labels of its nodes. Those that others set are left alone.
    #[schemars(with = "Option<BTreeMap<String, LabelValue>>")]
    pub labels: Option<BTreeMap<Text, Option<Text>>>,
    /// Taints of its nodes. Those that others set are left alone.
    pub taints: Option<Vec<Taint>>,
    /// How many of its nodes an upgrade or a change takes on at once. The default is 1.
    #[schemars(with = "Option<u32>", range(min = 1))]
    pub max_unavailable: Option<Text>,
    /// Shell scripts that run on each of its nodes, as root.
    pub hooks: Option<At<Hooks>>,
    /// Merged into its nodes' KubeletConfiguration.
    #[schemars(extend("x-change" = "restart"))]
    pub kubelet: Option<Tree>,
    /// The kubelet's flags by name, without their dashes.
    #[schemars(with = "Option<BTreeMap<String, Scalar>>", extend("x-change" = "restart"))]
    pub kubelet_args: Option<Flags>,
    /// Merged into containerd's config.toml, with tables written as maps.
    #[schemars(extend("x-change" = "restart"))]
    pub containerd: Option<Tree>,
    /// Set now and at each boot.
    #[schemars(with = "Option<BTreeMap<String, Scalar>>")]
    pub sysctls: Option<Flags>,
    /// Files on each of its nodes.
    #[schemars(extend("x-change" = "restart"))]
    pub files: Option<Vec<File>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    pub key: Text,
    #[schemars(with = "Option<LabelValue>")]
    pub value: Option<Text>,
    #[schemars(with = "Effect")]
    pub effect: Text,
}

/// Taken as the text that was typed.
#[derive(JsonSchema)]
#[schemars(inline, extend("type" = ["string", "number", "boolean", "null"]))]
struct LabelValue;

#[derive(Debug, JsonSchema)]
#[serde(untagged)]
pub enum Host {
    /// `[USER@]ADDRESS[:PORT]`
    Short(String),
    Long(Box<HostFields>),
}

impl<'de> Deserialize<'de> for Host {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        text_or_map(input, "an address, or keys such as `address`", Self::Short, Self::Long)
    }
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct HostFields {
    /// Where ssh reaches it: an address, a name in DNS, or a Host of ~/.ssh/config.
    #[schemars(extend("x-change" = "restart"))]
    pub address: Text,
    /// Where the other nodes reach it. The default is the address that the login arrives at.
    #[schemars(extend("x-change" = "restart"))]
    pub private_address: Option<Text>,
    /// The node's name. The default is the host's own.
    #[schemars(extend("x-change" = "never"))]
    pub name: Option<Text>,
    /// In place of `access.user`.
    pub user: Option<Text>,
    #[schemars(with = "Option<u16>")]
    pub port: Option<Text>,
    /// Its public host key or that key's SHA256 fingerprint. The default is the one first seen.
    pub host_key: Option<Text>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct HostsFrom {
    /// A Terraform or OpenTofu folder, a state file, or a saved `output -json`.
    pub terraform: Option<Text>,
    /// The output that lists the hosts. The default is the one named as the pool.
    pub output: Option<Text>,
    /// Any inventory that `ansible-inventory` reads, or a saved `ansible-inventory --list`.
    pub ansible: Option<Text>,
    /// The group that lists the hosts. The default is the one named as the pool.
    pub group: Option<Text>,
}

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("replacement"))]
pub struct Machine {
    /// The default is t3.medium on AWS, and Standard_B2s_v2 on Azure.
    #[serde(rename = "type")]
    pub machine_type: Option<Text>,
    /// ubuntu-24.04 (the default), ubuntu-22.04 or ubuntu-26.04. On AWS also amazon-linux-2023 or
    /// an AMI's id; on Azure also PUBLISHER:OFFER:SKU:VERSION or an image's resource id.
    pub image: Option<Text>,
    /// The size of its one disk. The default is 30.
    #[serde(rename = "diskGiB")]
    #[schemars(with = "Option<u32>")]
    pub disk_gib: Option<Text>,
    /// The default is gp3 on AWS, and Premium_LRS on Azure.
    pub disk_type: Option<Text>,
    /// Its machines take turns in these. The default is the region's zone a on AWS, and none on Azure.
    #[schemars(with = "Option<Vec<Scalar>>")]
    pub zones: Option<Vec<Text>>,
    /// Cheaper machines that the cloud may take back, for workers. The default is false.
    pub spot: Option<At<bool>>,
    /// The default is true. Without one, a machine reaches the outside through a NAT gateway.
    pub public_address: Option<bool>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// Absolute. What is there is kept, and put back when the entry is removed.
    pub path: Text,
    pub content: At<TextOrSecret>,
    /// In octal. The default is 0644, or 0600 for a secret.
    #[schemars(with = "Option<Scalar>")]
    pub mode: Option<Text>,
    /// The systemd units to restart when it changes.
    pub restart: Option<Vec<Text>>,
}

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(transform = Changes("in-place"))]
pub struct Hooks {
    /// Runs once its software is installed, before each try to join.
    pub before_join: Option<Text>,
    /// Runs before it is drained to be removed or replaced.
    pub before_remove: Option<Text>,
}
