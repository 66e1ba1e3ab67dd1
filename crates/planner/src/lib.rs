//! What a cluster is, and the steps to what it should be. Nothing here does I/O.
//!
//! Each group of modules uses only those above it.

mod prelude;

// What was found.
pub mod k8s;
mod observed;
pub mod removed_apis;

// What steps carry.
pub mod data;
mod helm;
mod setup;
mod transaction;

// A plan, and what it is made from.
mod context;
mod plan;

// The planners.
mod addons;
mod nodes;
pub mod settings;

// The ways in.
pub mod health;
pub mod operations;
pub mod probe;
mod run;
mod stages;

pub use addons::network::policies;
pub use addons::network::{api_name, awaits_users_network, coredns, routes};
pub use addons::{cloud_integration, releases, storage};
pub use context::{Distribution, NewUser, PlanContext, Request, ca_votes};
pub use data::Losses;
pub use k8s::{LabelsAndTaints, NodeObject, PodObject};
pub use nodes::{
    CONTROL_PLANE_LOSS, Rejoin, adoption, client_certificate, firewall, machine_network, patch,
    reach, refuse_removals, restoring,
};
pub use observed::{
    ApiFacts, DatastoreState, HostFacts, HostReader, Observed, Packager, Probed, System, system,
};
pub use plan::{
    Approved, BundleFile, Chain, Change, Disruption, Goal, Handover, Impact, Job, Key, NodeAction,
    Op, Plan, PlanBuilder, PlannedNode, Question, RestoreSource, Stage, Step, StepId, Target,
    UnpackedBackup, Updates, Verb, Work, ownership,
};
pub use run::{Backend, Look, run};
pub use setup::{BootTask, Setup, Timer};
pub use stages::{nodes, plan};
