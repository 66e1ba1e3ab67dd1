//! How nodes find the API, and pods each other.

pub mod api_name;
pub mod coredns;
pub mod manifest;
pub mod routes;
mod sections;
pub mod vxlan;

use manifest::Manifest;
pub use sections::sections;

use crate::Result;
use crate::cluster::{Cluster, Plugin};
use crate::observed::{ApiFacts, NodeObject};
use crate::plan::{PlanBuilder, PlanContext};

pub fn plan(scene: &PlanContext<'_>, draft: &mut PlanBuilder) -> Result<()> {
    match scene.cluster.network.plugin {
        Plugin::Routes | Plugin::Vxlan => routes::plan(scene, draft)?,
        // Its builder may have installed the same network another way.
        _ if scene.cluster.adopted.is_some() => {}
        _ if scene.cluster.distribution.driver().brings_network() => {}
        other => Manifest::of(other).into_iter().for_each(|it| manifest::plan(scene, draft, it)),
    }
    Ok(())
}

/// Whether this node lacks only the network that the file leaves to the user.
pub fn awaits_users_network(cluster: &Cluster, node: &NodeObject) -> bool {
    cluster.leaves_network_to_user() && node.lacks_only_network()
}

/// Whether every node does.
pub fn is_left_to_user(cluster: &Cluster, api: &ApiFacts) -> bool {
    !api.nodes.is_empty() && api.nodes.values().all(|node| awaits_users_network(cluster, node))
}
