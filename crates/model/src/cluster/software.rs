//! Where a cluster's software comes from.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::{Cluster, Given, Transient};
use crate::{Error, Result, Secret};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Software {
    pub source: Source,
    pub mirrors: Mirrors,
    pub proxy: Option<Given>,
    pub no_proxy: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub probe_image: Option<String>,
    /// Snaps and their assertions, in place of the store's. These paths start at the cluster file.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub snaps: Vec<String>,
    /// Archives that every node loads before it joins.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<String>,
    /// How ready a release must be, where `version` names a channel other than the stable one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub risk: Option<String>,
    /// Where each of the listed files lies, and its digest, once they have been read.
    #[serde(skip)]
    pub located: Transient<BTreeMap<String, (PathBuf, String)>>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// The bundle that we assemble from conda-forge's and Debian's packages.
    #[default]
    Assembled,
    /// Upstream's files, which we send to the nodes.
    Archive(ArchivePlace),
    /// Upstream's packages and images, which each node downloads.
    Upstream,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum ArchivePlace {
    /// A file of `hullwright bundle`, by its path from the cluster file.
    File(String),
    /// This machine downloads them into its cache.
    Cache,
}

impl Source {
    pub const FETCHED: Self = Self::Archive(ArchivePlace::Cache);
}

/// Each address has a scheme and no final slash.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Mirrors {
    pub apt: Option<String>,
    pub rpm: Option<String>,
    pub key_fingerprint: Option<String>,
    pub registry: Option<String>,
    pub files: Option<String>,
}

impl Mirrors {
    /// Where to get a file that upstream serves at `https://HOST/PATH`, given as `HOST/PATH`.
    pub fn file(&self, place: &str) -> String {
        format!("{}/{place}", self.files.as_deref().unwrap_or("https:/"))
    }

    /// The root of the mirror's registry API. Its path, if it has one, is a prefix of each name.
    pub fn registry_api(&self) -> Option<String> {
        let (scheme, rest) = self.registry.as_deref()?.split_once("://")?;
        let (host, prefix) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        Some(format!("{scheme}://{host}/v2{prefix}"))
    }
}

/// A proxy's address, which may hold a password, and what is reached without it.
#[derive(Debug, Clone)]
pub struct Proxy {
    pub url: Secret<String>,
    pub exceptions: Vec<String>,
}

impl Proxy {
    /// Whether a host is among the exceptions: by name, by domain or by range.
    pub fn spares(&self, host: &str) -> bool {
        let address = host.parse::<std::net::Ipv4Addr>().ok();
        self.exceptions.iter().any(|exception| {
            let domain = exception.trim_start_matches('.');
            let range = exception.parse::<ipnet::Ipv4Net>().ok().zip(address);
            host.strip_suffix(domain).is_some_and(|start| start.is_empty() || start.ends_with('.'))
                || range.is_some_and(|(range, address)| range.contains(&address))
        })
    }
}

impl Software {
    pub const PROXY_HINT: &str = "write it as http://HOST:PORT or http://USER:PASSWORD@HOST:PORT, \
                                  with the password's punctuation percent-encoded";

    /// Also keeps out every character that a shell or systemd would take for more than text.
    pub fn is_proxy(url: &str) -> bool {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-._~%!*+,;=:@[]".contains(c);
        let rest = url.strip_prefix("http://").or(url.strip_prefix("https://"));
        let rest = rest.unwrap_or_default().trim_end_matches('/');
        let is_whole = !rest.is_empty() && !rest.ends_with(['@', ':']);
        is_whole && rest.chars().all(is_plain) && rest.matches('@').count() <= 1
    }
}

impl Cluster {
    /// Whether nodes can be expected to get an image from upstream's registries.
    pub fn pulls_images(&self) -> bool {
        let has_way = self.host_links().is_some_and(|it| it.uplink || it.image_cache.is_some());
        self.software.source == Source::Upstream
            || self.software.source == Source::FETCHED && has_way
    }

    /// Needs the secrets to have been loaded.
    pub fn proxy(&self) -> Result<Option<Proxy>> {
        let Some(given) = &self.software.proxy else { return Ok(None) };
        let url = self.secrets.text(given)?.trim_start_matches('\u{feff}').trim();
        if !Software::is_proxy(url) {
            return Err(Error::usage("the secret of software.proxy is not a proxy's address")
                .hint(Software::PROXY_HINT));
        }
        let network = &self.network;
        let ranges = [Some(network.pod_cidr), Some(network.service_cidr), network.machine_cidr];
        let own = ["localhost", "127.0.0.1", ".svc", ".cluster.local", ".hullwright.internal"];
        let mut exceptions = Vec::from(own.map(String::from));
        exceptions.extend(ranges.iter().flatten().map(ToString::to_string));
        exceptions.extend_from_slice(&self.software.no_proxy);
        Ok(Some(Proxy { url: Secret::new(url.into()), exceptions }))
    }
}
