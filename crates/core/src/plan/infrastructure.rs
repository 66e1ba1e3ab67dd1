//! A cloud's resources other than machines, and machines that no longer fit their pool.

use super::{
    Change, Disruption, NodeAction, Op, PlanBuilder, PlanContext, PlannedNode, Stage, Step, Target,
    Verb,
};
use crate::Result;
use crate::cloud::InfraPlan;
use crate::data::{Doomed, lost_with};

/// Marks the next outdated machine for replacement: workers first, and only once the one before
/// it is back.
pub fn choose_outdated<'a>(scene: &mut PlanContext<'a>, infra: &'a InfraPlan) {
    let observed = scene.observed;
    for member in scene.members.iter_mut().filter(|it| it.selected && it.fate == NodeAction::Stays)
    {
        // Nothing is replaced for being unreachable.
        let is_seen = observed.unreachable(member.name()).is_none();
        member.outdated = infra.outdated.get(member.name()).filter(|_| is_seen).map(String::as_str);
    }
    let is_settled = |member: &PlannedNode<'_>| match member.fate {
        NodeAction::Stays if member.outdated.is_some() => member.host.is_some(),
        NodeAction::Stays => member.object.is_some() || member.host.is_none() || !member.selected,
        NodeAction::Arrives => !member.selected,
        NodeAction::IsReplaced => false,
        NodeAction::Leaves => true,
    };
    if (scene.members.iter().all(is_settled) && scene.api.is_some() || !scene.has_data)
        && let Some(next) = scene.members.iter_mut().rfind(|member| member.outdated.is_some())
    {
        next.fate = NodeAction::IsReplaced;
    }
}

pub fn plan(scene: &PlanContext<'_>, infra: &InfraPlan, draft: &mut PlanBuilder) -> Result<()> {
    for member in scene.members.iter().filter(|member| member.fate == NodeAction::Stays) {
        let Some(reason) = member.outdated else { continue };
        let losses = lost_with(scene, Doomed::Machine(member))?;
        draft
            .membership(Verb::Replace, member.name(), reason)
            .disrupt(Disruption::Destroy)
            .lose(&losses);
        if member.is_control_plane() && !scene.data_goes_with(member) {
            scene.announce_backup(draft, "a control plane is replaced");
        }
    }
    // A machine that stays, unasked, may still need what the file no longer does.
    let lingers = scene.request.only.is_some() || !scene.skipped().is_empty();
    if infra.surplus.is_empty() || lingers {
        return Ok(());
    }
    let surplus = announce(&infra.surplus, draft);
    if scene.members.iter().all(|member| member.outdated.is_none()) {
        draft.step_for(
            surplus,
            Stage::Surplus,
            Step::CLUSTER,
            "remove what is left over",
            Op::Prune,
            &[],
        );
    }
    Ok(())
}

/// A plan for the cloud's resources alone.
pub fn mend(scene: &PlanContext<'_>, infra: &InfraPlan, draft: &mut PlanBuilder) {
    let targets = announce(&infra.changes, draft);
    let raise = Op::RaiseSite(super::site(scene.cluster));
    draft.step_for(
        targets,
        Stage::Machines,
        Step::CLUSTER,
        "mend the machines' network",
        raise,
        &[],
    );
}

pub fn announce(changes: &[Change], draft: &mut PlanBuilder) -> Vec<Target> {
    for change in changes {
        draft.foresee(change.action(), change.target.clone(), &change.reason).lose(change.losses());
    }
    changes.iter().map(|change| change.target.clone()).collect()
}
