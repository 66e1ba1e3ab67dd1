//! From the cluster that is wanted and the one that was found, to changes and steps.

pub(crate) mod access;
mod approval;
pub mod authorities;
mod builder;
mod change;
mod context;
mod control_planes;
mod goal;
mod guards;
mod hosts;
mod infrastructure;
mod job;
pub(crate) mod machines;
mod marks;
pub mod operations;
pub mod ownership;
mod recording;
mod rejoin;
mod removals;
mod renewal;
pub(crate) mod restoring;
mod run;
mod step;
mod unknowns;

use std::sync::Arc;

pub use approval::{Approved, Question};
pub use builder::{PlanBuilder, Stage};
use change::Coverage;
pub use change::{Change, Disruption, Effect, Target, Verb, Work};
pub use context::{NodeAction, PlanContext, PlannedNode};
pub use goal::{Goal, Origin, Unpacked};
pub(crate) use hosts::{LEAST_CPUS, LEAST_MEMORY_MB};
pub use job::Job;
pub use marks::LabelsAndTaints;
pub(crate) use rejoin::Rejoin;
pub use run::{Backend, Look, run};
pub use step::{BundleFile, Handover, Op, Step, StepId};

use crate::cloud::InfraPlan;
use crate::cluster::{Cluster, Source};
use crate::data::{Act, Survey};
use crate::machine::{MachineNetwork, MachineSpec};
use crate::observed::Observed;
use crate::{Result, Secret, network};

pub struct Request<'a> {
    pub cluster: &'a Cluster,
    /// The cluster file's text, for the record.
    pub file: &'a str,
    /// A node or a pool to keep to.
    pub only: Option<&'a str>,
    /// The id of a machine to replace, whatever its state.
    pub replace: Option<&'a str>,
    pub now: jiff::Timestamp,
    /// Random bytes, for a join token.
    pub entropy: Secret<[u8; 32]>,
    /// The answers for an earlier plan's [`Plan::unsurveyed`].
    pub survey: &'a Survey,
}

#[derive(Debug, Default)]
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
    /// While there are any, the plan is provisional: they are surveyed, and it is made again.
    pub unsurveyed: Vec<Arc<Act>>,
}

/// The nodes that the cluster is to have, for its provider to review.
pub fn nodes(request: &Request<'_>, goal: &Goal, observed: &Observed) -> Result<Vec<MachineSpec>> {
    let members = PlanContext::new(request, goal, observed)?.members.into_iter();
    Ok(members
        .filter(|member| member.fate != NodeAction::Leaves)
        .map(|member| member.spec)
        .collect())
}

pub fn plan(
    request: &Request<'_>,
    goal: &Goal,
    observed: &Observed,
    infra: &InfraPlan,
) -> Result<Plan> {
    let mut scene = PlanContext::new(request, goal, observed)?;
    if matches!(goal, Goal::None) {
        infrastructure::choose_outdated(&mut scene, infra);
    }
    unknowns::check(&scene)?;
    hosts::check(&scene)?;
    guards::check_id(&scene)?;
    let mut draft = PlanBuilder::default();
    // A missing rule, route or address may be why a node does not answer.
    if !infra.changes.is_empty() && !scene.skipped().is_empty() {
        infrastructure::mend(&scene, infra, &mut draft);
        return Ok(draft.finish(Vec::new()));
    }
    guards::check(&scene)?;
    authorities::check(&scene)?;

    let driver = scene.cluster.distribution.driver();
    if matches!(goal, Goal::Renew(_)) {
        machines::start_stopped(&scene, &mut draft);
        driver.renew_certificates(&scene, &mut draft)?;
        return Ok(draft.finish(scene.skipped()));
    }
    machines::plan(&scene, infra, &mut draft)?;
    removals::plan(&scene, &mut draft)?;
    infrastructure::plan(&scene, infra, &mut draft)?;
    driver.plan(&scene, &mut draft)?;
    access::plan(&scene, &mut draft)?;
    marks::plan(&scene, &mut draft);
    network::plan(&scene, &mut draft)?;
    crate::storage::plan(&scene, &mut draft)?;
    crate::cloud_integration::plan(&scene, &mut draft)?;
    crate::releases::plan(&scene, &mut draft)?;
    recording::plan(&scene, &mut draft);
    let (left_alone, unsurveyed) = (scene.left_alone(), scene.unsurveyed.take());
    Ok(Plan { left_alone, unsurveyed, ..draft.finish(scene.skipped()) })
}

/// What the provider must supply for this cluster's machines to share.
pub fn site(cluster: &Cluster) -> MachineNetwork {
    let uplink = cluster.provider == crate::cluster::ProviderSpec::Local { uplink: true };
    MachineNetwork {
        cluster_id: cluster.id.clone(),
        api_port: cluster.distribution.driver().api_port(),
        reserved: vec![cluster.network.pod_cidr, cluster.network.service_cidr],
        uplink,
        preload: (cluster.software.source == Source::Assembled).then(|| cluster.version.clone()),
    }
}
