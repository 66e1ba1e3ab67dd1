//! One machine of the model. It follows the lines of a script that a later probe would notice.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_facts::node::{CaBundle, Kubeconfig, SwapEntry, SwapKind, Unit, UnitState};
use hullwright_facts::{Fact, NodeFacts, Origin, Why};
use hullwright_model::software::{Image, PROGRAMS};
use hullwright_model::{DistributionName, Identity, Machine, Power, Role, Script, Secret, record};
use hullwright_planner::{BundleFile, HostFacts, Job, Probed};
use sha2::{Digest, Sha256};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Kind {
    /// With the software preloaded, and without CAP_SYS_RESOURCE.
    Container,
    /// With containerd, and with swap on.
    PlainVm,
}

#[derive(Debug)]
pub struct Host {
    pub machine: Machine,
    pub cut_off: bool,
    /// The labels of the sections that its probe fails to read. See [`Host::sections`].
    pub unknown: BTreeSet<&'static str>,
    pub cpus: u32,
    pub ca: Option<String>,
    /// What `ca.crt` holds, if that is not the `ca` that the node was set up with.
    pub ca_file: Option<String>,
    pub kept_ca: Option<String>,
    pub has_etcd: bool,
    pub files: BTreeMap<String, String>,
    pub written: crate::changes::Written,
    /// The commands that have run and still have their effect.
    pub commands: BTreeSet<String>,
    kind: Kind,
    /// The version of its control plane's manifests.
    pub servers: Option<String>,
    software: Vec<(BundleFile, String)>,
}

pub fn pem(name: &str) -> String {
    let encoded = BASE64_STANDARD.encode(name);
    format!("-----BEGIN CERTIFICATE-----\n{encoded}\n-----END CERTIFICATE-----\n")
}

impl Host {
    /// The DER of a control plane's certificate, which never expires.
    pub const CERTIFICATE: &[u8] = b"der";

    pub fn new(kind: Kind, machine: Machine, preload: &str) -> Self {
        let all =
            PROGRAMS.map(BundleFile::Program).into_iter().chain(Image::ALL.map(BundleFile::Image));
        let software =
            all.filter(|_| kind == Kind::Container).map(|file| (file, preload.into())).collect();
        let (files, commands) = Default::default();
        Self {
            machine,
            cut_off: false,
            unknown: BTreeSet::new(),
            cpus: 2,
            ca: None,
            ca_file: None,
            kept_ca: None,
            has_etcd: false,
            files,
            written: Default::default(),
            commands,
            kind,
            servers: None,
            software,
        }
    }

    pub fn answers(&self) -> bool {
        self.machine.power == Power::On && !self.cut_off
    }

