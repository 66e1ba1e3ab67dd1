//! A cluster that was built by hand, and the file that describes it as it is.

mod keeping;

use std::collections::BTreeMap;
use std::fmt::Write;
use std::net::Ipv4Addr;

use hullwright_facts::node::Authority;
use ipnet::Ipv4Net;
pub(crate) use keeping::keep;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::cluster::{DistributionName, Plugin, Source};
use crate::cluster_file::template::scalar;
use crate::cluster_file::{ClusterFile, check_cluster_name};
use crate::hosts::{Access, HostKey, Login};
use crate::machine::Role;
use crate::observed::{NodeObject, items};
use crate::software::{BUNDLED_VERSIONS, OLDEST_MINOR};
use crate::version::Version;
use crate::{Error, Result};

/// The file's consent to manage hosts whose Kubernetes we did not install.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Adopted {
    /// Only hosts that trust this CA are taken over. See [`fingerprint`].
    pub ca_fingerprint: String,
}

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

pub struct Adoption<'a> {
    /// In place of the cluster's own.
    pub name: Option<&'a str>,
    pub id: &'a str,
    pub config_file: Option<&'a str>,
    pub access: &'a Access,
    pub findings: &'a Findings,
    pub hosts: &'a [FoundHost],
}

/// The SHA-256 of the first certificate in `pem`, in hexadecimal.
pub fn fingerprint(pem: &str) -> Option<String> {
    Some(hex::encode(Sha256::digest(Authority::of(pem)?.certificates().first()?)))
}

impl Adopted {
    /// Whether the cluster's CA is anywhere in `pem`, which may be a bundle.
    pub fn is_in(&self, pem: &str) -> bool {
        let is_it = |der: &Vec<u8>| hex::encode(Sha256::digest(der)) == self.ca_fingerprint;
        Authority::of(pem).is_some_and(|found| found.certificates().iter().any(is_it))
    }
}

/// Why no node of this version can be set up from this source, if none can.
pub fn cannot_install(version: Version, source: &Source) -> Option<String> {
    match source {
        Source::Assembled if !BUNDLED_VERSIONS.contains(&version.to_string().as_str()) => {
            Some(format!("the bundle has only Kubernetes {}", BUNDLED_VERSIONS.join(" and ")))
        }
        _ if version.minor < OLDEST_MINOR => {
            Some(format!("hullwright installs Kubernetes 1.{OLDEST_MINOR} and later"))
        }
        _ => None,
    }
}

impl FoundHost {
    /// None for a Node that has no IPv4 address. `like` gives the port.
    pub fn of(name: &str, node: &NodeObject, like: &Login) -> Option<Self> {
        let addresses = items(&node.0["status"]["addresses"]).iter();
        let internal = addresses.filter(|entry| entry["type"] == "InternalIP");
        let address: Ipv4Addr =
            internal.filter_map(|it| it["address"].as_str()?.parse().ok()).next()?;
        let is = |role: &str| node.label(&format!("node-role.kubernetes.io/{role}")).is_some();
        Some(Self {
            name: name.into(),
            role: if is("control-plane")
                || is("master")
                || node.label("node.kubernetes.io/microk8s-controlplane").is_some()
            {
                Role::ControlPlane
            } else {
                Role::Worker
            },
            address,
            login: Login { address: address.to_string(), port: like.port, user: None },
            host_key: None,
        })
    }

    fn entry(&self) -> String {
        let mut fields = vec![("address", self.login.to_string()), ("name", self.name.clone())];
        let address = self.address.to_string();
        fields.extend((self.login.address != address).then_some(("privateAddress", address)));
        fields.extend(self.host_key.iter().map(|key| ("hostKey", key.to_string())));
        let lines: Vec<_> =
            fields.iter().map(|(key, it)| format!("{key}: {}", scalar(it))).collect();
        format!("\n      - {}", lines.join("\n        "))
    }
}

