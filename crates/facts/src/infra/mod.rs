//! What lies under the cluster: firewalls, address ranges and cloud resources.

pub(crate) mod arm;
mod cloud_arguments;
pub(crate) mod firewall;
mod hcl;
pub(crate) mod host_firewall;
pub(crate) mod provider;
pub(crate) mod ranges;
pub(crate) mod terraform;

pub use cloud_arguments::{CloudArguments, Removal};
pub use firewall::{FirewallRule, Peer, Ports, Protocol};
pub use provider::{AzureFile, Component, Listing, ProviderUse};
pub use ranges::{Range, RangeUse, is_machine_interface};

use crate::Origin;

#[derive(Debug, Default)]
pub struct Infrastructure {
    /// Inbound rules only.
    pub firewall: Vec<FirewallRule>,
    pub ranges: Vec<Range>,
    /// Azure public addresses and load balancers of the Basic SKU, by Terraform address or name.
    pub basic_skus: Vec<(String, Origin)>,
    pub instances: Vec<Instance>,
    pub provider_uses: Vec<ProviderUse>,
    pub azure_files: Vec<AzureFile>,
    pub listings: Vec<Listing>,
    /// How many Terraform resources were understood.
    pub resources: usize,
}

/// A machine that Terraform creates.
#[derive(Clone, Debug)]
pub struct Instance {
    /// As in `aws_instance.master`.
    pub address: String,
    /// As in `t3.medium`; empty if it could not be worked out.
    pub size: String,
    /// The keys of its tags, if all are known.
    pub tags: Option<Vec<String>>,
    /// Whether an Azure machine has managed disks.
    pub managed_disks: Option<bool>,
    pub origin: Origin,
}
