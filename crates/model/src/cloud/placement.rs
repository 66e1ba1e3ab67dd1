//! One machine, as a cloud is asked for it.

use serde_json::{Value, json};

use super::{AMAZON_LINUX, Blueprint, Shape};
use crate::cluster::ProviderSpec;
use crate::{MachineSpec, Role};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Placement {
    pub node: MachineSpec,
    pub shape: Shape,
    /// None where the cloud, or a borrowed subnet, decides.
    pub zone: Option<String>,
    /// Counts a pool's machines from 0, to spread them over zones or subnets.
    pub turn: usize,
    pub user: String,
    pub keys: Vec<String>,
}

impl Placement {
    pub(super) fn new(blueprint: &Blueprint, node: &MachineSpec, shape: &Shape) -> Self {
        let turn = node.number().saturating_sub(1);
        let usual_user = match &blueprint.cluster.provider {
            ProviderSpec::Aws(_) if shape.image == AMAZON_LINUX => "ec2-user",
            ProviderSpec::Aws(_) => "ubuntu",
            _ => "hullwright",
        };
        Self {
            node: node.clone(),
            shape: shape.clone(),
            zone: shape.zones.get(turn % shape.zones.len().max(1)).cloned(),
            turn,
            user: blueprint.cluster.access.user.clone().unwrap_or(usual_user.into()),
            keys: blueprint.keys.clone(),
        }
    }

    pub fn is_control_plane(&self) -> bool {
        self.node.role == Role::ControlPlane
    }

    /// Any process on the machine can read this, so it holds a name and public keys, and no more.
    pub fn cloud_config(&self) -> Value {
        let mut config = json!({
            "hostname": self.node.name,
            "fqdn": self.node.name,
            "prefer_fqdn_over_hostname": false,
            "manage_etc_hosts": "localhost",
            "ssh_pwauth": false,
            // In place of the image's own user, so that a key which the cloud adds goes to it too.
            "user": {"name": self.user, "sudo": "ALL=(ALL) NOPASSWD:ALL", "lock_passwd": true},
        });
        if !self.keys.is_empty() {
            config["ssh_authorized_keys"] = json!(self.keys);
        }
        config
    }

    pub fn user_data(&self) -> String {
        format!("#cloud-config\n{:#}\n", self.cloud_config())
    }
}
