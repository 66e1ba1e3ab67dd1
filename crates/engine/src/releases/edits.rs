//! What has been done to a release's objects behind Helm's back. Changes nothing.

use std::collections::BTreeMap;

use futures::{StreamExt, stream};
use hullwright_model::document::merge;
use hullwright_model::{Cluster, Result};
use hullwright_planner::data::{kinds_path, object_path};
use hullwright_planner::releases::Revision;
use serde_json::{Value, json};

use crate::{Api, Observation};

const OBJECTS_AT_ONCE: usize = 8;
/// How people's tools name themselves. A field that a controller has taken, as an autoscaler takes
/// `replicas`, is no drift: it would only take it again.
const BY_HAND: [&str; 7] = ["kubectl", "oc\"", "k9s", "curl", "Mozilla", "node-fetch", "dashboard"];

/// By the path of each declared release's revision.
pub async fn find_edits(
    cluster: &Cluster,
    seen: &Observation,
) -> Result<BTreeMap<String, Vec<String>>> {
    let (Ok(facts), Ok(api)) = (&seen.api, seen.observer.client()) else {
        return Ok(BTreeMap::new());
    };
    let (mut found, mut kinds) = (BTreeMap::new(), BTreeMap::new());
    for revision in Revision::newest_of_each(&facts.list(Revision::OURS)?) {
        if !cluster.releases.iter().any(|release| revision.is(release)) {
            continue;
        }
        let (objects, mut located) = (revision.objects(), Vec::new());
        // These two end, and may then be removed.
        for object in
            objects.reveal().iter().filter(|it| it["kind"] != "Job" && it["kind"] != "Pod")
        {
            let text = |pointer: &str| {
                object.pointer(pointer).and_then(Value::as_str).filter(|it| !it.is_empty())
            };
            let [version, kind, name] =
                ["/apiVersion", "/kind", "/metadata/name"].map(|it| text(it).unwrap_or_default());
            if !kinds.contains_key(version) {
                kinds
                    .insert(version.to_owned(), api.get(&kinds_path(version)).await.ok().flatten());
            }
            let namespace = text("/metadata/namespace").unwrap_or(&revision.namespace);
            let path = kinds[version]
                .as_ref()
                .and_then(|it| object_path(it, version, kind, namespace, name));
            located.extend(path.map(|path| (path, format!("{kind} {name}"), object)));
        }
        let judge = async |(path, called, object): &(String, String, &Value)| {
            // One that cannot be asked about just now must not hold up the plan that would fix that.
            Some(format!("{called} {}", edit_of(api, path, object, &revision).await.ok()??))
        };
        let edits =
            stream::iter(&located).map(judge).buffered(OBJECTS_AT_ONCE).collect::<Vec<_>>().await;
        found.insert(revision.path(), edits.into_iter().flatten().collect());
    }
    Ok(found)
}

/// The server is asked what Helm's own apply would do, as only it knows the defaults and units.
async fn edit_of(api: &Api, path: &str, object: &Value, of: &Revision) -> Result<Option<String>> {
    let Some(live) = api.get::<Value>(path).await? else {
        return Ok(Some("has been deleted".into()));
    };
    let mut object = object.clone();
    let marks = json!({"metadata": {
        "labels": {"app.kubernetes.io/managed-by": "Helm"},
        "annotations": {"meta.helm.sh/release-name": of.name, "meta.helm.sh/release-namespace": of.namespace},
    }});
    merge(&mut object, &marks);
    Ok(match api.try_apply(path, "helm", &object).await? {
        Ok(applied) => {
            let applied: Value = serde_json::from_str(&applied).unwrap_or_default();
            let is_same_version =
                applied["metadata"]["resourceVersion"] == live["metadata"]["resourceVersion"];
            (is_same_version && declared(applied) != declared(live))
                .then(|| "has been edited".into())
        }
        Err(status) => {
            let causes = status.details.iter().flat_map(|details| &details.causes);
            let mut by_hand = causes.filter(|it| {
                BY_HAND.iter().any(|tool| it.message.contains(&format!("with \"{tool}")))
            });
            by_hand.next().map(|cause| format!("has been edited at {}", cause.field))
        }
    })
}

fn declared(mut object: Value) -> Value {
    merge(
        &mut object,
        &json!({"status": null, "metadata": {"managedFields": null, "generation": null}}),
    );
    object
}
