//! Which of several control planes a plan goes by, and what losing one would cost.

use std::cmp::Reverse;

use super::{Action, Draft, Errand, Fate, Member, Origin, Scene, Stage, StepId, Target, Verb};
use crate::distribution::Standing;

impl<'a> Scene<'a> {
    pub fn control_planes(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members.iter().take_while(|member| member.is_control_plane())
    }

    /// The control plane that holds the cluster best, or else the one that is to start it.
    pub fn control_plane(&self) -> &Member<'a> {
        let best = self.control_planes().min_by_key(|member| {
            let stays = member.fate == Fate::Stays;
            let is_chosen = match self.errand.restoring() {
                Some(Origin::Survivor(name)) => name == member.name(),
                Some(Origin::Backup(_)) => stays,
                None => false,
            };
            Reverse((is_chosen, self.standing(member), stays, member.fate != Fate::Leaves))
        });
        best.expect("a valid cluster has a control plane")
    }

    pub fn leads(&self, member: &Member<'_>) -> bool {
        self.control_plane().name() == member.name()
    }

    pub fn standing(&self, member: &Member<'_>) -> Standing {
        match (member.host, member.machine) {
            (Some(host), _) => self.cluster.distribution.driver().standing(host),
            (None, Some(_))
                if self.has_data && self.is_listed(member) && !self.is_abandoned(member) =>
            {
                Standing::Unseen
            }
            _ => Standing::Empty,
        }
    }

    /// Whether the cluster's data goes, or has gone, with this control plane's machine.
    pub fn data_goes_with(&self, member: &Member<'_>) -> bool {
        let is_another_copy = |other: &Member<'_>| {
            other.name() != member.name() && self.standing(other) > Standing::Empty
        };
        member.is_control_plane()
            && self.has_data
            && self.errand.restoring().is_none()
            && !self.control_planes().any(is_another_copy)
    }

    /// Whether this run starts a cluster with nothing in its API, whatever that shows now.
    pub fn starts_empty(&self) -> bool {
        let leader = self.control_plane();
        let has_lost_it = self.api.is_none() && self.standing(leader) == Standing::Empty;
        let loses_it = has_lost_it || leader.fate == Fate::IsReplaced;
        !self.has_data && self.errand.restoring().is_none()
            || loses_it && self.data_goes_with(leader)
    }

    /// Whether a step that only goes forward gets a backup first. A cluster that is still being
    /// built has nothing to keep, and one that is being restored has just come from one.
    fn deserves_backup(&self) -> bool {
        self.api.is_some_and(|api| api.record.is_some())
            && !matches!(self.errand, Errand::Restore(_) | Errand::FinishRestore(_))
    }

    /// Says in the plan that a backup comes first.
    pub fn announce_backup(&self, draft: &mut Draft, before: &str) {
        let target = Target::new("backup", &self.cluster.name);
        if self.deserves_backup() && !draft.has_change(&target) {
            draft.change(Verb::Create, target, format!("before {before}, which only goes forward"));
        }
    }

    /// Gives the stage's one backup step, if it needs one.
    pub fn backup_first(&self, draft: &mut Draft, stage: Stage, before: &str) -> Vec<StepId> {
        if !self.deserves_backup() {
            return Vec::new();
        }
        self.announce_backup(draft, before);
        let made = draft.find(stage, |step| matches!(step.action, Action::Backup));
        let name = self.control_plane().name();
        vec![made.unwrap_or_else(|| draft.step(stage, name, "take a backup", Action::Backup, &[]))]
    }
}
