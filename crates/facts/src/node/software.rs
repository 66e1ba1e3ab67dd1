//! How the kubelet and the container runtime are set up, read line by line from their files.

use std::collections::BTreeMap;

use super::NodeFacts;
use crate::{Fact, Origin};

/// A release's major and minor number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

impl Version {
    /// The first `X.Y.Z` in the text.
    pub fn find(text: &str) -> Option<Self> {
        let found = pattern!(r"(\d+)\.(\d+)\.\d").captures(text)?;
        Some(Self(found[1].parse().ok()?, found[2].parse().ok()?))
    }
}

impl std::fmt::Display for Version {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}.{}", self.0, self.1)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Kubelet {
    pub version: Fact<Version>,
    pub fail_swap_on: Fact<bool>,
    pub fail_cgroup_v1: Fact<bool>,
    /// `systemd` or `cgroupfs`.
    pub cgroup_driver: Fact<String>,
    pub resolv_conf: Fact<String>,
    /// By name, without the dashes.
    pub flags: BTreeMap<String, (String, Origin)>,
    /// The percentage of free disk below which it evicts pods.
    pub evicts_below: Fact<f64>,
    /// Why its configuration file does not parse.
    pub config_error: Option<Origin>,
}

#[derive(Clone, Debug, Default)]
pub struct Runtime {
    /// containerd's.
    pub version: Fact<Version>,
    /// `systemd` or `cgroupfs`.
    pub cgroup_driver: Fact<String>,
    pub cri_disabled: Fact<bool>,
    pub cni_config_folder: Fact<String>,
    /// The paths of the CNI plugins; the origin's text names the folders searched.
    pub cni_programs: Fact<Vec<String>>,
    /// Why containerd's configuration file does not parse.
    pub config_error: Option<Origin>,
}

/// The value of `KEY: VALUE` or `KEY = VALUE` in a flattened line, which grep may have prefixed.
pub(crate) fn value_of<'a>(plain: &'a str, key: &str) -> Option<&'a str> {
    let (before, after) = plain.split_once(key)?;
    let starts_word = !before.ends_with(|c: char| c.is_alphanumeric() || c == '_');
    let value = after.trim_start().strip_prefix([':', '='])?.trim_start();
    (starts_word && !before.contains('#'))
        .then(|| value.split([' ', ',', '}', ']']).next().unwrap_or(value))
}

/// Reads a flattened line of a KubeletConfiguration.
pub(crate) fn kubelet_setting(kubelet: &mut Kubelet, plain: &str, origin: impl Fn() -> Origin) {
    if let Some(value) = value_of(plain, "failswapon").or_else(|| value_of(plain, "fail-swap-on")) {
        kubelet.fail_swap_on = Fact::new(value != "false", origin());
    }
    if let Some(value) = value_of(plain, "failcgroupv1") {
        kubelet.fail_cgroup_v1 = Fact::new(value != "false", origin());
    }
    let flag_wins = kubelet.flags.contains_key("cgroup-driver");
    if let Some(driver @ ("systemd" | "cgroupfs")) = value_of(plain, "cgroupdriver")
        && !(flag_wins
            || plain.contains("native.cgroupdriver")
            || plain.contains("cgroupdriver:cgroupfs ")
            || plain.len() > 200)
    {
        kubelet.cgroup_driver = Fact::new(driver.to_owned(), origin());
    }
    if let Some(path) = value_of(plain, "resolvconf").filter(|path| path.starts_with('/')) {
        kubelet.resolv_conf = Fact::new(path.to_owned(), origin());
    }
}

