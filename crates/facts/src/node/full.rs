//! Reads the sections that `Depth::Full` adds.

use jiff::Timestamp;
use serde_json::Value;

use super::software::{self, RuntimeConfig};
use super::{Layout, NodeFacts, Version, microk8s, mounts, openshift};
use crate::Fact;
use crate::probe::Readout;
use crate::text::line::flatten;

const KUBELET_CONFIG: &str = "/var/lib/kubelet/config.yaml";
const CONTAINERD_CONFIG: &str = "/etc/containerd/config.toml";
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
    let text = |label| readout.own(label).unwrap_or_default().trim();
    let seconds = |text: &str| Timestamp::from_second(text.parse().ok()?).ok();
    node.clock = seconds(text("clock"))
        .map(|time| (time, node.origin("date", None, &time.to_string())))
        .into();
    node.cgroup_v2 = Some(text("cgroups"))
        .filter(|kind| !kind.is_empty())
        .map(|kind| (kind == "cgroup2fs", node.origin("/sys/fs/cgroup", None, kind)))
        .into();
    node.on_cloud =
        CLOUD_VENDORS.iter().any(|vendor| text("vendor").to_lowercase().contains(vendor));

    let paths = text("paths").lines().filter_map(|line| line.split_once(' '));
    let paths = paths.filter_map(|(time, path)| Some((path.to_owned(), seconds(time)?))).collect();
    if !readout.failed(&["paths"]) {
        node.paths = Fact::new(paths, node.origin("stat", None, ""));
    }
    node.processes = Fact::new(
        text("processes").lines().map(String::from).collect(),
        node.origin("/proc", None, ""),
    );
    let port = |line: &str| {
        u16::from_str_radix(line.split_whitespace().nth(1)?.rsplit(':').next()?, 16).ok()
    };
    if !readout.failed(&["listeners"]) {
        let ports = text("listeners").lines().filter_map(port).collect();
        node.listening_ports = Fact::new(ports, node.origin("/proc/net/tcp", None, ""));
    }
    if !text("routes").is_empty() {
        let routes = text("routes")
            .lines()
            .filter_map(|line| line.split(' ').next()?.parse().ok())
            .collect();
        node.routes = Fact::new(routes, node.origin("ip route", None, ""));
    }
    if let Some(answer) = readout.own("api-address") {
        let address = answer.split_whitespace().next().and_then(|address| address.parse().ok());
        node.api_address = Fact::new(address, node.origin("getent ahosts", None, answer));
    }
    for found in text("package-sources").lines() {
        if let [path, number, line] = found.splitn(3, ':').collect::<Vec<_>>()[..] {
            node.legacy_sources.push(node.origin(path, number.parse().ok(), line));
        }
    }
    read_cloud_init(node, text("preserve-hostname"));
    for line in text("versions").lines() {
        let version = |command| {
            Version::find(line).map(|version| (version, node.origin(command, None, line))).into()
        };
        if line.starts_with("Kubernetes") {
            node.kubelet.version = version("kubelet --version");
        } else {
            node.runtime.version = version("containerd --version");
        }
    }
    let checksums = text("checksums").lines().filter_map(|line| line.split_once("  "));
    node.checksums = checksums.map(|(sum, path)| (path.to_owned(), sum.to_owned())).collect();
    match node.layout {
        Layout::Kubeadm => {
            read_kubelet(node, text("kubelet-command"));
            read_containerd(node, readout);
        }
        Layout::MicroK8s => microk8s::read(node, readout),
        Layout::OpenShift3 => openshift::read(node, readout),
    }

    mounts::read(node, readout);
}

