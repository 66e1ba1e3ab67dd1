//! What a resource's description says of its state and its owner.

use hullwright_model::{Error, sha256};
use serde_json::Value;

use super::ids::{self, same};
use crate::cloud::services::is_service_name;
use crate::cloud::{Found, Json, Kind, tags};

pub fn found(kind: &'static Kind, body: Value) -> Found {
    let key = kind.key(tag(&body, tags::RESOURCE).unwrap_or(body.text("name")));
    let pairs = body["tags"].as_object().into_iter().flatten();
    let tags = tags::of(pairs.map(|(name, value)| (name.as_str(), value.text(""))));
    Found::new(key, id_of(&body), tags, body)
}

/// In one spelling, since Azure's providers differ on the letter case of ids.
pub fn id_of(body: &Value) -> String {
    body.text("id").to_lowercase()
}

pub fn tag<'a>(body: &'a Value, name: &str) -> Option<&'a str> {
    body["tags"][name].as_str()
}

pub fn state(body: &impl Json) -> &str {
    body.text("properties/provisioningState")
}

/// An id may be longer than a tag.
pub fn seal(id: &str) -> String {
    format!("{:.16}", sha256(id.to_lowercase()))
}

/// The cluster that made it, if any. A copy bears the original's tags, but has another name or is
/// in another group; the first release sealed nothing. One that took the original's place was
/// restored: a disk from no image, or a machine with no login of its own.
pub fn maker(body: &Value) -> Option<&str> {
    let is_named = tag(body, tags::RESOURCE).is_some_and(|it| same(it, body.text("name")));
    let is_in_place = tag(body, tags::SEAL).is_none_or(|it| it == seal(body.text("id")));
    let it = &body["properties"];
    let is_restored =
        is_restored_disk(body) || it["storageProfile"].is_object() && it["osProfile"].is_null();
    tag(body, tags::CLUSTER).filter(|_| is_named && is_in_place && !is_restored)
}

/// Whether it is a disk, and not one that a machine made of its image.
pub fn is_restored_disk(body: &Value) -> bool {
    body.filled("properties/creationData/createOption").is_some_and(|it| it != "FromImage")
}

/// Whether it is as cloud-provider-azure or the disk driver makes them. The first names things by
/// the cluster's id. The second names a disk as its volume, and makes it empty or clones another.
pub fn is_controllers(found: &Found, cluster_id: &str) -> bool {
    let name = found.text("name");
    if found.is_a(&ids::VOLUME) {
        let creation = found.at("properties/creationData");
        let is_clone = creation.text("sourceResourceId").to_lowercase().contains("/disks/pvc-");
        return found.tag("kubernetes.io-created-for-pv-name").is_none_or(|it| same(it, name))
            && (creation["createOption"] == "Empty" || is_clone && name.starts_with("pvc-"));
    }
    let Some(rest) = name.strip_prefix(cluster_id) else { return false };
    if found.is_a(&ids::BALANCER) {
        return matches!(rest, "" | "-internal");
    }
    let from_range = found.filled("properties/publicIPPrefix/id").is_some();
    match Vec::from_iter(rest.splitn(3, '-'))[..] {
        ["", service] | ["", service, "IPv6"] => is_service_name(service),
        ["", service, _] => from_range && is_service_name(service),
        _ => false,
    }
}

pub fn name_taken(body: &Value) -> Error {
    let (id, cluster_id) = (body.text("id"), tag(body, tags::ID).unwrap_or_default());
    Error::failed(match maker(body) {
        Some(cluster) => format!("{id} belongs to the cluster {cluster} with id {cluster_id}"),
        None => format!("{id} exists, and hullwright did not make it"),
    })
    .hint("give the cluster or the pool another name, or choose a group with provider.azure.resourceGroup")
}

/// The ids of all resources that a description points to.
pub fn references(body: &Value) -> Vec<&str> {
    match body {
        Value::Array(items) => items.iter().flat_map(references).collect(),
        Value::Object(fields) => {
            let own = ["id", "managedBy"].into_iter().filter_map(|name| body.filled(name));
            own.map(ids::top_of).chain(fields.values().flat_map(references)).collect()
        }
        _ => Vec::new(),
    }
}
