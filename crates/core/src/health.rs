//! The quick health check: what one observation shows to be wrong.

use crate::distribution::DatastoreState;
use crate::machine::{Power, Role};
use crate::network;
use crate::observed::Observed;
use crate::record::Record;

pub fn problems(record: &Record, observed: &Observed) -> Vec<String> {
    if observed.is_stopped() {
        return vec!["the cluster is stopped".into()];
    }
    let driver = record.cluster.distribution.driver();
    let mut problems: Vec<_> = record
        .nodes
        .iter()
        .filter_map(|node| {
            node_problem(record, &node.name, observed)
                .map(|problem| format!("{} {problem}", node.name))
        })
        .collect();
    match &observed.api {
        // CoreDNS cannot start until there is a network.
        Ok(api) if network::is_left_to_user(&record.cluster, api) => {}
        Ok(api) => {
            problems.extend(network::manifest::problem(record.cluster.network.plugin, api));
            problems.extend(crate::cloud_integration::problems(&record.cluster, api));
            problems.extend(driver.addon_problems(api));
        }
        Err(why) => problems.push(format!("the API does not answer: {why}")),
    }
    if let Ok(api) = &observed.api {
        problems.extend(crate::releases::agent_problems(&record.cluster, record.nodes.len(), api));
    }
    if observed.inventory.site.as_ref().is_some_and(|site| !site.up) {
        problems.push("the API's endpoint is down".into());
    }
    problems
}

fn node_problem(record: &Record, name: &str, observed: &Observed) -> Option<String> {
    let driver = record.cluster.distribution.driver();
    let Some(machine) = observed.machine(name) else { return Some("has no machine".into()) };
    if machine.power == Power::Off {
        return Some("is stopped".into());
    }
    if let Some(why) = observed.unreachable(name) {
        return Some(format!("is unreachable: {why}"));
    }
    let serves = |name: &str| {
        observed.host(name).is_some_and(|host| driver.standing(host) == DatastoreState::Serving)
    };
    if machine.role == Role::ControlPlane
        && !serves(name)
        && observed.control_planes().any(|other| serves(&other.name))
    {
        return Some("is not serving, though other control planes are".into());
    }
    let host = &observed.host(name)?.node;
    // The API takes most of a minute to notice these.
    if let Some(unit) = observed.host(name)?.stopped_unit() {
        return Some(format!("is not running {unit}"));
    }
    let api = observed.api.as_ref().ok()?;
    match api.nodes.get(name) {
        Some(_) if network::is_left_to_user(&record.cluster, api) => None,
        Some(node) => {
            node.not_ready_since(host.boot_id()?).map(|why| format!("is not Ready: {why}"))
        }
        None => Some("has not joined".into()),
    }
}
