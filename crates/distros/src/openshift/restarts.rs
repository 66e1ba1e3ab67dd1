//! What a change restarts on a host, and what must be up afterwards.

use hullwright_planner::settings::Edit;

use super::OpenshiftHost;
use super::arguments::{API, Arguments, CONTROLLERS, SCHEDULER};
use super::host::server_state;
use crate::prelude::*;

/// The static pods in the order in which they restart, each with the arguments that it reads.
const PODS: [(&str, &[Arguments]); 2] =
    [("api", &[API]), ("controllers", &[CONTROLLERS, SCHEDULER])];

/// A master's pods that read any such arguments.
pub fn pods(such: impl Fn(&Arguments) -> bool) -> Vec<&'static str> {
    PODS.iter().filter(|(_, read)| read.iter().any(&such)).map(|(pod, _)| *pod).collect()
}

/// A static pod does not restart for a change to a file that it reads. Having stopped the pod,
/// `master-restart` awaits the host's newest container of that name, which may be a user's. So
/// whether it has restarted is left to the health gate.
pub fn command(pod: &str) -> Vec<String> {
    ["sh", "-c", r#"timeout 45 "$0" "$1" || [ $? = 124 ]"#, "master-restart", pod]
        .map(String::from)
        .into()
}

/// For a change that restarts the node's unit, or these pods of a master.
pub fn checks(host: &HostFacts, restarts_node: bool, pods: &[&str]) -> Vec<HealthCheck> {
    let log = r#"master-logs "$pod" "$pod" 2>&1 | tail -n 500"#;
    let of_pods = PODS.iter().filter(|_| host.is_master()).map(|(pod, _)| HealthCheck {
        name: format!("master-{pod}"),
        state: server_state(pod),
        log: Script::new().set("pod", pod).text(log).clone(),
        restarts: pods.contains(pod),
        may_stumble: true,
        complaints: Vec::new(),
    });
    let units = [(host.unit(), restarts_node), (host.runtime_unit(), false)];
    chain!(units.map(|(unit, restarts)| HealthCheck::unit(unit, restarts)), of_pods).collect()
}

pub fn edit(node: Node, writes: Vec<Write>, restarts_node: bool, pods: &[&str]) -> Edit {
    Edit {
        machine: node.machine.clone(),
        has_joined: true,
        disturbs: restarts_node || !pods.is_empty(),
        restarts_kubelet: restarts_node,
        first: None,
        checks: checks(node.host, restarts_node, pods),
        units: Vec::from_iter(restarts_node.then(|| node.host.unit().into())),
        commands: pods.iter().map(|pod| command(pod)).collect(),
        writes,
    }
}
