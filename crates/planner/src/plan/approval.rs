//! What the user has agreed to. The executor takes only an [`Approved`] stage, and only
//! [`Approval::admit`] makes one.

use super::change::Coverage;
use super::{Change, Disruption, Impact, Plan, Step, Target};
use crate::prelude::*;

#[derive(Debug)]
pub struct Approval {
    allows_data_loss: bool,
    by_target: BTreeMap<Target, Change>,
    /// As they were shown.
    pub(crate) shown: Vec<Change>,
}

/// A stage, each of whose operations is covered.
#[derive(Debug)]
pub struct Approved {
    plan: Plan,
    /// Whether the whole run restarts, resets and removes nothing.
    pub is_harmless: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Question {
    /// The plan, before anything has run.
    Plan,
    /// Work that was not shown, and is no more disruptive than what was.
    More,
    /// A yes that was given beforehand does not answer this.
    Graver,
}

#[derive(Debug)]
pub enum Next {
    Done(Plan),
    /// The plan has only the changes to ask about.
    Ask(Question, Plan),
    Run(Approved),
}

impl Approved {
    pub fn steps(&self) -> &[Step] {
        &self.plan.steps
    }

    pub(crate) fn into_plan(self) -> Plan {
        self.plan
    }
}

impl Approval {
    pub fn none(allows_data_loss: bool) -> Self {
        Self { allows_data_loss, by_target: BTreeMap::new(), shown: Vec::new() }
    }

    pub fn admit(&self, mut plan: Plan) -> Result<Next> {
        if self.shown.is_empty() && !plan.changes.is_empty() {
            self.check_losses(&plan.changes)?;
            return Ok(Next::Ask(Question::Plan, plan));
        }
        if plan.steps.is_empty() {
            return Ok(Next::Done(plan));
        }
        // What only a later stage would do is judged then: this one may make it needless.
        let impacts = Vec::from_iter(plan.steps.iter().flat_map(|step| &step.impacts));
        let touched = BTreeSet::from_iter(impacts.iter().map(|impact| &impact.target));
        let approved = |target: &Target| self.by_target.get(target);
        let coverage = |change: &Change| {
            let is_due = touched.contains(&change.target) || change.lifts_protection();
            if is_due { change.coverage(approved(&change.target)) } else { Coverage::Covered }
        };
        let is_allowed = |it: &Impact| approved(&it.target).is_some_and(|by| by.allows(it));
        let question = match plan.changes.iter().map(coverage).max() {
            Some(Coverage::Graver) => Question::Graver,
            Some(Coverage::Unshown) => Question::More,
            Some(Coverage::Covered) | None => {
                let stray = impacts.iter().find(|it| !is_allowed(it)).map(|it| it.target.clone());
                let Some(Target { kind, name }) = stray else {
                    return Ok(Next::Run(Approved { plan, is_harmless: self.is_harmless() }));
                };
                let error = Error::failed(format!(
                    "a step would change {kind} {name} beyond the plan, so it was not run"
                ));
                return Err(error.hint("this is a fault in hullwright; please report it"));
            }
        };
        plan.changes.retain(|change| coverage(change) != Coverage::Covered);
        self.check_losses(&plan.changes)?;
        Ok(Next::Ask(question, plan))
    }

    /// Takes the changes of a [`Next::Ask`] that the user has said yes to.
    pub(crate) fn add(&mut self, changes: Vec<Change>) {
        for change in &changes {
            let approved = self.by_target.entry(change.target.clone());
            approved.and_modify(|it| it.widen(change)).or_insert_with(|| change.clone());
        }
        self.shown.extend(changes);
    }

    /// Whether nothing is restarted, reset or removed.
    pub(crate) fn is_harmless(&self) -> bool {
        self.shown.iter().all(|change| change.disruption() == Disruption::None)
    }

    fn check_losses(&self, changes: &[Change]) -> Result<()> {
        let line =
            |it: &Change| format!("\n  {} {}: {}", it.action().as_str(), it.target.name, it.reason);
        let losses: String = changes.iter().filter(|it| it.loses_data()).map(line).collect();
        if losses.is_empty() || self.allows_data_loss {
            return Ok(());
        }
        Err(Error::failed(format!("this would lose data, so it was not done:{losses}"))
            .hint("if that is what you want, add --allow-data-loss; -y alone does not allow it"))
    }
}
