//! Whoever runs the engine: told what happens, and asked before anything changes.

use std::path::PathBuf;
use std::time::Duration;

use hullwright_model::cloud::Bill;
use hullwright_model::{Place, Result};
use hullwright_planner::{Change, Plan, Question};

#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// `task` is unique; `subject` is a node, or `cluster`.
    Started { task: u64, subject: &'a str, title: &'a str },
    /// What a task is doing or waiting for.
    Progress { task: u64, text: &'a str },
    /// A task has succeeded or failed.
    Ended { task: u64, elapsed: Duration, ok: bool },
    /// What a command printed, for the log.
    Output { subject: &'a str, text: &'a str },
}

/// A plan as it is shown.
#[derive(Debug, Clone)]
pub struct PlanSummary {
    pub name: String,
    /// None for a cluster that is yet to get one.
    pub id: Option<String>,
    pub place: Place,
    pub changes: Vec<Change>,
    /// Nodes that are left out, and why.
    pub skipped: Vec<(String, String)>,
    /// The nodes that answer and could not be read, so that they are not lost.
    pub unreadable: Vec<String>,
    /// Machines that would go if they were provably ours.
    pub left_alone: Vec<String>,
    /// What the standard profile would add to the cluster.
    pub lacks: Vec<&'static str>,
    /// What a cloud will charge for once the changes are made.
    pub bills: Vec<Bill>,
}

impl PlanSummary {
    pub(crate) fn new(name: &str, id: Option<&str>, place: Place, plan: &Plan) -> Self {
        Self {
            name: name.into(),
            id: id.map(Into::into),
            place,
            changes: plan.changes.clone(),
            skipped: plan.skipped.clone(),
            unreadable: Vec::new(),
            left_alone: plan.left_alone.clone(),
            lacks: plan.lacks.clone(),
            bills: plan.bills.clone(),
        }
    }
}

pub trait Ui: Send + Sync {
    fn report(&self, event: Event<'_>);

    /// Work that is not shown as a task, such as looking at a node, has just ended.
    fn took(&self, _subject: &str, _title: &str, _elapsed: Duration) {}

    /// What is accepted, but worth a word.
    fn note(&self, _text: &str) {}

    /// A run has taken a backup, before a step that only goes forward.
    fn backed_up(&self, _path: PathBuf) {}

    /// Whether [`Ui::approve`] waits for a person.
    fn is_interactive(&self) -> bool {
        false
    }

    /// Shows the plan, and fails unless it may run. Asked again if a later stage finds more to do.
    fn approve(&self, question: Question, plan: &PlanSummary) -> Result<()>;
}
