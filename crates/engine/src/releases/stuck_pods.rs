//! Why a release's pods are not ready, noted before a rollback takes them away.

use std::collections::{BTreeMap, BTreeSet};

use hullwright_model::Release;
use hullwright_planner::k8s::Meta;
use hullwright_planner::releases::belongs;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use tokio::time::{Duration, sleep};

use crate::{Api, Task, pods};

const PODS_SHOWN: usize = 3;
const LOG_LINES: usize = 10;

pub struct StuckPods<'a> {
    api: &'a Api,
    release: &'a Release,
    /// The uids of the pods that are none of this change's.
    known: BTreeSet<Option<String>>,
    /// Whether it installs over the objects of an installation that failed.
    is_retry: bool,
    /// By a pod and the state of its containers.
    logs: BTreeMap<String, String>,
    last_seen: Vec<String>,
}

impl<'a> StuckPods<'a> {
    pub async fn from_now(api: &'a Api, release: &'a Release, is_retry: bool) -> Self {
        let mut known = BTreeSet::new();
        if !is_retry {
            let pods = api.pods_in(&release.namespace).await.unwrap_or_default();
            known.extend(pods.into_iter().map(|pod| pod.metadata.uid));
        }
        Self { api, release, known, is_retry, logs: BTreeMap::new(), last_seen: Vec::new() }
    }

    /// Never ends. A hook's pod may be deleted as soon as it has failed.
    pub async fn watch<T>(&mut self, task: &Task) -> T {
        loop {
            sleep(Duration::from_secs(2)).await;
            self.look().await.iter().for_each(|line| task.say(line));
        }
    }

    /// Lines to add to an error.
    pub async fn report(mut self) -> String {
        self.logs.clear();
        self.look().await;
        let nodes = self.api.nodes().await.unwrap_or_default();
        let down = nodes.iter().filter(|(_, node)| node.not_ready().is_some());
        let down = down.map(|(name, _)| format!("node {name} is not Ready")).take(PODS_SHOWN);
        self.last_seen.into_iter().chain(down).map(|lines| format!("\n  {lines}")).collect()
    }

    /// Gives the most telling line.
    async fn look(&mut self) -> Option<String> {
        let mut stuck = self.api.pods_in(&self.release.namespace).await.ok()?;
        stuck.retain(|pod| !self.known.contains(&pod.metadata.uid));
        stuck.retain(|pod| !pods::is_ready(pod) && !pods::is_over(pod));
        for pod in stuck.iter().filter(|_| self.is_retry) {
            self.replace_if_outdated(pod).await;
        }
        let line = |pod: &Pod| format!("pod {}: {}", pod.metadata.name(), pods::why_not_ready(pod));
        let failing = Vec::from_iter(stuck.iter().filter(|pod| !pods::is_starting(pod)));
        let Some(first) = failing.first() else { return stuck.first().map(line) };
        let mut seen = Vec::new();
        for pod in failing.iter().take(PODS_SHOWN) {
            seen.push(line(pod) + &self.log(pod).await);
        }
        self.last_seen = seen;
        Some(line(first))
    }

    async fn log(&mut self, pod: &Pod) -> String {
        let Some(path) = pods::log_of_failure(pod, LOG_LINES) else { return String::new() };
        let key = format!("{:?} {:?}", pod.metadata.uid, pod.status);
        if !self.logs.contains_key(&key) {
            let text = self.api.text(&path).await;
            let text = text.unwrap_or_default();
            let printable = |line: &str| line.replace(|c: char| c.is_control() && c != '\t', "?");
            let lines = text.lines().map(|line| format!("\n    | {}", printable(line)));
            self.logs.insert(key.clone(), lines.collect());
        }
        self.logs[&key].clone()
    }

    /// A StatefulSet never replaces a pod that is not ready, even with the one that would be.
    async fn replace_if_outdated(&self, pod: &Pod) -> Option<()> {
        let Release { namespace, name, .. } = self.release;
        let owner = pods::owner(pod, "StatefulSet")?;
        let set = format!("/apis/apps/v1/namespaces/{namespace}/statefulsets/{owner}");
        let set: StatefulSet = self.api.fetch(&set).await.ok()?;
        let wanted = set.status?.update_revision?;
        let is_outdated = pod.metadata.label("controller-revision-hash") != Some(&wanted);
        let rolls = set.spec?.update_strategy?.rolling_update?.partition? == 0;
        (belongs(&set.metadata, namespace, name) && is_outdated && rolls).then_some(())?;
        self.api.delete(&pods::path(pod)).await.ok()
    }
}
