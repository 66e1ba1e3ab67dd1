//! The steps of a rotation that go through all objects of a kind, or all pods of a node.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt, stream};
use hullwright_model::document::items;
use hullwright_model::{Context, Result, sha256};
use hullwright_planner::PodObject;
use hullwright_planner::k8s::Meta;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use super::stage_api::StageApi;
use crate::{Task, pods, require, require_none};

/// A Secret may hold a megabyte.
const PAGE: u32 = 100;
const WRITES_AT_ONCE: usize = 8;
/// Each needs room for a pod more than it has.
const ROLLOUTS_AT_ONCE: usize = 4;
const PUBLISH_DEADLINE: Duration = Duration::from_secs(180);
const ROLLOUT_DEADLINE: Duration = Duration::from_secs(900);
/// For a new kubelet to say that it does not know whether its pods are ready.
const FIRST_REPORT: Duration = Duration::from_secs(2);
/// Three probes at the usual period. A pod that takes longer was most likely not ready before.
const PROBE_DEADLINE: Duration = Duration::from_secs(30);
const TRUSTED: &str = "/api/v1/configmaps?fieldSelector=metadata.name%3Dkube-root-ca.crt";
/// On a pod's template: which CA its pods have been started with.
const MARK: &str = "hullwright/ca";

fn path_of(root: &str, resource: &str, object: &Value) -> String {
    let [namespace, name] =
        ["namespace", "name"].map(|it| object["metadata"][it].as_str().unwrap_or_default());
    format!("{root}/namespaces/{namespace}/{resource}/{name}")
}

/// The API stores one that it has read with an old key again, even if nothing in it changes.
pub async fn rewrite_secrets(api: &StageApi, task: &Task) -> Result<()> {
    let (mut next, mut done) = (String::new(), 0);
    loop {
        let query = format!("/api/v1/secrets?limit={PAGE}&continue={next}");
        let page: Value = api.write(task, async || api.get()?.fetch(&query).await).await?;
        let rewrite = async |secret| {
            let path = path_of("/api/v1", "secrets", secret);
            api.write(task, async || api.get()?.touch(&path).await).await.context(&path)
        };
        let writes =
            stream::iter(items(&page["items"])).map(rewrite).buffer_unordered(WRITES_AT_ONCE);
        done += writes.try_collect::<Vec<()>>().await?.len();
        task.say(&format!("{done} so far"));
        match page["metadata"]["continue"].as_str().filter(|token| !token.is_empty()) {
            Some(token) => next = token.into(),
            None => return Ok(()),
        }
    }
}

/// A program reads the CA as it starts, from a ConfigMap that must have the new one by then.
pub async fn restart_workloads(api: &StageApi, ca: &str, task: &Task) -> Result<()> {
    let is_published = async || {
        let maps: Vec<Value> = api.get()?.list(TRUSTED).await?;
        let stale = maps
            .iter()
            .filter(|it| !it["data"]["ca.crt"].as_str().is_some_and(|pem| pem.contains(ca.trim())));
        require_none(stale.map(|it| format!("namespace {} lacks it", it["metadata"]["namespace"])))
    };
    task.wait_for("the new CA to be published", PUBLISH_DEADLINE, is_published).await?;
    let mark = &sha256(ca)[..16];
    for resource in ["daemonsets", "deployments", "statefulsets"] {
        let all = format!("/apis/apps/v1/{resource}");
        let listed: Vec<Value> = api.write(task, async || api.get()?.list(&all).await).await?;
        let roll_out = async |workload: &Value| {
            let path = path_of("/apis/apps/v1", resource, workload);
            let patch = json!({"spec": {"template": {"metadata": {"annotations": {MARK: mark}}}}});
            api.write(task, async || api.get()?.merge(&path, &patch).await).await.context(&path)?;
            let has_ended =
                async || api.get()?.get(&path).await?.map_or(Ok(()), |it| has_rolled_out(&it));
            let what =
                format!("the rollout of {}", path.trim_start_matches("/apis/apps/v1/namespaces/"));
            match can_roll_out(workload) {
                true => task.wait_for(&what, ROLLOUT_DEADLINE, has_ended).await,
                false => Ok(()),
            }
        };
        let may_use_the_api =
            |it: &&Value| it["spec"]["template"]["spec"]["automountServiceAccountToken"] != false;
        let rollouts = stream::iter(listed.iter().filter(may_use_the_api)).map(roll_out);
        rollouts.buffer_unordered(ROLLOUTS_AT_ONCE).try_collect::<()>().await.map_err(|error| {
            error.hint("both CAs are still trusted; fix that workload or scale it to zero, and run the command again")
        })?;
    }
    Ok(())
}

pub async fn await_pods(api: &StageApi, node: &str, task: &Task) -> Result<()> {
    let read = async || api.get()?.list::<Pod>(&PodObject::list_path(node)).await;
    let is_unprobed = |pod: &&Pod| {
        let is_up = pods::phase(pod) == "Running" && pods::containers(pod).all(pods::runs);
        is_up && !pods::is_over(pod) && !pods::is_ready(pod)
    };
    tokio::time::sleep(FIRST_REPORT).await;
    // An API that cannot be read is for the steps that need it to report.
    let are_ready = async || {
        let found = read().await.unwrap_or_default();
        let waiting = found.iter().filter(is_unprobed);
        require_none(waiting.map(|pod| format!("pod {} is not ready", pod.metadata.name())))
    };
    let _ = task.wait_within("its pods", task.deadline.at_most(PROBE_DEADLINE), are_ready).await;
    Ok(())
}

fn count(workload: &Value, fields: [&str; 2]) -> u64 {
    fields.iter().find_map(|field| workload["status"][field].as_u64()).unwrap_or(0)
}

/// Not one that is broken already, or whose owner replaces its pods by hand.
fn can_roll_out(workload: &Value) -> bool {
    let (spec, strategy) = (&workload["spec"], &workload["spec"]["updateStrategy"]);
    let is_held = spec["paused"] == true
        || strategy["type"] == "OnDelete"
        || strategy["rollingUpdate"]["partition"].as_u64() > Some(0);
    !is_held && count(workload, ["readyReplicas", "numberReady"]) > 0
}

fn has_rolled_out(workload: &Value) -> Result<()> {
    let is_seen = workload["status"]["observedGeneration"] == workload["metadata"]["generation"];
    let all = count(workload, ["replicas", "desiredNumberScheduled"]);
    let new = count(workload, ["updatedReplicas", "updatedNumberScheduled"]);
    let ready = count(workload, ["readyReplicas", "numberReady"]);
    require(
        is_seen && new == all && ready == all,
        format!("of {all} pods, {new} are new and {ready} are ready"),
    )
}
