//! One revision of a release, as the labels of Helm's Secret tell it.

use std::io::Read;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::document;
use k8s_openapi::api::core::v1;

use super::Install;
use crate::k8s::{Meta, ObjectMeta};
use crate::prelude::*;

const CLUSTER: &str = "hullwright/cluster";
const DIGEST: &str = "hullwright/digest";
/// Helm hands labels on to the next revision, whoever makes it. This one gives that away.
const NUMBER: &str = "hullwright/revision";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Revision {
    pub name: String,
    pub namespace: String,
    pub number: u64,
    /// Helm's word, such as `deployed`, `failed` or `pending-upgrade`.
    pub status: String,
    digest: String,
    /// All that Helm keeps of it, encoded.
    stored: Secret<Vec<u8>>,
    cluster_id: String,
    made_as: String,
}

impl Revision {
    /// Lists those that are installed, whoever made them.
    pub const DEPLOYED: &str = "/api/v1/secrets?labelSelector=owner%3Dhelm,status%3Ddeployed";
    pub const OURS: &str =
        "/api/v1/secrets?labelSelector=owner%3Dhelm,hullwright%2Fcluster,status!%3Dsuperseded";

    /// The API path that lists a release's revisions, whoever made them.
    pub fn list_path(namespace: &str, name: &str) -> String {
        format!("/api/v1/namespaces/{namespace}/secrets?labelSelector=owner%3Dhelm,name%3D{name}")
    }

    pub fn path(&self) -> String {
        let Self { name, namespace, number, .. } = self;
        format!("/api/v1/namespaces/{namespace}/secrets/sh.helm.release.v1.{name}.v{number}")
    }

    /// Oldest first.
    pub fn all(secrets: &[v1::Secret]) -> Vec<Self> {
        let read = |v1::Secret { metadata, data, .. }: &v1::Secret| {
            let label = |key: &str| metadata.label(key).unwrap_or_default();
            let stored = data.as_ref().and_then(|data| data.get("release").cloned());
            Some(Self {
                name: label("name").into(),
                namespace: metadata.namespace.clone()?,
                number: label("version").parse().ok()?,
                status: label("status").into(),
                digest: label(DIGEST).into(),
                stored: Secret::new(stored.unwrap_or_default().0),
                cluster_id: label(CLUSTER).into(),
                made_as: label(NUMBER).into(),
            })
        };
        secrets.iter().filter_map(read).sorted_by_key(|revision| revision.number).collect()
    }

    /// Of the releases that are installed.
    pub fn newest_of_each(secrets: &[v1::Secret]) -> Vec<Self> {
        let all = Self::all(secrets).into_iter();
        let keyed = all.map(|it| ((it.namespace.clone(), it.name.clone()), it));
        let newest = keyed.collect::<BTreeMap<_, _>>().into_values();
        newest.filter(|revision| revision.status != "uninstalled").collect()
    }

    /// The one to roll back to. None if the release has never worked, or is being removed.
    pub fn last_good(history: &[Self]) -> Option<&Self> {
        let newest = |status: &str| history.iter().rfind(|revision| revision.status == status);
        history.last().filter(|last| !last.status.starts_with("uninstall"))?;
        newest("deployed").or_else(|| newest("superseded"))
    }

    /// The one that Helm would upgrade from, once what is pending has been settled.
    pub fn base(history: &[Self]) -> Option<&Self> {
        let good = Self::last_good(history)?;
        let settled = history.iter().rfind(|revision| !revision.is_pending());
        if good.status == "deployed" { Some(good) } else { settled }
    }

    /// What it has made, its hooks aside. Some may hold secrets.
    pub fn objects(&self) -> Secret<Vec<Value>> {
        let manifest = decode(self.stored.reveal()).map(|it| it.manifest).unwrap_or_default();
        let documents =
            document::split(&manifest).into_iter().filter_map(|it| document::read(it).ok());
        Secret::new(documents.filter(|it| it["metadata"]["name"].is_string()).collect())
    }

    pub fn is_pending(&self) -> bool {
        self.status.starts_with("pending-")
    }

    pub(crate) fn made(&self, object: &ObjectMeta) -> bool {
        super::belongs(object, &self.namespace, &self.name)
    }

    pub fn is(&self, release: &Release) -> bool {
        (&self.name, &self.namespace) == (&release.name, &release.namespace)
    }

    pub fn is_of(&self, cluster_id: &str) -> bool {
        self.cluster_id == cluster_id
    }

    pub(crate) fn was_made_from(&self, install: &Install) -> bool {
        let (written, filled) = (&install.release.values, install.values.reveal());
        self.digest == *install.earlier_digest.reveal()
            || self.digest == install.digest && has_secrets(self.stored.reveal(), written, filled)
    }

    pub fn is_as_we_left_it(&self) -> bool {
        self.made_as == self.number.to_string()
    }

    /// The patch by which a rollback of ours stops looking like someone's edit.
    pub fn claim(&self) -> Value {
        json!({"metadata": {"labels": {NUMBER: self.number.to_string()}}})
    }

    /// The patch by which it stops counting as ours.
    pub fn disclaim() -> Value {
        json!({"metadata": {"labels": {CLUSTER: null, DIGEST: null, NUMBER: null}}})
    }
}

impl Install {
    /// For `helm --labels`, on the revision of this number.
    pub fn labels(&self, number: u64) -> String {
        format!("{CLUSTER}={},{DIGEST}={},{NUMBER}={number}", self.cluster_id, self.digest)
    }
}

/// Helm's Secret holds at most 1 MiB, compressed.
const SIZE_LIMIT: u64 = 64 * 1024 * 1024;

/// Secrets are compared with the values that Helm keeps, since a digest of one in a label would let
/// its readers guess it. Whether `stored`, the `release` of Helm's Secret, has each secret that `filled` has in place of
/// a reference in `written`.
fn has_secrets(stored: &[u8], written: &Value, filled: &Value) -> bool {
    written == filled || decode(stored).is_some_and(|it| agrees(&it.config, written, filled))
}

#[derive(Deserialize)]
struct Stored {
    #[serde(default)]
    config: Value,
    #[serde(default)]
    manifest: String,
}

fn decode(stored: &[u8]) -> Option<Stored> {
    // Helm encodes it once more than the API does.
    let compressed = BASE64_STANDARD.decode(stored).ok()?;
    let mut json = Vec::new();
    flate2::read::GzDecoder::new(&compressed[..]).take(SIZE_LIMIT).read_to_end(&mut json).ok()?;
    serde_json::from_slice(&json).ok()
}

/// Values files may have added to what is found.
fn agrees(found: &Value, written: &Value, filled: &Value) -> bool {
    match filled {
        _ if written == filled => true,
        Value::Object(all) => all.iter().all(|(key, it)| agrees(&found[key], &written[key], it)),
        Value::Array(all) => (0..all.len()).all(|at| agrees(&found[at], &written[at], &all[at])),
        secret => found == secret,
    }
}
