//! The commands that bring a cluster to what a file says.

use futures::future::try_join_all;
use hullwright_config::ClusterFile;
use hullwright_host::random;
use hullwright_model::cloud::InfraPlan;
use hullwright_model::{AzureMachine, Cluster, Context, Error, Record, Result, Role, Secret};
use hullwright_planner::data::Survey;
use hullwright_planner::{Goal, Key, Op, Plan, Request, Step, Updates, operations};
use hullwright_providers::list_azure_machines;
use jiff::Timestamp;
use serde_json::json;

use super::new_local;
use super::operations::require_own_machines;
use crate::local::{digests, new_id, secrets};
use crate::rollout::review_new_files;
use crate::{
    Command, Hosts, Observation, ObserveMode, Observer, Outcome, PlanSummary, Run, RunOptions,
    Session, Software, Surveyor, Then, doctor, releases, removed_apis,
};

#[derive(Debug, Clone, Copy, Default)]
pub struct Intent<'a> {
    /// A node or a pool to keep to.
    pub only: Option<&'a str>,
    pub allow_data_loss: bool,
    /// Whether hosts may leave because a pool's `hostsFrom` no longer lists them.
    pub remove_hosts: bool,
    /// Rules whose errors are not to stop the run.
    pub ignored: &'a [String],
}

pub async fn plan(
    session: &Session,
    file: &ClusterFile,
    intent: Intent<'_>,
) -> Result<PlanSummary> {
    let seen = session.observe(ObserveMode::Settle).await?;
    let desired = Desired::from_file(session, &seen, file, intent).await?;
    let plan = desired.plan(&Goal::None, &seen).await?;
    doctor::refuse_known_bad(&desired.cluster, &seen, &plan.changes, intent.ignored).await?;
    releases::refuse_foreign(&desired.cluster, &seen, &plan).await?;
    removed_apis::refuse(&desired.cluster, &seen, intent.ignored).await?;
    Ok(seen.summarize(&plan))
}

pub async fn apply(session: &Session, file: &ClusterFile, intent: Intent<'_>) -> Result<Outcome> {
    let run = Run::start(session, "apply", ObserveMode::Settle).await?;
    Desired::from_file(session, &run.seen, file, intent).await?.converge(run, Goal::None).await
}

/// Gives a node a new machine, going by the file last applied.
pub async fn replace(session: &Session, node: &str, intent: Intent<'_>) -> Result<Outcome> {
    let hint = format!("take {node} out of the file and apply, then add it or another host");
    require_own_machines(session, "make a new one", &hint)?;
    let run = Run::start(session, "replace", ObserveMode::Settle).await?;
    let record = run.seen.require_whole_record()?;
    let (role, replace) = match record.nodes.iter().find(|spec| spec.name == node) {
        Some(absent) if run.seen.machine(node).is_none() => (absent.role, None),
        _ => operations::machine(&run.seen, node).map(|it| (it.role, Some(it.id.clone())))?,
    };
    // A new control plane concerns every node.
    let intent = Intent { only: (role == Role::Worker).then_some(node), ..intent };
    let mut desired =
        Desired { replace, ..Desired::new(session, record.cluster, &record.file, intent) };
    desired.complete_for_repair(&run.seen).await?;
    desired.converge(run, Goal::Replace).await
}

/// Renews the control planes' certificates, going by the file last applied.
pub async fn renew_certificates(session: &Session, intent: Intent<'_>) -> Result<Outcome> {
    let run = Run::start(session, "renew-certs", ObserveMode::Settle).await?;
    let (record, goal) = (run.seen.require_whole_record()?, Goal::renew(&run.seen));
    Desired::new(session, record.cluster, &record.file, intent).converge(run, goal).await
}

/// Replaces one of the cluster's keys, or finishes doing so.
pub async fn rotate(session: &Session, key: Key, intent: Intent<'_>) -> Result<Outcome> {
    let run = Run::start(session, "rotate", ObserveMode::Settle).await?;
    let record = run.seen.require_whole_record()?;
    Desired::new(session, record.cluster, &record.file, intent)
        .converge(run, Goal::Rotate(key))
        .await
}

