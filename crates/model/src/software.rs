//! What each source of software holds, known without downloading or building any of it.

pub mod manifest;
pub mod remote;
pub mod upstream;

use std::sync::Arc;

use crate::cluster::{ArchivePlace, Cluster, DistributionName, Source};

/// The versions that a bundle can be assembled for, oldest first.
pub const BUNDLED_VERSIONS: [&str; 2] = ["1.33.4", "1.34.3"];

/// The minors of Kubernetes 1 that upstream's software is known to work for.
pub const OLDEST_MINOR: u32 = 33;
pub const NEWEST_MINOR: u32 = 37;

/// These images are our own builds, so they do not pose as a public registry's.
pub const IMAGE_REPOSITORY: &str = "hullwright.internal";
pub const ETCD_VERSION: &str = "3.5.16";
pub const COREDNS_VERSION: &str = "1.8.4";

/// Where the bundle's programs go on a node.
pub const PROGRAM_FOLDER: &str = "/usr/local/bin";
pub const PROGRAMS: [&str; 3] = ["kubeadm", "kubelet", "kubectl"];

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Image {
    #[strum(serialize = "kube-apiserver")]
    ApiServer,
    #[strum(serialize = "kube-controller-manager")]
    ControllerManager,
    #[strum(serialize = "kube-scheduler")]
    Scheduler,
    #[strum(serialize = "kube-proxy")]
    Proxy,
    Etcd,
    CoreDns,
    Pause,
    /// BusyBox, for the pods of `verify`.
    #[strum(serialize = "busybox")]
    Probe,
    /// HAProxy, between a worker and several API servers.
    #[strum(serialize = "haproxy")]
    Balancer,
    /// Moves the virtual IP among the control planes.
    #[strum(serialize = "keepalived")]
    VirtualIp,
}

impl Image {
    /// What only a highly available cluster needs.
    pub const FOR_FAILOVER: [Self; 2] = [Self::Balancer, Self::VirtualIp];

    /// What every cluster needs.
    pub const ALL: [Self; 8] = [
        Self::ApiServer,
        Self::ControllerManager,
        Self::Scheduler,
        Self::Proxy,
        Self::Etcd,
        Self::CoreDns,
        Self::Pause,
        Self::Probe,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn tag(self, kubernetes: &str) -> String {
        match self {
            Self::Etcd => format!("{ETCD_VERSION}-0"),
            Self::CoreDns => format!("v{COREDNS_VERSION}"),
            // The tag that each kubeadm asks for.
            Self::Pause if kubernetes.starts_with("1.33.") => "3.10".into(),
            Self::Pause => "3.10.1".into(),
            Self::Probe | Self::Balancer | Self::VirtualIp => "stable".into(),
            _ => format!("v{kubernetes}"),
        }
    }

    pub fn reference(self, kubernetes: &str) -> String {
        format!("{IMAGE_REPOSITORY}/{}:{}", self.name(), self.tag(kubernetes))
    }
}

/// A cluster's archive, and the Kubernetes that it must hold.
#[derive(Debug, Clone)]
pub enum ArchiveOf {
    /// Many steps of each host hold one, so it must not copy the cluster, which lists every host.
    File {
        path: String,
        version: String,
    },
    Fetched(FetchOf),
}

impl ArchiveOf {
    pub fn new(cluster: &Cluster, place: &ArchivePlace, version: &str) -> Self {
        match place {
            ArchivePlace::File(path) => Self::File { path: path.clone(), version: version.into() },
            ArchivePlace::Cache => Self::Fetched(FetchOf::new(cluster, version)),
        }
    }
}

/// Upstream's files of one version, as a local cluster needs them.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FetchOf {
    pub cluster: Arc<Cluster>,
    pub version: String,
}

impl FetchOf {
    pub fn new(cluster: &Cluster, version: &str) -> Self {
        Self { cluster: cluster.clone().into(), version: version.into() }
    }
}

impl Cluster {
    /// The image of the pods that `verify` and the health gate start.
    pub fn probe_image(&self) -> String {
        let is_kubeadm = self.distribution == DistributionName::Kubeadm;
        match (&self.software.probe_image, &self.software.source) {
            (Some(chosen), _) => chosen.clone(),
            (None, Source::Assembled) if is_kubeadm => Image::Probe.reference(&self.version),
            (None, _) => upstream::pinned(Image::Probe).unwrap_or_default().into(),
        }
    }
}
