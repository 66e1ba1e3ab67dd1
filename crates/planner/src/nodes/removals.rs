//! Machines that go: drained one at a time, once the nodes that stay can take their pods.

use super::hooks;
use super::hosts::{self, Reset};
use super::machines::CONTROL_PLANE_LOSS;
use crate::plan::ownership;
use crate::prelude::*;
use crate::{
    Chain, Losses, NodeObject, Op, PlanBuilder, PlanContext, PlannedNode, Stage, StepId, Verb,
};

pub fn plan(ctx: &PlanContext, plan: &mut PlanBuilder) -> Result<()> {
    let going = ctx.nodes.iter().rev().filter(|node| {
        let is_left = node.machine.is_some() || node.object.is_some() || ctx.api.is_none();
        let can_leave = is_left && (ctx.unreachable(node).is_none() || ctx.is_abandoned(node));
        node.goes() && (node.is_replaced() || can_leave)
    });
    let mut turn: Option<Vec<StepId>> = None;
    for node in going {
        let name = node.name();
        let mut losses = node.machine.map(|_| ctx.lost_with_machine(node)).unwrap_or_default();
        let is_the_only_copy = ctx.data_goes_with(node) || !ctx.has_data;
        if node.is_control_plane() && node.is_replaced() && is_the_only_copy {
            let reason = format!("{}; {CONTROL_PLANE_LOSS}", why(ctx, node));
            plan.membership(Verb::Replace, name, reason);
            losses.add(&Losses::datastore());
            plan.step(Stage::Machines, name, "destroy the machine", destroy(node, losses)?, &[]);
            continue;
        }
        let verb = if node.is_replaced() { Verb::Replace } else { Verb::Remove };
        plan.membership(verb, name, why(ctx, node));

        let after = turn.take().unwrap_or_else(|| await_the_rest(ctx, plan));
        let mut after = hooks::before_removal(ctx, plan, node, after);
        // The pods of a host that is dead have nothing left to finish.
        let is_dead = |it: &NodeObject| ctx.is_abandoned(node) && it.not_ready().is_some();
        if node.machine.is_some() && node.object.is_some_and(|it| !is_dead(it)) {
            let drain = Op::Evacuate(losses.clone());
            losses = losses.checked();
            after = vec![plan.step(Stage::Removals, name, "drain", drain, &after)];
        }
        if node.is_control_plane() {
            after = ctx.distribution.leave(ctx, plan, node, &after)?;
        }
        let mut steps = plan.chain(Stage::Removals, name, &after);
        if node.machine.is_some() {
            dispose(ctx, &mut steps, node, losses)?;
        }
        if let Some(object) = ownership::node(node, &ctx.cluster.id) {
            steps.step("remove the Node", Op::Delete(object));
        }
        turn = Some(after);
    }
    Ok(())
}

fn destroy(node: &PlannedNode, losses: Losses) -> Result<Op> {
    let machine = ownership::machine(node).ok_or_else(|| {
        let name = node.name();
        Error::refused(format!("the record does not list {name}, so it is not ours to destroy"))
            .hint("`hullwright apply` takes it in, if its pool has room")
    })?;
    Ok(Op::DestroyMachine(machine, losses))
}

/// Destroys a machine of ours; gives the user's own back.
fn dispose(
    ctx: &PlanContext,
    steps: &mut Chain,
    node: &PlannedNode,
    mut losses: Losses,
) -> Result<()> {
    let host = node.host.filter(|_| ctx.cluster.borrows_machines());
    if let Some(reset) = host.and_then(|host| Reset::of(ctx.distribution, &ctx.cluster.id, host)) {
        reset.add_to(steps, ctx.distribution, true, losses.clone());
        losses = losses.checked();
    }
    let title =
        if ctx.cluster.borrows_machines() { "forget the host" } else { "destroy the machine" };
    steps.step(title, destroy(node, losses)?);
    Ok(())
}

fn why(ctx: &PlanContext, node: &PlannedNode) -> String {
    let pool = &node.spec.pool;
    match node.pool {
        _ if node.is_replaced() => node.outdated.unwrap_or("as asked").into(),
        _ if ctx.cluster.borrows_machines() => hosts::why_removed(ctx, node),
        Some(kept) => {
            let is_guess = kept.count > 0 && ctx.api.is_none() && node.machine.is_some();
            let caveat = if is_guess { "; another goes instead if this holds data" } else { "" };
            format!("pool {pool} has count {}{caveat}", kept.count)
        }
        None => format!("pool {pool} is no longer in the file"),
    }
}

/// Nodes that are about to turn Ready, such as those just joined, are given the time to.
fn await_the_rest(ctx: &PlanContext, plan: &mut PlanBuilder) -> Vec<StepId> {
    let waiting = ctx.workable().map(|it| it.0.name()).filter(|name| !ctx.observed.is_ready(name));
    waiting.flat_map(|name| plan.chain(Stage::Removals, name, &[]).await_ready().end()).collect()
}
