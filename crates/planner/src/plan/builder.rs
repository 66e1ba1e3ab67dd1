//! A plan in the making. Each step adds its impacts to the changes, so none can go unshown.

use hullwright_model::cloud::{ResourceAction, ResourceChange};

use super::{Change, Job, Op, Plan, Step, StepId, Target, Verb};
use crate::Losses;
use crate::prelude::*;

/// Each stage needs facts that only the ones before it bring about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Machines,
    /// Changes that were left open, and those that a node which is down may need.
    Recovery,
    Software,
    Hosts,
    /// Of the CA or the tokens' key. kubeadm could join or upgrade no node in the middle of one.
    Rotation,
    Upgrade,
    Joins,
    Addons,
    Settings,
    Releases,
    Removals,
    /// The Secrets' key changes once the control planes are those that stay.
    Encryption,
    /// What a cloud holds that only the removed machines needed.
    Surplus,
    Record,
}

#[derive(Debug, Default)]
pub struct PlanBuilder {
    changes: Vec<Change>,
    positions: BTreeMap<Target, usize>,
    stages: BTreeMap<Stage, Vec<Step>>,
    pub(crate) changes_membership: bool,
}

/// Steps of one stage, each of which waits for the one before it.
pub struct Chain<'a> {
    plan: &'a mut PlanBuilder,
    stage: Stage,
    subject: String,
    /// The changes that they are part of. With none, that to the subject's node.
    targets: Option<Vec<Target>>,
    after: Vec<StepId>,
}

impl PlanBuilder {
    /// Says why a target changes. Its steps say how gravely.
    pub fn explain(&mut self, target: impl Into<Target>, why: impl Into<String>) -> &mut Change {
        let change = self.change_of(target.into());
        let goes_without_saying = change.action() >= Verb::Create && !change.reason.is_empty();
        if goes_without_saying { change } else { change.because(&why.into()) }
    }

    /// A change that its steps do not tell all of: its target comes or goes, or some of them
    /// cannot be planned yet.
    pub fn foresee(
        &mut self,
        verb: Verb,
        target: impl Into<Target>,
        why: impl Into<String>,
    ) -> &mut Change {
        match verb < Verb::Create {
            true => self.explain(target, why).foresee(verb),
            false => self.change_of(target.into()).because(&why.into()).foresee(verb),
        }
    }

    /// Foresees changes that a provider has planned, and gives their targets.
    pub(crate) fn foresee_all(&mut self, changes: &[ResourceChange]) -> Vec<Target> {
        let foresee = |ResourceChange { action, kind, name, reason }: &ResourceChange| {
            let (verb, losses) = match action {
                ResourceAction::Create => (Verb::Create, Losses::default()),
                ResourceAction::Update => (Verb::Update, Losses::default()),
                ResourceAction::Remove => (Verb::Remove, Losses::default()),
                ResourceAction::RemoveWithData => (Verb::Remove, Losses::everything()),
            };
            self.foresee(verb, Target::new(kind, name), reason).lose(&losses).target.clone()
        };
        changes.iter().map(foresee).collect()
    }

    /// A change by which a node comes to the cluster or leaves it.
    pub fn membership(&mut self, verb: Verb, node: &str, why: impl Into<String>) -> &mut Change {
        self.changes_membership = true;
        self.foresee(verb, node, why)
    }

    /// Says more of a change, however grave it is.
    pub fn add_reason(&mut self, target: &Target, reason: &str) {
        if let Some(position) = self.positions.get(target) {
            self.changes[*position].because(reason);
        }
    }

    pub(crate) fn has_changes(&self) -> bool {
        !self.changes.is_empty()
    }

    pub fn has_change(&self, target: &Target) -> bool {
        self.positions.contains_key(target)
    }

    pub fn find(&self, stage: Stage, is_it: impl Fn(&Step) -> bool) -> Option<StepId> {
        self.stages.get(&stage)?.iter().position(is_it)
    }

    /// The steps that such a step waits for, so that another can run beside it.
    pub fn awaited_by(&self, stage: Stage, is_it: impl Fn(&Step) -> bool) -> Option<Vec<StepId>> {
        Some(self.stages.get(&stage)?.iter().find(|it| is_it(it))?.after.clone())
    }

