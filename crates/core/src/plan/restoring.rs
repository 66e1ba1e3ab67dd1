//! What a restore must find, and what it changes, whichever the data store.

use super::{
    Goal, NodeAction, Op, Origin, PlanBuilder, PlanContext, PlannedNode, Stage, Target, Verb,
    ownership,
};
use crate::data::{Doomed, Losses, lost_with};
use crate::distribution::DatastoreState;
use crate::{Error, Result};

/// `store` is the data store's name.
pub fn check(scene: &PlanContext<'_>, origin: &Origin, store: &str) -> Result<()> {
    if let Origin::Survivor(name) = origin {
        let holders =
            scene.control_planes().filter(|it| scene.standing(it) >= DatastoreState::HoldsData);
        let holders: Vec<_> =
            holders.filter(|it| it.fate == NodeAction::Stays).map(|it| it.name()).collect();
        if !holders.contains(&name.as_str()) {
            let hint = match holders.as_slice() {
                [] => "no control plane that answers has any; restore from a backup".into(),
                _ => format!("these have: {}", holders.join(", ")),
            };
            let message =
                format!("{name:?} is not a control plane that answers and has {store}'s data");
            return Err(Error::usage(message).hint(hint));
        }
    }
    let unseen = scene.control_planes().filter(|it| !scene.is_abandoned(it));
    match unseen.map(|it| it.name()).find_map(|name| Some((name, scene.observed.unreachable(name)?))) {
        Some((name, why)) => Err(Error::failed(format!(
            "the control plane {name} is unreachable ({why}), and could come back with the old data. Nothing was changed."
        ))
        .hint("bring it back; if it is lost, take its host out of the file or destroy its machine")),
        None => Ok(()),
    }
}

/// Gives the change that the restoring step is part of, and what it loses.
pub fn announce(
    scene: &PlanContext<'_>,
    draft: &mut PlanBuilder,
    origin: &Origin,
    store: &str,
) -> Result<(Target, Losses)> {
    let source = match origin {
        Origin::Backup(backup) => format!("the backup of {}", backup.taken.strftime("%F %T UTC")),
        Origin::Survivor(name) => format!("the data on {name}"),
    };
    let is_replaced = |member: &&PlannedNode<'_>| {
        let is_the_source = matches!(origin, Origin::Survivor(name) if name == member.name());
        scene.standing(member) > DatastoreState::Empty && !is_the_source
    };
    let replaced: Vec<_> = scene.control_planes().filter(is_replaced).map(|it| it.name()).collect();
    let mut reason = format!("it starts from {source}, which only goes forward");
    if !replaced.is_empty() {
        reason += &format!(
            "; later writes are lost, and the data on {} is moved aside",
            replaced.join(", ")
        );
    }
    let target = Target::new("data", store);
    let losses = if replaced.is_empty() {
        Losses::default()
    } else {
        lost_with(scene, Doomed::LaterWrites)?
    };
    draft.foresee(Verb::Replace, target.clone(), reason).lose(&losses);
    for member in scene.members.iter().filter(|member| member.fate == NodeAction::Stays) {
        let reason = match (scene.leads(member), member.is_control_plane()) {
            (true, _) => "it takes the restored data",
            (_, true) => "it is reset, and joins the restored cluster",
            (_, false) => {
                "it joins the restored cluster, and is reset first if that does not know it"
            }
        };
        draft.membership(Verb::Replace, member.name(), reason);
    }
    if let Origin::Backup(backup) = origin {
        departed(scene, &backup.nodes).for_each(|name| forget(draft, name));
        for node in backup.nodes.iter().map(|name| Some(name.as_str())).chain([None]) {
            let lost = lost_with(scene, Doomed::Unrestored(backup, node))?;
            if lost.is_empty() {
                continue;
            }
            let holder = node.map_or(target.clone(), Target::node);
            draft.explain(holder.clone(), "").lose(&lost);
            draft.add_reason(&holder, "a backup does not hold the contents of volumes");
        }
        crate::storage::foresee_restore(scene, draft);
    }
    Ok((target, losses))
}

fn departed<'a>(scene: &PlanContext<'_>, nodes: &'a [String]) -> impl Iterator<Item = &'a str> {
    nodes
        .iter()
        .map(String::as_str)
        .filter(|name| !scene.members.iter().any(|it| it.name() == *name))
}

fn forget(draft: &mut PlanBuilder, name: &str) {
    draft.foresee(Verb::Remove, Target::node(name), "it has left since the backup");
}

/// The restored data has Nodes for machines that have gone since.
pub fn forget_departed(scene: &PlanContext<'_>, draft: &mut PlanBuilder) {
    let Goal::FinishRestore(nodes) = scene.goal else { return };
    for name in departed(scene, nodes).filter(|name| scene.observed.node(name).is_some()) {
        forget(draft, name);
        if let Some(node) = ownership::node_in_backup(nodes, name) {
            draft.step(Stage::Joins, name, "remove the Node", Op::Delete(node), &[]);
        }
    }
}
