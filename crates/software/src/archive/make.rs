//! Gathers upstream's own files into an archive.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::{self, BufWriter, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use hullwright_model::software::upstream::{Architecture, Download, EtcdPatch};
use hullwright_model::software::{PROGRAMS, upstream};
use hullwright_model::{Context, Error, Result};

use super::spec::{BundleSpec, MIRROR_HINT};
use super::{FORMAT, INDEX, Index, Listed, append_file, registry};
use crate::Progress;
use crate::blobs::{Blobs, Digest};
use crate::bundle::oci::append_text;
use crate::process::run;

/// Writes the archive whole or not at all, and never over a file.
pub fn make(spec: &BundleSpec, to: &Path, progress: Progress) -> Result<Index> {
    make_with(spec, None, to, progress)
}

/// What `kept` has is not downloaded, and it gets the rest.
pub(super) fn make_with(
    spec: &BundleSpec,
    kept: Option<Blobs>,
    to: &Path,
    progress: Progress,
) -> Result<Index> {
    let exists = || {
        Error::usage(format!("{} exists already", to.display()))
            .hint("move it away, or name another file with --out")
    };
    if to.symlink_metadata().is_ok() {
        return Err(exists());
    }
    let own = Architecture::parse(std::env::consts::ARCH).filter(|_| cfg!(target_os = "linux"));
    let own = own.ok_or_else(|| {
        Error::usage("only kubeadm knows its images, and upstream builds it for Linux alone")
            .hint("make the bundle on an amd64 or arm64 Linux machine; any machine can apply it")
    })?;
    let cannot_write = format!("cannot write {}", to.display());
    let beside = std::path::absolute(to).context(&cannot_write)?.with_file_name("");
    let scratch = tempfile::Builder::new().prefix(".hullwright-bundle").tempdir_in(beside);
    let scratch = scratch.context(&cannot_write)?;

    let version = spec.exact_version()?;
    let blobs = kept.unwrap_or(Blobs { folder: scratch.path().join("blobs") });
    let mut downloads =
        Downloads { spec, progress, blobs, folder: scratch.path(), files: BTreeMap::new() };
    downloads.everything(&version, own).map_err(|error| match error.hint {
        Some(_) => error,
        None => error.hint(MIRROR_HINT),
    })?;
    let index = Index {
        format: FORMAT,
        kubernetes: version,
        architectures: spec.architectures.iter().map(Architecture::to_string).collect(),
        files: downloads.files,
    };

    progress("writing the archive");
    let whole =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o644)).tempfile_in(&scratch);
    let whole = whole.context(&cannot_write)?;
    write(&index, scratch.path(), whole.as_file()).context(&cannot_write)?;
    match whole.persist_noclobber(to) {
        Err(refusal) if refusal.error.kind() == io::ErrorKind::AlreadyExists => Err(exists()),
        outcome => outcome.map(|_| index).context(&cannot_write),
    }
}

struct Downloads<'a> {
    spec: &'a BundleSpec,
    progress: Progress<'a>,
    blobs: Blobs,
    folder: &'a Path,
    files: BTreeMap<String, Listed>,
}

