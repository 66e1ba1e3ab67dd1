//! What a restore must find, and what it changes, whichever the data store.

use crate::plan::ownership;
use crate::prelude::*;
use crate::{
    DatastoreState, Goal, Losses, Op, PlanBuilder, PlanContext, RestoreSource, Stage, Target,
    UnpackedBackup, Verb,
};

/// `store` is the data store's name.
pub fn check(ctx: &PlanContext, source: &RestoreSource, store: &str) -> Result<()> {
    let holders = ctx.control_planes().filter(|it| it.datastore >= DatastoreState::HoldsData);
    let holders = holders.filter(|it| it.stays()).map(|it| it.name()).collect_vec();
    if let RestoreSource::Survivor(name) = source
        && !holders.contains(&name.as_str())
    {
        let hint = match holders.as_slice() {
            [] => "no control plane that answers has any; restore from a backup".into(),
            _ => format!("these have: {}", holders.join(", ")),
        };
        let message =
            format!("{name:?} is not a control plane that answers and has {store}'s data");
        return Err(Error::usage(message).hint(hint));
    }
    let mut others = ctx.control_planes().filter(|it| !ctx.is_abandoned(it));
    match others.find_map(|it| Some((it.name(), ctx.unreachable(it)?))) {
        Some((name, why)) => Err(Error::refused(format!(
            "the control plane {name} is unreachable ({why}), and could come back with the old data"
        ))
        .hint(
            "bring it back; if it is lost, take its host out of the file or destroy its machine",
        )),
        None => Ok(()),
    }
}

/// Gives the change that the restoring step is part of, and what it loses.
pub fn announce(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    source: &RestoreSource,
    store: &str,
) -> Result<(Target, Losses)> {
    let (from, survivor) = match source {
        RestoreSource::Backup(it) => {
            (format!("the backup of {}", it.taken.strftime("%F %T UTC")), "")
        }
        RestoreSource::Survivor(name) => (format!("the data on {name}"), name.as_str()),
    };
    let holders = ctx.control_planes().filter(|it| it.datastore > DatastoreState::Empty);
    let replaced = holders.map(|it| it.name()).filter(|name| *name != survivor).join(", ");
    let mut reason = format!("it is restored from {from}, with no way back");
    let (target, mut losses) = (Target::new("data", store), Losses::default());
    if !replaced.is_empty() {
        reason += &format!("; later writes are lost, and the data on {replaced} is moved aside");
        losses = Losses::later_writes();
    }
    plan.foresee(Verb::Replace, target.clone(), reason).lose(&losses);
    for node in ctx.staying() {
        let reason = match node.is_control_plane() {
            _ if ctx.is_leader(node) => "it takes the restored data",
            true => "it is reset, and joins the restored cluster",
            false => "it joins the restored cluster, and is reset first if that does not know it",
        };
        plan.membership(Verb::Replace, node.name(), reason);
    }
    if let RestoreSource::Backup(backup) = source {
        announce_backup(ctx, plan, backup, &target)?;
    }
    Ok((target, losses))
}

/// The nodes and the volumes that a backup tells of, and that are not as they were.
fn announce_backup(
    ctx: &PlanContext,
    plan: &mut PlanBuilder,
    backup: &UnpackedBackup,
    data: &Target,
) -> Result<()> {
    backup.nodes.iter().filter(|name| ctx.node(name).is_none()).for_each(|it| forget(plan, it));
    for node in backup.nodes.iter().map(|name| Some(name.as_str())).chain([None]) {
        let lost = ctx.unrestored(backup, node)?;
        if !lost.is_empty() || !lost.unsurveyed.is_empty() {
            let change = plan.explain(node.map_or(data.clone(), Target::node), "");
            change.lose(&lost).because("a backup does not hold the contents of volumes");
        }
    }
    // What that takes is known only once the restored API answers.
    if matches!(ctx.cluster.storage, Some(Storage::LocalVolumes { .. })) {
        let reason = "volumes that have been used since the backup are kept from other claims";
        plan.foresee(Verb::Update, Target::local_storage(), reason);
    }
    Ok(())
}

fn forget(plan: &mut PlanBuilder, name: &str) {
    plan.foresee(Verb::Remove, name, "it has left since the backup");
}

/// The restored data has Nodes for machines that have gone since.
pub fn forget_departed(ctx: &PlanContext, plan: &mut PlanBuilder) {
    let Goal::FinishRestore(nodes) = ctx.goal else { return };
    let departed = nodes.iter().filter(|name| ctx.node(name).is_none());
    for name in departed.filter(|name| ctx.observed.node(name).is_some()) {
        forget(plan, name);
        if let Some(node) = ownership::node_in_backup(nodes, name) {
            plan.step(Stage::Joins, name, "remove the Node", Op::Delete(node), &[]);
        }
    }
}
