//! What MicroK8s's plans read from a host.

use std::net::{Ipv4Addr, SocketAddrV4};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{ARGUMENT_FILES, DATA, KUBELET_ARGUMENTS, arguments, calico};
use crate::prelude::*;

const FILES: [(&str, &str); 6] = [
    ("admin", "credentials/client.config"),
    ("ca", "certs/ca.crt"),
    ("remote-ca", "certs/ca.remote.crt"),
    ("csr-template", "certs/csr.conf.template"),
    ("kube-proxy", "args/kube-proxy"),
    ("dqlite-members", "var/kubernetes/backend/cluster.yaml"),
];
const STOCK_CONTAINERD: &str = "/snap/microk8s/current/default-args/containerd-template.toml";

/// Each argument file's section is labelled with its path.
pub fn sections() -> Vec<Section> {
    let mut script = super::script();
    script.text(calico::NEWER).text(include_str!("state.sh"));
    let state = Section::new("microk8s", script.body());
    let mut sections =
        vec![state.of_lines(is_state), Section::file("stock-containerd", STOCK_CONTAINERD)];
    sections.extend(FILES.map(|(label, path)| Section::file(label, &format!("{DATA}/{path}"))));
    sections.extend(ARGUMENT_FILES.map(|path| Section::file(path, path)));
    sections
}

/// A line of `state.sh`.
fn is_state(line: &str) -> bool {
    const NAMES: &str =
        "snapd installed joins lock token dqlite upstream file snap ready calico disabled";
    line.split_once(' ').is_some_and(|(name, _)| NAMES.split(' ').contains(&name))
}

/// A row of `snap list`.
pub struct Snap<'a> {
    pub version: Version,
    /// Whether it came from a file with no assertion, so that the store knows nothing of it.
    pub is_unasserted: bool,
    /// None for one from a file.
    pub tracking: Option<&'a str>,
    is_held: bool,
}

/// A member of dqlite, as this node last heard.
pub struct Peer {
    pub address: Ipv4Addr,
    pub votes: bool,
    /// A spare has no copy of the data.
    pub is_spare: bool,
}

fn ip_of(text: &str) -> Option<Ipv4Addr> {
    Some(*text.trim_matches(['"', '\'']).parse::<SocketAddrV4>().ok()?.ip())
}

impl Microk8sHost for HostFacts {
    fn facts(&self) -> &HostFacts {
        self
    }
}

/// Reads the [`sections`].
pub trait Microk8sHost {
    fn facts(&self) -> &HostFacts;

    /// What `state.sh` printed under this name.
    fn state(&self, name: &'static str) -> impl Iterator<Item = &str> {
        let lines = self.facts().section("microk8s").lines();
        lines.filter_map(move |line| Some(line.strip_prefix(name)?.strip_prefix(' ')?.trim()))
    }

    fn has(&self, name: &'static str) -> bool {
        self.state(name).next().is_some()
    }

    fn has_lock(&self, lock: &str) -> bool {
        self.state("lock").contains(&lock)
    }

    fn is_installed(&self) -> bool {
        self.has("installed")
    }

    /// None if snapd does not have it.
    fn snap(&self) -> Option<Snap<'_>> {
        let row = self.state("snap").next()?.split_whitespace().collect_vec();
        let [version, revision, tracking, .., notes] = row[..] else { return None };
        Some(Snap {
            version: Version::parse(version)?,
            is_unasserted: revision.starts_with('x'),
            tracking: Some(tracking).filter(|it| *it != "-"),
            is_held: notes.split(',').contains(&"held"),
        })
    }

    fn refreshes_itself(&self) -> bool {
        self.snap().is_some_and(|snap| !snap.is_held && !snap.is_unasserted)
    }

    fn is_worker(&self) -> bool {
        self.has_lock("clustered.lock")
    }

    /// Where its dqlite listens, once that is no longer on loopback.
    fn dqlite_address(&self) -> Option<Ipv4Addr> {
        ip_of(self.state("dqlite").next()?).filter(|address| !address.is_loopback())
    }

    /// Whether it has joined another, or been joined.
    fn is_clustered(&self) -> bool {
        let is_bound = self.dqlite_address().is_some() && !self.has_lock("join-in-progress");
        self.is_worker() || self.has_lock("no-cert-reissue") || is_bound
    }

    /// Whether it runs only the cluster that every new or departed node starts by itself.
    fn stands_alone(&self) -> bool {
        self.is_installed() && self.has("joins") && !self.is_clustered()
    }

    fn holds_data(&self) -> bool {
        self.is_installed() && !self.is_worker() && !self.stands_alone()
    }

    fn serves(&self) -> bool {
        self.holds_data() && self.has("ready")
    }

    /// The file of the CA that its kubelet trusts.
    fn ca(&self) -> &str {
        self.facts().section(if self.is_worker() { "remote-ca" } else { "ca" })
    }

    /// The CA that its administrator's kubeconfig trusts.
    fn admin_ca(&self) -> Option<CaBundle> {
        let config = document::read(self.facts().section("admin")).ok()?;
        let encoded = config["clusters"][0]["cluster"]["certificate-authority-data"].as_str()?;
        CaBundle::from_pem(&String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok()?)
    }

    /// The address that its kubelet was told to have.
    fn node_ip(&self) -> Option<Ipv4Addr> {
        arguments::value(self.facts().section(KUBELET_ARGUMENTS), "node-ip")?.parse().ok()
    }

    /// That address, if the host no longer has it.
    fn lost_address(&self) -> Option<Ipv4Addr> {
        self.node_ip().filter(|old| self.has_address(*old) == Some(false))
    }

    /// None if its addresses were not seen.
    fn has_address(&self, address: Ipv4Addr) -> Option<bool> {
        Some(self.facts().node.addresses()?.iter().any(|own| own.ip == address))
    }

    /// The API servers that a worker's proxy knows of.
    fn upstreams(&self) -> Vec<Ipv4Addr> {
        self.state("upstream").filter_map(ip_of).collect()
    }

    /// dqlite writes this list twice a minute, so it may be that far behind.
    fn peers(&self) -> Vec<Peer> {
        let members = document::read(self.facts().section("dqlite-members")).unwrap_or_default();
        let peer = |member: &Value| {
            let role = member["Role"].as_u64().unwrap_or(0);
            let address = ip_of(member["Address"].as_str()?)?;
            Some(Peer { address, votes: role == 0, is_spare: role == 2 })
        };
        items(&members).iter().filter_map(peer).collect()
    }
}
