//! The planner's run loop on a real cluster.

use std::mem::take;
use std::time::{Duration, Instant};

use futures::future::join_all;
use hullwright_doctor::Finding;
use hullwright_model::{DistributionName, Result, Secret};
use hullwright_planner::health::{Health, leases};
use hullwright_planner::{Approved, Backend, Goal, Look, Op, Plan, Question, Step, Verb};
use serde_json::json;
use tokio::time::{sleep, timeout_at};

use crate::execute::execute;
use crate::health::lasting_health;
use crate::{
    Check, FailedStep, LeaseGuard, LookUnderWay, LooksAhead, Observation, ObserveMode, Observer,
    PlanSummary, Recent, Session, doctor, lease, verify,
};

/// Too short for another run to take the lease, change the cluster, verify it and let go.
const NO_TIME_FOR_A_RIVAL: Duration = Duration::from_secs(3);
const PASSING_FAULT: Duration = Duration::from_secs(3);

/// What a command that changes a cluster did and found.
#[derive(Debug, Clone)]
pub struct Outcome {
    /// With every change that was made.
    pub plan: PlanSummary,
    pub distribution: DistributionName,
    /// The checks of `verify`, if it ran.
    pub checks: Vec<Check>,
    /// What the quick health check found, if it ran in its place, and what neither checked.
    pub health: Health,
    /// What `doctor` finds, if a check failed or there are problems.
    pub causes: Vec<Finding>,
    /// What `delete` has left on a cloud, each with why.
    pub kept: Vec<String>,
    /// The administrator's, if the run has used it.
    pub(crate) kubeconfig: Option<Secret<String>>,
}

/// A command that changes a cluster.
pub trait Command {
    async fn plan(&self, goal: &Goal, seen: &Observation) -> Result<Plan>;

    /// Refuses, before the user is asked, a plan that could not work.
    async fn check(&self, _: &Observation, _: &Plan) -> Result<()> {
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Then {
    /// Verify the cluster if anything has changed, and else give it the quick health check.
    VerifyIfChanged,
    Verify,
    Done,
}

#[derive(Clone, Copy)]
pub struct RunOptions {
    pub mode: ObserveMode,
    pub allow_data_loss: bool,
    pub then: Then,
}

/// A run that has had its first look at the cluster, and found no other run at work.
pub struct Run<'a> {
    session: &'a Session,
    pub seen: Observation,
    lease: LeaseGuard<'a>,
    started: Instant,
}

impl<'a> Run<'a> {
    pub async fn start(session: &'a Session, command: &str, mode: ObserveMode) -> Result<Self> {
        let Observer { connections, tasks, .. } = &session.observer;
        let lease = LeaseGuard::new(connections, lease::holder(command));
        let started = Instant::now();
        if mode != ObserveMode::Nothing {
            tasks.timed(Step::CLUSTER, "find the machines", lease.check()).await?;
        }
        let seen = tasks.timed(Step::CLUSTER, "observe", session.observe(mode)).await?;
        lease.check_observed(&seen)?;
        Ok(Self { session, seen, lease, started })
    }

    pub async fn finish(
        self,
        command: &impl Command,
        goal: Goal,
        options: RunOptions,
    ) -> Result<Outcome> {
        let mut backend = ClusterBackend {
            session: self.session,
            lease: &self.lease,
            command,
            options,
            started: self.started,
            seen: self.seen,
            seen_at: Some(Instant::now()),
            is_first_look: true,
            just_run: Vec::new(),
            looks_ahead: Vec::new(),
            destroyed: Vec::new(),
            kept: Vec::new(),
        };
        let work = async {
            let done = hullwright_planner::run(goal, options.allow_data_loss, &mut backend).await?;
            backend.conclude(done).await
        };
        self.lease.around(work).await
    }
}

struct ClusterBackend<'a, C> {
    session: &'a Session,
    lease: &'a LeaseGuard<'a>,
    command: &'a C,
    options: RunOptions,
    /// Before the run first looked at anything.
    started: Instant,
    seen: Observation,
    /// When the oldest part of `seen` was seen; None once it is too old to go by.
    seen_at: Option<Instant>,
    is_first_look: bool,
    just_run: Vec<Step>,
    looks_ahead: Vec<LookUnderWay>,
    destroyed: Vec<String>,
    kept: Vec<String>,
}

