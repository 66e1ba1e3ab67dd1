//! Installs, upgrades and removes releases, and takes back a change that failed or was killed as
//! far as that loses no data. Helm's own `--rollback-on-failure` would delete claims.

mod edits;
mod removal;
mod stuck_pods;

use std::sync::Arc;
use std::time::Duration;

pub use edits::find_edits;
use hullwright_model::document::items;
use hullwright_model::{Chart, Cluster, Error, Release, Result};
use hullwright_planner::data::{Destruction, Loss, RESOURCE_POLICY};
use hullwright_planner::k8s::Meta;
use hullwright_planner::releases::{Install, NO_DAEMON_SET, Revision, Uninstall};
use hullwright_planner::{Change, Losses, Plan, Verb};
use k8s_openapi::api::core::v1::PersistentVolumeClaim;
use serde_json::{Value, json};
use stuck_pods::StuckPods;

use crate::helm::history;
use crate::local::charts;
use crate::{Api, Helm, Observation, Surveyor, Task, require};

const DEFINITION_DEADLINE: Duration = Duration::from_secs(60);
/// The file is the whole truth: of values, and of fields that someone has edited.
const UPGRADE_FLAGS: &str =
    "--install --create-namespace --reset-values --server-side=true --force-conflicts --hide-notes";

/// Fails if the plan would install over a release that is someone else's.
pub async fn refuse_foreign(cluster: &Cluster, seen: &Observation, plan: &Plan) -> Result<()> {
    let is_new = |release: &&Release| {
        let creates = |it: &Change| it.target.kind == "release" && it.action() == Verb::Create;
        plan.changes.iter().any(|it| creates(it) && it.target.name == release.name)
    };
    for release in cluster.releases.iter().filter(is_new).filter(|_| seen.api.is_ok()) {
        let history = history(seen.observer.client()?, &release.namespace, &release.name).await?;
        check_owner(release, &cluster.id, history.last())?;
    }
    Ok(())
}

pub async fn uninstall(gone: &Uninstall, surveyor: &Surveyor<'_>, task: &Task) -> Result<()> {
    let (api, Uninstall { name, namespace, cluster_id }) = (&(surveyor.client)()?, gone);
    let history = history(api, namespace, name).await?;
    let Some(newest) = history.last().filter(|newest| newest.is_of(cluster_id)) else {
        return disclaim(api, &history).await;
    };
    let helm = Helm::new(api, namespace, surveyor.software, task).await?;
    removal::remove(&helm, api, surveyor.software.connections, newest, task).await
}

pub async fn install(install: &Install, surveyor: &Surveyor<'_>, task: &Task) -> Result<()> {
    let api = &(surveyor.client)()?;
    let helm = Helm::new(api, &install.release.namespace, surveyor.software, task).await?;
    Installer { install, api, helm, surveyor, task }.run().await
}

struct Installer<'a> {
    install: &'a Install,
    api: &'a Api,
    helm: Helm<'a>,
    surveyor: &'a Surveyor<'a>,
    task: &'a Task,
}