impl Adoption<'_> {
    pub fn name(&self) -> &str {
        let own = Some(self.findings.name.as_str()).filter(|it| check_cluster_name(it).is_ok());
        self.name.or(own).unwrap_or("adopted")
    }

    /// `path` is only for messages.
    pub fn file(&self, path: &str) -> Result<ClusterFile> {
        let parse = |with_ranges| ClusterFile::parse(path, self.text(with_ranges).as_bytes());
        // A network that is not ours may have ranges that ours could not.
        let without_ranges = |error| match self.findings.plugin {
            None | Some(Plugin::None) => parse(false),
            _ => Err(error),
        };
        parse(true).or_else(without_ranges).map_err(|error: Error| {
            Error::failed(format!("this cluster cannot be described in a cluster file: {error}"))
                .hint("`hullwright doctor --host` examines it all the same")
        })
    }

    fn pools(&self) -> String {
        let usual = |role| if role == Role::ControlPlane { "master" } else { "worker" };
        let mut pools = BTreeMap::<(Role, &str), String>::new();
        for host in self.hosts {
            let pool = self.findings.pools.get(&host.name).map_or(usual(host.role), String::as_str);
            pools.entry((host.role, pool)).or_default().push_str(&host.entry());
        }
        if pools.keys().all(|(role, _)| *role == Role::ControlPlane) {
            pools.insert((Role::Worker, usual(Role::Worker)), " []".into());
        }
        let pool = |((role, name), hosts): ((Role, &str), String)| {
            format!("  - name: {}\n    role: {}\n    hosts:{hosts}\n", scalar(name), role.as_str())
        };
        pools.into_iter().map(pool).collect()
    }

    fn text(&self, with_ranges: bool) -> String {
        let Findings { version, source, ca_fingerprint, pod_cidr, service_cidr, plugin, .. } =
            self.findings;
        let block = |indent: &str, fields: &[(&str, Option<String>)]| {
            let mut text = String::new();
            for (key, value) in fields.iter().filter_map(|(key, it)| Some((key, it.as_ref()?))) {
                let _ = write!(text, "\n{indent}{key}: {}", scalar(value));
            }
            if text.is_empty() { " {}".into() } else { text }
        };
        let Access { user, identity_file, bastion, .. } = self.access;
        let ssh = block("    ", &[("configFile", self.config_file.map(String::from))]);
        let access = block(
            "  ",
            &[
                ("user", user.clone()),
                ("identityFile", identity_file.clone()),
                ("bastion", bastion.as_ref().map(Login::to_string)),
            ],
        );
        let range =
            |range: &Option<Ipv4Net>| range.filter(|_| with_ranges).map(|it| it.to_string());
        let network = block(
            "  ",
            &[
                ("podCidr", range(pod_cidr)),
                ("serviceCidr", range(service_cidr)),
                ("plugin", plugin.map(|plugin| plugin.as_str().into())),
            ],
        );
        let software = source.as_ref().map_or_else(String::new, |source| {
            let source = if *source == Source::Upstream { "upstream" } else { "bundle" };
            format!("# For the hosts that you add.\nsoftware:\n  source: {source}\n")
        });
        let version = scalar(&self.findings.own_version.clone().unwrap_or(version.to_string()));
        let (distribution, fields) = (self.findings.distribution.as_str(), &self.findings.fields);
        let pools = self.pools();
        let (name, id, ca) = (scalar(self.name()), scalar(self.id), scalar(ca_fingerprint));
        format!(
            "\
# Written by `hullwright adopt`. `hullwright plan` shows what would make this cluster reboot-proof.
apiVersion: hullwright/v1
kind: Cluster
name: {name}
# Tells this cluster from any other of the same name. Keep it.
id: {id}
# Hosts that already trust this CA keep their own software and configuration.
adopted:
  caFingerprint: {ca}

provider:
  ssh:{ssh}
access:{access}

distribution: {distribution}
version: {version}
{software}{fields}
network:{network}

pools:
{pools}"
        )
    }
}