impl<C: Command> ClusterBackend<'_, C> {
    async fn conclude(&mut self, mut done: Plan) -> Result<Outcome> {
        let (checks, health) = match self.options.then {
            Then::Done => Default::default(),
            Then::VerifyIfChanged if done.changes.is_empty() => {
                (Vec::new(), lasting_health(&self.seen).await?)
            }
            Then::VerifyIfChanged => {
                self.seen.observed.inventory = self.session.observer.connections.refresh().await?;
                self.verify(&mut done).await?
            }
            Then::Verify => {
                self.lease.take().await?;
                self.options.mode = ObserveMode::Settle;
                self.observe(Look::Fresh).await?;
                self.verify(&mut done).await?
            }
        };
        let (plan, observer) = (self.seen.summarize(&done), &self.seen.observer);
        let search = doctor::errors(observer, &[]);
        let causes = match observer.tasks.deadline.0 {
            _ if checks.iter().any(|check| !check.ok) => search.await,
            _ if health.problems.is_empty() => Vec::new(),
            // The problems name their nodes, and must not be lost to a search that --timeout cuts off.
            Some(end) => timeout_at(end, search).await.unwrap_or_default(),
            None => search.await,
        };
        let tunnel = observer.client.as_ref().and_then(|api| api.tunnel.as_ref());
        let kubeconfig = tunnel.map(|tunnel| tunnel.kubeconfig.clone());
        let (distribution, kept) = (observer.distribution, take(&mut self.kept));
        Ok(Outcome { plan, distribution, checks, health, causes, kept, kubeconfig })
    }

    async fn verify(&self, done: &mut Plan) -> Result<(Vec<Check>, Health)> {
        // A node that was chosen with the API down is spared if it proves to hold data.
        done.changes.retain(|change| {
            let name = &change.target.name;
            let is_there = change.target.kind == "node" && self.seen.machine(name).is_some();
            change.action() != Verb::Remove || !is_there || self.destroyed.contains(name)
        });
        let (checks, unchecked) = verify::run(&self.seen, &done.skipped, true).await?;
        Ok((checks, Health { unchecked, ..Health::default() }))
    }
}

impl<C: Command> Backend for ClusterBackend<'_, C> {
    async fn observe(&mut self, look: Look) -> Result<bool> {
        if take(&mut self.is_first_look) {
            return Ok(true);
        }
        if look == Look::Again {
            sleep(PASSING_FAULT).await;
        }
        let (just_run, looks) = (take(&mut self.just_run), take(&mut self.looks_ahead));
        let known = match self.seen_at.filter(|_| look == Look::Recent) {
            Some(since) => Recent::of(take(&mut self.seen.observed), since, &just_run, looks),
            None => Recent::nothing(),
        };
        let (is_fresh, holds_all_leases) = (known.is_empty(), known.has_control_planes());
        self.seen_at = Some(known.since);
        let looking = self.seen.observer.observe_beyond(known, self.options.mode);
        self.seen = self.session.observer.tasks.timed(Step::CLUSTER, "observe", looking).await?;
        if !holds_all_leases {
            self.lease.extend(&self.seen).await?;
        }
        hasten_elections(&just_run, &self.seen).await;
        Ok(is_fresh)
    }

    async fn plan(&mut self, goal: &Goal) -> Result<Plan> {
        self.command.plan(goal, &self.seen).await
    }

    async fn approve(&mut self, question: Question, plan: &Plan) -> Result<()> {
        if question == Question::Plan {
            self.command.check(&self.seen, plan).await?;
        }
        let ui = &self.session.observer.tasks.ui;
        ui.approve(question, &self.seen.summarize(plan))?;
        self.lease.take().await?;
        // Someone may have changed the cluster while the user read the plan.
        if ui.is_interactive() || self.started.elapsed() >= NO_TIME_FOR_A_RIVAL {
            self.seen_at = None;
        }
        Ok(())
    }

    async fn execute(&mut self, stage: &Approved) -> Result<()> {
        self.lease.take().await?;
        let (steps, observer) = (stage.steps(), &self.seen.observer);

        // A rollout has asked the rules already, before it undid the evidence.
        let needs_no_search = self.options.then == Then::Done
            || steps.iter().all(|step| matches!(step.op, Op::RollOut(_)));
        let ahead = LooksAhead::during(stage, &self.seen);
        let executed = match execute(stage, self.session, observer, |it| ahead.after(it)).await {
            Ok(executed) => executed,
            Err(failures) if needs_no_search => return Err(FailedStep::summarize(&failures)),
            Err(failures) => return Err(doctor::explain(observer, &failures).await),
        };
        self.looks_ahead = ahead.into_looks();
        self.seen.observer.client = executed.client;
        self.kept.extend(executed.kept);
        let destroying = steps.iter().filter(|it| matches!(it.op, Op::DestroyMachine(..)));
        self.destroyed.extend(destroying.map(|step| step.subject.clone()));
        self.just_run = steps.into();
        Ok(())
    }
}

/// A controller manager or a scheduler that has just started sits out the whole lease of its dead
/// predecessor. If these steps powered on the only control plane, it has no rival, so the lease is
/// given up for it. That only saves time, and so may fail.
async fn hasten_elections(steps: &[Step], seen: &Observation) {
    let control_planes = Vec::from_iter(seen.control_planes());
    let ([only], Ok(api), Ok(_)) = (&control_planes[..], seen.observer.client(), &seen.api) else {
        return;
    };
    if steps.iter().any(|it| it.subject == only.name && matches!(it.op, Op::StartMachine)) {
        let vacant = json!({"spec": {"holderIdentity": ""}});
        join_all(leases::ELECTED.map(leases::path).iter().map(|it| api.merge(it, &vacant))).await;
    }
}
