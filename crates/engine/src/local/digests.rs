//! The charts and other files on this machine, read so that the planner can tell when they change.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use hullwright_facts::node::CaBundle;
use hullwright_model::{
    Chart, Cluster, Digests, Error, Mount, OpenFile, ProviderSpec, Release, Result, Secret,
    document,
};
use sha2::{Digest, Sha256};

use super::{Folder, manifests};

/// Far more than a chart has. It also ends a loop of links.
const ENTRY_LIMIT: usize = 20_000;
/// The record keeps these.
const OPEN_FILE_LIMIT: u64 = 128 * 1024;

pub fn read(cluster: &mut Cluster, folder: &Folder) -> Result<()> {
    if let ProviderSpec::Local(links) = &mut cluster.provider {
        links.mounts.iter_mut().try_for_each(|mount| locate(mount, folder))?;
    }
    let security = &mut cluster.security;
    security.audit_policy.iter_mut().try_for_each(|file| read_open(file, folder, policy_fault))?;
    let ca = security.oidc.iter_mut().flat_map(|oidc| &mut oidc.ca_file);
    ca.into_iter().try_for_each(|file| read_open(file, folder, ca_fault))?;
    let software = &mut cluster.software;
    for written in software.snaps.iter().chain(&software.images) {
        let hint = "the files under `software` are paths from the cluster file's folder";
        let path = folder.find(written)?;
        let digest = digest_of(&path).map_err(unusable(&path, hint))?;
        software.located.0.insert(written.clone(), (path, digest));
    }
    for release in &mut cluster.releases {
        release.files.0 = Some(match release.chart.clone() {
            Chart::Manifests(paths) => manifests::read(release, &paths, folder)?,
            _ => of_release(release, folder)?,
        });
    }
    Ok(())
}

fn locate(mount: &mut Mount, folder: &Folder) -> Result<()> {
    let path = folder.find(&mount.host_path)?;
    let found = fs::read_dir(&path).and_then(|_| fs::canonicalize(&path)).and_then(|whole| {
        whole.into_os_string().into_string().map_err(|_| io::Error::other("its path is not UTF-8"))
    });
    let hint = "a mount's `hostPath` is a folder that exists, by its path from the cluster file";
    mount.host_path = found.map_err(unusable(&path, hint))?;
    Ok(())
}

/// `check` says what is wrong with it.
fn read_open(file: &mut OpenFile, folder: &Folder, check: fn(&str) -> Option<&str>) -> Result<()> {
    let (path, mut text) = (folder.find(&file.path)?, String::new());
    let read =
        File::open(&path).and_then(|it| it.take(OPEN_FILE_LIMIT + 1).read_to_string(&mut text));
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let fault = |size| {
        if size as u64 > OPEN_FILE_LIMIT { Some("it is over 128 KiB") } else { check(&text) }
    };
    let checked =
        read.and_then(|size| fault(size).map_or(Ok(()), |why| Err(io::Error::other(why))));
    checked.map_err(unusable(
        &path,
        "the files under `security` are UTF-8 text, by their paths from the cluster file's folder",
    ))?;
    file.text = text;
    Ok(())
}

fn policy_fault(text: &str) -> Option<&str> {
    let policy = document::read(text).unwrap_or_default();
    let is_one = policy["kind"] == "Policy" && !document::items(&policy["rules"]).is_empty();
    (!is_one).then_some("it is not an audit Policy with `rules`")
}

fn ca_fault(text: &str) -> Option<&str> {
    match CaBundle::from_pem(text) {
        _ if text.contains("PRIVATE KEY") => {
            Some("it holds a private key, which the cluster's record would keep")
        }
        None => Some("it holds no certificate in PEM"),
        Some(_) => None,
    }
}

fn of_release(release: &Release, folder: &Folder) -> Result<Digests> {
    let named = |error: Error| error.within(format!("release {}", release.name));
    let (mut chart, mut images) = (Sha256::new(), Vec::new());
    if let Chart::Path(written) = &release.chart {
        let hint =
            "give a chart's folder or archive by its path from the cluster file, or add `repo`";
        let path = folder.find(written)?;
        add_chart(&mut chart, &path).map_err(unusable(&path, hint)).map_err(named)?;
    }
    for written in &release.values_files {
        let hint = "`valuesFiles` are paths from the cluster file's folder";
        let path = folder.find(written)?;
        add_file(&mut chart, &path).map_err(unusable(&path, hint)).map_err(named)?;
    }
    for written in &release.images {
        let hint = "`images` are archives, by their paths from the cluster file's folder";
        let path = folder.find(written)?;
        let digest = digest_of(&path).map_err(unusable(&path, hint)).map_err(named)?;
        images.push((path, digest));
    }
    Ok(Digests { chart: hex::encode(chart.finalize()), images, objects: Secret::new(Vec::new()) })
}

fn unusable(path: &Path, hint: &str) -> impl FnOnce(io::Error) -> Error {
    move |error| Error::rejected(format!("cannot use {}: {error}", path.display())).hint(hint)
}

fn digest_of(path: &Path) -> io::Result<String> {
    let mut digest = Sha256::new();
    add_file(&mut digest, path).map(|()| hex::encode(digest.finalize()))
}

/// Where the chart lies does not count, so teammates' checkouts agree.
fn add_chart(digest: &mut Sha256, root: &Path) -> io::Result<()> {
    if root.is_dir() && !root.join("Chart.yaml").is_file() {
        return Err(io::Error::other("it has no Chart.yaml"));
    }
    let mut pending = vec![root.to_owned()];
    for _ in 0..ENTRY_LIMIT {
        let Some(path) = pending.pop() else { return Ok(()) };
        if path.is_dir() {
            let entries = fs::read_dir(&path)?.map(|entry| Ok(entry?.path()));
            let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
            entries.retain(|entry| !entry.ends_with(".git") && !entry.ends_with(".DS_Store"));
            entries.sort();
            pending.extend(entries);
        } else {
            digest.update(path.strip_prefix(root).unwrap_or(&path).as_os_str().as_encoded_bytes());
            add_file(digest, &path)?;
        }
    }
    Err(io::Error::other(format!("it holds more than {ENTRY_LIMIT} files")))
}

fn add_file(digest: &mut Sha256, path: &Path) -> io::Result<()> {
    if !fs::metadata(path)?.is_file() {
        return Err(io::Error::other(format!("{} is not a file", path.display())));
    }
    let mut own = Sha256::new();
    io::copy(&mut File::open(path)?, &mut own)?;
    digest.update(own.finalize());
    Ok(())
}
