//! A host of the model, and what `state.sh` and the other sections would print on it.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_facts::node::{Address, Certificate, Layout, Unit, UnitState};
use hullwright_facts::{Fact, NodeFacts, Origin};
use hullwright_model::document::items;
use hullwright_model::{Machine, Secret};
use hullwright_planner::HostFacts;
use serde_json::Value;

pub use crate::host::pem;
use crate::host::{Host, Kind};

pub const ARGS: &str = "/var/snap/microk8s/current/args";
pub const KUBELITE: &str = "snap.microk8s.daemon-kubelite";
const SERVER: &str = "/var/snap/microk8s/current/certs/server.crt";
const TEMPLATE: &str = "[ alt_names ]\nDNS.1 = kubernetes\nIP.1 = 127.0.0.1\n#MOREIPS\n";

#[derive(Debug)]
pub struct Computer {
    /// Its files, of which those under `written` include the snap's arguments.
    pub disk: Host,
    pub hostname: String,
    pub snap: Option<Snap>,
    /// Our note that a dqlite on loopback is not the cluster's.
    pub joins: bool,
}

#[derive(Debug, Default)]
pub struct Snap {
    pub channel: String,
    pub is_held: bool,
    pub is_stopped: bool,
    /// Since a refresh, which on a control plane its kicker sees to.
    pub has_stale_mounts: bool,
    pub has_newer_calico: bool,
    pub ca: String,
    /// Of a worker, the control plane that it joined through.
    pub upstream: Option<Ipv4Addr>,
    /// Whether its dqlite has left loopback.
    pub is_bound: bool,
    pub csr_template: String,
    pub names: Vec<String>,
    /// Counts its server's certificates.
    pub issued: u8,
    pub tokens: BTreeSet<String>,
}

fn seen<T>(value: T) -> Fact<T> {
    Fact::new(value, Origin::default())
}

impl Snap {
    pub fn version(&self) -> String {
        format!("v{}.2", self.channel.split('/').next().unwrap())
    }

    pub fn sign_anew(&mut self) {
        let names = self.csr_template.lines().filter_map(|line| line.split_once(" = "));
        self.names = names.map(|(_, name)| name.into()).collect();
        self.issued += 1;
    }
}

impl Computer {
    pub fn new(machine: Machine) -> Self {
        let hostname = machine.name.clone();
        Self { disk: Host::new(Kind::PlainVm, machine, ""), hostname, snap: None, joins: false }
    }

    pub fn address(&self) -> Ipv4Addr {
        self.disk.machine.address
    }

    pub fn snap(&mut self) -> &mut Snap {
        self.snap.as_mut().expect("MicroK8s is installed")
    }

    pub fn arguments(&self, program: &str) -> &str {
        self.disk.written.get(&format!("{ARGS}/{program}")).map_or("", |(_, text)| text)
    }

    pub fn set_arguments(&mut self, program: &str, text: String) {
        self.disk.written.insert(format!("{ARGS}/{program}"), (0o660, text));
    }

    /// As the snap's install hook. Gives the launch configuration that it found.
    pub fn install(&mut self, channel: &str, ca: &str) -> Value {
        assert!(self.snap.is_none());
        let launch = self.disk.files.get("/etc/microk8s.yaml");
        let launch: Value = launch.map_or(Value::Null, |it| serde_saphyr::from_str(it).unwrap());
        let stock: [(_, _, &[_]); 2] = [
            ("kubelet", "extraKubeletArgs", &[("--eviction-hard", "\"memory.available<100Mi\"")]),
            (
                "kube-apiserver",
                "extraKubeAPIServerArgs",
                &[
                    ("--authorization-mode", "AlwaysAllow"),
                    ("--feature-gates", "ListFromCacheSnapshot=false"),
                    ("--service-cluster-ip-range", "10.152.183.0/24"),
                ],
            ),
        ];
        for (program, key, stock) in stock {
            let mut flags = BTreeMap::from_iter(stock.iter().copied());
            let extra = launch[key].as_object().into_iter().flatten();
            flags.extend(extra.map(|(flag, value)| (flag.as_str(), value.as_str().unwrap())));
            self.set_arguments(program, flags.iter().map(|(a, b)| format!("{a}={b}\n")).collect());
        }
        let names = items(&launch["extraSANs"]).iter().zip(2..);
        let names =
            names.map(|(name, number)| format!("DNS.{number} = {}\n", name.as_str().unwrap()));
        let csr_template = format!("{TEMPLATE}{}", names.collect::<String>());
        self.snap =
            Some(Snap { channel: channel.into(), ca: pem(ca), csr_template, ..Snap::default() });
        self.snap().sign_anew();
        launch
    }