impl Downloads<'_> {
    fn everything(&mut self, version: &str, own: Architecture) -> Result<()> {
        let spec = self.spec;
        let mut references = self.images_of_kubeadm(version, own)?;
        let pinned = spec.images.iter().filter_map(|image| upstream::pinned(*image));
        references.extend(pinned.map(String::from));
        for manifest in &spec.manifests {
            let (url, path) = (spec.mirrors.file(manifest.place), self.path(&manifest.member())?);
            let digest = spec.client.keep(&url, &self.blobs)?;
            self.blobs.link(&digest, &path)?;
            manifest.check(&fs::read(&path).context("cannot read a download")?, &url)?;
            self.list(
                manifest.member(),
                digest.hex().into(),
                format!("https://{}", manifest.place),
            );
            references.extend(manifest.images.iter().map(|image| image.to_string()));
        }
        for &architecture in &spec.architectures {
            let programs = PROGRAMS.map(|name| Download::program(name, version, architecture));
            for download in programs.into_iter().chain(spec.tools.iter().map(|of| of(architecture)))
            {
                self.download(&download, architecture)?;
            }
            // A cluster works without it, and a mirror may well lack it.
            if let Err(error) =
                self.download(&Download::crictl(version, architecture), architecture)
            {
                (self.progress)(&format!("leaving crictl out: {error}"));
            }
            let images = references.iter().map(|it| (it.as_str(), architecture.image_member(it)));
            let patch = EtcdPatch::before(version).filter(|_| spec.has_etcd_patch);
            let patch = patch.map(|it| (it.image, it.member(architecture)));
            for (reference, member) in images.chain(patch) {
                (self.progress)(&format!("pulling {reference} for {architecture}"));
                let sha256 = registry::pull(
                    spec,
                    &self.blobs,
                    reference,
                    architecture,
                    &self.path(&member)?,
                )
                .context(format!("cannot pull {reference}"))?;
                self.list(member, sha256, reference.into());
            }
        }
        Ok(())
    }

    fn images_of_kubeadm(&mut self, version: &str, own: Architecture) -> Result<Vec<String>> {
        let kubeadm = self.download(&Download::program("kubeadm", version, own), own)?;
        if !self.spec.architectures.contains(&own) {
            self.files.clear();
        }
        fs::set_permissions(&kubeadm, Permissions::from_mode(0o755))
            .context("cannot run kubeadm")?;
        let mut list = Command::new(kubeadm);
        list.args(["config", "images", "list", "--kubernetes-version", &format!("v{version}")]);
        let listed = run(&mut list, "cannot ask kubeadm for its images").map_err(|error| {
            error.hint("write the bundle to a folder in which programs may run")
        })?;
        Ok(listed.lines().map(String::from).collect())
    }

    fn download(&mut self, download: &Download, architecture: Architecture) -> Result<PathBuf> {
        let member = architecture.member(download.name);
        let path = self.path(&member)?;
        if self.files.contains_key(&member) {
            return Ok(path);
        }
        (self.progress)(&format!("downloading {} for {architecture}", download.name));
        let BundleSpec { mirrors, client, .. } = self.spec;
        let (url, checksums) = (mirrors.file(&download.place), mirrors.file(&download.checksums));
        let published = client.text(&checksums)?;
        let vouched = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [sum] => Digest::parse(sum),
            [sum, name] if name.trim_start_matches('*') == download.file_name() => {
                Digest::parse(sum)
            }
            _ => None,
        };
        let vouched = published.lines().find_map(vouched);
        let digest = match vouched.clone().filter(|digest| self.blobs.holds(digest)) {
            Some(kept) => kept,
            None => client.keep(&url, &self.blobs)?,
        };
        let sha256 = digest.hex().to_owned();
        if vouched.as_ref() != Some(&digest) {
            return Err(Error::failed(format!(
                "{url} has the SHA-256 {sha256}, which {checksums} does not give for it"
            ))
            .hint("the file is damaged or has been changed; check the mirror or the proxy"));
        }
        self.blobs.link(&digest, &path)?;
        self.list(member, sha256, format!("https://{}", download.place));
        Ok(path)
    }

    fn path(&self, member: &str) -> Result<PathBuf> {
        let path = self.folder.join(member);
        fs::create_dir_all(path.with_file_name("")).context("cannot make a folder")?;
        Ok(path)
    }

    fn list(&mut self, member: String, sha256: String, origin: String) {
        self.files.insert(member, Listed { sha256, origin });
    }
}

/// The same files give the same bytes.
pub(super) fn write(index: &Index, folder: &Path, to: &File) -> io::Result<()> {
    let mut tar = tar::Builder::new(BufWriter::with_capacity(1 << 18, to));
    append_text(&mut tar, INDEX, &serde_json::to_string_pretty(index)?)?;
    for name in index.files.keys() {
        append_file(&mut tar, name, &folder.join(name))?;
        fs::remove_file(folder.join(name))?;
    }
    tar.into_inner()?.flush()?;
    to.sync_all()
}