/// Updates the system packages and the container runtime of these nodes, or with none of all.
pub async fn patch(session: &Session, nodes: &[String], intent: Intent<'_>) -> Result<Outcome> {
    let run = Run::start(session, "patch", ObserveMode::Settle).await?;
    let (record, seen) = (run.seen.require_whole_record()?, &run.seen);
    if !record.cluster.distribution.info().installs {
        let title = record.cluster.distribution.title();
        return Err(Error::usage(format!("hullwright does not patch the hosts of {title}"))
            .hint("its own packages are among theirs, so follow its manual"));
    }
    nodes.iter().try_for_each(|name| operations::machine(seen, name).map(drop))?;
    let mut desired = Desired::new(session, record.cluster, &record.file, intent);
    secrets::load_proxy(&mut desired.cluster, &session.observer.folder)?;
    let Observer { connections, tasks, .. } = &session.observer;
    let ask = async |name: &str| {
        let Some(_) = seen.host(name) else { return Ok(Updates::read(name, "")) };
        let look = async |_| {
            let output = connections.run_long(name, &Updates::script().render()).await?;
            let updates = Updates::read(name, &output.stdout);
            tasks.check(name, output).map(|()| updates)
        };
        let hint = "check that host's package sources; nothing was changed";
        let updates = tasks.run(name, "look for updates", look).await;
        updates.context(format!("{name} cannot list its updates")).map_err(|error| error.hint(hint))
    };
    let chosen = record.nodes.iter().filter(|it| nodes.is_empty() || nodes.contains(&it.name));
    let goal = Goal::Patch(try_join_all(chosen.map(|node| ask(&node.name))).await?);
    desired.converge(run, goal).await
}

/// The cluster that a run is to bring about.
pub(super) struct Desired<'a> {
    software: Software<'a>,
    pub cluster: Cluster,
    file: &'a str,
    intent: Intent<'a>,
    /// The id of a machine to replace.
    replace: Option<String>,
    /// A failure is the planner's to report, as only some plans need them.
    azure_machines: Option<Result<Vec<AzureMachine>>>,
    is_restore: bool,
}

impl<'a> Desired<'a> {
    pub fn new(session: &'a Session, cluster: Cluster, file: &'a str, intent: Intent<'a>) -> Self {
        let (replace, azure_machines, is_restore) = Default::default();
        let software = session.software();
        Self { software, cluster, file, intent, replace, azure_machines, is_restore }
    }

    async fn from_file(
        session: &'a Session,
        seen: &Observation,
        file: &'a ClusterFile,
        intent: Intent<'a>,
    ) -> Result<Self> {
        let id = seen.cluster_id().or(file.id()).map_or_else(new_id, |id| Ok(id.into()))?;
        let mut cluster = resolve(file, &id, seen)?;
        if cluster.host_links().is_some() && seen.record()?.is_none() {
            cluster = new_local::resolve(session, file, &id).await?;
        }
        let mut desired = Self::new(session, cluster, file.text(), intent);
        let cluster = &mut desired.cluster;
        secrets::load(&json!(cluster), cluster, &session.observer.folder)?;
        digests::read(cluster, &session.observer.folder)?;
        desired.software.resolve_version(cluster, seen).await?;
        if let Some(azure) = &cluster.in_tree_azure {
            let principal = azure.principal(&cluster.secrets)?;
            let list = async |_| list_azure_machines(azure, principal.reveal()).await;
            let listed =
                session.observer.tasks.run(Step::CLUSTER, "list Azure's machines", list).await;
            desired.azure_machines = Some(listed);
        }
        Ok(desired)
    }

