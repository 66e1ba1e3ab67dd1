//! Software by way of this program: exact versions, an archive's files, upstream's manifests.

use std::fs::File;
use std::io::Take;
use std::path::PathBuf;
use std::sync::Arc;

use hullwright_model::software::manifest::Manifest;
use hullwright_model::software::{ArchiveOf, FetchOf, remote};
use hullwright_model::{ArchivePlace, Cluster, Context, Error, Result, Source, Version};
use hullwright_planner::cloud_integration::Integration;
use hullwright_planner::storage::LOCAL_PATH;
use hullwright_planner::{BundleFile, Observed, Step};
use hullwright_software::{Archive, Cache, Client, Fetch};
use serde_json::Value;
use tokio::process::Command;

use crate::local::{blocking, run_program};
use crate::{Connections, Folder, Hosts, Observation, Task, Tasks};

/// Each with its API path.
type Objects = Vec<(String, Value)>;

pub struct Found {
    pub version: String,
    /// False if only the cache has it.
    pub is_reachable: bool,
}

/// Where software comes from: the cache, the cluster file's folder, or a download by a node.
#[derive(Clone, Copy)]
pub struct Software<'a> {
    pub cache: &'a Arc<Cache>,
    pub folder: &'a Folder,
    pub connections: &'a Connections,
}

