//! What a Pod says about itself.

use hullwright_model::Result;
use hullwright_planner::PodObject;
use hullwright_planner::k8s::Meta;
use k8s_openapi::api::core::v1::{ContainerState, ContainerStateTerminated, ContainerStatus, Pod};

pub fn node(pod: &Pod) -> Option<&str> {
    pod.spec.as_ref()?.node_name.as_deref()
}

pub fn phase(pod: &Pod) -> &str {
    pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or_default()
}

pub fn is_ready(pod: &Pod) -> bool {
    PodObject(pod).is_ready()
}

/// Whether it only mirrors a pod that its kubelet runs from a file.
pub fn is_static(pod: &Pod) -> bool {
    pod.metadata.annotation("kubernetes.io/config.mirror").is_some()
}

/// Whether it has done its work, or is being deleted.
pub fn is_over(pod: &Pod) -> bool {
    phase(pod) == "Succeeded" || pod.metadata.deletion_timestamp.is_some()
}

/// Whether it is on a node, and nothing has gone wrong so far.
pub fn is_starting(pod: &Pod) -> bool {
    let is_placed = phase(pod) == "Pending" && node(pod).is_some();
    reason(pod).map_or(is_placed, |reason| reason.ends_with("ContainerCreating"))
}

/// The name of its owner of this kind.
pub fn owner<'a>(pod: &'a Pod, kind: &str) -> Option<&'a str> {
    Some(&pod.metadata.owner_references.iter().flatten().find(|it| it.kind == kind)?.name)
}

pub fn containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    pod.status.iter().flat_map(|status| status.container_statuses.iter().flatten())
}

pub fn unready_containers(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    let init = pod.status.iter().flat_map(|status| status.init_container_statuses.iter().flatten());
    init.chain(containers(pod)).filter(|container| !container.ready)
}

/// How a container ended, if that is its state.
pub fn termination(state: &Option<ContainerState>) -> Option<&ContainerStateTerminated> {
    state.as_ref()?.terminated.as_ref()
}

/// Its address once it runs, or else why it does not.
pub fn address(pod: &Pod) -> Result<&str, &str> {
    let address = pod.status.as_ref().and_then(|status| status.pod_ip.as_deref());
    address.filter(|_| phase(pod) == "Running").ok_or(why_not_ready(pod))
}

pub fn why_not_ready(pod: &Pod) -> &str {
    reason(pod).unwrap_or(match (phase(pod), node(pod)) {
        ("Pending", Some(_)) => "the kubelet has not started it",
        ("Pending", None) => "the scheduler has not placed it",
        _ => "it is not ready",
    })
}

/// Why it is not ready, in Kubernetes' own words.
fn reason(pod: &Pod) -> Option<&str> {
    let status = pod.status.as_ref()?;
    let mut said = vec![(&status.message, &status.reason)];
    let scheduling = status.conditions.iter().flatten().filter(|it| it.type_ == "PodScheduled");
    said.extend(scheduling.map(|it| (&it.message, &it.reason)));
    for state in unready_containers(pod).filter_map(|container| container.state.as_ref()) {
        said.extend(state.waiting.as_ref().map(|it| (&it.message, &it.reason)));
        said.extend(state.terminated.as_ref().map(|it| (&it.message, &it.reason)));
    }
    said.into_iter().find_map(|(message, reason)| message.as_deref().or(reason.as_deref()))
}

pub fn runs(container: &ContainerStatus) -> bool {
    container.state.iter().any(|state| state.running.is_some())
}

pub fn path(pod: &Pod) -> String {
    format!("/api/v1/namespaces/{}/pods/{}", pod.metadata.namespace(), pod.metadata.name())
}

/// The path of the last lines of the container that failed last, or else one that runs and is not ready.
pub fn log_of_failure(pod: &Pod, lines: usize) -> Option<String> {
    let unready = || unready_containers(pod);
    let failed = |state| termination(state).is_some_and(|end| end.exit_code != 0);
    let container = unready().find(|it| failed(&it.state) || failed(&it.last_state));
    let container = container.or_else(|| unready().find(|it| runs(it)))?;
    // Of one that waits, the kubelet gives the last run's log unasked.
    let previous = runs(container) && failed(&container.last_state);
    let (pod, name) = (path(pod), &container.name);
    Some(format!("{pod}/log?container={name}&previous={previous}&tailLines={lines}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn the_log_is_that_of_the_run_which_failed() {
        let query = |init: Value, main: Value| {
            let status = json!({"initContainerStatuses": [init], "containerStatuses": [main]});
            let path = log_of_failure(&from_value(json!({"status": status})).unwrap(), 10)?;
            Some(path.split_once('?')?.1.to_owned())
        };
        let (failed, running) = (json!({"terminated": {"exitCode": 3}}), json!({"running": {}}));
        let done = json!({"name": "init", "ready": true, "state": {"terminated": {"exitCode": 0}}});
        let waiting = json!({"name": "main", "state": {"waiting": {}}});
        assert_eq!(query(done.clone(), waiting.clone()), None);
        assert_eq!(
            query(json!({"name": "init", "state": failed}), waiting).unwrap(),
            "container=init&previous=false&tailLines=10"
        );
        assert_eq!(
            query(done, json!({"name": "main", "state": running, "lastState": failed})).unwrap(),
            "container=main&previous=true&tailLines=10"
        );
    }
}