fn read_cloud_init(node: &mut NodeFacts, preserve: &str) {
    let path = "/var/lib/cloud/data/set-hostname";
    let preserved =
        preserve.lines().last().is_some_and(|line| line.to_lowercase().contains("true"));
    let record = node.files.get(path).and_then(|json| serde_json::from_str::<Value>(json).ok());
    if let Some(name) =
        record.as_ref().and_then(|record| record["hostname"].as_str()).filter(|_| !preserved)
    {
        node.cloud_init_hostname =
            Fact::new(name.to_owned(), node.origin(path, None, &format!("hostname: {name}")));
    }
}

fn read_kubelet(node: &mut NodeFacts, command: &str) {
    let mut kubelet = std::mem::take(&mut node.kubelet);
    if let Some(config) = node.files.get(KUBELET_CONFIG) {
        let origin = |text: &str| node.origin(KUBELET_CONFIG, None, text);
        kubelet.fail_swap_on =
            Fact::new(true, origin("failSwapOn is not set, and is true by default"));
        kubelet.cgroup_driver = Fact::new(
            "cgroupfs".into(),
            origin("cgroupDriver is not set, and is cgroupfs by default"),
        );
        for (line, origin) in node.lines_of(KUBELET_CONFIG) {
            software::kubelet_setting(&mut kubelet, &flatten(line), || origin.clone());
        }
        // The kubelet lets a repeated key pass, so that is no fault here either.
        match crate::text::document::parse_yaml(config) {
            Ok(parsed) => {
                let limit = parsed["evictionHard"]["nodefs.available"].as_str().unwrap_or("10%");
                let percent =
                    limit.strip_suffix('%').and_then(|percent| percent.parse().ok()).unwrap_or(0.0);
                kubelet.evicts_below =
                    Fact::new(percent, origin(&format!("nodefs.available: {limit}")));
            }
            Err(error) => kubelet.config_error = Some(origin(&error)),
        }
    }
    // The files come last: they are what the next start will use.
    software::kubelet_flags(
        &mut kubelet,
        &flatten(command),
        &node.origin("kubelet's command line", None, command),
    );
    for path in
        ["/var/lib/kubelet/kubeadm-flags.env", "/etc/default/kubelet", "/etc/sysconfig/kubelet"]
    {
        for (line, origin) in node.lines_of(path) {
            software::kubelet_flags(&mut kubelet, &flatten(line), &origin);
        }
    }
    node.kubelet = kubelet;
}

fn read_containerd(node: &mut NodeFacts, readout: &Readout) {
    if let Some(error) = readout.own("containerd-config-error").filter(|error| {
        error.contains("toml") || error.contains("TOML") || error.contains("config")
    }) {
        node.runtime.config_error = Some(node.origin("containerd config dump", None, error));
    }
    let Some(dump) = readout.own("containerd-config") else { return };
    let mut config = RuntimeConfig::default();
    for line in dump.lines() {
        let plain = flatten(line);
        // Point at the user's own line where the setting comes from their file.
        let is_setting =
            plain.starts_with("systemdcgroup") || plain.starts_with("disabled_plugins");
        let own = is_setting
            .then(|| node.lines_of(CONTAINERD_CONFIG).find(|(own, _)| flatten(own) == plain))
            .flatten();
        let origin = own.map_or_else(
            || node.origin("containerd config dump", None, line),
            |(_, origin)| origin,
        );
        config.read(node, &plain, true, || origin.clone());
        if let Some(folder) =
            software::value_of(&plain, "conf_dir").filter(|folder| !folder.is_empty())
        {
            node.runtime.cni_config_folder = Fact::new(folder.to_owned(), origin);
        }
    }
    let (folders, programs): (Vec<_>, Vec<_>) = readout
        .own("cni-programs")
        .unwrap_or_default()
        .lines()
        .partition(|path| path.ends_with('/'));
    if !folders.is_empty() {
        let origin = node.origin(
            "containerd config dump",
            None,
            &format!("CNI plugins are sought in {}", folders.join(" ")),
        );
        node.runtime.cni_programs =
            Fact::new(programs.into_iter().map(String::from).collect(), origin);
    }
}
