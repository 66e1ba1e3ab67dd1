//! Runs a stage's steps, as many at once as their order allows.

mod cloud_nodes;
mod drain;
mod machines;
mod rotation;
mod stage_api;

use std::cell::RefCell;
use std::path::Path;
use std::time::Duration;

use hullwright_model::{Context, Result, Script, Version};
use hullwright_planner::{Approved, Handover, Job, NodeObject, Op, Step};
use hullwright_providers::run_graph;
use stage_api::StageApi;
use tokio::fs::File;
use tokio::io::{AsyncReadExt, AsyncSeekExt};

use crate::rollout::{await_working, roll_out};
use crate::verify::expects_no_network;
use crate::{
    Api, FailedStep, Hosts, ObserveMode, Observer, Session, Surveyor, Task, backup, blocking,
    images, releases, require, require_none,
};

const NO_TEMPORARY_FILE: &str = "cannot write a temporary file";
const API_DEADLINE: Duration = Duration::from_secs(180);
const NODE_DEADLINE: Duration = Duration::from_secs(180);

/// What a stage leaves for the rest of the run.
pub struct Executed {
    /// For the control plane that it last waited for, or else the one that it began with.
    pub client: Option<Api>,
    /// What a cloud's deletion has left, each with why.
    pub kept: Vec<String>,
}

/// `ended` is told of each step that has succeeded.
pub async fn execute<'a>(
    stage: &'a Approved,
    session: &Session,
    observer: &Observer,
    ended: impl Fn(&Step),
) -> Result<Executed, Vec<FailedStep<'a>>> {
    let (steps, api) = (stage.steps(), StageApi(observer.clone().into()));
    let executor = Executor { session, api, kept: RefCell::default() };
    let run_step = async |id: usize| {
        let step @ Step { subject, title, op, .. } = &steps[id];
        let perform = async |task| {
            // Boxed, or each future around it would hold a copy, for each of a thousand nodes.
            let work = Box::pin(executor.perform(subject, op, &task));
            match op {
                Op::Drain
                | Op::Evacuate(_)
                | Op::AwaitApi
                | Op::AwaitRegistered
                | Op::AwaitReady
                | Op::AwaitVersion(_) => executor.api.while_powered(Some(subject), work).await,
                _ => work.await,
            }
        };
        let result = observer.tasks.run(subject, title, perform).await;
        result.map(|()| ended(step)).map_err(|error| FailedStep { step, error })
    };
    let waits_for = Vec::from_iter(steps.iter().map(|step| step.after.as_slice()));
    let failures = run_graph(&waits_for, run_step).await;
    let executed = Executed { client: executor.api.get().ok(), kept: executor.kept.take() };
    if failures.is_empty() { Ok(executed) } else { Err(failures) }
}

struct Executor<'a> {
    session: &'a Session,
    api: StageApi,
    kept: RefCell<Vec<String>>,
}