/// Reads a flattened line that holds the kubelet's flags.
pub(crate) fn kubelet_flags(kubelet: &mut Kubelet, plain: &str, origin: &Origin) {
    if plain.starts_with('#') {
        return;
    }
    for flag in pattern!(r"--([a-z][a-z0-9-]+)(?:[= ]([^ -][^ ]*))?").captures_iter(plain).take(200)
    {
        let (name, value) = (&flag[1], flag.get(2).map_or("", |value| value.as_str()));
        match name {
            "fail-swap-on" => kubelet.fail_swap_on = Fact::new(value != "false", origin.clone()),
            "fail-cgroupv1" => kubelet.fail_cgroup_v1 = Fact::new(value != "false", origin.clone()),
            "cgroup-driver" if matches!(value, "systemd" | "cgroupfs") => {
                kubelet.cgroup_driver = Fact::new(value.to_owned(), origin.clone())
            }
            "resolv-conf" => kubelet.resolv_conf = Fact::new(value.to_owned(), origin.clone()),
            _ => {}
        }
        if kubelet.flags.len() < 500 {
            kubelet.flags.insert(name.to_owned(), (value.to_owned(), origin.clone()));
        }
    }
}

/// Follows containerd's TOML from line to line. Fragments are read too, which a parser would refuse.
#[derive(Debug, Default)]
pub(crate) struct RuntimeConfig {
    table: String,
    default_runtime: Option<String>,
    in_disabled_list: bool,
}

impl RuntimeConfig {
    /// `whole` says that no lines were filtered out, so the last table header is this line's.
    pub fn read(
        &mut self,
        node: &mut NodeFacts,
        plain: &str,
        whole: bool,
        origin: impl Fn() -> Origin,
    ) {
        let runtime = &mut node.runtime;
        let plain = plain.split('#').next().unwrap_or(plain);
        if plain.starts_with("[plugins") {
            plain.trim_end().clone_into(&mut self.table);
            if whole && (plain.contains(".cri") || plain.contains("runtimes.")) {
                let default = origin()
                    .saying("SystemdCgroup is not set in runc's options, and is false by default");
                runtime.cgroup_driver.fill(Fact::new("cgroupfs".into(), default));
            }
        }
        if let Some(name) = value_of(plain, "default_runtime_name") {
            self.default_runtime = Some(name.to_owned());
        }
        if plain.contains("containerd/config.toml") && plain.contains("no such file") {
            runtime.cgroup_driver = Fact::new(
                "cgroupfs".into(),
                origin()
                    .saying("containerd has no config.toml, so SystemdCgroup is false by default"),
            );
        }
        // `crictl info` also prints the obsolete key, which differs only in its first letter.
        if let Some(value @ ("true" | "false")) = value_of(plain, "systemdcgroup")
            && !origin().text.contains("systemdCgroup")
        {
            let options =
                format!("runtimes.{}.options]", self.default_runtime.as_deref().unwrap_or("runc"));
            if !whole || self.table.is_empty() || self.table.ends_with(&options) {
                let driver = if value == "true" { "systemd" } else { "cgroupfs" };
                runtime.cgroup_driver = Fact::new(driver.into(), origin());
            }
        }
        let others = ["cgroup driver", "native.cgroupdriver", "cgroup_manager"];
        if let Some(driver @ ("systemd" | "cgroupfs")) =
            others.iter().find_map(|key| value_of(plain, key))
            && !plain.contains("kubelet")
        {
            runtime.cgroup_driver = Fact::new(driver.into(), origin());
        }
        if value_of(plain, "disabled_plugins").is_some() {
            runtime.cri_disabled = Fact::new(false, origin());
            self.in_disabled_list = true;
        }
        if self.in_disabled_list {
            if plain.split([' ', ',', '[', ']']).any(is_cri_plugin) {
                runtime.cri_disabled = Fact::new(true, origin());
            }
            self.in_disabled_list = !plain.contains(']');
        }
    }
}

/// Whether containerd serves no CRI without the plugin of this name.
pub fn is_cri_plugin(name: &str) -> bool {
    matches!(
        name,
        "cri"
            | "io.containerd.grpc.v1.cri"
            | "io.containerd.cri.v1.runtime"
            | "io.containerd.cri.v1.images"
    )
}
