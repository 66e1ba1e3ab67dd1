//! From the cluster that is wanted and the one that was found, to changes and steps.

use hullwright_model::record;

use crate::addons::{cloud_integration, loaded, local_registry, network, releases, storage};
use crate::nodes::{checks, hooks, infrastructure, keys, labels, machines, patch, removals};
use crate::prelude::*;
use crate::{
    Goal, Job, Observed, Op, Plan, PlanBuilder, PlanContext, Request, Stage, Step, StepId, Target,
};

/// The nodes that the cluster is to have, for its provider to review.
pub fn nodes(request: &Request, goal: &Goal, observed: &Observed) -> Result<Vec<MachineSpec>> {
    let nodes = PlanContext::new(request, goal, observed)?.nodes.into_iter();
    Ok(nodes.filter(|node| !node.is_removed()).map(|node| node.spec).collect())
}

pub fn plan(
    request: &Request,
    goal: &Goal,
    observed: &Observed,
    infra: &InfraPlan,
) -> Result<Plan> {
    let mut ctx = PlanContext::new(request, goal, observed)?;
    if matches!(goal, Goal::None) {
        infrastructure::choose_outdated(&mut ctx, infra);
    }
    checks::before_any_change(&ctx)?;
    let mut plan = PlanBuilder::default();
    let finish =
        |plan: PlanBuilder, skipped| Plan { bills: infra.bills.clone(), ..plan.finish(skipped) };
    // A missing rule, route or address may be why a node does not answer.
    if !infra.changes.is_empty() && !ctx.skipped().is_empty() {
        infrastructure::repair(&ctx, infra, &mut plan);
        return Ok(finish(plan, Vec::new()));
    }
    checks::before_changing_nodes(&ctx)?;

    match goal {
        Goal::Renew(_) => {
            machines::start_stopped(&ctx, infra, &mut plan);
            ctx.distribution.renew_certificates(&ctx, &mut plan)?;
            return Ok(finish(plan, ctx.skipped()));
        }
        Goal::Rotate(_) | Goal::FinishRotation => {
            ctx.distribution.rotate(&ctx, &mut plan)?;
            return Ok(finish(plan, ctx.skipped()));
        }
        Goal::Patch(updates) => {
            patch::plan(&ctx, &mut plan, updates)?;
            let mut skipped = ctx.skipped();
            skipped.retain(|(name, _)| updates.iter().any(|it| it.node == *name));
            // What it is to install was asked once, so planned again it would ask for the same.
            return Ok(Plan { is_last: true, ..finish(plan, skipped) });
        }
        Goal::None | Goal::Replace | Goal::Restore(_) | Goal::FinishRestore(_) => {}
    }
    machines::plan(&ctx, infra, &mut plan);
    removals::plan(&ctx, &mut plan)?;
    infrastructure::plan(&ctx, infra, &mut plan);
    ctx.distribution.plan(&ctx, &mut plan)?;
    hooks::before_joins(&ctx, &mut plan);
    keys::plan(&ctx, &mut plan)?;
    labels(&ctx, &mut plan);
    network::plan(&ctx, &mut plan)?;
    storage::plan(&ctx, &mut plan)?;
    cloud_integration::plan(&ctx, &mut plan)?;
    local_registry::plan(&ctx, &mut plan)?;
    loaded::plan(&ctx, &mut plan);
    releases::plan(&ctx, &mut plan)?;
    announce_protection(&ctx, &mut plan);
    let stored = store_record(&ctx, &mut plan);
    ctx.distribution.after_record(&ctx, &mut plan, &stored);

    let mut plan = finish(plan, ctx.skipped());
    plan.lacks = ctx.distribution.lacks(ctx.cluster, observed);
    plan.left_alone.extend(ctx.nodes.iter().filter(|it| it.is_stray).map(|it| it.name().into()));
    plan.unsurveyed.extend(ctx.unsurveyed);
    Ok(plan)
}

/// Whichever step first writes the record lifts the protection, so every stage depends on this.
fn announce_protection(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let target = Target::record(&ctx.cluster.name);
    match (ctx.record.as_ref().map(|record| record.cluster.protect), ctx.cluster.protect) {
        (Some(true), false) => {
            let reason = "`protect` is lifted, so `delete` can remove the cluster";
            plan.explain(target, reason).lift_protection();
        }
        (Some(false), true) => _ = plan.explain(target, "`protect` is set, so `delete` is refused"),
        _ => {}
    }
}

/// The last stage brings every copy of the record up to date.
fn store_record(ctx: &PlanContext, plan: &mut PlanBuilder) -> Vec<StepId> {
    let record = ctx.next_record(true);
    let is_current = |copy: Option<&str>| {
        copy.and_then(|copy| Record::parse(copy).ok()).is_some_and(|copy| copy.agrees_with(&record))
    };
    let secret = record.to_secret();
    // A Secret that is too small keeps an older record, which its serial outranks.
    let excused = secret.is_none() && ctx.api.is_some_and(|api| !is_current(api.record.as_deref()));
    let stale = ctx.observed.record_copies().into_iter().filter(|copy| !is_current(*copy));
    if stale.count() == usize::from(excused) {
        return Vec::new();
    }
    if !plan.has_changes() {
        let reason = "the stored record is missing or out of date";
        plan.explain(Target::record(&ctx.cluster.name), reason);
    }
    let mut script = Script::new();
    script.put(record::PATH_ON_NODE, 0o600, &record.to_json());
    let mut stored = Vec::new();
    for holder in ctx.control_planes().filter(|node| node.host.is_some()) {
        let job = Op::job(Job::Record, script.clone());
        stored.push(plan.step(Stage::Record, holder.name(), "store the record", job, &[]));
    }
    if let Some(secret) = secret {
        let (title, put) = ("store the record in the API", Op::put(record::secret_path(), secret));
        stored.extend(plan.chain_for([], Stage::Record, &[]).step(title, put).end());
    }
    let save = Op::SaveRecord(record.into());
    vec![plan.step(
        Stage::Record,
        Step::CLUSTER,
        "store the record with the provider",
        save,
        &stored,
    )]
}
