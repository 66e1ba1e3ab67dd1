//! What upstream publishes, and where: the versions that we pin beside Kubernetes' own.

use super::{Image, NEWEST_MINOR};
use crate::Version;

pub const PACKAGES: &str = "https://pkgs.k8s.io";
pub const KEY_FINGERPRINT: &str = "DE15B14486CD377B9E876E1A234654DA9A296436";
pub const REGISTRY: &str = "registry.k8s.io";
/// Those that a cluster's own images come from, each with the host that serves it.
pub const REGISTRIES: [(&str, &str); 4] = [
    (REGISTRY, REGISTRY),
    ("docker.io", "registry-1.docker.io"),
    ("ghcr.io", "ghcr.io"),
    ("quay.io", "quay.io"),
];

pub const CONTAINERD: &str = "2.3.9";
pub const RUNC: &str = "1.5.4";
const CNI_PLUGINS: &str = "1.9.1";

/// The oldest release line that containerd pairs with this Kubernetes and still supports.
pub fn oldest_containerd(kubernetes: &str) -> (u32, u32) {
    if Version::minor_of(kubernetes).is_some_and(|it| it.minor >= 36) { (2, 2) } else { (1, 7) }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Architecture {
    Amd64,
    Arm64,
}

impl Architecture {
    /// Takes Go's name or the kernel's.
    pub fn parse(name: &str) -> Option<Self> {
        match name.to_ascii_lowercase().as_str() {
            "amd64" | "x86_64" => Some(Self::Amd64),
            "arm64" | "aarch64" => Some(Self::Arm64),
            _ => None,
        }
    }

    /// A file's name in the archive of `hullwright bundle`.
    pub fn member(self, name: &str) -> String {
        format!("{self}/{name}")
    }

    pub fn image_member(self, reference: &str) -> String {
        format!("{self}/images/{}.tar", short_name(reference))
    }
}

/// A file of a release. Its places are `HOST/PATH`, for [`Mirrors::file`](crate::cluster::Mirrors).
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Download {
    /// What we call it, whatever its version.
    pub name: &'static str,
    pub place: String,
    /// Where its SHA-256 is published: alone, or in a list as `sha256sum` prints it.
    pub checksums: String,
}

impl Download {
    pub fn program(name: &'static str, version: &str, architecture: Architecture) -> Self {
        let place = format!("dl.k8s.io/release/v{version}/bin/linux/{architecture}/{name}");
        Self { name, checksums: format!("{place}.sha256"), place }
    }

    /// The static build, as the other needs a newer C library than the rpm systems have.
    pub fn containerd(architecture: Architecture) -> Self {
        let file = format!("containerd-static-{CONTAINERD}-linux-{architecture}.tar.gz");
        let place = release("containerd/containerd", CONTAINERD, &file);
        Self { name: "containerd.tar.gz", checksums: format!("{place}.sha256sum"), place }
    }

    pub fn runc(architecture: Architecture) -> Self {
        let file = |name: &str| release("opencontainers/runc", RUNC, name);
        let place = file(&format!("runc.{architecture}"));
        Self { name: "runc", place, checksums: file("runc.sha256sum") }
    }

    pub fn cni_plugins(architecture: Architecture) -> Self {
        let file = format!("cni-plugins-linux-{architecture}-v{CNI_PLUGINS}.tgz");
        let place = release("containernetworking/plugins", CNI_PLUGINS, &file);
        Self { name: "cni-plugins.tar.gz", checksums: format!("{place}.sha256"), place }
    }

    /// That of the same minor, or the newest that we know of.
    pub fn crictl(kubernetes: &str, architecture: Architecture) -> Self {
        let minor = Version::minor_of(kubernetes).map_or(NEWEST_MINOR, |it| it.minor);
        let version = format!("1.{}.0", minor.min(NEWEST_MINOR));
        let file = format!("crictl-v{version}-linux-{architecture}.tar.gz");
        let place = release("kubernetes-sigs/cri-tools", &version, &file);
        Self { name: "crictl.tar.gz", checksums: format!("{place}.sha256"), place }
    }

    pub fn file_name(&self) -> &str {
        self.place.rsplit('/').next().unwrap_or_default()
    }
}

fn release(repository: &str, version: &str, file: &str) -> String {
    format!("github.com/{repository}/releases/download/v{version}/{file}")
}

/// The images that kubeadm does not name.
pub fn pinned(image: Image) -> Option<&'static str> {
    match image {
        Image::Probe => Some("registry.k8s.io/e2e-test-images/busybox:1.36.1-1"),
        Image::Balancer => Some("docker.io/library/haproxy:3.2.19-alpine"),
        Image::VirtualIp => Some("ghcr.io/kube-vip/kube-vip:v1.0.3"),
        _ => None,
    }
}

/// Run as a firewall alone, it enforces NetworkPolicies for the networks that do not.
pub const POLICY_ENFORCER: &str = "docker.io/cloudnativelabs/kube-router:v2.11.1";

pub const METRICS_SERVER: &str = "registry.k8s.io/metrics-server/metrics-server:v0.8.1";

/// What etcd asks of every member before its minor version changes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct EtcdPatch {
    /// The first minor of Kubernetes 1 whose kubeadm brings etcd's next minor.
    pub before_kubernetes: u32,
    /// The oldest patch that may go on to that minor.
    pub least: Version,
    /// Of that patch or a later one.
    pub image: &'static str,
}

/// From etcd's guides to upgrading to 3.6 and 3.7.
pub const ETCD_PATCHES: [EtcdPatch; 2] = [
    EtcdPatch {
        before_kubernetes: 34,
        least: Version { major: 3, minor: 5, patch: 32 },
        image: "registry.k8s.io/etcd:3.5.32-0",
    },
    EtcdPatch {
        before_kubernetes: 37,
        least: Version { major: 3, minor: 6, patch: 11 },
        image: "registry.k8s.io/etcd:3.6.13-0",
    },
];

impl EtcdPatch {
    /// The one that an upgrade to this Kubernetes passes through, if it changes etcd's minor.
    pub fn before(kubernetes: &str) -> Option<Self> {
        let minor = Version::minor_of(kubernetes)?.minor;
        ETCD_PATCHES.into_iter().find(|patch| patch.before_kubernetes == minor)
    }

    /// Its image's name in the archive of `hullwright bundle`, beside the etcd that kubeadm names.
    pub fn member(self, architecture: Architecture) -> String {
        format!("{architecture}/images/etcd-{}.{}.tar", self.least.major, self.least.minor)
    }
}

/// `coredns`, of `registry.k8s.io/coredns/coredns:v1.12.1`.
pub fn short_name(reference: &str) -> &str {
    let last = reference.rsplit('/').next().unwrap_or_default();
    last.split(':').next().unwrap_or_default()
}

/// `1.34`, of itself or of `1.34.3`.
pub fn minor_of(version: &str) -> &str {
    version.match_indices('.').nth(1).map_or(version, |(end, _)| &version[..end])
}
