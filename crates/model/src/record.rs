//! What was applied, and what we own. Copies live with the provider, on each control plane's
//! disk and in a Secret; the one with the highest serial counts.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::hosts::KnownHost;
use crate::machine::MachineSpec;
use crate::{Context, Error, Result};
use crate::{SecretSource, Source};

/// Earlier formats lack fields that have a default, and are read as they are.
const FORMAT: u32 = 3;
/// Written where it holds everything, so that a teammate's older hullwright still reads it.
const FORMAT_WITHOUT_SAFEGUARDS: u32 = 2;

pub const PATH_ON_NODE: &str = "/var/lib/hullwright/record.json";
const SECRET_NAME: &str = "hullwright-record";
/// A Secret holds 1 MiB.
const SECRET_LIMIT: usize = 1000 * 1024;
pub const SECRET_KEY: &str = "record.json";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    pub serial: u64,
    /// True once a control plane has run, so that there is data to lose.
    pub established: bool,
    /// The cluster file, as it was written.
    pub file: String,
    pub cluster: Cluster,
    /// The nodes that are ours. Each is listed before its machine is created.
    pub nodes: Vec<MachineSpec>,
    /// Those of the nodes that are the user's own machines.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hosts: Vec<KnownHost>,
}

impl Record {
    pub fn new(
        serial: u64,
        established: bool,
        file: &str,
        cluster: &Cluster,
        mut nodes: Vec<MachineSpec>,
    ) -> Self {
        nodes.sort_by(|a, b| a.name.cmp(&b.name));
        let Cluster { safeguards, security, backups, .. } = cluster;
        let is_plain = safeguards.is_default()
            && security.is_default()
            && backups.is_none()
            && cluster.software.source != Source::FETCHED
            && SecretSource::all_in(&json!(cluster)).iter().all(SecretSource::is_secret)
            && cluster.host_links().is_none_or(|it| it.has_only_uplink())
            && cluster.pools.iter().all(|pool| pool.hooks.is_empty())
            && !cluster.releases.iter().any(|release| release.is_own());
        let format = if is_plain { FORMAT_WITHOUT_SAFEGUARDS } else { FORMAT };
        let (file, cluster) = (file.into(), cluster.clone());
        Self { format, serial, established, file, cluster, nodes, hosts: Vec::new() }
    }

    pub fn parse(text: &str) -> Result<Self> {
        check_format(text, FORMAT, "the cluster's record")?;
        serde_json::from_str(text).context("the cluster's record is damaged")
    }

    /// The newest of the copies. A damaged one is passed over, and fixed by the next `apply`.
    pub fn newest<'a>(copies: impl IntoIterator<Item = &'a str>) -> Result<Option<Self>> {
        let mut records = Vec::new();
        for copy in copies {
            check_format(copy, FORMAT, "the cluster's record")?;
            records.extend(Self::parse(copy));
        }
        Ok(records.into_iter().max_by_key(|record| (record.serial, record.file.len())))
    }

    /// Whether it is only what a cloud's tags say, with no file and no pools.
    pub fn is_outline(&self) -> bool {
        self.serial == 0
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a record has only text keys") + "\n"
    }

    pub fn lists(&self, node: &str) -> bool {
        self.nodes.iter().any(|listed| listed.name == node)
    }

    /// The Secret that holds it. What has to go to make it fit goes: first the indentation, then
    /// the file. One that is still too large stays in the other copies only.
    pub fn to_secret(&self) -> Option<Value> {
        let compact = |it: &Self| serde_json::to_string(it).expect("a record has only text keys");
        let fitting = |text: String| (text.len() <= SECRET_LIMIT).then_some(text);
        let text = fitting(self.to_json()).or_else(|| fitting(compact(self)));
        let text =
            text.or_else(|| fitting(compact(&Self { file: String::new(), ..self.clone() })))?;
        Some(json!({
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": {"name": SECRET_NAME, "namespace": "kube-system"},
            "type": "hullwright/record",
            "data": {SECRET_KEY: BASE64_STANDARD.encode(text)},
        }))
    }

    /// Whether both describe the same cluster. Comments and order in the file do not count.
    pub fn agrees_with(&self, other: &Self) -> bool {
        (self.established, &self.cluster, &self.nodes, &self.hosts)
            == (other.established, &other.cluster, &other.nodes, &other.hosts)
    }
}

pub fn secret_path() -> String {
    format!("/api/v1/namespaces/kube-system/secrets/{SECRET_NAME}")
}

/// Refuses what a later release wrote, rather than misread it.
pub fn check_format(text: &str, known: u32, what: &str) -> Result<()> {
    #[derive(Deserialize)]
    struct Versioned {
        format: u32,
    }
    match serde_json::from_str(text) {
        Ok(Versioned { format }) if format > known => Err(Error::failed(format!(
            "{what} has format {format}, and this hullwright reads up to {known}"
        ))
        .hint("a newer hullwright wrote it; upgrade this one")),
        _ => Ok(()),
    }
}
