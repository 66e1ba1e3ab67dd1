//! A cloud's resources other than machines, and machines that no longer fit their pool.

use super::{Action, Change, Draft, Fate, Member, Scene, Stage, Step, Verb};
use crate::cloud::Outlook;

/// Marks the next outdated machine for replacement: workers first, and only once the one before
/// it is back.
pub fn choose_outdated<'a>(scene: &mut Scene<'a>, outlook: &'a Outlook) {
    let observed = scene.observed;
    for member in scene.members.iter_mut().filter(|it| it.selected && it.fate == Fate::Stays) {
        // Nothing is replaced for being unreachable.
        let is_seen = observed.unreachable(member.name()).is_none();
        member.outdated =
            outlook.outdated.get(member.name()).filter(|_| is_seen).map(String::as_str);
    }
    let is_settled = |member: &Member<'_>| match member.fate {
        Fate::Stays if member.outdated.is_some() => member.host.is_some(),
        Fate::Stays => member.object.is_some() || member.host.is_none() || !member.selected,
        Fate::Arrives => !member.selected,
        Fate::IsReplaced => false,
        Fate::Leaves => true,
    };
    if (scene.members.iter().all(is_settled) && scene.api.is_some() || !scene.has_data)
        && let Some(next) = scene.members.iter_mut().rfind(|member| member.outdated.is_some())
    {
        next.fate = Fate::IsReplaced;
    }
}

pub fn plan(scene: &Scene<'_>, outlook: &Outlook, draft: &mut Draft) {
    for member in scene.members.iter().filter(|member| member.fate == Fate::Stays) {
        let Some(reason) = member.outdated else { continue };
        let has_claims = !scene.claims_on(member.name()).is_empty();
        draft.membership(Verb::Replace, member.name(), reason).data_loss =
            has_claims || scene.data_goes_with(member);
        if member.is_control_plane() && !scene.data_goes_with(member) {
            scene.announce_backup(draft, "a control plane is replaced");
        }
    }
    // A machine that stays, unasked, may still need what the file no longer does.
    let lingers = scene.request.only.is_some() || !scene.skipped().is_empty();
    if outlook.surplus.is_empty() || lingers {
        return;
    }
    announce(&outlook.surplus, draft);
    if scene.members.iter().all(|member| member.outdated.is_none()) {
        draft.step(Stage::Surplus, Step::CLUSTER, "remove what is left over", Action::Prune, &[]);
    }
}

/// A plan for the cloud's resources alone.
pub fn mend(scene: &Scene<'_>, outlook: &Outlook, draft: &mut Draft) {
    announce(&outlook.changes, draft);
    let raise = Action::RaiseSite(super::site(scene.cluster));
    draft.step(Stage::Machines, Step::CLUSTER, "mend the machines' network", raise, &[]);
}

pub fn announce(changes: &[Change], draft: &mut Draft) {
    for change in changes {
        draft.change(change.action, change.target.clone(), &change.reason);
    }
}
