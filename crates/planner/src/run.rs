//! The one loop behind every command that changes a cluster: observe, plan, ask, run a stage.

use crate::plan::{Approval, Next};
use crate::prelude::*;
use crate::{Approved, Goal, Op, Plan, Question, Step, Target, Work};

/// A stage may be needed twice, as routes are after a join and after a removal; never thrice.
const RUNS_OF_A_STAGE: u32 = 2;
const QUESTIONS_IN_A_ROW: u32 = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Look {
    /// At everything.
    Fresh,
    /// Nodes that were seen a moment ago, and not disturbed since, may be taken to be as they were.
    Recent,
    /// At everything, once a passing fault has had a moment to pass.
    Again,
}

/// The world that a run acts on.
#[expect(async_fn_in_trait, reason = "a run stays on one task")]
pub trait Backend {
    /// Says whether it looked at everything.
    async fn observe(&mut self, look: Look) -> Result<bool>;

    /// From what was last observed.
    async fn plan(&mut self, goal: &Goal) -> Result<Plan>;

    /// Shows the plan's changes, and fails unless they may be made.
    async fn approve(&mut self, question: Question, plan: &Plan) -> Result<()>;

    async fn execute(&mut self, stage: &Approved) -> Result<()>;
}

/// Gives the last plan, with every change that was approved in place of its own.
pub async fn run(mut goal: Goal, allow_data_loss: bool, world: &mut impl Backend) -> Result<Plan> {
    let (mut approval, mut attempts) = (Approval::none(allow_data_loss), Attempts::default());
    let (mut look, mut questions) = (Look::Fresh, 0);
    let last = loop {
        let is_fresh = world.observe(look).await?;
        let next = world.plan(&goal).await.and_then(|plan| approval.admit(plan));
        let is_routine = match &next {
            Ok(Next::Done(_)) => true,
            // A rollout edits files as they were seen.
            Ok(Next::Run(it)) if it.steps().iter().any(|it| it.op.is_gated_rollout()) => false,
            Ok(Next::Run(stage)) => attempts.is_first(stage.steps()),
            // Only a look at everything can bring a refusal or a question.
            Ok(Next::Ask(..)) | Err(_) => false,
        };
        if !is_fresh && !is_routine {
            look = Look::Fresh;
            continue;
        }
        let has_run = !attempts.runs.is_empty();
        match next.map_err(|error| if has_run { error.after_changes() } else { error })? {
            Next::Done(plan) => break plan,
            // An API that missed one request is no reason to stop a run that is half done.
            Next::Ask(Question::Graver, _) if look != Look::Again => {
                look = Look::Again;
                continue;
            }
            Next::Ask(..) if questions == QUESTIONS_IN_A_ROW => return Err(keeps_changing()),
            Next::Ask(question, plan) => {
                world.approve(question, &plan).await?;
                approval.add(plan.changes);
                questions += 1;
            }
            Next::Run(stage) => {
                if attempts.count(stage.steps()) > RUNS_OF_A_STAGE {
                    return Err(did_not_hold(&stage.into_plan()));
                }
                world.execute(&stage).await?;
                match stage.into_plan() {
                    last if last.is_last => break last,
                    ran => (goal, questions) = (goal.after(&ran.steps), 0),
                }
            }
        }
        // What restarts, resets or removes anything is never planned from an earlier look.
        look = if approval.is_harmless() { Look::Recent } else { Look::Fresh };
    };
    Ok(Plan { changes: approval.shown, ..last })
}

type StageKey = Vec<(String, &'static str, Vec<(Target, Vec<Work>)>)>;

#[derive(Default)]
struct Attempts {
    /// How often each stage has run, and whether it destroys a machine.
    runs: BTreeMap<StageKey, (u32, bool)>,
}

impl Attempts {
    fn key(steps: &[Step]) -> StageKey {
        let key = |step: &Step| {
            let impacts = step.impacts.iter().map(|it| (it.target.clone(), it.work.clone()));
            (step.subject.clone(), step.op.name(), impacts.collect())
        };
        steps.iter().map(key).collect()
    }

    fn is_first(&self, steps: &[Step]) -> bool {
        !self.runs.contains_key(&Self::key(steps))
    }

    fn count(&mut self, steps: &[Step]) -> u32 {
        let destroys = steps.iter().any(|step| matches!(step.op, Op::DestroyMachine(..)));
        if destroys {
            // Each machine that is replaced takes the other stages again.
            self.runs.retain(|_, (_, destroys)| *destroys);
        }
        let (count, _) = self.runs.entry(Self::key(steps)).or_insert((0, destroys));
        *count += 1;
        *count
    }
}

fn did_not_hold(plan: &Plan) -> Error {
    let left = plan.changes.iter().map(|it| format!("\n  {}: {}", it.target.name, it.reason));
    let left = String::from_iter(left);
    Error::failed(format!(
        "the same steps ran {RUNS_OF_A_STAGE} times without error, yet these are still to do:{left}"
    ))
    .hint("something on the node undoes them; look with `hullwright ssh NODE`")
}

fn keeps_changing() -> Error {
    Error::failed("the cluster changes faster than a plan for it can be approved")
        .hint("stop whatever else is changing its nodes, and run the command again")
}
