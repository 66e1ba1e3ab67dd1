//! Upgrades: a backup, then the control planes one at a time, then the workers in batches.

use super::node::Node;
use crate::plan::{Member, Scene};

/// The version that preparation keeps a node's software at. Only an upgrade moves a joined node.
pub fn version_held<'a>(scene: &Scene<'a>, member: &Member<'a>) -> &'a str {
    let joined = member.host.map(Node).filter(|node| node.missing_joined_file().is_none());
    joined.and_then(|node| node.program_version("kubelet")).unwrap_or(&scene.cluster.version)
}