impl Installer<'_> {
    async fn run(&self) -> Result<()> {
        let (install, helm, release) = (self.install, &self.helm, &self.install.release);
        let found = self.history().await?;
        check_owner(release, &install.cluster_id, found.last())?;
        let mut arguments = helm.arguments("upgrade", release, found.last()).await?;

        self.define_kinds().await?;
        let is_retry = self.clear_leftovers(&found).await?;
        let before = self.history().await?.pop();
        let seconds = self.task.deadline.left().map_or(release.timeout_seconds, |it| it.as_secs());
        let waiting = [&format!("--timeout={}s", seconds.max(1)), "--wait", "--wait-for-jobs"];
        let labels = install.labels(before.as_ref().map_or(1, |it| it.number + 1));
        arguments.extend(UPGRADE_FLAGS.split(' ').chain(waiting).map(Into::into));
        arguments.push(format!("--labels={labels}").into());
        if let Some(tolerations) = &install.tolerations {
            arguments.push(helm.post_renderer(tolerations)?.into());
        }

        let values = install.values.reveal().to_string();
        let mut stuck = StuckPods::from_now(self.api, release, is_retry).await;
        let outcome = tokio::select! {
            outcome = helm.run(&arguments, &values) => outcome,
            never = stuck.watch(self.task) => never,
        };
        let Err(error) = outcome else { return Ok(()) };
        if error.message.contains(NO_DAEMON_SET) {
            let message = format!("{NO_DAEMON_SET}, so the release was left as it was");
            return Err(Error::failed(message)
                .hint("switch the chart's agent on in `values`, or remove `everyNode`"));
        }
        let stuck = stuck.report().await;
        let state = self.after_failure(before.as_ref(), &waiting).await;
        let state = state.unwrap_or_else(|why| format!("Its state is not known: {why}"));
        Err(Error::failed(format!("{error}{stuck}\n{state}")).hint(match release.chart {
            Chart::Manifests(_) => {
                "correct the manifests, or wait longer with --timeout, and apply again"
            }
            Chart::Metrics => "the nodes need its image: from a registry, or by `hullwright load`",
            _ => "correct the release in the cluster file, or raise its `timeout`, and apply again",
        }))
    }

    async fn define_kinds(&self) -> Result<()> {
        let objects = charts::objects(&self.install.release).iter();
        for definition in objects.filter(|object| charts::is_definition(object)) {
            let name = definition["metadata"]["name"].as_str().unwrap_or_default();
            let path = format!("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{name}");
            self.api.put(&path, definition).await?;
            let is_served = async || {
                let found: Value = self.api.fetch(&path).await?;
                let is_it = |it: &Value| it["type"] == "Established" && it["status"] == "True";
                require(
                    items(&found["status"]["conditions"]).iter().any(is_it),
                    "it is not served yet",
                )
            };
            self.task.wait_for(name, DEFINITION_DEADLINE, is_served).await?;
        }
        Ok(())
    }

    async fn history(&self) -> Result<Vec<Revision>> {
        history(self.api, &self.install.release.namespace, &self.install.release.name).await
    }

    /// Helm refuses what a killed run has left half done, and would skip the hooks of a first
    /// installation that failed. Says whether its objects were left in place.
    async fn clear_leftovers(&self, history: &[Revision]) -> Result<bool> {
        let has_worked = Revision::last_good(history).is_some();
        let is_open = |it: &Revision| it.is_pending() || !has_worked && it.status != "uninstalled";
        if !history.last().is_some_and(is_open) {
            return Ok(false);
        }
        self.task.say("cleaning up after an earlier run");
        if self.undo(history, &[]).await?.is_empty() {
            return Ok(false);
        }
        // Without these records Helm adopts the objects, as they bear the release's name.
        for revision in history.iter().filter(|it| it.is_pending() || !has_worked) {
            self.api.delete(&revision.path()).await?;
        }
        Ok(true)
    }

    /// Takes the failed change back, puts the labels right, and gives the release's state in words.
    async fn after_failure(&self, before: Option<&Revision>, waiting: &[&str]) -> Result<String> {
        let failed = self.history().await?;
        if before.is_some() && failed.last() == before {
            return Ok("The release is as it was.".into());
        }
        let (undone, history) = (self.undo(&failed, waiting).await, self.history().await?);
        let Some(newest) = history.last() else {
            return Ok("The release is not installed.".into());
        };
        let is_ours = newest.is_of(&self.install.cluster_id);
        if !is_ours {
            disclaim(self.api, &history).await?;
        }
        Ok(match undone {
            Ok(kept) if !kept.is_empty() => {
                format!("The release is left as it is, because undoing this would lose {kept}.")
            }
            Ok(_) => {
                if is_ours && before.is_some_and(Revision::is_as_we_left_it) {
                    self.api.merge(&newest.path(), &newest.claim()).await?;
                }
                "The release was rolled back.".into()
            }
            // A rollback has the same timeout as the upgrade, and may miss it too.
            Err(_) if failed.last().is_some_and(|it| newest.number > it.number) => {
                "The release was rolled back, but was not healthy again in time.".into()
            }
            Err(error) => format!("Its revision {} is {}: {error}", newest.number, newest.status),
        })
    }

    /// Rolls back to the last good revision, or with none uninstalls. If that would lose data it
    /// does neither, and gives what. `flags` are for the rollback.
    async fn undo(&self, history: &[Revision], flags: &[&str]) -> Result<Losses> {
        let Self { api, helm, surveyor, task, .. } = self;
        let Some(newest) = history.last() else { return Ok(Losses::default()) };
        let Some(good) = Revision::last_good(history) else {
            let act = Arc::new(Destruction::Uninstall(newest.clone().into()));
            let losses = surveyor.losses_now(&act).await?;
            if losses.is_empty() {
                removal::remove(helm, api, surveyor.software.connections, newest, task).await?;
            }
            return Ok(losses);
        };
        let (from, to, number) =
            (newest.clone().into(), good.clone().into(), good.number.to_string());
        let (act, mut protected) = (Arc::new(Destruction::RollBack { from, to }), Vec::new());
        let rolled_back = async {
            let mut losses = surveyor.losses_now(&act).await?;
            if !losses.is_empty() {
                protect_claims(api, &losses, &mut protected).await?;
                losses = surveyor.losses_now(&act).await?;
            }
            if losses.is_empty() {
                let words = ["rollback", &good.name, &number, "--server-side=true"];
                helm.run(&[&words[..], &["--force-conflicts"], flags].concat(), "").await?;
            }
            Ok(losses)
        };
        let outcome = rolled_back.await;
        for path in protected {
            api.merge(&path, &resource_policy(None)).await?;
        }
        outcome
    }
}

/// Has Helm spare those of the claims that it would delete itself. The next upgrade adopts them.
async fn protect_claims(api: &Api, losses: &Losses, protected: &mut Vec<String>) -> Result<()> {
    for loss in losses.iter() {
        let Loss::Claim { namespace, name } = loss else { continue };
        let path = format!("/api/v1/namespaces/{namespace}/persistentvolumeclaims/{name}");
        let claim: PersistentVolumeClaim = api.fetch(&path).await?;
        if claim.metadata.annotation(RESOURCE_POLICY).is_none() {
            api.merge(&path, &resource_policy(Some("keep"))).await?;
            protected.push(path);
        }
    }
    Ok(())
}

fn resource_policy(value: Option<&str>) -> Value {
    json!({"metadata": {"annotations": {RESOURCE_POLICY: value}}})
}

fn check_owner(release: &Release, cluster_id: &str, newest: Option<&Revision>) -> Result<()> {
    let is_foreign = newest.is_some_and(|it| it.status != "uninstalled" && !it.is_of(cluster_id));
    if !is_foreign || release.take_over {
        return Ok(());
    }
    let Release { name, namespace, .. } = release;
    Err(Error::failed(format!(
        "namespace {namespace} has a release called {name} that hullwright did not install, so it was left alone"
    ))
    .hint("choose another name, or add `takeOver: true` to replace its chart and values with the file's"))
}

/// For a release that is its first owner's again, after we failed to take it over.
async fn disclaim(api: &Api, history: &[Revision]) -> Result<()> {
    for revision in history {
        api.merge(&revision.path(), &Revision::disclaim()).await?;
    }
    Ok(())
}