    /// Fills in what `from_file` does. A repair must also work from a folder that lacks the charts,
    /// and then leaves their releases as they are, with no use for their secrets.
    pub async fn complete_for_repair(&mut self, seen: &Observation) -> Result<()> {
        let _ = digests::read(&mut self.cluster, self.software.folder);
        let mut needed = self.cluster.clone();
        needed.releases.retain(|release| self.intent.only.is_none() && release.files.0.is_some());
        secrets::load(&json!(needed), &mut self.cluster, self.software.folder)?;
        self.software.resolve_version(&mut self.cluster, seen).await
    }

    pub async fn converge(mut self, run: Run<'_>, goal: Goal) -> Result<Outcome> {
        self.is_restore = goal.restoring().is_some();
        let (mode, allow_data_loss) = (ObserveMode::Settle, self.intent.allow_data_loss);
        run.finish(&self, goal, RunOptions { mode, allow_data_loss, then: Then::VerifyIfChanged })
            .await
    }
}

impl Command for Desired<'_> {
    async fn plan(&self, goal: &Goal, seen: &Observation) -> Result<Plan> {
        let (client, deadline) =
            (&|| seen.observer.client().cloned(), seen.observer.tasks.deadline);
        let surveyor = Surveyor { client, deadline, software: self.software };
        let mut survey = Survey::default();
        if goal.removes() && self.intent.only.is_none() {
            survey.edits = releases::find_edits(&self.cluster, seen).await?;
        }
        loop {
            let request = Request {
                cluster: &self.cluster,
                file: self.file,
                only: self.intent.only,
                replace: self.replace.as_deref(),
                now: Timestamp::now(),
                entropy: Secret::new(random()?),
                distribution: hullwright_distros::of(self.cluster.distribution),
                survey: &survey,
                azure_machines: self.azure_machines.as_ref(),
            };
            let mut infra = InfraPlan::default();
            if let Some(cloud) = seen.observer.provider().infrastructure() {
                let nodes = hullwright_planner::nodes(&request, goal, seen)?;
                infra = cloud.review(&self.cluster, &nodes).await?;
            }
            let mut plan = hullwright_planner::plan(&request, goal, seen, &infra)?;
            if plan.unsurveyed.is_empty() {
                review_new_files(&self.cluster, seen, &mut plan.changes).await?;
                return Ok(plan);
            }
            surveyor.fill(&mut survey, &plan.unsurveyed, seen.api.as_ref().ok()).await;
        }
    }

    async fn check(&self, seen: &Observation, plan: &Plan) -> Result<()> {
        let Self { cluster, intent, .. } = self;
        if let Some(record) = seen.record()?.filter(|_| !intent.remove_hosts) {
            hullwright_planner::refuse_removals(cluster, &record, &plan.changes)?;
        }
        for step in &plan.steps {
            if let Op::SetUpNetwork(network, desired) = &step.op {
                seen.observer.provider().check(network, desired.as_deref()).await?;
            }
        }
        doctor::refuse_known_bad(cluster, seen, &plan.changes, intent.ignored).await?;
        // What a restore finds broken is what it is for.
        if !self.is_restore {
            releases::refuse_foreign(cluster, seen, plan).await?;
            removed_apis::refuse(cluster, seen, intent.ignored).await?;
            doctor::preflight(cluster, seen, &plan.changes, intent.ignored).await?;
        }
        Ok(())
    }
}

/// A first run that failed to install may be fixed by another version or source, which a cluster
/// that has started could not take.
fn resolve(file: &ClusterFile, id: &str, seen: &Observation) -> Result<Cluster> {
    let as_new = || file.require_hosts().and_then(|()| file.resolve(id, None));
    let Some(Record { cluster: recorded, established, .. }) = seen.record()? else {
        return as_new();
    };
    let is_bare =
        |name: &String| seen.host(name).is_some_and(|it| !seen.distribution().has_kubernetes(it));
    let may_start_over = !established
        && recorded.distribution == file.distribution()
        && recorded.borrows_machines()
        && seen.hosts.keys().all(is_bare);
    file.resolve(id, Some(&recorded))
        .or_else(|error| if may_start_over { as_new() } else { Err(error) })
}
