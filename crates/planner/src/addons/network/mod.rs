//! How nodes find the API, and pods each other.

pub mod api_name;
pub mod coredns;
pub mod policies;
pub mod routes;
mod sections;
pub mod vxlan;

use hullwright_model::software::manifest::{FITTED_TO, fitted_to};
pub use sections::sections;

use crate::k8s::{self, AnyObject, Meta};
use crate::prelude::*;
use crate::{ApiFacts, NodeObject, Op, PlanBuilder, PlanContext, Stage, Target, Verb};

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    match Manifest::of(ctx.cluster.network.plugin) {
        _ if routes::are_ours(ctx.cluster) => routes::plan(ctx, plan),
        // Its builder may have installed the same network another way.
        _ if ctx.cluster.adopted.is_some() || ctx.distribution.info().brings_network => Ok(()),
        manifest => manifest.map_or(Ok(()), |manifest| install(ctx, plan, manifest)),
    }
}

/// Installs Flannel or Calico, and fits it again when the cluster changes.
fn install(ctx: &PlanContext, plan: &mut PlanBuilder, manifest: &Manifest) -> Result<()> {
    let (Manifest { name, version, .. }, cluster, leader) = (manifest, ctx.cluster, ctx.leader());
    let target = Target::new("network", name);
    let created = format!("{version}, pod range {}", cluster.network.pod_cidr);
    let Some(api) = ctx.api.filter(|_| leader.stays()) else {
        if ctx.starts_empty() {
            plan.foresee(Verb::Create, target, created);
        }
        return Ok(());
    };
    let (found, wanted) = (api.get::<AnyObject>(manifest.daemon_set)?, fitted_to(cluster));
    let (verb, reason) = match found.as_ref().map(|agent| agent.metadata.annotation(FITTED_TO)) {
        _ if !leader.selected => return Ok(()),
        None => (Verb::Create, created),
        Some(Some(it)) if it != wanted => {
            (Verb::Restart, format!("{version} is fitted to {wanted}"))
        }
        Some(_) => return Ok(()),
    };
    plan.foresee(verb, target.clone(), reason);
    let (title, op) = (format!("install {name}"), Op::InstallNetwork(cluster.clone().into()));
    plan.chain_for([target], Stage::Addons, &[]).on(leader.name()).step(title, op);
    Ok(())
}

pub fn problem(plugin: Plugin, api: &ApiFacts) -> Result<Option<String>> {
    let Some(Manifest { name, daemon_set, .. }) = Manifest::of(plugin) else { return Ok(None) };
    let (ready, wanted) = k8s::readiness(&api.get(daemon_set)?.unwrap_or_default());
    Ok((ready < wanted).then(|| format!("{name} is ready on {ready} of {wanted} nodes")))
}

/// Whether this node lacks only the network that the file leaves to the user.
pub fn awaits_users_network(cluster: &Cluster, node: &NodeObject) -> bool {
    cluster.leaves_network_to_user() && node.lacks_only_network()
}