impl Executor<'_> {
    async fn perform(&self, node: &str, op: &Op, task: &Task) -> Result<()> {
        let (api, software, observer) = (&self.api, self.session.software(), &self.api.observer());
        let (connections, provider, progress) =
            (&observer.connections, observer.provider(), &task.progress);
        let surveyor = Surveyor { client: &|| api.get(), deadline: task.deadline, software };
        if let Some((approved, act)) = op.losses().and_then(|it| Some((it, it.to_check()?))) {
            approved.confirm(&Box::pin(surveyor.losses_now(act)).await?)?;
        }
        match op {
            Op::SetUpNetwork(network, desired) => {
                provider.set_up_network(network, desired.as_deref(), progress.clone()).await
            }
            Op::TakeDownNetwork => provider.take_down_network().await,
            Op::Prune(desired) => match provider.infrastructure().zip(desired.as_ref()) {
                Some((cloud, desired)) => cloud.prune(desired).await,
                None => Ok(()),
            },
            Op::SaveRecord(record) => provider.save_record(&record.to_json()).await,
            Op::CreateMachine(spec, desired) => {
                provider.create(spec, desired.as_deref(), progress.clone()).await?;
                machines::await_start(connections, node, task).await
            }
            Op::StartMachine => {
                provider.start(node).await?;
                machines::await_start(connections, node, task).await
            }
            Op::Reboot => machines::reboot(connections, node, task).await,
            Op::RebootIf(why) => machines::reboot_if(connections, node, why, task).await,
            Op::StopMachine => self.take_down(provider.stop(node)).await,
            Op::DestroyMachine(name, _) => self.take_down(provider.destroy(name)).await,
            Op::Snapshot(change, name) => {
                self.take_down(self.session.snapshots()?.change(*change, name)).await
            }
            Op::DeleteCluster { with_volumes } => {
                self.kept.replace(provider.delete(*with_volumes).await?);
                connections.recall().await.map(drop)
            }

            Op::Job { job, script } => self.run_job(node, job, script).await,
            Op::Handover(handover) => self.hand_over(node, handover).await,
            Op::RollOut(rollout) => Box::pin(roll_out(rollout, observer)).await,
            Op::Backup => {
                let seen = observer.observe(ObserveMode::ProviderOnly).await?;
                let folder = (self.session.backup_folder)()?;
                observer.tasks.ui.backed_up(backup::save_unasked(&seen, node, &folder).await?);
                Ok(())
            }
            Op::Upload { path, command } => self.upload(node, path, command).await,
            Op::LoadImages { path, held, command } => {
                let held = match held {
                    Some(list) => connections.run(node, &list.render()).await?.printed()?,
                    None => String::new(),
                };
                let path = path.clone();
                let lacking = blocking(move || images::without(&path, &held)).await?;
                self.pipe(node, command, Box::new(File::from_std(lacking))).await
            }
            Op::Copy { from, script, command } => self.copy(from, script, node, command).await,
            Op::Push { version, file, command } => {
                self.upload(node, &software.bundled(version, *file, task).await?, command).await
            }
            Op::CheckArchive { archive, members } => {
                for member in members {
                    software.archived(archive, member, task).await?;
                }
                Ok(())
            }
            Op::SendFromArchive { archive, member, command, is_needed } => {
                let index =
                    async || software.archive(archive, member, task).await.map(|it| it.index);
                if !is_needed && !index().await?.files.contains_key(member) {
                    return Ok(());
                }
                let file = software.archived(archive, member, task).await?;
                let (size, file) = (file.limit(), File::from_std(file.into_inner()));
                self.pipe(node, command, Box::new(file.take(size))).await
            }

            Op::FetchNetwork(it) => software.network(node, it, task).await.map(drop),
            Op::InstallNetwork(it) => {
                api.put_all(&software.network(node, it, task).await?, task).await
            }
            Op::InstallProvisioner(it) => {
                api.put_all(&software.provisioner(node, it).await?, task).await
            }
            Op::InstallIntegration(it) => {
                api.put_all(&software.integration(node, it).await?, task).await
            }
            Op::Install(it, _) => Box::pin(releases::install(it, &surveyor, task)).await,
            Op::Uninstall(it, _) => Box::pin(releases::uninstall(it, &surveyor, task)).await,
            Op::PutAll(objects) => api.put_all(objects.reveal(), task).await,
            Op::Put { path, object } => api.put(path, object.reveal(), task).await,
            Op::MergePatch { path, patch } => {
                api.write(task, async || api.get()?.merge(path, patch).await).await
            }
            Op::Delete(it) => api.write(task, async || api.get()?.delete(&it.path).await).await,
            Op::Label(wanted) => {
                let patch = |node: &NodeObject| Some(wanted.patch(node)?.0);
                api.write(task, || api.patch_node(node, patch)).await.map(drop)
            }
            Op::Initialise => cloud_nodes::initialise(api, node, task).await,
            Op::ForgoInitialising => cloud_nodes::lift_taint(api, node, task).await,
            Op::Drain => drain::drain(api, node, None, task).await,
            Op::Evacuate(losses) => drain::drain(api, node, Some(losses), task).await,
            Op::Uncordon => api.write(task, || drain::uncordon(api, node)).await.map(drop),

            Op::AwaitApi => {
                let client = api.switch_to(node).await?;
                task.wait_for("the API", API_DEADLINE, || client.is_ready()).await
            }
            Op::AwaitRegistered => {
                let has_range = async || {
                    require(api.node(node).await?.pod_range().is_some(), "it has none yet")
                };
                task.wait_for("a pod range", NODE_DEADLINE, has_range).await
            }
            Op::AwaitPods => rotation::await_pods(api, node, task).await,
            Op::AwaitWorking(image) => Box::pin(await_working(node, image, observer, task)).await,
            Op::RewriteSecrets => rotation::rewrite_secrets(api, task).await,
            Op::RestartWorkloads(ca) => rotation::restart_workloads(api, ca, task).await,
            Op::AwaitReady => self.await_ready(node, None, task).await,
            Op::AwaitVersion(version) => self.await_ready(node, Some(version), task).await,
        }
    }

    async fn take_down(&self, power_off: impl Future<Output = Result<()>>) -> Result<()> {
        power_off.await?;
        self.session.observer.connections.recall().await.map(drop)
    }

    async fn run_job(&self, node: &str, job: &Job, script: &Script) -> Result<()> {
        let Observer { connections, tasks, .. } = &self.session.observer;
        let script = if job.syncs_by_itself() { script } else { &script.flushed() };
        tasks.check(node, connections.run_job(node, job.name(), script).await?)
    }

    /// Has one node issue a secret for a job on another.
    async fn hand_over(&self, node: &str, handover: &Handover) -> Result<()> {
        let (Observer { connections, tasks, .. }, issuer) =
            (&self.session.observer, &handover.issuer);
        let used = async {
            // Not as a job, whose output is logged.
            let issued = connections.run(issuer, &handover.issue.render()).await?;
            let why = issued.stderr.trim();
            require(issued.status == 0, format!("{issuer} issues no token: {why}"))?;
            self.run_job(node, &Job::Join, &handover.script_with(issued.stdout.trim())).await
        };
        let used = used.await;
        let revoked = connections.run(issuer, &handover.revoke.render()).await;
        let revoked = revoked.and_then(|output| tasks.check(issuer, output));
        used.and(revoked.context(format!("cannot revoke the token on {issuer}")))
    }

    async fn upload(&self, node: &str, path: &Path, command: &str) -> Result<()> {
        let file = File::open(path).await.context(format!("cannot read {}", path.display()))?;
        self.pipe(node, command, Box::new(file)).await
    }

    /// By way of a file, as neither node may trust what has not arrived whole.
    async fn copy(&self, from: &str, script: &Script, to: &str, command: &str) -> Result<()> {
        let Observer { connections, tasks, .. } = &self.session.observer;
        let mut file = File::from_std(tempfile::tempfile().context(NO_TEMPORARY_FILE)?);
        tasks.check(
            from,
            connections.host(from).await?.download(&script.render(), &mut file).await?,
        )?;
        file.rewind().await.context(NO_TEMPORARY_FILE)?;
        self.pipe(to, command, Box::new(file)).await
    }

    async fn pipe(&self, node: &str, command: &str, input: hullwright_host::Input) -> Result<()> {
        let Observer { connections, tasks, .. } = &self.session.observer;
        tasks.check(node, connections.host(node).await?.pipe(command, input).await?)
    }

    /// A node that lacks only a network that its user has yet to install is as Ready as it can be.
    async fn await_ready(&self, name: &str, version: Option<&str>, task: &Task) -> Result<()> {
        let boot_id = self.session.observer.connections.boot_id(name).await?;
        let is_ready = async || {
            let node = self.api.node(name).await?;
            require_none(node.silent_since(&boot_id))?;
            let reported = node.version().unwrap_or_default();
            let fits = version.is_none_or(|it| Version::fits(it, reported));
            require(fits, format!("it still reports {reported}"))?;
            if node.lacks_only_network() && expects_no_network(&self.api.observer(), name).await? {
                return Ok(());
            }
            require_none(node.not_ready())
        };
        task.wait_for("it to be Ready", NODE_DEADLINE, is_ready).await
    }
}