    /// Steps that are part of the change to the node that they run on.
    pub fn chain(&mut self, stage: Stage, node: &str, after: &[StepId]) -> Chain<'_> {
        Chain { plan: self, stage, subject: node.into(), targets: None, after: after.into() }
    }

    /// Steps on the cluster that are part of the changes to `targets`.
    pub fn chain_for(
        &mut self,
        targets: impl IntoIterator<Item = Target>,
        stage: Stage,
        after: &[StepId],
    ) -> Chain<'_> {
        let targets = Some(Vec::from_iter(targets));
        Chain { targets, ..self.chain(stage, Step::CLUSTER, after) }
    }

    /// A chain of one step.
    pub fn step(
        &mut self,
        stage: Stage,
        node: &str,
        title: impl Into<String>,
        op: Op,
        after: &[StepId],
    ) -> StepId {
        self.chain(stage, node, after).step(title, op).after[0]
    }

    /// Has each step for which `earlier` gives an operation wait for that, on the same node.
    pub(crate) fn precede(&mut self, title: &str, earlier: impl Fn(&Step) -> Option<Op>) {
        let steps = self.stages.iter().flat_map(|(stage, steps)| {
            steps.iter().enumerate().map(move |(id, step)| (*stage, id, step))
        });
        let found =
            steps.filter_map(|(stage, id, step)| Some((stage, id, earlier(step)?, step.clone())));
        for (stage, id, op, Step { subject, after, .. }) in Vec::from_iter(found) {
            let added = self.step(stage, &subject, title, op, &after);
            self.stages.entry(stage).or_default()[id].after = vec![added];
        }
    }

    pub(crate) fn finish(mut self, skipped: Vec<(String, String)>) -> Plan {
        let mut all = Losses::default();
        let steps = || self.stages.values().flatten();
        steps().filter_map(|step| step.op.losses()).for_each(|losses| all.add(losses));
        for change in &mut self.changes {
            if change.reason.is_empty() {
                let target = change.target.clone();
                let own = steps().filter(|step| step.impacts.iter().any(|it| it.target == target));
                own.for_each(|step| _ = change.because(&step.title));
            }
            change.losses().reasons().for_each(|reason| _ = change.because(&reason));
            all.add(change.losses());
        }
        let (stage, steps) = self.stages.pop_first().unwrap_or((Stage::Record, Vec::new()));
        let (is_last, unsurveyed) = (stage == Stage::Record, all.unsurveyed);
        Plan { changes: self.changes, steps, is_last, skipped, unsurveyed, ..Plan::default() }
    }

    fn change_of(&mut self, target: Target) -> &mut Change {
        let position = *self.positions.entry(target.clone()).or_insert(self.changes.len());
        if position == self.changes.len() {
            self.changes.push(Change::empty(target));
        }
        &mut self.changes[position]
    }
}

impl Chain<'_> {
    /// Later steps run on this node.
    pub fn on(&mut self, node: &str) -> &mut Self {
        self.subject = node.into();
        self
    }

    /// Later steps are part of the changes to these.
    pub fn part_of(&mut self, targets: impl IntoIterator<Item = Target>) -> &mut Self {
        self.targets = Some(Vec::from_iter(targets));
        self
    }

    pub fn step(&mut self, title: impl Into<String>, op: Op) -> &mut Self {
        let subject = self.subject.clone();
        let targets = self.targets.clone().unwrap_or_else(|| vec![Target::node(&subject)]);
        let impacts = op.impacts(&subject, &targets);
        impacts.iter().for_each(|it| _ = self.plan.change_of(it.target.clone()).add(it));
        let steps = self.plan.stages.entry(self.stage).or_default();
        let after = std::mem::replace(&mut self.after, vec![steps.len()]);
        steps.push(Step { subject, targets, title: title.into(), op, after, impacts });
        self
    }

    pub fn job(&mut self, title: impl Into<String>, job: Job, script: Script) -> &mut Self {
        self.step(title, Op::job(job, script))
    }

    pub fn await_api(&mut self) -> &mut Self {
        self.step("wait for the API", Op::AwaitApi)
    }

    pub fn await_ready(&mut self) -> &mut Self {
        self.step("wait until Ready", Op::AwaitReady)
    }

    pub fn drain(&mut self) -> &mut Self {
        self.step("drain", Op::Drain)
    }

    /// `script` is [`Distribution::step_aside`](crate::Distribution::step_aside).
    pub fn step_aside(&mut self, script: Script) -> &mut Self {
        self.job("hand its work to the other control planes", Job::StepAside, script)
    }

    pub fn uncordon(&mut self) -> &mut Self {
        self.step("uncordon", Op::Uncordon)
    }

    /// The last step or, with none, those that the chain was to wait for.
    pub fn end(&self) -> Vec<StepId> {
        self.after.clone()
    }
}
