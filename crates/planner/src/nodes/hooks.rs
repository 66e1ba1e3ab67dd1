//! The user's own scripts, before a node joins and before it goes.

use crate::prelude::*;
use crate::{Job, Op, PlanBuilder, PlanContext, PlannedNode, Stage, StepId};

/// Before every try, as nothing tells whether an earlier one ran to its end.
pub fn before_joins(ctx: &PlanContext, plan: &mut PlanBuilder) {
    if ctx.cluster.pools.iter().all(|pool| pool.hooks.before_join.is_none()) {
        return;
    }
    plan.precede("run beforeJoin", |step| match step.op {
        Op::Job { job: Job::Init | Job::Join, .. } | Op::Handover(_) => {
            let node = ctx.node(&step.subject)?;
            Some(run(ctx, node, node.pool?.hooks.before_join.as_ref()?))
        }
        _ => None,
    });
}

/// Before its drain, so that a failure leaves it whole. A pool that has left the file has its
/// hook in the record. A node that cannot be reached goes without.
pub fn before_removal(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    node: &PlannedNode,
    after: Vec<StepId>,
) -> Vec<StepId> {
    let recorded = ctx.record.as_ref().and_then(|record| record.cluster.pool(&node.spec.pool));
    let hook = node.pool.or(recorded).and_then(|pool| pool.hooks.before_remove.as_ref());
    match hook.filter(|_| node.host.is_some()) {
        Some(hook) => {
            let op = run(ctx, node, hook);
            vec![plan.step(Stage::Removals, node.name(), "run beforeRemove", op, &after)]
        }
        None => after,
    }
}

fn run(ctx: &PlanContext, node: &PlannedNode, hook: &str) -> Op {
    let mut script = Script::new();
    script.set("HULLWRIGHT_CLUSTER", &ctx.cluster.name).set("HULLWRIGHT_NODE", node.name());
    script.set("HULLWRIGHT_POOL", &node.spec.pool).set("hook", hook);
    script.text("export HULLWRIGHT_CLUSTER HULLWRIGHT_NODE HULLWRIGHT_POOL");
    // Not as an argument, which every user of the node could read.
    script.text(r#"printf '%s\n' "$hook" | sh -e /dev/fd/3 3<&0 </dev/null"#);
    Op::job(Job::Hook, script)
}
