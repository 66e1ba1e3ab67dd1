//! Upstream's files for local nodes: an archive that this machine makes in its cache.

use hullwright_model::software::upstream::{
    Architecture, Download, EtcdPatch, REGISTRY, minor_of, oldest_containerd, pinned,
};
use hullwright_model::software::{FetchOf, Image};
use hullwright_model::{Result, Version};

use super::make::make_with;
use super::{Archive, BundleSpec, registry};
use crate::cache::Key;
use crate::{Cache, Progress};

const FILE: &str = "kubernetes.tar";
const NAME: &str = "upstream-";

#[derive(Debug, Clone)]
pub struct Fetch(BundleSpec);

impl Fetch {
    pub fn of(FetchOf { cluster, version }: &FetchOf) -> Result<Self> {
        let mut spec = BundleSpec::of(cluster, false)?;
        // The node image has the CNI plugins, and containerd 1.7.
        spec.tools = match oldest_containerd(version) > (1, 7) {
            true => vec![Download::containerd, Download::runc],
            false => Vec::new(),
        };
        Ok(Self(BundleSpec { version: version.clone(), has_etcd_patch: false, ..spec }))
    }

    /// Only an upgrade needs etcd's patch.
    #[must_use]
    pub fn with(mut self, member: &str) -> Self {
        let patch = EtcdPatch::before(&self.0.version);
        self.0.has_etcd_patch = patch.is_some_and(|it| it.member(Architecture::Amd64) == member);
        self
    }

    /// The patch that it stands for, if both the files and the images of that can be had.
    pub fn find(&self) -> Result<String> {
        let spec = BundleSpec { client: self.0.client.hasty(), ..self.0.clone() };
        let version = spec.exact_version()?;
        let kubeadm = Download::program("kubeadm", &version, Architecture::Amd64);
        spec.client.text(&spec.mirrors.file(&kubeadm.checksums))?;
        let image = format!("{REGISTRY}/{}:v{version}", Image::ApiServer.name());
        registry::find(&spec, &image).map(|()| version)
    }

    /// Each mirror has entries of its own, as it is trusted for its checksums.
    pub(crate) fn key(&self) -> Key {
        let BundleSpec { version, images, manifests, tools, has_etcd_patch, mirrors, .. } = &self.0;
        let tools = Vec::from_iter(tools.iter().map(|of| of(Architecture::Amd64).place));
        let patch = EtcdPatch::before(version).filter(|_| *has_etcd_patch);
        let mut recipe =
            [&mirrors.files, &mirrors.registry].map(|it| it.as_deref().unwrap_or("")).to_vec();
        recipe.extend(images.iter().filter_map(|image| pinned(*image)));
        recipe.extend(manifests.iter().map(|it| it.sha256).chain(patch.map(|it| it.image)));
        recipe.extend(tools.iter().map(String::as_str));
        Key::new(&format!("{NAME}{version}"), &recipe)
    }
}

impl Cache {
    pub fn fetched(&self, fetch: &Fetch, progress: Progress) -> Result<Archive> {
        let folder = self.entry(&fetch.key(), progress, |output, _| {
            make_with(&fetch.0, Some(self.blobs()), &output.join(FILE), progress).map(drop)
        })?;
        Archive::open(&folder.join(FILE))
    }

    /// The newest patch that it may stand for, of those that need no download.
    pub fn fetched_before(&self, Fetch(spec): &Fetch) -> Option<String> {
        let version_of =
            |name: String| Some(name.strip_prefix(NAME)?.rsplit_once('-')?.0.to_owned());
        let fits = |version: &String| {
            let fetch = Fetch(BundleSpec { version: version.clone(), ..spec.clone() });
            [version, minor_of(version)].contains(&spec.version.as_str())
                && self.holds(&fetch.key())
        };
        self.names().filter_map(version_of).filter(fits).max_by_key(|it| Version::parse(it))
    }
}
