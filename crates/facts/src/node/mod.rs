//! What is known about one machine.

mod boot_files;
mod certificate;
mod full;
mod layout;
pub mod microk8s;
pub(crate) mod mounts;
mod next_boot;
pub mod openshift;
mod settings;
mod software;
pub(crate) mod swap;

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

pub use certificate::{CaBundle, Certificate, Kubeconfig};
pub(crate) use full::{CONTAINERD_CONFIG, KUBELET_CONFIG};
use ipnet::IpNet;
use itertools::Itertools;
use jiff::Timestamp;
pub use mounts::{Disk, StateFolder, Storage};
pub use next_boot::NextBoot;
use settings::property_blocks;
pub use software::{Kubelet, Runtime, Version, is_cri_plugin};
pub(crate) use software::{RuntimeConfig, value_of};
pub use swap::{Swap, SwapEntry, SwapKind};

pub use crate::probe::Layout;
use crate::probe::Readout;
use crate::{Fact, Origin, Unseen};

/// Marks our routes, so that no other is ever removed. iproute2 gives this number no name.
pub const ROUTE_PROTOCOL: &str = "104";

/// One machine, from the probe or from pasted commands. Accessors give `None` for what was not seen.
#[derive(Clone, Debug, Default)]
pub struct NodeFacts {
    /// Empty for pasted text that names no machine.
    pub name: String,
    /// Read by the probe, so this is the machine's present state.
    pub live: bool,
    pub layout: Layout,
    pub hostname: Fact<String>,
    /// Where a second machine answered with the same host name.
    pub duplicate_hostname: Option<Origin>,
    pub boot_id: Fact<String>,
    pub container: Fact<bool>,
    pub cpus: Fact<u32>,
    pub memory_bytes: Fact<u64>,
    pub addresses: Fact<Vec<Address>>,
    pub swap: Swap,
    pub modules: Setting<Modules>,
    pub sysctls: Setting<BTreeMap<String, (String, Origin)>>,
    /// By name, without `.service`.
    pub units: BTreeMap<String, Unit>,
    /// The files the probe read, by path.
    pub files: BTreeMap<String, String>,
    /// The SHA-256, in hex, of files that may not have been sent whole.
    pub checksums: BTreeMap<String, String>,
    /// When Kubernetes' own files were last written. One that is not listed does not exist.
    pub paths: Fact<BTreeMap<String, Timestamp>>,
    pub clock: Fact<Timestamp>,
    pub cgroup_v2: Fact<bool>,
    /// A cloud's machine keeps its leased address for life.
    pub on_cloud: bool,
    pub kubelet: Kubelet,
    pub runtime: Runtime,
    pub certificates: Vec<Certificate>,
    pub kubeconfigs: Vec<Kubeconfig>,
    /// What the API's name in kubelet.conf resolves to here.
    pub api_address: Fact<Option<IpAddr>>,
    pub disks: Vec<Disk>,
    pub state_folders: Vec<StateFolder>,
    /// The control plane's programs that are running, named by their first 15 letters.
    pub processes: Fact<BTreeSet<String>>,
    pub listening_ports: Fact<BTreeSet<u16>>,
    /// The destinations in the main routing table, the default route aside.
    pub routes: Fact<Vec<IpNet>>,
    pub next_boot: NextBoot,
    /// Package sources that name the retired Google-hosted repositories.
    pub legacy_sources: Vec<Origin>,
    pub microk8s: microk8s::MicroK8s,
    pub openshift: openshift::OpenShift,
}

/// Kernel modules, by name.
pub type Modules = BTreeMap<String, Origin>;

/// The two halves of a setting. Their difference is what the next boot changes.
#[derive(Clone, Debug, Default)]
pub struct Setting<T> {
    pub running: Fact<T>,
    pub persistent: Fact<T>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub interface: String,
    pub ip: IpAddr,
    pub prefix_length: u8,
    /// Leased, as by DHCP.
    pub dynamic: bool,
    pub origin: Origin,
}

impl Address {
    /// `words` are those of its line in `ip addr`.
    pub(crate) fn new(interface: &str, network: IpNet, words: &[&str], origin: Origin) -> Self {
        let (ip, prefix_length) = (network.addr(), network.prefix_len());
        let dynamic = words.contains(&"dynamic");
        Self { interface: interface.into(), ip, prefix_length, dynamic, origin }
    }
}

