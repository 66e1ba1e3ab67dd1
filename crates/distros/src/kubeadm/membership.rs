//! Control planes that come to etcd or leave it: one at a time, and never at the cost of its quorum.

use super::etcd::{self, Member, Members};
use super::{KubeadmHost, ca, control_plane, join, step_aside};
use crate::membership::{SEE_DOCTOR, needs_node};
use crate::prelude::*;

const CHANGE: &str = "a change to etcd's members";

pub fn leader_serves(ctx: &PlanContext) -> bool {
    ctx.leader().host.is_some_and(HostFacts::etcd_serves)
}

fn nodes_of(ctx: &PlanContext, etcd: &Members, members: &[&Member]) -> Vec<Target> {
    let nodes = ctx.control_planes().filter(|it| etcd.of(it).iter().any(|it| members.contains(it)));
    nodes.map(|node| Target::node(node.name())).collect()
}

/// Why a control plane that has begun to join the leader must start over, if it must.
pub fn why_rejoin(ctx: &PlanContext, node: Node) -> Option<String> {
    let (host, leader) = (node.host, ctx.leader().host?);
    if !host.has_etcd_data() {
        return Some("its etcd has no data".into());
    }
    if ca::differs(host, leader) {
        return Some("it has another CA".into());
    }
    // With no quorum, each member is repaired where it is: the others cannot spare its data.
    let etcd = Members::find(ctx.observed).filter(|_| leader.etcd_serves())?;
    if let Some(path) = host.missing_control_plane_files().first() {
        return Some(format!("{path} is missing"));
    }
    if !etcd.has_vote(&node) {
        return Some("it is not a member of etcd".into());
    }
    ctx.api?;
    let is_known = control_plane::is_registered(node) || host.lost_address().is_some();
    (!is_known).then(|| "it is not registered as a control plane".into())
}

fn must_join(ctx: &PlanContext, node: &PlannedNode) -> bool {
    Node::of(node).is_some_and(|node| join::reason(ctx, node).is_some())
}

/// The members that are in the way: those of nodes that join again, and dead ones that are to go.
fn stale<'e>(ctx: &PlanContext, etcd: &'e Members) -> Vec<&'e Member> {
    let is_stale = |node: &&PlannedNode| match (node.action, node.host) {
        _ if !node.selected => false,
        (NodeAction::Keep, _) => must_join(ctx, node),
        // One that is merely cut off keeps its place, unless the user has named it.
        (NodeAction::Remove, None) if node.machine.is_some() => ctx.is_abandoned(node),
        _ => ctx.datastore_state(node) != DatastoreState::Serving,
    };
    ctx.control_planes().filter(is_stale).flat_map(|node| etcd.of(node)).collect()
}

/// Refuses what would end in a wait for a quorum that cannot come, or in the loss of one.
pub fn check(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let Some(etcd) = Members::find(ctx.observed) else { return Ok(()) };
    if !leader_serves(ctx) {
        return check_can_recover(ctx, &etcd);
    }
    let joins = |node: &&PlannedNode| match node.action {
        NodeAction::Create | NodeAction::Replace => node.selected,
        NodeAction::Keep => node.selected && must_join(ctx, node),
        NodeAction::Remove => false,
    };
    let Some(name) = ctx.control_planes().find(joins).map(PlannedNode::name) else { return Ok(()) };
    let stale = stale(ctx, &etcd);
    etcd.check_quorum(ctx.observed, &format!("joining {name}"), &stale, None)?;
    // kubeadm adds no member while another is down. One that we can reach is repaired first.
    let is_out_of_reach = |node: &&PlannedNode| {
        ctx.observed.unreachable(node.name()).is_some()
            && etcd.of(node).iter().any(|member| !stale.contains(member))
    };
    if let Some(down) = ctx.control_planes().find(is_out_of_reach).map(PlannedNode::name) {
        let why = format!("{name} cannot join etcd while the member on {down} is unreachable");
        return Err(needs_node(down, why));
    }
    ctx.announce_backup(plan, CHANGE);
    Ok(())
}

