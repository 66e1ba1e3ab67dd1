//! Reads the sections that `Depth::Full` adds.

use jiff::Timestamp;

use super::{
    Kubelet, Layout, NodeFacts, RuntimeConfig, Version, microk8s, mounts, next_boot, openshift,
    value_of,
};
use crate::probe::Readout;
use crate::text::{flatten, parse_yaml};
use crate::{Fact, StrExt};

pub(crate) const KUBELET_CONFIG: &str = "/var/lib/kubelet/config.yaml";
const KUBELET_FLAGS: [&str; 3] =
    ["/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet"];
pub(crate) const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";
const DUMP: &str = "containerd config dump";
const CLOUD_VENDORS: [&str; 11] = [
    "amazon",
    "google",
    "7783-7084-3265-9085-8269-3286-77",
    "openstack",
    "digitalocean",
    "hetzner",
    "oraclecloud",
    "alibaba",
    "vultr",
    "scaleway",
    "linode",
];

pub(super) fn read(node: &mut NodeFacts, readout: &Readout) {
    let seconds = |text: &str| Timestamp::from_second(text.parse().ok()?).ok();
    if let Some(time) = seconds(readout.text("clock")) {
        node.clock = node.fact(time, "date", &time.to_string());
    }
    if let Some(kind) = readout.get("cgroups").map(str::trim).filter(|kind| !kind.is_empty()) {
        node.cgroup_v2 = node.fact(kind == "cgroup2fs", "/sys/fs/cgroup", kind);
    }
    node.on_cloud = readout.text("vendor").to_lowercase().contains_any(&CLOUD_VENDORS);
    node.next_boot = next_boot::read(node, readout);
    if !readout.failed("paths") {
        let paths = readout.lines("paths").filter_map(|line| line.split_once(' '));
        let paths = paths.filter_map(|(time, path)| Some((path.to_owned(), seconds(time)?)));
        node.paths = node.fact(paths.collect(), "stat", "");
    }
    node.processes = node.fact(readout.lines("processes").map(String::from).collect(), "/proc", "");
    let sources = readout.lines("package-sources").filter_map(|line| node.grep_match(line));
    node.legacy_sources = sources.map(|(_, origin)| origin).collect();
    let checksums = readout.lines("checksums").filter_map(|line| line.split_once("  "));
    node.checksums = checksums.map(|(sum, path)| (path.to_owned(), sum.to_owned())).collect();

    read_network(node, readout);
    mounts::read(node, readout);
    match node.layout {
        Layout::Kubeadm => {
            node.kubelet = kubelet(node, readout.text("kubelet-command"));
            read_containerd(node, readout);
        }
        Layout::MicroK8s => microk8s::read(node, readout),
        Layout::OpenShift3 => openshift::read(node, readout),
    }
    for line in readout.lines("versions") {
        let version = |command| Fact::maybe(Version::find(line), node.origin(command, None, line));
        if line.starts_with("Kubernetes") {
            node.kubelet.version = version("kubelet --version");
        } else {
            node.runtime.version = version("containerd --version");
        }
    }
}

fn read_network(node: &mut NodeFacts, readout: &Readout) {
    if !readout.failed("listeners") {
        let sockets = readout.lines("listeners").filter_map(|line| line.split_whitespace().nth(1));
        let ports = sockets.filter_map(|it| u16::from_str_radix(it.after_last(":"), 16).ok());
        node.listening_ports = node.fact(ports.collect(), "/proc/net/tcp", "");
    }
    if !readout.text("routes").is_empty() {
        let routes = readout.lines("routes").filter_map(|line| line.before(" ").parse().ok());
        node.routes = node.fact(routes.collect(), "ip route", "");
    }
    if let Some(answer) = readout.get("api-address") {
        let address = answer.split_whitespace().next().and_then(|address| address.parse().ok());
        node.api_address = node.fact(address, "getent ahosts", answer);
    }
}

fn kubelet(node: &NodeFacts, command: &str) -> Kubelet {
    let mut kubelet = Kubelet::default();
    if let Some(config) = node.files.get(KUBELET_CONFIG) {
        let file = node.origin(KUBELET_CONFIG, None, "");
        let unset = file.by_default("failSwapOn is not set, and is true by default");
        kubelet.fail_swap_on = Fact::new(true, unset);
        let unset = file.by_default("cgroupDriver is not set, and is cgroupfs by default");
        kubelet.cgroup_driver = Fact::new("cgroupfs".into(), unset);
        for (line, origin) in node.lines_of(KUBELET_CONFIG) {
            kubelet.read_setting(&flatten(line), || origin.clone());
        }
        // The kubelet lets a repeated key pass, so that is no fault here either.
        match parse_yaml(config) {
            Ok(parsed) => {
                let limit = parsed["evictionHard"]["nodefs.available"].as_str().unwrap_or("10%");
                let percent = limit.strip_suffix('%').and_then(|percent| percent.parse().ok());
                let origin = file.saying(&format!("nodefs.available: {limit}"));
                kubelet.evicts_below = Fact::new(percent.unwrap_or(0.0), origin);
            }
            Err(error) => kubelet.config_error = Some(file.saying(&error)),
        }
    }
    // The files come last: they are what the next start will use.
    kubelet.read_flags(&flatten(command), &node.origin("kubelet's command line", None, command));
    for (line, origin) in KUBELET_FLAGS.iter().flat_map(|path| node.lines_of(path)) {
        kubelet.read_flags(&flatten(line), &origin);
    }
    kubelet
}

fn read_containerd(node: &mut NodeFacts, readout: &Readout) {
    let error = readout.text("containerd-config-error");
    if error.contains_any(&["toml", "TOML", "config"]) {
        node.runtime.config_error = Some(node.origin(DUMP, None, error));
    }
    let Some(dump) = readout.get("containerd-config") else { return };
    let mut config = RuntimeConfig::default();
    for line in dump.lines() {
        let plain = flatten(line);
        // Point at the user's own line where the setting comes from their file.
        let is_setting = plain.starts_with_any(&["systemdcgroup", "disabled_plugins"]);
        let own = || node.lines_of(CONTAINERD_CONFIG).find(|(own, _)| flatten(own) == plain);
        let own = is_setting.then(own).flatten().map(|(_, origin)| origin);
        let origin = own.unwrap_or_else(|| node.origin(DUMP, None, line));
        config.read(&mut node.runtime, &plain, || origin.clone());
        if let Some(folder) = value_of(&plain, "conf_dir").filter(|folder| !folder.is_empty()) {
            node.runtime.cni_config_folder = Fact::new(folder.to_owned(), origin);
        }
    }
    let paths = readout.lines("cni-programs").map(String::from);
    let (folders, programs): (Vec<_>, _) = paths.partition(|path| path.ends_with('/'));
    if !folders.is_empty() {
        let text = format!("containerd looks for CNI plugins in {}", folders.join(" "));
        node.runtime.cni_programs = node.fact(programs, DUMP, &text);
    }
}