/// A systemd service.
#[derive(Clone, Debug, Default)]
pub struct Unit {
    pub installed: bool,
    pub state: Fact<UnitState>,
    /// Whether it starts at boot.
    pub enabled: Fact<bool>,
    pub masked: bool,
    pub started: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnitState {
    Running,
    /// Exits and is restarted, or has been given up on.
    Failing,
    Stopped,
}

impl NodeFacts {
    pub fn from_readout(name: &str, readout: &Readout) -> Self {
        let files = readout.of_kind("file").map(|(path, it)| (path.into(), it.into())).collect();
        let (name, layout) = (name.to_owned(), readout.layout());
        let mut node = Self { name, live: true, layout, files, ..Self::default() };
        settings::read(&mut node, readout);
        certificate::read(&mut node, readout);
        if readout.get("clock").is_some() || readout.failed("clock") {
            full::read(&mut node, readout);
        }
        node
    }

    /// Whether anything at all was learnt about it.
    pub fn is_known(&self) -> bool {
        let seen = [
            self.swap.running.is_seen(),
            self.swap.persistent.is_seen(),
            self.modules.running.is_seen(),
            self.sysctls.running.is_seen(),
            self.sysctls.persistent.is_seen(),
            self.addresses.is_seen(),
            self.kubelet.cgroup_driver.is_seen(),
            self.kubelet.fail_swap_on.is_seen(),
            self.kubelet.version.is_seen(),
            self.runtime.cgroup_driver.is_seen(),
            self.runtime.cri_disabled.is_seen(),
        ];
        let lists =
            [self.units.len(), self.disks.len(), self.certificates.len(), self.kubelet.flags.len()];
        seen.contains(&true) || lists != [0; 4]
    }

    /// Whether the file exists; `None` unless the full probe ran.
    pub fn has(&self, path: &str) -> Option<bool> {
        Some(self.paths.value()?.contains_key(path))
    }

    /// What the probe should have shown and did not.
    pub(crate) fn gaps(&self) -> Vec<Unseen> {
        let mut gaps = Vec::new();
        let mut need = |seen: bool, what, command| {
            gaps.extend((!seen).then(|| Unseen::new(&self.name, what, command)));
        };
        let command = "cat /proc/swaps /proc/sys/net/ipv4/ip_forward";
        need(self.swap.running.is_seen(), "swap and sysctls", command);
        need(self.addresses.is_seen(), "its addresses", "ip addr");
        need(!self.units.is_empty(), "its services", "systemctl status kubelet containerd");
        let command = "journalctl -b -u kubelet; kubeadm certs check-expiration";
        need(self.paths.is_seen(), "its logs, certificates and configuration", command);
        if self.paths.is_seen() {
            need(!self.disks.is_empty(), "its disks", "df -h");
            need(self.routes.is_seen(), "its routes", "ip route");
            let snap = self.layout != Layout::MicroK8s || self.microk8s.refreshes_from.is_seen();
            need(snap, "its snap's channel and hold", "snap list microk8s");
        }
        let unit = self.layout == Layout::Kubeadm || self.installed(self.kubelet_unit()).is_some();
        let command = "systemctl list-units --type service";
        need(unit, "its kubelet, whose unit has an unknown name", command);
        gaps
    }

    /// Takes what a paste can show from `other`, wherever this machine's own is unseen.
    pub(crate) fn fill_from(&mut self, other: Self) {
        self.cpus.fill(other.cpus);
        self.memory_bytes.fill(other.memory_bytes);
        self.addresses.fill(other.addresses);
        self.clock.fill(other.clock);
        self.cgroup_v2.fill(other.cgroup_v2);
        self.swap.running.fill(other.swap.running);
        self.swap.persistent.fill(other.swap.persistent);
        self.modules.running.fill(other.modules.running);
        self.modules.persistent.fill(other.modules.persistent);
        self.sysctls.running.fill(other.sysctls.running);
        self.sysctls.persistent.fill(other.sysctls.persistent);
        self.kubelet.version.fill(other.kubelet.version);
        self.kubelet.fail_swap_on.fill(other.kubelet.fail_swap_on);
        self.kubelet.cgroup_driver.fill(other.kubelet.cgroup_driver);
        self.kubelet.resolv_conf.fill(other.kubelet.resolv_conf);
        self.runtime.version.fill(other.runtime.version);
        self.runtime.cgroup_driver.fill(other.runtime.cgroup_driver);
        self.runtime.cri_disabled.fill(other.runtime.cri_disabled);
        for (name, flag) in other.kubelet.flags {
            self.kubelet.flags.entry(name).or_insert(flag);
        }
        for (name, unit) in other.units {
            self.units.entry(name).or_insert(unit);
        }
        self.disks.extend(other.disks);
        self.certificates.extend(other.certificates);
    }

