//! A plan: the changes that are shown, the steps that make them, and the user's approval.

mod approval;
mod builder;
mod change;
mod goal;
mod job;
mod node;
mod op;
pub mod ownership;

use std::sync::Arc;

pub use approval::{Approval, Approved, Next, Question};
pub use builder::{Chain, PlanBuilder, Stage};
pub use change::{Change, Disruption, Impact, Target, Verb, Work};
pub use goal::{Goal, Key, RestoreSource, UnpackedBackup, Updates};
use hullwright_model::cloud::Bill;
pub use job::Job;
pub use node::{NodeAction, PlannedNode};
pub use op::{BundleFile, Handover, Integration, Op};

use crate::data::Destruction;

#[derive(Debug, Clone, Default)]
pub struct Plan {
    /// Everything that is to change, as far as can be known now.
    pub changes: Vec<Change>,
    /// The steps of the first stage that has work. The next is planned from what they leave.
    pub steps: Vec<Step>,
    /// Whether nothing follows these steps.
    pub is_last: bool,
    /// Nodes that are left out, and why.
    pub skipped: Vec<(String, String)>,
    /// Machines that would go if they were provably ours.
    pub left_alone: Vec<String>,
    /// What the standard profile would add to the cluster.
    pub lacks: Vec<&'static str>,
    /// What a cloud charges for once the changes are made.
    pub bills: Vec<Bill>,
    /// While there are any, the plan is provisional: they are surveyed, and it is made again.
    pub unsurveyed: Vec<Arc<Destruction>>,
}

/// A step's place in its stage. A step waits only for earlier ones, so there can be no cycle.
pub type StepId = usize;

/// One thing for the executor to do, as data.
#[derive(Debug, Clone)]
pub struct Step {
    /// The node that it acts on, or `cluster`.
    pub subject: String,
    /// The changes that it is part of.
    pub targets: Vec<Target>,
    pub title: String,
    pub op: Op,
    pub after: Vec<StepId>,
    /// All that it does to the cluster, target by target.
    pub impacts: Vec<Impact>,
}

impl Step {
    pub const CLUSTER: &str = "cluster";
}