fn check_can_recover(ctx: &PlanContext, etcd: &Members) -> Result<()> {
    let may_return = |node: &&PlannedNode| {
        ctx.datastore_state(node) > DatastoreState::Empty
            && node.action != NodeAction::Replace
            && ctx.observed.unreachable(node.name()).is_none()
            && etcd.has_vote(node)
            // The others would look for it where it was, and only a quorum can tell them.
            && node.host.and_then(HostFacts::lost_address).is_none()
    };
    let (left, voters) = (ctx.control_planes().filter(may_return).count(), etcd.voters().count());
    if voters == 1 || left * 2 > voters {
        return Ok(());
    }
    let survivor = ctx.leader().name();
    Err(Error::refused(format!(
        "etcd has lost its quorum: {left} of its {voters} members can be reached, with their data, where they were"
    ))
    .hint(format!(
        "bring the others back; if they are lost, `hullwright restore --from {survivor}` goes on from that member's data"
    )))
}

/// Gives the steps after which etcd is ready for a new member.
pub fn make_room(ctx: &PlanContext, plan: &mut PlanBuilder) -> Vec<StepId> {
    let backed_up = ctx.backup_first(plan, Stage::Joins, CHANGE);
    let etcd = Members::find(ctx.observed).unwrap_or_default();
    let stale = stale(ctx, &etcd);
    let mut steps = plan.chain(Stage::Joins, ctx.leader().name(), &backed_up);
    if !stale.is_empty() {
        steps.part_of(nodes_of(ctx, &etcd, &stale));
        steps.step("remove etcd's dead members", etcd::remove(&stale));
    }
    steps.end()
}

/// Takes a control plane that goes out of etcd.
pub fn leave(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: &PlannedNode,
    after: &[StepId],
) -> Result<Vec<StepId>> {
    let (name, etcd) = (node.name(), Members::find(ctx.observed).unwrap_or_default());
    if etcd.of(node).is_empty() || ctx.goal.restoring().is_some() {
        return Ok(after.into());
    }
    if !leader_serves(ctx) {
        // The quorum is brought back first, and this is planned again.
        return check_can_recover(ctx, &etcd).map(|()| after.into());
    }
    let going = ctx.control_planes().filter(|other| other.goes());
    let mut going = going.flat_map(|other| etcd.of(other)).collect_vec();
    // Those that are yet to join will have by then, and this is planned again.
    let awaits_others = ctx.control_planes().any(|other| {
        matches!(other.action, NodeAction::Create | NodeAction::Keep) && etcd.of(other).is_empty()
    });
    if !awaits_others || node.action == NodeAction::Replace {
        etcd.check_quorum(ctx.observed, &format!("taking {name} out"), &going, None)?;
    }
    let after = [after, &ctx.backup_first(plan, Stage::Removals, CHANGE)].concat();
    let mut staying = ctx.control_planes().filter(|other| other.stays());
    let Some(serving) = staying.find(|other| ctx.datastore_state(other) == DatastoreState::Serving)
    else {
        let why = format!("{name} cannot leave etcd, as no control plane that stays is serving");
        return if awaits_others { Ok(after) } else { Err(Error::refused(why).hint(SEE_DOCTOR)) };
    };
    // The dead go first, or the quorum could be lost on the way.
    going.retain(|member| !member.serves(ctx.observed));
    going.extend(etcd.of(node));
    let mut steps = plan.chain(Stage::Removals, serving.name(), &after);
    steps.await_api().part_of(nodes_of(ctx, &etcd, &going));
    if node.host.is_some() {
        steps.on(name).step_aside(step_aside::before_stop()).on(serving.name());
    }
    Ok(steps.step(format!("take {name} out of etcd"), etcd::remove(&going)).end())
}

/// A sole member has no quorum to lose: its downtime is the cluster's, and was asked for.
pub fn check_downtime(observed: &Observed, name: &str) -> Result<()> {
    let etcd = Members::find(observed).unwrap_or_default();
    let address = observed.machine(name).map(|machine| machine.address);
    let own = etcd.voters().find(|member| member.is_of(name, address));
    if own.is_none() || etcd.voters().count() == 1 {
        return Ok(());
    }
    etcd.check_quorum(observed, &format!("taking {name} down"), &[], own)
}
