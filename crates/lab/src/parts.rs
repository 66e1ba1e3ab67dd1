//! Upstream's programs that no package source has. The modules that pin them are in `parts`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::{Ran, cache_folder};

const MODULES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/parts");
const PREBUILT: &str = "HULLWRIGHT_TEST_PREBUILT";

/// Built with Go on its first use, so only long scenarios may ask for one.
#[derive(Debug, Clone, Copy)]
pub struct Part {
    name: &'static str,
    module: &'static str,
}

impl Part {
    pub const ETCD_3_5: Self = Self { name: "etcd-3.5", module: "go.etcd.io/etcd/server/v3" };
    pub const ETCD_3_6: Self = Self { name: "etcd-3.6", module: "go.etcd.io/etcd/server/v3" };
    pub const CONTAINERD: Self =
        Self { name: "containerd", module: "github.com/containerd/containerd/v2" };
    pub const METRICS_SERVER: Self =
        Self { name: "metrics-server", module: "sigs.k8s.io/metrics-server" };
    pub const CRICTL: Self = Self { name: "crictl", module: "sigs.k8s.io/cri-tools" };
    pub const FLANNEL: Self = Self { name: "flannel", module: "github.com/flannel-io/flannel" };
    pub const AWS_CONTROLLER: Self =
        Self { name: "aws-controller", module: "k8s.io/cloud-provider-aws" };
    pub const KUBE_ROUTER: Self =
        Self { name: "kube-router", module: "github.com/cloudnativelabs/kube-router/v2" };

    /// What its programs say of themselves, whatever the tag that they are served under.
    pub fn version(self) -> String {
        let pins = fs::read_to_string(Path::new(MODULES).join(self.name).join("go.mod"));
        let pins = pins.expect("the part's module");
        let mut words = pins.split_whitespace().zip(pins.split_whitespace().skip(1));
        let pinned = words
            .find_map(|(module, next)| next.strip_prefix('v').filter(|_| module == self.module));
        pinned.expect("a pinned version").into()
    }

    /// The folder of its programs, which Go names after their packages.
    pub fn programs(self) -> PathBuf {
        let mut build = Command::new(Path::new(MODULES).join("build.sh"));
        Ran::of(build.arg(cache_folder()).arg(self.name)).exits(0).stdout.trim().into()
    }
}

/// A program that the lab cannot build, and that whoever runs the tests brings.
#[track_caller]
pub(crate) fn prebuilt(name: &str) -> PathBuf {
    let path = std::env::var_os(PREBUILT).map(|folder| Path::new(&folder).join(name));
    match path.and_then(|path| path.canonicalize().ok()) {
        Some(path) => path,
        None => panic!("set {PREBUILT} to a folder with the program `{name}`; see docs/lab.md"),
    }
}
