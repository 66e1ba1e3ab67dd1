//! Folders that are built once, and appear whole or not at all.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hullwright_model::{Context, Error, Result};

use crate::blobs::Blobs;
use crate::checksum::sha256;

const BUILDING: &str = "building";

/// Told what a slow call is doing, in a few words.
pub type Progress<'a> = &'a (dyn Fn(&str) + Sync);

#[derive(Debug, Clone)]
pub struct Cache {
    folder: PathBuf,
}

/// Names an entry. Another recipe is another entry.
pub(crate) struct Key(String);

impl Key {
    pub fn new(name: &str, recipe: &[&str]) -> Self {
        Self(format!("{name}-{}", &sha256(recipe.join("\0"))[..12]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl Cache {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder: std::path::absolute(&folder).unwrap_or(folder) }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub(crate) fn blobs(&self) -> Blobs {
        Blobs { folder: self.folder.join("blobs-sha256") }
    }

    /// For each tag that was pulled, a file with its last known digest.
    pub(crate) fn tags(&self) -> PathBuf {
        self.folder.join("image-tags")
    }

    /// Of the entries that were ever begun here. Whatever else the folder holds is not ours.
    pub(crate) fn names(&self) -> impl Iterator<Item = String> + use<> {
        let files = fs::read_dir(self.folder.join(BUILDING)).into_iter().flatten().flatten();
        files.filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(".lock")?.to_owned()))
    }

    /// Held while the entry is made or removed. It was last modified when the entry was last used.
    pub(crate) fn lock_of(&self, name: &str) -> PathBuf {
        self.folder.join(BUILDING).join(format!("{name}.lock"))
    }

    pub(crate) fn note_use(&self, key: &Key) {
        let _ = File::open(self.lock_of(&key.0)).and_then(|it| it.set_modified(SystemTime::now()));
    }

    pub(crate) fn place(&self, key: &Key) -> PathBuf {
        self.folder.join(&key.0)
    }

    pub(crate) fn holds(&self, key: &Key) -> bool {
        self.place(key).is_dir()
    }

    /// The entry's folder. If there is none, `build` is given one to fill and one for scratch.
    pub(crate) fn entry(
        &self,
        key: &Key,
        progress: Progress,
        build: impl FnOnce(&Path, &Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let entry = self.place(key);
        self.note_use(key);
        if entry.is_dir() {
            return Ok(entry);
        }
        let cannot_write = format!("cannot write to the cache {}", self.folder.display());
        let building = self.folder.join(BUILDING);
        fs::create_dir_all(&building).context(&cannot_write)?;
        let lock = File::create(self.lock_of(&key.0)).context(&cannot_write)?;
        if let Err(refusal) = lock.try_lock() {
            if matches!(refusal, TryLockError::WouldBlock) {
                progress("waiting for another hullwright that is filling the cache");
            }
            lock.lock().context(&cannot_write)?;
        }
        if entry.is_dir() {
            return Ok(entry);
        }

        // Each attempt has its own folder, as a killed one's programs may take a moment to die.
        let attempts = building.join(&key.0);
        let _ = fs::remove_dir_all(&attempts);
        fs::create_dir_all(&attempts).context(&cannot_write)?;
        let attempt = tempfile::tempdir_in(&attempts).context(&cannot_write)?;
        let (output, scratch) = (attempt.path().join("output"), attempt.path().join("scratch"));
        fs::create_dir(&output).and_then(|()| fs::create_dir(&scratch)).context(&cannot_write)?;
        build(&output, &scratch)?;

        fs::remove_dir_all(&scratch).context(&cannot_write)?;
        // Or a power cut could leave the name on disk without the contents.
        #[cfg(target_os = "linux")]
        nix::unistd::syncfs(&lock).context(&cannot_write)?;
        fs::rename(&output, &entry).context(&cannot_write)?;
        let _ = fs::remove_dir_all(&attempts);
        Ok(entry)
    }
}

/// Fails unless packages can be assembled on this machine.
pub(crate) fn require_builder() -> Result<()> {
    use std::env::consts::{ARCH, OS};
    if (OS, ARCH) != ("linux", "x86_64") {
        return Err(Error::usage(format!(
            "the Kubernetes bundle and the node image are assembled only on x86_64 Linux, \
             and this is {ARCH} {OS}"
        ))
        .hint("run this on an x86_64 Linux machine"));
    }
    if !nix::unistd::geteuid().is_root() {
        return Err(Error::usage("assembling Debian's packages needs root")
            .hint("run the same command with sudo"));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;
    use crate::process::both;

    fn fill(output: &Path, _: &Path) -> Result<()> {
        fs::write(output.join("whole"), "").context("writing")
    }

    #[test]
    fn a_failed_or_killed_build_is_never_trusted() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::new(folder.path().into()), Key::new("thing", &["recipe"]));
        let failed = cache.entry(&key, &|_| (), |output, _| {
            fs::write(output.join("half"), "").unwrap();
            Err(Error::failed("broke"))
        });
        assert_eq!(failed, Err(Error::failed("broke")));
        let killed = folder.path().join("building").join(key.as_str()).join("attempt/output");
        fs::create_dir_all(&killed).unwrap();
        assert!(!cache.holds(&key));

        let entry = cache.entry(&key, &|_| (), fill).unwrap();
        assert!(entry.join("whole").exists() && !entry.join("half").exists());
        assert!(!killed.exists());
        assert!(!cache.holds(&Key::new("thing", &["another recipe"])));
    }

    #[test]
    fn two_builds_at_once_are_one() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, key) = (Cache::new(folder.path().into()), Key::new("thing", &[]));
        let builds = AtomicU32::new(0);
        let build = || {
            cache.entry(&key, &|_| (), |output, scratch| {
                builds.fetch_add(1, Ordering::SeqCst);
                std::thread::sleep(std::time::Duration::from_millis(50));
                fill(output, scratch)
            })
        };
        let (first, second) = both(build, build).unwrap();
        assert_eq!(first, second);
        assert_eq!(builds.into_inner(), 1);
    }
}
