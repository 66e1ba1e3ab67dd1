//! A cluster that was built by hand, as it is found.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;

use ipnet::Ipv4Net;

use crate::Role;
use crate::cluster::{DistributionName, Plugin, Source};
use crate::hosts::{HostKey, Login};
use crate::software::{BUNDLED_VERSIONS, OLDEST_MINOR};
use crate::version::Version;

/// What a distribution finds a running cluster to be.
#[derive(Debug, Clone)]
pub struct Findings {
    pub name: String,
    pub version: Version,
    /// None where `software.source` does not apply.
    pub source: Option<Source>,
    pub ca_fingerprint: String,
    pub pod_cidr: Option<Ipv4Net>,
    pub service_cidr: Option<Ipv4Net>,
    /// None where `network.plugin` does not apply.
    pub plugin: Option<Plugin>,
    /// What hullwright cannot do for this cluster, and what else the user should know.
    pub notes: Vec<String>,
    pub distribution: DistributionName,
    /// The distribution's own version, where that is not Kubernetes' exact one.
    pub own_version: Option<String>,
    /// By node. The others go into `master` or `worker`.
    pub pools: BTreeMap<String, String>,
    /// More top-level fields, as YAML that ends with a line break.
    pub fields: String,
}

#[derive(Debug, Clone)]
pub struct FoundHost {
    pub name: String,
    pub role: Role,
    /// The Node's own.
    pub address: Ipv4Addr,
    pub login: Login,
    pub host_key: Option<HostKey>,
}

/// Why no node of this version can be set up from this source, if none can.
pub fn cannot_install(version: Version, source: &Source) -> Option<String> {
    let is_bundled = BUNDLED_VERSIONS.contains(&version.to_string().as_str());
    let (bundled, is_old) = (BUNDLED_VERSIONS.join(" and "), version.minor < OLDEST_MINOR);
    match source {
        Source::Assembled if !is_bundled => {
            Some(format!("the bundle has only Kubernetes {bundled}"))
        }
        _ => is_old.then(|| format!("hullwright installs Kubernetes 1.{OLDEST_MINOR} and later")),
    }
}
