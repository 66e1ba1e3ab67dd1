//! What an archive is to hold.

use hullwright_model::software::manifest::{MANIFESTS, Manifest};
use hullwright_model::software::upstream::{Architecture, Download};
use hullwright_model::software::{Image, NEWEST_MINOR, remote};
use hullwright_model::{Cluster, Error, Mirrors, Result, Version};

use crate::Client;

pub(super) const MIRROR_HINT: &str =
    "check the network, or set software.mirrors or software.proxy in the cluster file";

#[derive(Debug, Clone)]
pub struct BundleSpec {
    /// A patch, or a minor for its newest.
    pub version: String,
    pub architectures: Vec<Architecture>,
    /// Beside kubeadm's.
    pub images: Vec<Image>,
    pub manifests: Vec<&'static Manifest>,
    /// Beside Kubernetes' programs.
    pub tools: Vec<fn(Architecture) -> Download>,
    /// The etcd that a cluster runs on its way to this version.
    pub has_etcd_patch: bool,
    pub mirrors: Mirrors,
    pub client: Client,
}

impl BundleSpec {
    /// For bare amd64 hosts. With `everything`, also the networks and balancers that it does not use.
    pub fn of(cluster: &Cluster, everything: bool) -> Result<Self> {
        let images = [
            (Image::Probe, true),
            (Image::Balancer, cluster.control_plane_count() > 1),
            (Image::VirtualIp, cluster.api.virtual_ip.is_some()),
        ];
        let images = images.into_iter().filter(|(_, is_used)| everything || *is_used);
        let is_used = |it: &&Manifest| everything || it.name == cluster.network.plugin.as_str();
        let version = Some(cluster.version.clone()).filter(|version| !version.is_empty());
        Ok(Self {
            version: version.unwrap_or(format!("1.{NEWEST_MINOR}")),
            architectures: vec![Architecture::Amd64],
            images: images.map(|(image, _)| image).collect(),
            manifests: MANIFESTS.into_iter().filter(is_used).collect(),
            tools: vec![Download::containerd, Download::runc, Download::cni_plugins],
            has_etcd_patch: true,
            mirrors: cluster.software.mirrors.clone(),
            client: Client::new(cluster.proxy()?),
        })
    }

    /// The patch that it stands for.
    pub fn exact_version(&self) -> Result<String> {
        if Version::parse(&self.version).is_some() {
            return Ok(self.version.clone());
        }
        let url = self.mirrors.file(&format!("dl.k8s.io/release/stable-{}.txt", self.version));
        let said = self.client.text(&url).map_err(|error| error.hint(MIRROR_HINT))?;
        remote::newest_patch(&said, &self.version).ok_or_else(|| {
            Error::failed(format!("{url} names no release of {}", self.version))
                .hint("give a patch as the version")
        })
    }
}
