//! Snapshots: copies of every machine's disk, with the record, in the cluster's own folder.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use hullwright_model::{Context, Error, Power, Result, Snapshot};
use hullwright_software::process::{run, tethered};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::cluster::{Cluster, MachineFolder, load, save as store};
use super::{disk, files, machines, removal};

const ABOUT: &str = "snapshot.json";

#[derive(Serialize, Deserialize)]
struct About {
    taken: Timestamp,
}

pub fn list(cluster: &Cluster) -> Result<Vec<Snapshot>> {
    let mut snapshots = Vec::new();
    for name in files::names(&cluster.snapshots())? {
        // What is half made or half removed has a name that no snapshot can have.
        let Ok(copy) = cluster.snapshot(&name) else { continue };
        let Some(About { taken }) = load(&copy.folder.join(ABOUT))? else { continue };
        let nodes = copy.machine_folders()?.into_iter().map(|machine| machine.name).collect();
        snapshots.push(Snapshot { name, taken, nodes });
    }
    snapshots.sort_by_key(|snapshot| snapshot.taken);
    Ok(snapshots)
}

pub fn save(cluster: &Cluster, name: &str) -> Result<()> {
    if let Some(on) = machines::list(cluster)?.iter().find(|it| it.power == Power::On) {
        return Err(Error::failed(format!("cannot copy the disk of {} while it is on", on.name)));
    }
    let (place, staging) = (cluster.snapshot(name)?.folder, stage(cluster, cluster)?);
    store(&staging.folder.join(ABOUT), &About { taken: Timestamp::now() })?;
    let synced = File::open(&staging.folder).and_then(|folder| Ok(rustix::fs::syncfs(folder)?));
    synced.context("cannot write the snapshot")?;
    rename(&staging.folder, &place)
}

/// Nothing is destroyed until the copy is whole. The machines are left off.
pub fn restore(cluster: &Cluster, name: &str) -> Result<()> {
    let staging = stage(cluster, &cluster.snapshot(name)?)?;
    machines::destroy_all(cluster)?;
    let _lock = files::lock(&cluster.folder)?;
    rename(&staging.record(), &cluster.record())?;
    rename(&staging.machines(), &cluster.machines())?;
    removal::remove_tree(&staging.folder)
}

pub fn delete(cluster: &Cluster, name: &str) -> Result<()> {
    removal::remove_tree(&staging_folder(cluster))?;
    rename(&cluster.snapshot(name)?.folder, &staging_folder(cluster))?;
    removal::remove_tree(&staging_folder(cluster))
}

fn staging_folder(cluster: &Cluster) -> PathBuf {
    cluster.snapshots().join(".staging")
}

fn stage(cluster: &Cluster, from: &Cluster) -> Result<Cluster> {
    let to = Cluster { folder: staging_folder(cluster), ..cluster.clone() };
    removal::remove_tree(&to.folder)?;
    files::make_folder(&to.machines())?;
    let record = files::read(&from.record())?;
    files::write(&to.record(), &record.ok_or_else(|| Error::failed("the record is missing"))?)?;
    let copied = machines::on_each(from, |machine| copy(machine, &to.machine(&machine.name)?));
    // The disk may be full, and the cluster needs the room.
    copied.inspect_err(|_| _ = removal::remove_tree(&to.folder)).map(|()| to)
}

fn copy(from: &MachineFolder, to: &MachineFolder) -> Result<()> {
    let Some(state) = from.whole()? else { return Ok(()) };
    files::make_folder(&to.folder)?;
    // No container outlives a boot, so even what those wrote is never changed again.
    disk::share_software(&from.programs(), &from.containerd(), to)?;
    let mut copy = tethered("cp");
    copy.args(["--archive", "--reflink=auto", "--sparse=always", "--"]);
    run(copy.arg(from.changes()).arg(to.changes()), format!("cannot copy {}'s disk", from.name))?;
    to.save(&state)?;
    files::write(&to.marker(), "")
}

fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).context(format!("cannot move {} to {}", from.display(), to.display()))
}
