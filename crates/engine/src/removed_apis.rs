//! Who still uses an API that an upgrade is about to remove. Changes nothing.

use std::collections::BTreeSet;

use hullwright_model::document::items;
use hullwright_model::{Cluster, Context, Error, Result, Version};
use hullwright_planner::data::kinds_path;
use hullwright_planner::releases::Revision;
use hullwright_planner::removed_apis::{self, Removed};
use serde_json::Value;

use crate::{Api, Hosts, Observation};

const RULE: &str = "api-version-removed";
const USES_SHOWN: usize = 30;

/// Fails if the plan would take the first control plane to a minor that breaks something in use.
pub async fn refuse(cluster: &Cluster, seen: &Observation, ignored: &[String]) -> Result<()> {
    let hosts = seen.control_planes().filter_map(|machine| seen.host(&machine.name));
    let running = hosts.filter_map(|host| seen.distribution().server_version(host)).max();
    let minors =
        running.zip(Version::minor_of(&cluster.version)).map(|(now, next)| (now.minor, next.minor));
    let Some((_, minor)) = minors.filter(|(now, next)| now < next && seen.api.is_ok()) else {
        return Ok(());
    };
    if ignored.iter().any(|rule| rule == RULE) {
        return Ok(());
    }
    let api = seen.observer.client()?;
    let mut uses = BTreeSet::from_iter(clients(seen, minor).await?);
    for revision in Revision::all(&api.list(Revision::DEPLOYED).await?) {
        let objects = revision.objects();
        let old = objects
            .reveal()
            .iter()
            .filter_map(|it| removed_apis::of(minor).find(|removed| removed.is(it)));
        let Revision { namespace, name, .. } = &revision;
        uses.extend(old.map(|Removed { kind, version, .. }| {
            format!("release {namespace}/{name} has a {kind} of {version}")
        }));
    }
    for removed in removed_apis::of(minor) {
        uses.extend(stored(api, removed).await?);
    }
    if uses.is_empty() {
        return Ok(());
    }
    let mut listed: String = uses.iter().take(USES_SHOWN).map(|it| format!("\n  {it}")).collect();
    listed.extend(
        uses.len().checked_sub(USES_SHOWN + 1).map(|more| format!("\n  and {} more", more + 1)),
    );
    Err(Error::failed(format!("Kubernetes 1.{minor} removes APIs that are in use, so nothing was changed:{listed}"))
        .hint(format!("move each to a version that stays, or add `--ignore {RULE}`; a client is listed for an hour after its last request")))
}

async fn clients(seen: &Observation, minor: u32) -> Result<Vec<String>> {
    let (Some(script), mut clients) = (seen.distribution().recent_requests(), Vec::new()) else {
        return Ok(Vec::new());
    };
    for machine in seen.control_planes().filter(|machine| seen.host(&machine.name).is_some()) {
        let printed = seen
            .observer
            .connections
            .run(&machine.name, &script.render())
            .await
            .context(&machine.name)?
            .stdout;
        clients.extend(printed.lines().filter_map(|line| match serde_json::from_str(line) {
            Ok(event) => removed_apis::audited_client(&event, minor),
            Err(_) => removed_apis::measured_use(line, minor),
        }));
    }
    Ok(clients)
}

/// They are listed through a version that stays, or we would count as a client ourselves.
async fn stored(api: &Api, removed: &Removed) -> Result<Vec<String>> {
    let Removed { version, kind, resource, .. } = removed;
    let group = version.split('/').next().unwrap_or_default();
    let served: Value = api.get(&format!("/apis/{group}")).await?.unwrap_or_default();
    let versions = Vec::from_iter(
        items(&served["versions"]).iter().filter_map(|it| it["groupVersion"].as_str()),
    );
    if !versions.contains(version) {
        return Ok(Vec::new());
    }
    for through in versions.iter().filter(|other| *other != version).chain([version]) {
        let Some(list) = api.get::<Value>(&format!("{}/{resource}", kinds_path(through))).await?
        else {
            continue;
        };
        let describe = |object: &Value| {
            let (name, writers) =
                (object["metadata"]["name"].as_str()?, removed.writers(object).join(", "));
            let namespace = object["metadata"]["namespace"]
                .as_str()
                .map(|it| format!("{it}/"))
                .unwrap_or_default();
            (!writers.is_empty()).then(|| {
                format!("{kind} {namespace}{name} was last written as {version}, by {writers}")
            })
        };
        return Ok(items(&list["items"]).iter().filter_map(describe).collect());
    }
    Ok(Vec::new())
}
