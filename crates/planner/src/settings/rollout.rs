//! Which nodes change, and in what order.

use super::{Editor, Found, Proposed, Rollout, guards, has_open_transaction};
use crate::prelude::*;
use crate::{
    HostFacts, Job, Op, PlanBuilder, PlanContext, PlannedNode, Stage, Step, StepId, transaction,
};

/// Adds a distribution's own files, restarts and health checks.
pub type Extend<'a> = &'a dyn Fn(&PlannedNode, &mut Editor) -> Result<()>;

/// Changes the nodes that have joined, after undoing whatever a killed run left open.
pub fn plan(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    has_joined: &dyn Fn(&PlannedNode, &HostFacts) -> bool,
    extend: Extend,
) -> Result<()> {
    guards::check(ctx)?;
    let (mut down, mut up) = (Vec::new(), Vec::new());
    // An edit is made from the files as they were seen, which such a step is about to change.
    let rewrites = |step: &Step| matches!(step.op, Op::Job { job: Job::Manifests, .. });
    let mut is_settling = plan.find(Stage::Recovery, rewrites).is_some();
    for (node, host) in ctx.workable() {
        if has_open_transaction(host) {
            undo(ctx, plan, node.name(), host);
            is_settling = true;
        } else if has_joined(node, host)
            && let Some(proposed) = Editor::propose(ctx.cluster, node, true, extend)?
        {
            guards::check_edit(ctx, host, &proposed.edit)?;
            check_quorum(ctx, node, &proposed)?;
            announce(plan, node, &proposed);
            let group = if may_be_the_fix(ctx, node, host) { &mut down } else { &mut up };
            group.push((node, proposed));
        }
    }
    for (stage, nodes) in [(Stage::Recovery, down), (Stage::Settings, up)] {
        if !(nodes.is_empty() || is_settling && stage == Stage::Recovery) {
            let op = Op::RollOut(gated(ctx, nodes));
            plan.step(stage, Step::CLUSTER, "roll out the settings", op, &[]);
        }
    }
    Ok(())
}

/// Gives a node its settings before it joins. Returns the steps after which it has them.
pub fn seed(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    (node, _): (&PlannedNode, &HostFacts),
    extend: Extend,
    after: Vec<StepId>,
) -> Result<Vec<StepId>> {
    let Some(proposed) = Editor::propose(ctx.cluster, node, false, extend)? else {
        return Ok(after);
    };
    let is_declared = node.pool.is_some_and(|pool| !pool.settings.is_empty())
        || node.is_control_plane() && !ctx.cluster.api.args.is_empty();
    // What every node gets is no news.
    if is_declared || !proposed.edit.needs_no_gate() {
        announce(plan, node, &proposed);
    }
    let op = Op::RollOut(gated(ctx, vec![(node, proposed)]));
    Ok(vec![plan.step(Stage::Hosts, node.name(), "take the pool's settings", op, &after)])
}

pub fn announce(plan: &mut PlanBuilder, node: &PlannedNode, proposed: &Proposed) {
    // Its step may come in a later round, behind another rollout.
    plan.explain(node.name(), &proposed.reason).add(&proposed.edit.impact()).diff += &proposed.diff;
}

/// Workers go before control planes. Of each pool one node goes first, and one that is Ready, so
/// that the gate has something to see.
pub fn gated(ctx: &PlanContext, nodes: Vec<(&PlannedNode, Proposed)>) -> Rollout {
    let mut pools = BTreeMap::<_, Vec<_>>::new();
    for (node, proposed) in nodes {
        let pool = node.pool.filter(|_| !node.is_control_plane());
        let size = pool.map_or(1, |pool| pool.max_unavailable.max(1) as usize);
        let pool = (node.is_control_plane(), &node.spec.pool, size);
        pools.entry(pool).or_default().push(proposed.edit);
    }
    let mut batches = Vec::new();
    for ((_, _, size), mut edits) in pools {
        edits.sort_by_key(|edit| !ctx.observed.is_ready(&edit.machine.name));
        let (first, rest) = edits.split_at(1);
        batches.extend([first].into_iter().chain(rest.chunks(size)).map(<[_]>::to_vec));
    }
    Rollout { batches, trial_image: ctx.cluster.probe_image(), scaffolding: Vec::new() }
}

fn undo(ctx: &PlanContext, plan: &mut PlanBuilder, name: &str, host: &HostFacts) {
    plan.explain(name, "an interrupted run left a change unconfirmed, so that is undone first");
    let mut steps = plan.chain(Stage::Recovery, name, &[]);
    steps.job("undo the unconfirmed change", Job::Undo, transaction::undo_any());
    if ctx.has_data && ctx.distribution.expects_api(host) {
        steps.await_api();
    }
}

/// A node that is down and has had declared settings may be down because of them. Restarting it
/// as it is would get nowhere, so its change goes before all else.
fn may_be_the_fix(ctx: &PlanContext, node: &PlannedNode, host: &HostFacts) -> bool {
    let is_down = host.stopped_unit().is_some() || node.is_control_plane() && ctx.api.is_none();
    is_down && Found::on(host).is_ok_and(|found| !found.note.is_empty())
}

fn check_quorum(ctx: &PlanContext, node: &PlannedNode, proposed: &Proposed) -> Result<()> {
    let name = node.name();
    let others = ctx.control_planes().filter(|it| it.object.is_some() && it.name() != name);
    // One that is only stopped is started before any setting changes.
    let (lost, up): (Vec<_>, Vec<_>) =
        others.map(PlannedNode::name).partition(|name| ctx.observed.unreachable(name).is_some());
    if !proposed.pauses_datastore || lost.is_empty() || up.len() > lost.len() + 1 {
        return Ok(());
    }
    let hint = format!("bring it back, or run `hullwright replace {}`; then apply this", lost[0]);
    let lost = lost.join(" and ");
    let message =
        format!("restarting etcd on {name} would lose its quorum, as {lost} cannot be reached");
    Err(Error::refused(message).hint(hint))
}
