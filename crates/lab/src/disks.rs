//! Disks that can lose power, and fill up: an ext4 image for each machine.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{FallocateFlags, fallocate, syncfs};
use rustix::io::Errno;
use rustix::ioctl::{Setter, ioctl};
use rustix::mount::{UnmountFlags, unmount};
use tempfile::TempDir;

use crate::{Hosts, Lab, Ran, until};

const SIZE: u64 = 8 << 30;
/// What the local provider lets a machine write to.
const WRITTEN: [&str; 3] = ["changes", "work", "containerd"];
const EXT4_IOC_SHUTDOWN: u32 = 0x8004_587D;

/// Whether ext4's journal had just been written as the power went. The data never had.
#[derive(Debug, Clone, Copy)]
pub enum Journal {
    Written = 1,
    Unwritten = 2,
}

pub struct Disks(TempDir);

impl Default for Disks {
    fn default() -> Self {
        Self(tempfile::tempdir().expect("a folder for the disks"))
    }
}

impl Hosts {
    /// As [`Hosts::preloaded`], or with no version [`Hosts::bare`]. They must end before `disks`.
    pub fn on_disks(lab: Lab, preload: Option<&str>, names: &[&str], disks: &Disks) -> Self {
        let hosts = Self::new(lab, preload.map(String::from), &[]);
        hosts.add_with(names, Some(|machine: &Path| disks.take_over(machine)));
        names.iter().for_each(|name| disks.sync(name));
        hosts
    }

    /// All at the same moment.
    pub fn cut_power_to(&self, disks: &Disks, names: &[impl AsRef<str>], journal: Journal) {
        let names = || names.iter().map(AsRef::as_ref);
        // A machine that has no power tells nobody of its disk's errors, or that it is going.
        names().for_each(|name| drop(self.set_link(name, "down")));
        names().for_each(|name| disks.cut_power(name, journal));
        names().for_each(|name| self.cut_power(name));
    }
}

impl Disks {
    fn point(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn image(&self, name: &str) -> PathBuf {
        self.point(name).with_extension("img")
    }

    fn filler(&self, name: &str) -> PathBuf {
        self.point(name).join("filler")
    }

    /// Moves a machine that is off onto a disk of its own.
    fn take_over(&self, machine: &Path) {
        let name = &machine.file_name().expect("a machine's name").display().to_string();
        File::create(self.image(name)).and_then(|it| it.set_len(SIZE)).expect("an image");
        Ran::of(Command::new("mkfs.ext4").args(["-q", "-m", "0"]).arg(self.image(name))).exits(0);
        self.mount(name);
        for part in WRITTEN {
            Ran::of(Command::new("mv").arg(machine.join(part)).arg(self.point(name))).exits(0);
            symlink(self.point(name).join(part), machine.join(part)).expect("a link to the disk");
        }
    }

    pub fn sync(&self, name: &str) {
        syncfs(File::open(self.point(name)).expect("the disk")).expect("a sync");
    }

    /// Nothing more reaches the image, and what was not synced is gone.
    fn cut_power(&self, name: &str, journal: Journal) {
        let disk = File::open(self.point(name)).expect("the disk");
        // SAFETY: this request reads one 32-bit word.
        unsafe { ioctl(disk, Setter::<EXT4_IOC_SHUTDOWN, u32>::new(journal as u32)) }
            .expect("the disk's shutdown");
    }

    /// Replays the journal, once the machine is off.
    pub fn restore_power(&self, name: &str) {
        self.unmount(name).expect("the disk's removal");
        until("the disk is let go", || {
            let users = Ran::of(Command::new("losetup").arg("-j").arg(self.image(name))).stdout;
            if users.is_empty() { Ok(()) } else { Err(users) }
        });
        self.mount(name);
    }

    /// Says whether the disk had power.
    pub fn fill(&self, name: &str) -> bool {
        let Ok(filler) = File::create(self.filler(name)) else { return false };
        // It keeps the blocks that it got.
        assert_eq!(fallocate(filler, FallocateFlags::empty(), 0, SIZE), Err(Errno::NOSPC));
        true
    }

    pub fn make_room(&self, name: &str) {
        // A power cut may have taken it.
        let _ = fs::remove_file(self.filler(name));
        self.sync(name);
    }

    fn mount(&self, name: &str) {
        fs::create_dir(self.point(name)).expect("a mount point");
        // The image's own cache outlives a cut, so it need not be flushed.
        let mut mount = Command::new("mount");
        Ran::of(mount.args(["-o", "loop,barrier=0"]).args([self.image(name), self.point(name)]))
            .exits(0);
    }

    /// Removing the mount point takes the disk out of other mount namespaces too.
    fn unmount(&self, name: &str) -> std::io::Result<()> {
        unmount(self.point(name), UnmountFlags::DETACH)?;
        fs::remove_dir(self.point(name))
    }
}

impl Drop for Disks {
    fn drop(&mut self) {
        for entry in fs::read_dir(self.0.path()).into_iter().flatten().flatten() {
            let _ = self.unmount(&entry.file_name().display().to_string());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs root"]
    fn a_cut_loses_what_was_not_synced_and_a_full_disk_takes_no_more() {
        let (disks, machine) = (Disks::default(), tempfile::tempdir().unwrap());
        let machine = machine.path().join("ant");
        WRITTEN.iter().for_each(|part| fs::create_dir_all(machine.join(part)).unwrap());
        disks.take_over(&machine);
        let [synced, unsynced] = ["synced", "unsynced"].map(|it| machine.join("changes").join(it));
        fs::write(&synced, "kept").unwrap();
        disks.sync("ant");
        fs::write(&unsynced, "lost").unwrap();
        disks.cut_power("ant", Journal::Written);
        disks.restore_power("ant");
        assert_eq!(fs::read_to_string(&synced).unwrap(), "kept");
        assert_eq!(fs::read_to_string(&unsynced).unwrap(), "");

        assert!(disks.fill("ant"));
        assert!(fs::write(&unsynced, vec![1; 1 << 20]).is_err());
        disks.make_room("ant");
        fs::write(&unsynced, vec![1; 1 << 20]).unwrap();
    }
}
