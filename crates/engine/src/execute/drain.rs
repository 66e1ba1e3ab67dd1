//! Empties a node by eviction, so that disruption budgets hold. It never forces.

use std::cmp::Reverse;
use std::time::Duration;

use futures::future::join_all;
use hullwright_model::{Error, Result};
use hullwright_planner::data::pod_loss;
use hullwright_planner::health::leases;
use hullwright_planner::k8s::Meta;
use hullwright_planner::{Losses, NodeObject, PodObject};
use jiff::Timestamp;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::api::core::v1::Pod;
use serde_json::{Value, json};

use super::StageApi;
use crate::{Task, require};

const DRAIN_DEADLINE: Duration = Duration::from_secs(180);
const ELECTION_DEADLINE: Duration = Duration::from_secs(30);

/// `leaving` is what a node that is not coming back may lose.
pub async fn drain(
    api: &StageApi,
    node: &str,
    leaving: Option<&Losses>,
    task: &Task,
) -> Result<()> {
    // One that is leaving may have lost its Node already, with its place in the data store.
    if leaving.is_some() && matches!(api.get()?.node(node).await, Ok(None)) {
        return Ok(());
    }
    let cordon = |it: &NodeObject| (!it.is_cordoned()).then(|| cordon_patch(Some("for a drain")));
    api.write(task, || api.patch_node(node, cordon)).await?;
    await_controllers(api, task).await;
    let evict = || evict_all(api, node, leaving);
    let Err(error) = task.wait_for("its pods to leave", DRAIN_DEADLINE, evict).await else {
        return Ok(());
    };
    let outcome = match uncordon(api, node).await {
        Ok(_) => "the node takes pods as before",
        Err(_) => "the node is still cordoned",
    };
    Err(Error::failed(format!("{error}\n{outcome}"))
        .hint("give that pod somewhere else to run or loosen its disruption budget; `--timeout` sets how long to wait"))
}

/// With no controller manager at work, as after its leader's restart, Services would go on sending
/// requests to the pods that end. One that never comes is for the health check to report.
async fn await_controllers(api: &StageApi, task: &Task) {
    let read = async || api.get()?.get::<Lease>(&leases::path(leases::ELECTED[0])).await;
    let Ok(Some(first)) = read().await else { return };
    let has_leader = async || {
        let is_renewed = read().await?.is_none_or(|now| leases::was_renewed(&first, &now));
        require(is_renewed, "no controller manager has renewed its lease")
    };
    if !leases::is_fresh(&first, Timestamp::now()) {
        let limit = task.deadline.at_most(ELECTION_DEADLINE);
        let _ = task.wait_within("a controller manager", limit, has_leader).await;
    }
}

pub async fn uncordon(api: &StageApi, node: &str) -> Result<bool> {
    api.patch_node(node, |it| it.is_cordoned_by_us().then(|| cordon_patch(None))).await
}

/// With no note, it lifts the cordon.
fn cordon_patch(note: Option<&str>) -> Value {
    let cordon = note.map(|_| true);
    json!({"metadata": {"annotations": {NodeObject::CORDONED: note}}, "spec": {"unschedulable": cordon}})
}

/// Succeeds once no pod is left to evict.
async fn evict_all(stage: &StageApi, node: &str, leaving: Option<&Losses>) -> Result<()> {
    let api = stage.get()?;
    let pods: Vec<Pod> = api.list(&PodObject::list_path(node)).await?;
    // A kubelet that is gone never confirms that a pod has ended.
    let confirms = stage.node(node).await?.not_ready().is_none();
    let is_old = api.text_if_served("/apis/policy/v1").await?.is_none();
    let evict = async |pod: &Pod| {
        let (namespace, name) = (pod.metadata.namespace(), pod.metadata.name());
        let may_be_lost = leaving.is_some_and(|it| it.covers(&pod_loss(PodObject(pod))));
        let state = if pod.metadata.deletion_timestamp.is_some() {
            confirms.then_some("is ending")?.into()
        } else if PodObject(pod).is_irreplaceable() && !may_be_lost {
            "is not evicted: it has no controller, and has come since the plan".into()
        } else {
            let eviction = json!({
                "apiVersion": if is_old { "policy/v1beta1" } else { "policy/v1" },
                "kind": "Eviction",
                "metadata": {"name": name, "namespace": namespace},
                "deleteOptions": {"preconditions": {"uid": pod.metadata.uid}},
            });
            let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/eviction");
            match api.create(&path, &eviction).await {
                Ok(_) => "is ending".into(),
                Err(refusal) => format!("cannot be evicted: {refusal}"),
            }
        };
        Some(format!("pod {namespace}/{name} {state}"))
    };
    let going = pods.iter().filter(|pod| must_leave(PodObject(pod), leaving.is_some()));
    let mut remaining = Vec::from_iter(join_all(going.map(evict)).await.into_iter().flatten());
    // Refusals are the longer lines, and the ones to show.
    remaining.sort_by_key(|line| Reverse(line.len()));
    match remaining.as_slice() {
        [] => Ok(()),
        [only] => Err(Error::failed(only)),
        [first, rest @ ..] => Err(Error::failed(format!("{first} ({} more to go)", rest.len()))),
    }
}

fn must_leave(pod: PodObject<'_>, for_good: bool) -> bool {
    match pod.controller() {
        _ if pod.is_finished() => false,
        Some("DaemonSet" | "Node") => false,
        Some(_) => true,
        None => for_good,
    }
}
