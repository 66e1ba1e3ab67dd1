//! Installs, upgrades and removes releases with Helm.

pub(crate) mod files;
mod helm;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::Duration;

use helm::Helm;
pub use helm::POST_RENDER_ARGUMENT;
use hullwright_core::cluster::{Chart, Cluster, Release};
use hullwright_core::observed::{Observed, items};
use hullwright_core::plan::{Change, Verb};
use hullwright_core::releases::{Install, NO_DAEMON_SET, Revision, Uninstall};
use hullwright_core::{Context, Error, Result};
use hullwright_providers::Progress;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::Session;
use crate::api::Api;
use crate::pods;

const PODS_SHOWN: usize = 3;

impl Session {
    /// Fails if the plan would install over a release that is someone else's.
    pub(crate) async fn refuse_foreign_releases(
        &self,
        cluster: &Cluster,
        observed: &Observed,
        changes: &[Change],
    ) -> Result<()> {
        let is_new = |release: &&Release| {
            let creates = |it: &Change| it.target.kind == "release" && it.action() == Verb::Create;
            changes.iter().any(|it| creates(it) && it.target.name == release.name)
        };
        for release in cluster.releases.iter().filter(is_new).filter(|_| observed.api.is_ok()) {
            let history = history(&self.api()?, &release.namespace, &release.name).await?;
            check_owner(release, &cluster.id, history.last())?;
        }
        Ok(())
    }

    pub(crate) async fn install(&self, install: &Install, progress: Progress) -> Result<()> {
        let installed = self.install_unmasked(install, progress).await;
        installed.map_err(|error| Error { message: install.secrets.mask(&error.message), ..error })
    }

    pub(crate) async fn uninstall(&self, gone: &Uninstall, progress: Progress) -> Result<()> {
        let (api, Uninstall { name, namespace, cluster_id }) = (self.api()?, gone);
        let history = history(&api, namespace, name).await?;
        if !history.last().is_some_and(|newest| newest.is_of(cluster_id)) {
            return disclaim(&api, &history).await;
        }
        let helm = self.helm(&api, namespace, progress).await?;
        helm.run(&["uninstall", name, "--wait"], "").await.map(drop)
    }

    async fn install_unmasked(&self, install: &Install, progress: Progress) -> Result<()> {
        let (api, release) = (self.api()?, &install.release);
        let Release { name, namespace, .. } = release;
        let helm = self.helm(&api, namespace, progress.clone()).await?;
        let mut before = history(&api, namespace, name).await?.pop();
        check_owner(release, &install.cluster_id, before.as_ref())?;

        // Helm refuses to touch what a killed run has left half done.
        let mend = match before.as_ref().map(|newest| newest.status.as_str()) {
            Some("pending-install" | "uninstalling") => Some("uninstall"),
            Some("pending-upgrade" | "pending-rollback") => Some("rollback"),
            _ => None,
        };
        if let Some(verb) = mend {
            progress("settling what an interrupted run left");
            helm.run(&[verb, name], "").await?;
            before = history(&api, namespace, name).await?.pop();
        }

        let arguments = self.arguments(&helm, install, before.as_ref()).await?;
        let values = install.values.reveal().to_string();
        let mut troubles = Vec::new();
        let outcome = tokio::select! {
            outcome = helm.run(&arguments, &values) => outcome,
            never = watch_pods(&api, namespace, &mut troubles, &progress) => never,
        };
        let Err(error) = outcome else { return Ok(()) };
        if error.message.contains(NO_DAEMON_SET) {
            return Err(Error::failed(format!(
                "{NO_DAEMON_SET}, so the release was left as it was"
            ))
            .hint("switch the chart's agent on in `values`, or remove `everyNode`"));
        }
        let state = after_failure(&api, install, before.as_ref()).await;
        let state =
            state.unwrap_or_else(|error| format!("How it stands now is not known: {error}"));
        let troubles: String = troubles.iter().map(|line| format!("\n  {line}")).collect();
        Err(Error::failed(format!("{error}{troubles}\n{state}")).hint(
            "correct the release in the cluster file, or raise its `timeout`, and apply again",
        ))
    }

