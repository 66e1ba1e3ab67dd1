//! What any cloud must supply for a cluster whose machines it makes.

mod bill;
mod blueprint;
mod infra;
mod placement;

pub use bill::{Bill, Estimate, Flat, Meter, Priced};
pub use blueprint::{Blueprint, Rule, Sender};
pub use infra::{DesiredInfra, InfraPlan, ResourceAction, ResourceChange};
pub use placement::Placement;

use crate::cluster::Cluster;
pub use crate::cluster::{Aws, Azure, Ingress, Shape, Tags, Traffic};
use crate::machine::Machine;

pub const DEFAULT_RANGE: &str = "10.0.0.0/16";
pub const UBUNTU_RELEASES: [&str; 3] = ["22.04", "24.04", "26.04"];
pub const DEFAULT_IMAGE: &str = "ubuntu-24.04";
pub const AMAZON_LINUX: &str = "amazon-linux-2023";
/// The subnet of an Azure cluster's own network.
pub const AZURE_SUBNET: &str = "nodes";
/// After the cluster's name, that of the identity which its control planes have on Azure.
pub const AZURE_IDENTITY: &str = "control-planes";

impl Cluster {
    /// The tag by which Kubernetes' controllers on AWS know the cluster's resources.
    pub fn aws_cluster_tag(&self) -> String {
        aws_cluster_tag(&self.id)
    }
}

pub fn aws_cluster_tag(cluster_id: &str) -> String {
    format!("kubernetes.io/cluster/{cluster_id}")
}

/// What Kubernetes calls a cloud's machine.
pub fn provider_id(machine: &Machine) -> &str {
    machine.id.split('#').next().unwrap_or_default()
}
