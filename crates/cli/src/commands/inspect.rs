//! The commands that only look.

use hullwright_engine::{self as engine, Check, ObserveMode, Session};
use hullwright_model::{Error, MachineSpec, Power, Result, ServicePort};
use hullwright_planner::Observed;
use hullwright_planner::health::{Unchecked, backups};
use serde_json::json;

use crate::report::{Report, table};
use crate::terminal::plan;

pub async fn verify(session: &Session) -> Result<Report> {
    let (checks, unchecked) = engine::verify(&session.observer).await?;
    let text = checks_text(&checks) + &unchecked_text(&unchecked);
    let json = json!({"checks": checks, "unchecked": unchecked});
    Ok(Report::new(text, json).failing(failed_checks(&checks)))
}

pub fn unchecked_text(unchecked: &[Unchecked]) -> String {
    if unchecked.is_empty() {
        return String::new();
    }
    let rows = unchecked.iter().map(|it| [it.aspect.name().into(), it.reason.clone()]);
    format!("Not checked:\n{}", table("  ", rows))
}

pub fn checks_text(checks: &[Check]) -> String {
    let word = |check: &Check| if check.ok { "ok" } else { "FAILED" };
    table("  ", checks.iter().map(|it| [word(it).into(), it.name.into(), it.detail.clone()]))
}

pub fn failed_checks(checks: &[Check]) -> Option<Error> {
    let failed: Vec<_> = checks.iter().filter(|check| !check.ok).map(|check| check.name).collect();
    (!failed.is_empty()).then(|| {
        Error::failed(format!("the cluster failed these checks: {}", failed.join(", ")))
            .hint("`hullwright doctor` looks for the cause, and `hullwright plan` shows whether `apply` would fix it")
    })
}

pub async fn status(session: &Session) -> Result<Report> {
    let observed = session.observe(ObserveMode::Glance).await?;
    let record = observed.require_record()?;
    let health = engine::health(&observed).await?;
    let (problems, unchecked) = (health.texts(), health.unchecked);
    // Someone else's installer may have chosen another port, which only `api.endpoint` tells.
    let info = record.cluster.distribution.info();
    let named = record.cluster.api.users_endpoint(info.api_port).filter(|_| !info.installs);
    let endpoint = named.or(observed.provided_endpoint()).map(|it| format!("https://{it}"));

    let mut nodes = Vec::new();
    let mut rows = vec![["NODE", "POOL", "ROLE", "ADDRESS", "STATE", "VERSION"].map(String::from)];
    let mut specs: Vec<_> = record.nodes.iter().collect();
    specs.sort_by_key(|spec| (spec.role, &spec.pool, spec.name.len(), &spec.name));
    for MachineSpec { name, pool, role } in specs {
        let address = observed.machine(name).map(|machine| machine.address.to_string());
        let version =
            observed.node(name).and_then(|it| Some(it.version()?.trim_start_matches('v')));
        let (ready, state) = (observed.is_ready(name), state_of(&observed, name));
        nodes.push(json!({"name": name, "pool": pool, "role": role, "address": address, "ready": ready, "state": state, "version": version}));
        let (address, version) = (address.as_deref().unwrap_or("-"), version.unwrap_or("-"));
        rows.push([name, pool, role.as_str(), address, state, version].map(String::from));
    }

    let (name, id, healthy) = (&record.cluster.name, &record.cluster.id, problems.is_empty());
    let state = if healthy { "healthy" } else { "not healthy" };
    let mut text = format!("Cluster {name} (id {id}) is {state}.\n");
    text.extend(problems.iter().map(|problem| format!("  {problem}\n")));
    text += &unchecked_text(&unchecked);
    text.extend(endpoint.iter().map(|endpoint| format!("API: {endpoint}\n")));
    let network = observed.inventory.network.as_ref().filter(|network| network.up);
    let (ports, services) =
        network.map_or((&[][..], &[][..]), |it| (&it.links.ports, &it.services));
    text.extend(ports.iter().map(|port| format!("Port: {port}\n")));
    let registry = network.and_then(|it| it.links.registry).map(|port| format!("localhost:{port}"));
    text.extend(registry.iter().map(|host| format!("Registry: {host}\n")));
    text.extend(services.iter().map(|ServicePort { service, port, via }| {
        format!("Service {service}, port {port}: {}/{}\n", via.on_host(), via.protocol)
    }));
    let (backup, lacks) =
        (backups::last(&observed), observed.distribution().lacks(&record.cluster, &observed));
    match (&backup, &record.cluster.backups) {
        (Some(last), _) => {
            let age = backups::in_words(last.age_seconds);
            text += &format!("Last backup: {age} ago, by {}: {}\n", last.node, last.file);
        }
        (None, Some(_)) => text += "Last backup: none yet\n",
        (None, None) => {}
    }
    text += &plan::lacking(&lacks);
    text += &format!("\n{}", table("", rows));
    let json = json!({
        "name": name, "id": id, "healthy": healthy, "problems": problems, "unchecked": unchecked,
        "endpoint": endpoint, "nodes": nodes, "lastBackup": backup, "lacks": lacks,
        "ports": ports, "services": services, "registry": registry,
    });
    let hint = match observed.is_stopped() {
        true => "`hullwright start` brings it back",
        false => "`hullwright doctor` looks for the cause",
    };
    let error = (!healthy).then(|| Error::failed("the cluster is not healthy").hint(hint));
    Ok(Report::new(text, json).failing(error))
}

fn state_of(observed: &Observed, name: &str) -> &'static str {
    match (observed.machine(name).map(|machine| machine.power), observed.node(name)) {
        (None, _) => "Absent",
        (Some(Power::Off), _) => "Stopped",
        _ if observed.unreadable(name).is_some() => "Unknown",
        _ if observed.unreachable(name).is_some() => "Unreachable",
        _ if observed.api.is_err() => "Unknown",
        (_, None) => "NotJoined",
        _ if !observed.is_ready(name) => "NotReady",
        (_, Some(node)) if node.is_cordoned() => "Cordoned",
        _ => "Ready",
    }
}

pub async fn config(session: &Session) -> Result<Report> {
    let record = session.observe(ObserveMode::Glance).await?.require_whole_record()?;
    Ok(Report::data(record.file.clone(), json!({"file": record.file, "resolved": record.cluster})))
}