    async fn arguments(
        &self,
        helm: &Helm,
        install: &Install,
        before: Option<&Revision>,
    ) -> Result<Vec<OsString>> {
        let release = &install.release;
        let left = self.deadline.map(|end| end.saturating_duration_since(Instant::now()).as_secs());
        let mut flags = vec![
            format!("--labels={}", install.labels(before.map_or(1, |it| it.number + 1))),
            format!("--timeout={}s", left.unwrap_or(release.timeout_seconds).max(1)),
        ];
        // The file is the whole truth: of values, and of fields that someone has edited.
        let always = "--install --create-namespace --reset-values --server-side=true --force-conflicts \
                      --wait --wait-for-jobs --rollback-on-failure --cleanup-on-fail --hide-notes";
        flags.extend(always.split_whitespace().map(String::from));
        flags.extend(install.tolerations.as_deref().map(|it| helm.post_renderer(it)).transpose()?);

        let mut version = release.version.clone();
        let is_installed = before.is_some_and(|it| it.status != "uninstalled");
        if version.is_none() && is_installed && !matches!(release.chart, Chart::Path(_)) {
            version = installed_version(helm, release).await?;
        }
        flags.extend(version.map(|version| format!("--version={version}")));

        // Absolute, as Helm takes `a/b` for a chart in one of the user's repositories.
        let on_disk = |path: &str| {
            std::path::absolute(self.folder().join(path)).context(format!("cannot find {path}"))
        };
        let chart: OsString = match &release.chart {
            Chart::Path(path) => on_disk(path)?.into(),
            Chart::Repository { url, name } => {
                flags.push(format!("--repo={url}"));
                name.into()
            }
            Chart::Oci(address) => {
                let host = address.trim_start_matches("oci://").split([':', '/']).next();
                if matches!(host, Some("localhost" | "127.0.0.1")) {
                    flags.push("--plain-http".into());
                }
                address.into()
            }
        };
        for file in &release.values_files {
            // The flag takes a CSV record.
            let path = on_disk(file)?.to_string_lossy().replace('"', "\"\"");
            flags.push(format!("--values=\"{path}\""));
        }
        flags.push("--values=-".into());
        let start = ["upgrade".into(), release.name.clone().into(), chart];
        Ok(start.into_iter().chain(flags.into_iter().map(Into::into)).collect())
    }

    async fn helm(&self, api: &Api, namespace: &str, progress: Progress) -> Result<Helm> {
        let cache = self.cache.clone();
        let program = tokio::task::spawn_blocking(move || cache.helm(&*progress));
        Helm::new(
            program.await.context("cannot get Helm")??,
            &api.tunnelled_kubeconfig()?,
            namespace,
        )
    }
}

async fn history(api: &Api, namespace: &str, name: &str) -> Result<Vec<Revision>> {
    Ok(Revision::all(&api.fetch(&Revision::list_path(namespace, name)).await?))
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

/// None if the release is of another chart, whose version says nothing about this one.
async fn installed_version(helm: &Helm, release: &Release) -> Result<Option<String>> {
    let said = helm.run(&["get", "metadata", &release.name, "--output=json"], "").await?;
    let metadata: Value = serde_json::from_str(&said).context("cannot read Helm's answer")?;
    let name = match &release.chart {
        Chart::Repository { name, .. } => Some(name.as_str()),
        Chart::Oci(place) | Chart::Path(place) => place.rsplit('/').next(),
    };
    Ok(metadata["version"].as_str().filter(|_| metadata["chart"].as_str() == name).map(Into::into))
}

/// Puts the labels right after Helm's rollback, and says how the release stands.
async fn after_failure(api: &Api, install: &Install, before: Option<&Revision>) -> Result<String> {
    let release = &install.release;
    let history = history(api, &release.namespace, &release.name).await?;
    let Some(newest) = history.last() else { return Ok("The release is not installed.".into()) };
    if Some(newest) == before {
        return Ok("The release is as it was.".into());
    }
    if !newest.is_of(&install.cluster_id) {
        disclaim(api, &history).await?;
    }
    if newest.status != "deployed" {
        // A rollback has the same timeout as the upgrade, and may miss it too.
        let has_rolled_back = before.is_some_and(|before| newest.number > before.number + 1);
        return Ok(match has_rolled_back {
            true => "The release was rolled back, but was not healthy again in time.".into(),
            false => format!("Its revision {} is {}.", newest.number, newest.status),
        });
    }
    if newest.is_of(&install.cluster_id) && before.is_some_and(Revision::is_as_we_left_it) {
        api.merge(&newest.path(), &newest.claim()).await?;
    }
    Ok("The release was rolled back.".into())
}

/// For a release that is its first owner's again, after we failed to take it over.
async fn disclaim(api: &Api, history: &[Revision]) -> Result<()> {
    for revision in history {
        api.merge(&revision.path(), &Revision::disclaim()).await?;
    }
    Ok(())
}

/// Keeps in `troubles` why new pods are not ready, which a rollback would take with it. Never ends.
async fn watch_pods<T>(
    api: &Api,
    namespace: &str,
    troubles: &mut Vec<String>,
    progress: &Progress,
) -> T {
    let path = format!("/api/v1/namespaces/{namespace}/pods");
    let uid = |pod: &Value| pod["metadata"]["uid"].to_string();
    let known = api.fetch(&path).await.unwrap_or_default();
    let known: BTreeSet<_> = items(&known["items"]).iter().map(uid).collect();
    loop {
        sleep(Duration::from_secs(2)).await;
        let list = api.fetch(&path).await.unwrap_or_default();
        let new = items(&list["items"]).iter().filter(|pod| !known.contains(&uid(pod)));
        let stuck = new.filter(|pod| !pods::is_ready(pod) && !pods::is_over(pod));
        let line = |pod: &Value| {
            let name = pod["metadata"]["name"].as_str().unwrap_or_default();
            format!("pod {name}: {}", pods::trouble(pod))
        };
        let lines: Vec<_> = stuck.map(line).collect();
        // The rollback's own new pods are only starting, and must not push the cause out.
        let (telling, starting): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| {
            !["ContainerCreating", "has not started it"].iter().any(|it| line.ends_with(it))
        });
        if let Some(first) = telling.first().or(starting.first()) {
            progress(first);
        }
        if !telling.is_empty() {
            *troubles = telling.into_iter().take(PODS_SHOWN).collect();
        }
    }
}
