//! The states in which no plan is safe.

use hullwright_model::DistributionName;

use crate::prelude::*;
use crate::{HostFacts, PlanContext, PlannedNode};

/// These hold also for a plan that only repairs a cloud's resources.
pub fn before_any_change(ctx: &PlanContext) -> Result<()> {
    ctx.nodes.iter().try_for_each(|node| check_readable(ctx, node))?;
    if ctx.cluster.borrows_machines() {
        for (node, host) in ctx.staying().filter_map(|node| Some((node, node.host?))) {
            check_host_owner(ctx, node, host)?;
            check_size(ctx, node, host)?;
        }
        check_hosts_answer(ctx)?;
    }
    let found = ctx.observed.inventory.network.as_ref().map(|network| &network.cluster_id);
    let Some(id) = found.filter(|id| **id != ctx.cluster.id) else { return Ok(()) };
    let name = &ctx.cluster.name;
    let message = format!("another run has created {name} (id {id}) since this plan was made");
    Err(Error::refused(message).hint("run the command again"))
}

pub fn before_changing_nodes(ctx: &PlanContext) -> Result<()> {
    // The user's own hosts have been checked, with hints that suit them.
    for node in ctx.nodes.iter().filter(|it| !it.is_replaced() && !ctx.cluster.borrows_machines()) {
        node.host.map_or(Ok(()), |host| check_machine_owner(ctx, node, host))?;
    }
    let (leader, name) = (ctx.leader(), ctx.leader().name());
    let is_needed = leader.stays() && ctx.goal.restoring().is_none();
    if let Some(why) = ctx.unreachable(leader).filter(|_| is_needed) {
        let is_cloud = ctx.cluster.provider.is_cloud();
        let check = if is_cloud { "check that access.allowFrom has your address, " } else { "" };
        let message = format!("the control plane {name} exists but is unreachable: {why}");
        return Err(Error::refused(message).hint(format!(
            "{check}restore the connection, or run `hullwright stop` and `hullwright start`; if it is lost for good, \
             `hullwright restore` brings back a backup, and `hullwright replace {name} --allow-data-loss` starts an empty cluster"
        )));
    }
    if !leader.selected && ctx.api.is_none() {
        let why = format!("the API does not answer, and {name} is not among the nodes to change");
        return Err(Error::refused(why).hint("run `hullwright apply` for the whole cluster first"));
    }
    ctx.check_ca()
}

/// Of the nodes that answer and cannot be read, a worker is skipped. These stop a plan.
fn check_readable(ctx: &PlanContext, node: &PlannedNode) -> Result<()> {
    let Some(probed) = ctx.observed.probed(node.name()) else { return Ok(()) };
    let Err(why) = probed.whole() else { return Ok(()) };
    // Nothing of a machine that the user has asked to replace goes into the plan.
    let holds_the_cluster = node.is_control_plane() && !node.is_replaced();
    // With the record lost, only its hosts can tell that there has been a cluster.
    let has_no_trace = ctx.cluster.borrows_machines() && ctx.record.is_none() && !ctx.has_data;
    let is_a_witness = has_no_trace && probed.identity() != Seen::Absent;
    if !holds_the_cluster && !is_a_witness {
        return Ok(());
    }
    let (role, name) = (node.spec.role.in_words(), node.name());
    let mut hint =
        format!("look with `hullwright ssh {name}`, fix that, and run the command again");
    let has_answered = probed.boot_id().is_some();
    if node.is_listed && has_answered && matches!(probed.identity(), Seen::Unknown(_)) {
        hint = format!("{hint}; {}", identity_hint(ctx, name));
    }
    Err(Error::refused(format!("the {role} {name} could not be read: {why}")).hint(hint))
}

/// How to put a node's identity back by hand.
fn identity_hint(ctx: &PlanContext, name: &str) -> String {
    let json = Identity::new(&ctx.cluster.name, &ctx.cluster.id, name).to_json();
    format!("on a node of this cluster, {} holds {}", Identity::PATH, json.trim_end())
}

fn check_machine_owner(ctx: &PlanContext, node: &PlannedNode, host: &HostFacts) -> Result<()> {
    let (name, id) = (node.name(), &ctx.cluster.id);
    let message = match &host.identity {
        Some(Identity { cluster, cluster_id, .. }) if cluster_id != id => {
            format!("{name} belongs to cluster {cluster} (id {cluster_id}), not to id {id}")
        }
        Some(_) => return Ok(()),
        None if !ctx.distribution.has_kubernetes(host) => return Ok(()),
        // Other files of ours are there.
        None if node.is_listed && !host.digests.is_empty() => {
            let hint = format!("write it again: {}", identity_hint(ctx, name));
            return Err(Error::refused(format!("{name} has lost {}", Identity::PATH)).hint(hint));
        }
        None => format!("{name} runs a Kubernetes that hullwright did not install"),
    };
    let hint = format!("`hullwright replace {name}` destroys it and makes a new one");
    Err(Error::refused(message).hint(hint))
}