    /// `members` are those of the dqlite that it belongs to.
    pub fn facts(&self, is_ready: bool, members: &[Ipv4Addr], disabled: &[&str]) -> HostFacts {
        let mut facts = self.disk.facts(String::new());
        let mut sections = BTreeMap::from(crate::changes::sections(&self.disk));
        let mut state = vec!["snapd present".to_owned()];
        let mut node = NodeFacts::default();
        (node.boot_id, node.cpus) = (seen("boot".into()), seen(self.disk.cpus));
        node.hostname = seen(self.hostname.clone());
        node.addresses = seen(vec![Address {
            interface: "eth0".into(),
            ip: self.address().into(),
            prefix_length: 24,
            dynamic: false,
            origin: Origin::default(),
        }]);
        if let Some(snap) = &self.snap {
            let notes = if snap.is_held { "classic,held" } else { "classic" };
            let listens = if snap.is_bound { self.address() } else { Ipv4Addr::LOCALHOST };
            state.extend([
                "installed yes\nlock ha-cluster".into(),
                format!("snap  {}  8355  {}  canonical**  {notes}", snap.version(), snap.channel),
                format!("dqlite {listens}:19001"),
            ]);
            let flags = [
                (self.joins, "joins yes"),
                (is_ready, "ready yes"),
                (is_ready && snap.has_newer_calico, "calico newer"),
                (snap.has_stale_mounts, "lock snapdata-mounts-need-reload"),
                (snap.is_bound, "lock no-cert-reissue"),
            ];
            state.extend(flags.iter().filter(|(is, _)| *is).map(|(_, line)| line.to_string()));
            state.extend(
                snap.upstream.map(|it| format!("lock clustered.lock\nupstream {it}:16443")),
            );
            state.extend(snap.tokens.iter().map(|node| format!("token {node}")));
            if is_ready && self.disk.files.contains_key("/etc/hullwright/microk8s-addons") {
                state.extend(disabled.iter().map(|name| format!("disabled {name}")));
            }
            let member = |address| format!("- Address: {address}:19001\n  ID: 1\n  Role: 0\n");
            sections.extend([
                (
                    if snap.upstream.is_some() { "remote-ca" } else { "ca" },
                    self.disk.ca_file.clone().unwrap_or(snap.ca.clone()),
                ),
                (
                    "admin",
                    format!(
                        "clusters: [{{cluster: {{certificate-authority-data: {}}}}}]",
                        BASE64_STANDARD.encode(&snap.ca)
                    ),
                ),
                ("csr-template", snap.csr_template.clone()),
                ("kube-proxy", "--cluster-cidr=10.1.0.0/16".into()),
                ("dqlite-members", members.iter().map(member).collect()),
                ("stock-containerd", "version = 2\n[metrics]\naddress = \"127.0.0.1:1338\"".into()),
                ("/var/snap/microk8s/current/args/kubelet", self.arguments("kubelet").into()),
                (
                    "/var/snap/microk8s/current/args/kube-apiserver",
                    self.arguments("kube-apiserver").into(),
                ),
            ]);
            node.layout = Layout::MicroK8s;
            let state = seen(if snap.is_stopped { UnitState::Stopped } else { UnitState::Running });
            node.units.insert(KUBELITE.into(), Unit { state, ..Unit::default() });
            let mut certificate = Certificate::default();
            (certificate.name, certificate.names) = (SERVER.into(), snap.names.clone());
            (certificate.der, certificate.not_after) =
                (vec![snap.issued], Some(jiff::Timestamp::MAX));
            node.certificates.push(certificate);
        }
        sections.insert("microk8s", state.join("\n"));
        (facts.node, facts.sections) = (node, Secret::new(sections));
        facts
    }
}