    /// All that can be made `unknown`.
    pub fn sections(distribution: DistributionName) -> Vec<&'static str> {
        hullwright_planner::probe::labels(hullwright_distros::of(distribution))
    }

    /// What an observation has of a host with these facts.
    pub fn probed(&self, facts: HostFacts) -> Result<Probed, String> {
        static ALL: LazyLock<Vec<&str>> =
            LazyLock::new(|| DistributionName::ALL.map(Host::sections).concat());
        assert!(self.unknown.iter().all(|label| ALL.contains(label)), "{:?}", self.unknown);
        let failures = self.unknown.iter().map(|label| Why::new(label, "it failed"));
        self.answers()
            .then(|| failures.fold(facts.into(), Probed::lacking))
            .ok_or("no answer".into())
    }

    pub fn receive(&mut self, file: BundleFile, version: &str) {
        self.software.retain(|(old, _)| *old != file || matches!(file, BundleFile::Image(_)));
        self.software.push((file, version.into()));
    }

    pub fn version_of(&self, program: &'static str) -> String {
        self.software
            .iter()
            .find(|(file, _)| *file == BundleFile::Program(program))
            .unwrap()
            .1
            .clone()
    }

    pub fn run(&mut self, job: &Job, script: &Script) {
        // One that it lists, and neither writes nor edits below, is withdrawn.
        let mut withdrawn = BTreeSet::from_iter(script.files());
        let mut lines = script.body().lines();
        while let Some(line) = lines.next() {
            if let Some((command, end)) =
                line.strip_prefix("put ").and_then(|it| it.split_once(" <<"))
            {
                let path = shlex::split(command).unwrap().remove(0);
                let content = lines.by_ref().take_while(|line| *line != end.trim_matches('\''));
                withdrawn.remove(&path);
                self.files.insert(path, content.flat_map(|line| [line, "\n"]).collect());
                continue;
            }
            if let Some(path) = line.strip_prefix("claim ") {
                withdrawn.retain(|listed| *listed != path);
            } else if let Some(path) = line.strip_prefix("rm -f ") {
                self.files.remove(path);
            }
            self.commands.insert(line.into());
        }
        self.files.retain(|path, _| !withdrawn.contains(path));
        crate::changes::job_ended(self, job);
    }

    fn ran(&self, start: &str) -> bool {
        self.commands.iter().any(|command| command.starts_with(start))
    }

    /// A variable of a boot task that has run.
    fn task_value(&self, task: &str, variable: &str) -> Option<String> {
        let script = self.files.get(&format!("/etc/hullwright/{task}.sh"))?;
        let value = script.split_once(&format!("\n{variable}='"))?.1.split_once('\'')?.0;
        self.ran(&format!("systemctl restart hullwright-{task}")).then(|| value.into())
    }

    pub fn facts(&self, etcd: String) -> HostFacts {
        let in_container = self.kind == Kind::Container;
        let line = |(file, version): &(BundleFile, String)| match file {
            BundleFile::Program(name) => format!("{name} v{version}\n"),
            BundleFile::Image(image) => image.reference(version) + "\n",
        };
        let software: String = self.software.iter().map(line).collect();
        let enabled = self.commands.iter().filter_map(|command| {
            command.strip_prefix("systemctl --quiet enable ")?.split(' ').next()
        });
        let routes = self.task_value("routes", "routes");
        let sections = [
            ("programs", format!("containerd\n{software}")),
            ("images", software),
            ("etcd", etcd),
            (
                "servers",
                self.servers
                    .iter()
                    .map(|version| format!("image: kube-apiserver:v{version}"))
                    .collect(),
            ),
            ("paths", self.paths()),
            (
                "capabilities",
                if in_container { "000001fffcfeffff" } else { "000001ffffffffff" }.into(),
            ),
            ("ca", self.ca_file.clone().or(self.ca.clone()).unwrap_or_default()),
            ("kept-ca", self.kept_ca.clone().unwrap_or_default()),
            ("enabled", Vec::from_iter(enabled).join("\n")),
            ("api-name", self.task_value("api-name", "entry").unwrap_or_default()),
            ("nat", routes.iter().map(|_| "masquerade").collect()),
            ("routes", routes.unwrap_or_default()),
        ];
        HostFacts {
            node: self.settings(in_container),
            identity: self
                .files
                .get(Identity::PATH)
                .map(|text| serde_json::from_str(text).unwrap()),
            record: self.files.get(record::PATH_ON_NODE).cloned(),
            lease: None,
            busy: Vec::new(),
            uptime_seconds: 1000,
            digests: self
                .files
                .iter()
                .map(|(path, content)| (path.clone(), hex::encode(Sha256::digest(content))))
                .collect(),
            sections: Secret::new(
                sections
                    .into_iter()
                    .chain(crate::changes::sections(self))
                    .chain(crate::security::sections(self))
                    .chain([crate::data::section(self)])
                    .collect(),
            ),
        }
    }

    fn paths(&self) -> String {
        static ASKED: LazyLock<Vec<String>> = LazyLock::new(|| {
            let sections = hullwright_distros::of(DistributionName::Kubeadm).sections();
            let asked = sections.iter().find(|section| section.label == "paths").unwrap();
            asked
                .shell
                .split_whitespace()
                .filter(|it| it.starts_with('/'))
                .map(String::from)
                .collect()
        });
        let of_a_worker = |path: &str| {
            path.contains("kubelet.conf")
                || path.contains("/kubelet/")
                || path.ends_with("pki/ca.crt")
        };
        let exists = |path: &&str| match *path {
            "/var/lib/etcd/member" => self.has_etcd,
            _ if path.ends_with("/bridge") => path.starts_with("/opt"),
            _ => {
                self.ca.is_some() && (self.machine.role == Role::ControlPlane || of_a_worker(path))
            }
        };
        Vec::from_iter(ASKED.iter().map(String::as_str).filter(exists)).join("\n")
    }

    fn settings(&self, in_container: bool) -> NodeFacts {
        fn seen<T>(value: T) -> Fact<T> {
            Fact::new(value, Origin::default())
        }
        let swap = |kind, present: bool| {
            let origin = Origin::new("fstab", Some(3), "/swap.img\tnone\tswap\tsw\t0\t0");
            seen(Vec::from_iter(present.then(|| SwapEntry {
                kind,
                name: "/swap.img".into(),
                origin,
            })))
        };
        let unit = |running: bool, enabled: bool| Unit {
            state: seen(if running { UnitState::Running } else { UnitState::Stopped }),
            enabled: seen(enabled),
            ..Unit::default()
        };
        let value = if self.ran("sysctl") { "1" } else { "0" };
        let sysctls = ["net.ipv4.ip_forward", "net.bridge.bridge-nf-call-iptables"]
            .map(|key| (key.into(), (value.into(), Origin::default())));
        let modules = self.commands.iter().filter_map(|command| command.strip_prefix("modprobe "));

        let mut node = NodeFacts { boot_id: seen("boot".into()), ..NodeFacts::default() };
        node.cpus = seen(self.cpus);
        node.container = seen(in_container);
        // The container's host has swap on too.
        node.swap.running = swap(SwapKind::Active, !self.ran("swapoff"));
        node.swap.persistent = swap(SwapKind::Fstab, !in_container && !self.ran("sed"));
        node.sysctls.running = seen(sysctls.into());
        node.modules.running = seen(modules.map(|name| (name.into(), Origin::default())).collect());
        let at_boot = |folder: &'static str| {
            let files = self.files.iter().filter(move |(path, _)| path.starts_with(folder));
            files.flat_map(|(_, text)| text.lines())
        };
        let sysctls = at_boot("/etc/sysctl.d/").filter_map(|line| line.split_once(" = "));
        node.sysctls.persistent =
            seen(sysctls.map(|(key, it)| (key.into(), (it.into(), Origin::default()))).collect());
        let modules = at_boot("/etc/modules-load.d/").map(|name| (name.into(), Origin::default()));
        node.modules.persistent = seen(modules.collect());
        let mut certificate = hullwright_facts::node::Certificate {
            name: "/etc/kubernetes/admin.conf".into(),
            ..Default::default()
        };
        (certificate.der, certificate.not_after) =
            (Self::CERTIFICATE.into(), Some(jiff::Timestamp::MAX));
        node.certificates.extend(self.has_etcd.then_some(certificate));
        node.kubeconfigs.extend(self.ca.iter().map(|ca| Kubeconfig {
            path: "/etc/kubernetes/kubelet.conf".into(),
            host: String::new(),
            ca: CaBundle::from_pem(ca),
            origin: Origin::default(),
        }));
        node.units.insert("containerd".into(), unit(true, true));
        node.units.insert(
            "kubelet".into(),
            unit(self.ca.is_some(), self.ran("systemctl --quiet enable kubelet")),
        );
        node
    }
}