/// A node's name, with the address that the file has for it.
fn called(node: &PlannedNode) -> String {
    node.entry.map_or(node.name().into(), |it| format!("{} ({})", node.name(), it.login.place()))
}

fn check_host_owner(ctx: &PlanContext, node: &PlannedNode, host: &HostFacts) -> Result<()> {
    let (name, wanted) = (called(node), ctx.cluster.distribution);
    let other = host.distributions().into_iter().find(|found| *found != wanted);
    let refuse = |why: String, hint: &str| Err(Error::refused(format!("{name} {why}")).hint(hint));
    match (&host.identity, other.map(DistributionName::title)) {
        (Some(Identity { cluster, cluster_id, .. }), _) if *cluster_id != ctx.cluster.id => refuse(
            format!("belongs to another cluster, {cluster} (id {cluster_id})"),
            "take it out of this file; or take it out of that cluster's file and apply that first",
        ),
        (None, _) if ctx.is_adopted(node) => Ok(()),
        (None, Some(other)) => refuse(
            format!("has been set up with {other}, and the file says {}", wanted.title()),
            "`hullwright adopt --host` takes over that cluster as it is; or use another host",
        ),
        (None, _) if ctx.distribution.has_kubernetes(host) => refuse(
            "has a Kubernetes that hullwright neither installed nor adopted".into(),
            &format!(
                "`hullwright adopt --host` takes over a whole cluster; to use only this host, run `{}` there",
                wanted.info().reset_by_hand
            ),
        ),
        (None, _) if !node.is_listed && node.object.is_some() => refuse(
            "has the name of a Node that is not in the record".into(),
            "give the host another `name` in the file, or delete that Node if it is gone",
        ),
        _ => Ok(()),
    }
}

fn check_size(ctx: &PlanContext, node: &PlannedNode, host: &HostFacts) -> Result<()> {
    let Some(pool) = node.pool.filter(|pool| !pool.allow_undersized) else { return Ok(()) };
    let (least_cpus, least_mb) = ctx.distribution.info().least_size(node.spec.role);
    let cpus = host.node.cpus().filter(|cpus| *cpus < least_cpus).map(|it| format!("{it} CPU"));
    let mb = host.node.memory_bytes().map(|bytes| bytes >> 20).filter(|mb| *mb < least_mb.into());
    let short = cpus.into_iter().chain(mb.map(|mb| format!("{mb} MB of memory"))).join(" and ");
    if short.is_empty() || ctx.distribution.has_kubernetes(host) {
        return Ok(());
    }
    let (name, role, pool) = (called(node), node.spec.role.in_words(), &pool.name);
    let why = format!("{name} has {short}, and a {role} needs {least_cpus} CPUs and {least_mb} MB");
    let hint = format!("use a larger host, or set `allowUndersized: true` on the pool {pool}");
    Err(Error::refused(why).hint(hint))
}

fn check_hosts_answer(ctx: &PlanContext) -> Result<()> {
    let leaving = ctx.nodes.iter().find(|node| node.is_removed() && node.selected);
    let mut unseen = ctx.nodes.iter().filter(|node| node.host.is_none() && !node.is_listed);
    let unnamed = unseen.find(|node| node.entry.is_some_and(|entry| entry.name.is_none()));
    if let Some((leaving, unnamed)) = leaving.map(PlannedNode::name).zip(unnamed) {
        let (name, why) = (unnamed.name(), ctx.unreachable(unnamed).unwrap_or_default());
        return Err(Error::refused(format!(
            "{name} cannot be reached: {why}\nIt may be {leaving} under a new address, so {leaving} is not removed"
        ))
        .hint(format!("fix the login, or give {name} its `name` in the file")));
    }
    // Before there is a cluster, any of them could hold the record of one.
    let is_needed =
        |it: &PlannedNode| !ctx.has_data || ctx.is_leader(it) && ctx.goal.restoring().is_none();
    let mut needed = ctx.control_planes().filter(|node| node.stays() && is_needed(node));
    let Some((name, why)) = needed.find_map(|it| Some((it.name(), ctx.unreachable(it)?))) else {
        return Ok(());
    };
    let mut hint = String::from("fix the login, and run the command again");
    if ctx.has_data {
        hint +=
            "; if it is lost for good, put another host in its place and run `hullwright restore`";
    }
    let message =
        format!("the control plane {name} cannot be reached: {why}\nNothing was changed.");
    Err(Error::failed(message).hint(hint))
}