    pub fn hostname(&self) -> Option<&str> {
        self.hostname.value().map(String::as_str)
    }

    pub fn boot_id(&self) -> Option<&str> {
        self.boot_id.value().map(String::as_str)
    }

    /// In a container, swap, modules and the clock are the host's and cannot be changed.
    pub fn in_container(&self) -> Option<bool> {
        self.container.value().copied()
    }

    pub fn cpus(&self) -> Option<u32> {
        self.cpus.value().copied()
    }

    pub fn memory_bytes(&self) -> Option<u64> {
        self.memory_bytes.value().copied()
    }

    /// Every address but the loopback and link-local ones.
    pub fn addresses(&self) -> Option<&[Address]> {
        self.addresses.value().map(Vec::as_slice)
    }

    pub fn swap_running(&self) -> Option<&[SwapEntry]> {
        self.swap.running.value().map(Vec::as_slice)
    }

    /// What turns swap on at the next boot.
    pub fn swap_persistent(&self) -> Option<&[SwapEntry]> {
        self.swap.persistent.value().map(Vec::as_slice)
    }

    /// Loaded, or built into the kernel.
    pub fn module_running(&self, name: &str) -> Option<bool> {
        Some(self.modules.running.value()?.contains_key(&name.replace('-', "_")))
    }

    /// Listed for loading at boot, or built into the kernel.
    pub fn module_persistent(&self, name: &str) -> Option<bool> {
        Some(self.modules.persistent.value()?.contains_key(&name.replace('-', "_")))
    }

    /// `None` also if the kernel has no such key, or the probe does not read it.
    pub fn sysctl_running(&self, key: &str) -> Option<&str> {
        Some(&self.sysctls.running.value()?.get(key)?.0)
    }

    /// The value set at boot. `None` also if no file sets it.
    pub fn sysctl_persistent(&self, key: &str) -> Option<&str> {
        Some(&self.sysctls.persistent.value()?.get(key)?.0)
    }

    /// `name` is `kubelet`, `containerd`, `crio`, `docker`, or a unit of the machine's layout.
    /// One not installed is not active.
    pub fn unit_active(&self, name: &str) -> Option<bool> {
        Some(*self.units.get(name)?.state.value()? == UnitState::Running)
    }

    pub fn unit_enabled(&self, name: &str) -> Option<bool> {
        self.units.get(name)?.enabled.value().copied()
    }

    /// A place on this machine: a file, or the command that showed it.
    pub fn origin(&self, place: &str, line: Option<usize>, text: &str) -> Origin {
        Origin::new(format!("{}:{place}", self.name), line, text)
    }

    /// A value that was read at a place on this machine.
    fn fact<T>(&self, value: T, place: &str, text: &str) -> Fact<T> {
        Fact::new(value, self.origin(place, None, text))
    }

    /// The path and the origin in a line of `grep -Hn`.
    fn grep_match<'a>(&self, line: &'a str) -> Option<(&'a str, Origin)> {
        let (path, number, text) = line.splitn(3, ':').collect_tuple()?;
        Some((path, self.origin(path, number.parse().ok(), text)))
    }

    /// The lines of a file the probe read, each with its origin.
    pub fn lines_of<'a>(&'a self, path: &'a str) -> impl Iterator<Item = (&'a str, Origin)> {
        let lines = self.files.get(path).into_iter().flat_map(|body| body.lines().zip(1..));
        lines.map(move |(line, number)| (line, self.origin(path, Some(number), line)))
    }
}
