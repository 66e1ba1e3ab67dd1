//! Where a node keeps its state, whether that place returns at boot, and how full it is.

use super::NodeFacts;
use super::settings::property_blocks;
use crate::Origin;
use crate::probe::Readout;

/// A row of `df`.
#[derive(Clone, Debug)]
pub struct Disk {
    pub mount: String,
    pub used_percent: u8,
    /// Free KiB or inodes, when given as a plain number.
    pub available: Option<u64>,
    pub counts_inodes: bool,
    pub origin: Origin,
}

/// A folder that Kubernetes cannot do without, such as /var/lib/etcd.
#[derive(Clone, Debug)]
pub struct StateFolder {
    pub path: String,
    pub storage: Storage,
    /// Its line in /proc/mounts.
    pub mount: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    Lasting,
    Memory,
    /// A cloud's scratch disk.
    TemporaryDisk,
    /// Nothing mounts it at boot.
    MountedByHand,
}

pub(crate) fn disk(
    line: &str,
    counts_inodes: bool,
    origin: impl FnOnce() -> Origin,
) -> Option<Disk> {
    let mut words = line.split_whitespace().rev();
    let mount = words.next().filter(|mount| mount.starts_with('/'))?;
    let used_percent = words.next()?.strip_suffix('%')?.parse().ok()?;
    let available =
        words.next().filter(|free| free.starts_with(|c: char| c.is_ascii_digit()))?.parse().ok();
    Some(Disk { mount: mount.to_owned(), used_percent, available, counts_inodes, origin: origin() })
}

pub(super) fn read(node: &mut NodeFacts, readout: &Readout) {
    let lines = |label| readout.own(label).unwrap_or_default().lines();
    let mut inodes = false;
    for line in lines("disks") {
        inodes |= line.contains("IUsed");
        let row =
            disk(line, inodes, || node.origin(if inodes { "df -i" } else { "df" }, None, line));
        let is_new = |row: &Disk| {
            !node
                .disks
                .iter()
                .any(|known| known.mount == row.mount && known.counts_inodes == inodes)
        };
        let row = row.filter(is_new);
        node.disks.extend(row);
    }
    for (path, real) in lines("state-folders").filter_map(|line| line.split_once(' ')) {
        let holds = |point: &str| {
            point == "/"
                || real
                    .strip_prefix(point)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let mounts = lines("mounts")
            .map(|line| (line, line.split(' ').collect::<Vec<_>>()))
            .filter(|(_, words)| words.len() > 2);
        let Some((line, words)) =
            mounts.filter(|(_, words)| holds(words[1])).max_by_key(|(_, words)| words[1].len())
        else {
            continue;
        };
        let (point, filesystem) = (words[1], words[2]);
        let storage = if point == "/" {
            Storage::Lasting
        } else if matches!(filesystem, "tmpfs" | "ramfs") {
            Storage::Memory
        } else if lines("temporary-disks")
            .any(|marker| marker.rsplit_once('/').is_some_and(|(folder, _)| folder == point))
        {
            Storage::TemporaryDisk
        } else if filesystem == "zfs" || returns_at_boot(node, readout, point) {
            Storage::Lasting
        } else {
            Storage::MountedByHand
        };
        node.state_folders.push(StateFolder {
            path: path.to_owned(),
            storage,
            mount: node.origin("/proc/mounts", None, line),
        });
    }
}

fn returns_at_boot(node: &NodeFacts, readout: &Readout, point: &str) -> bool {
    let in_fstab = node.lines_of("/etc/fstab").any(|(line, _)| {
        let words: Vec<_> = line.split_whitespace().collect();
        words.len() > 2
            && !words[0].starts_with('#')
            && words[1].trim_end_matches('/') == point
            && !line.contains("noauto")
    });
    let units: Vec<_> = property_blocks(readout.own("mount-units").unwrap_or_default()).collect();
    let unit = |key, value| units.iter().find(|unit| unit.get(key) == Some(&value));
    let since =
        |key, value| unit(key, value)?.get("ActiveEnterTimestampMonotonic")?.parse::<u64>().ok();
    let has_unit = unit("Where", point)
        .and_then(|unit| unit.get("UnitFileState"))
        .is_some_and(|state| matches!(*state, "enabled" | "static"));
    // What a container's runtime or an initramfs mounted before systemd began, it will mount again.
    let came_later = since("Where", point) > since("Id", "sysinit.target");
    let from_outside =
        (node.in_container() == Some(true) || matches!(point, "/etc" | "/var")) && !came_later;
    in_fstab || has_unit || from_outside
}
