//! Takes a backup, and opens one.

mod bolt;
mod contents;
mod file;
mod objects;

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use file::Opened;
pub use file::recipients;
use hullwright_model::backup::{RECORD, SECRETS_KEYS};
use hullwright_model::{Context, Record, Result, Script};
use hullwright_planner::UnpackedBackup;
use hullwright_planner::data::Listing;
use jiff::Timestamp;
pub use objects::Readable;
use tokio::io::BufWriter;

use crate::{Connections, Hosts, Observation, blocking};

/// Ends the name of a backup that a run took by itself, and that a later one may therefore remove.
const UNASKED: &str = "auto";
const UNASKED_KEPT: usize = 3;
const TIME: &str = "%Y%m%dT%H%M%SZ";

/// A backup that has been read and found whole.
pub struct Backup {
    opened: Opened,
    record: Record,
}

impl Backup {
    /// `key` is a file of age identities. Blocks.
    pub fn open(path: &Path, key: Option<&Path>) -> Result<Self> {
        let (opened, record) = file::open(path, key, contents::check)?;
        Ok(Self { opened, record })
    }

    /// The cluster as it was then.
    pub fn record(&self) -> &Record {
        &self.record
    }

    pub fn taken(&self) -> Timestamp {
        self.opened.manifest.taken
    }

    /// Reads every object in the snapshot, as a server would that was started on it. Blocks.
    pub fn read_objects(&self) -> Result<Readable> {
        objects::read(self.opened.snapshot.as_file(), self.opened.parts.reveal().get(SECRETS_KEYS))
    }

    pub(crate) fn unpacked(&self) -> UnpackedBackup {
        UnpackedBackup {
            taken: self.opened.manifest.taken,
            snapshot: self.opened.snapshot.path().into(),
            parts: self.opened.parts.clone(),
            nodes: self.record.nodes.iter().map(|node| node.name.clone()).collect(),
        }
    }
}

/// Writes a backup from `node` to `path`, or under a new name if that is a folder. Says where.
pub async fn save(
    seen: &Observation,
    node: &str,
    path: &Path,
    encrypt_to: &[String],
) -> Result<PathBuf> {
    match path.is_dir() {
        true => {
            write(seen, node, path, new_names_in(path, &seen.observer.name, encrypt_to), encrypt_to)
                .await
        }
        false => write(seen, node, file::folder_of(path), vec![path.into()], encrypt_to).await,
    }
}

/// The one before a step that only goes forward. Only the cluster's newest few are kept.
pub async fn save_unasked(seen: &Observation, node: &str, folder: &Path) -> Result<PathBuf> {
    let cluster = seen.require_record()?.cluster;
    let keys = cluster.backups.map(|backups| backups.encrypt_to).unwrap_or_default();
    let stem = format!("{}-{}-{UNASKED}", cluster.name, cluster.id);
    let path = write(seen, node, folder, new_names_in(folder, &stem, &keys), &keys).await?;
    let is_earlier = |other: &PathBuf| {
        let time =
            other.file_name().and_then(|name| name.to_str()?.strip_prefix(&stem)?.get(1..17));
        *other != path && time.is_some_and(|it| jiff::civil::DateTime::strptime(TIME, it).is_ok())
    };
    let listed = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let mut earlier = Vec::from_iter(listed.map(|entry| entry.path()).filter(is_earlier));
    earlier.sort();
    // What cannot be removed now is tried again by the next.
    earlier.iter().rev().skip(UNASKED_KEPT - 1).for_each(|old| _ = std::fs::remove_file(old));
    Ok(path)
}

async fn write(
    seen: &Observation,
    node: &str,
    folder: &Path,
    names: Vec<PathBuf>,
    encrypt_to: &[String],
) -> Result<PathBuf> {
    let (mut record, observer, folder) =
        (seen.require_record()?, &seen.observer, folder.to_owned());
    // The record can be ahead of the data, while an upgrade is pending.
    if let Some(version) = observer.prober().probe(node).await?.server_version(seen.distribution())
    {
        record.cluster.version = match seen.distribution().info().pins_patch {
            true => version.to_string(),
            false => format!("{}.{}", version.major, version.minor),
        };
    }
    // Files with no name: a run that is killed leaves no key behind.
    let scratch = |text: &str| {
        let file = tempfile::tempfile_in(&folder);
        let mut file = file.context(format!("cannot write in {}", folder.display()))?;
        file.write_all(text.as_bytes()).context("cannot write the backup").map(|()| file)
    };
    let mut parts = vec![(RECORD, scratch(&record.to_json())?)];
    for (name, script) in seen.distribution().backup_parts() {
        let fetched = download(&observer.connections, node, &script, scratch("")?).await;
        let file = fetched.context(format!("cannot fetch {name}"))?;
        if name != SECRETS_KEYS || file.metadata().context("cannot write the backup")?.len() > 0 {
            parts.push((name, file));
        }
    }
    if let Some(listing) = list_claims(seen).await {
        parts.push((Listing::PART, scratch(&listing)?));
    }
    let recipients = recipients(encrypt_to)?;
    let check = |parts: &_, snapshot: &_| contents::check(parts, snapshot).map(drop);
    blocking(move || file::write(&folder, names, parts, &recipients, check)).await
}

/// Several, as other backups may begin in the same second.
fn new_names_in(folder: &Path, cluster: &str, encrypt_to: &[String]) -> Vec<PathBuf> {
    let extension = if encrypt_to.is_empty() { "tar" } else { "tar.age" };
    let stem = format!("{cluster}-{}", Timestamp::now().strftime(TIME));
    let stems = [stem.clone()].into_iter().chain((2..1000).map(|it| format!("{stem}-{it}")));
    stems.map(|stem| folder.join(format!("{stem}.{extension}"))).collect()
}

async fn download(hosts: &Connections, node: &str, script: &Script, file: File) -> Result<File> {
    let mut file = BufWriter::with_capacity(1 << 20, tokio::fs::File::from_std(file));
    hosts.host(node).await?.download(&script.render(), &mut file).await?.printed()?;
    Ok(file.into_inner().into_std().await)
}

/// None if the API does not answer, as a backup must not depend on it.
async fn list_claims(seen: &Observation) -> Option<String> {
    let api = seen.observer.client().ok()?.nodes_and_volumes().await.ok()?;
    let machines = seen.observer.connections.recall().await.ok()?.machines;
    let listing = serde_json::to_string(&Listing::of(&api, &machines)).ok()?;
    (listing.len() as u64 <= file::PART_LIMIT).then_some(listing)
}