impl Software<'_> {
    /// Asks the source for the patch that the file leaves open, and refuses an archive of another
    /// version than the one that is about to be installed.
    pub async fn resolve_version(&self, cluster: &mut Cluster, seen: &Observation) -> Result<()> {
        let is_recorded = seen.record()?.is_some_and(|it| it.cluster.version == cluster.version);
        let is_exact = Version::parse(&cluster.version).is_some();
        match &cluster.software.source {
            Source::Archive(ArchivePlace::File(path)) if !is_recorded => {
                let archive = Archive::open(&self.folder.find(path)?)?;
                if !cluster.version.is_empty() {
                    archive.expect(&cluster.version)?;
                }
                cluster.version = archive.index.kubernetes;
            }
            Source::Archive(ArchivePlace::Cache) if !is_exact => {
                cluster.version = self.find_upstream(cluster, &seen.observer.tasks).await?.version;
            }
            Source::Upstream if !is_exact && seen.distribution().info().pins_patch => {
                let title = format!("find the newest patch of {}", cluster.version);
                let find = async |_| self.newest_patch(cluster, seen).await;
                cluster.version = seen.observer.tasks.run(Step::CLUSTER, &title, find).await?;
            }
            _ => {}
        }
        Ok(())
    }

    /// The patch that this machine can get for a local cluster, now or from an earlier download.
    pub async fn find_upstream(&self, cluster: &Cluster, tasks: &Tasks) -> Result<Found> {
        let (fetch, cache) =
            (Fetch::of(&FetchOf::new(cluster, &cluster.version))?, self.cache.clone());
        let find = blocking(move || match fetch.find() {
            Ok(version) => Ok(Found { version, is_reachable: true }),
            Err(error) => {
                let version = cache.fetched_before(&fetch).ok_or(error)?;
                Ok(Found { version, is_reachable: false })
            }
        });
        tasks.timed(Step::CLUSTER, "look for upstream", find).await.map_err(|error| {
            let why = format!("this machine cannot get upstream's Kubernetes {}", cluster.version);
            let hint = "check the version and the network, or set software.mirrors or HTTPS_PROXY";
            error.within(why).hint(hint)
        })
    }

    /// A host is asked, since the mirrors and the proxy are those that hosts reach.
    async fn newest_patch(&self, cluster: &Cluster, observed: &Observed) -> Result<String> {
        let (minor, script) = (&cluster.version, remote::list_patches(cluster)?.render());
        let group = format!("{{\n{script}\n}} </dev/null\n");
        let reachable = observed.hosts.iter().find(|(_, host)| host.is_ok());
        let (asker, output) = match reachable.or(observed.hosts.first_key_value()) {
            Some((name, Ok(_))) => (name.as_str(), self.connections.run_long(name, &script).await?),
            Some((name, Err(why))) => {
                return Err(Error::refused(format!("{name} is unreachable: {why}"))
                    .hint("restore the connection, and run this again"));
            }
            None => ("this machine", run_program(&mut Command::new("sh"), &group).await?),
        };
        remote::newest_patch(&output.stdout, minor).ok_or_else(|| {
            let why = Some(output.stderr.trim()).filter(|said| !said.is_empty());
            let why = why.unwrap_or("the repository lists none");
            Error::failed(format!("{asker} finds no release of Kubernetes {minor}. Nothing was changed.\n{why}"))
                .hint("check the version and that machine's network, or set software.mirrors or software.proxy")
        })
    }

    pub async fn bundled(&self, version: &str, file: BundleFile, task: &Task) -> Result<PathBuf> {
        let (cache, version, progress) =
            (self.cache.clone(), version.to_owned(), task.progress.clone());
        let bundle = blocking(move || cache.bundle(&version, &*progress)).await?;
        Ok(match file {
            BundleFile::Program(name) => bundle.program(name),
            BundleFile::Image(image) => bundle.image(image),
        })
    }

    /// A file of an archive, once it has matched its checksum.
    pub async fn archived(&self, of: &ArchiveOf, name: &str, task: &Task) -> Result<Take<File>> {
        let (archive, name) = (self.archive(of, name, task).await?, name.to_owned());
        blocking(move || archive.member(&name)).await
    }

    /// The one to take this member from.
    pub async fn archive(&self, of: &ArchiveOf, member: &str, task: &Task) -> Result<Archive> {
        match of {
            ArchiveOf::File { path, version } => {
                let (path, version) = (self.folder.find(path)?, version.clone());
                let open =
                    move || Archive::open(&path).and_then(|it| it.expect(&version).map(|()| it));
                blocking(open).await
            }
            ArchiveOf::Fetched(of) => {
                let (cache, progress) = (self.cache.clone(), task.progress.clone());
                let fetch = Fetch::of(of)?.with(member);
                blocking(move || cache.fetched(&fetch, &*progress)).await
            }
        }
    }

    pub async fn provisioner(&self, node: &str, cluster: &Cluster) -> Result<Objects> {
        LOCAL_PATH.objects(cluster, &self.manifest(node, cluster, &LOCAL_PATH).await?)
    }

    pub async fn integration(&self, node: &str, integration: &Integration) -> Result<Objects> {
        let mut texts = Vec::new();
        for manifest in integration.manifests() {
            texts.push(self.manifest(node, &integration.cluster, manifest).await?);
        }
        integration.objects(&texts)
    }

    pub async fn network(&self, node: &str, cluster: &Cluster, task: &Task) -> Result<Objects> {
        let Some(manifest) = Manifest::of(cluster.network.plugin) else { return Ok(Vec::new()) };
        let text = match (&cluster.software.source, self.cache.manifest(manifest)) {
            (_, Some(cached)) => cached,
            (Source::Archive(place), None) => {
                let (archive, member) =
                    (ArchiveOf::new(cluster, place, &cluster.version), manifest.member());
                let file = self.archived(&archive, &member, task).await?;
                let text = std::io::read_to_string(file).context("cannot read the bundle")?;
                manifest.check(text.as_bytes(), &format!("{member} in the bundle"))?;
                text
            }
            (_, None) => self.manifest(node, cluster, manifest).await?,
        };
        manifest.objects(cluster, &text)
    }

    async fn manifest(
        &self,
        node: &str,
        cluster: &Cluster,
        of: &'static Manifest,
    ) -> Result<String> {
        if let Some(cached) = self.cache.manifest(of) {
            return Ok(cached);
        }
        let url = cluster.software.mirrors.file(of.place);
        let (text, cache) = (self.download(node, cluster, &url).await?, self.cache.clone());
        of.check(text.as_bytes(), &url)?;
        blocking(move || cache.keep_manifest(of, &text).map(|_| text)).await
    }

    /// Behind a bastion only the node may reach a mirror; where nodes have a registry and nothing
    /// else, only we reach the file. Its checksum is pinned, so either will do.
    async fn download(&self, node: &str, cluster: &Cluster, url: &str) -> Result<String> {
        let output =
            self.connections.run_long(node, &remote::print(cluster, url)?.render()).await?;
        if output.status == 0 {
            return Ok(output.stdout);
        }
        let (client, url) = (Client::new(cluster.proxy()?), url.to_owned());
        blocking(move || client.text(&url)).await.map_err(|error| {
            let there = output.stderr.lines().next().unwrap_or_default();
            Error::failed(format!("{error}; and on {node}: {there}"))
                .hint("check the network, or set software.mirrors.files or software.proxy")
        })
    }
}
