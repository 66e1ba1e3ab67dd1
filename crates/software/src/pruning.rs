//! Removes from the cache what has long gone unused.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::Duration;

use hullwright_model::software::BUNDLED_VERSIONS;

use crate::blobs::{Blobs, Digest};
use crate::cache::Key;
use crate::{Cache, bundle, helm, node};

const UNUSED_FOR: Duration = Duration::from_hours(30 * 24);

impl Cache {
    /// What this release needs with no network always stays. What cannot be removed stays too.
    pub fn prune(&self) {
        let mut kept = vec![node::image_key(), helm::key(), bundle::registry::key()];
        for version in BUNDLED_VERSIONS {
            kept.extend([bundle::key(version), node::assembled_key(version)].into_iter().flatten());
        }
        let is_kept = |name: &String| kept.iter().map(Key::as_str).any(|key| key == name);
        self.names()
            .filter(|name| !is_kept(name))
            .for_each(|name| _ = self.remove_if_unused(&name));

        let is_ours =
            |name: &str| Digest::parse(name).is_some() || name.starts_with(Blobs::PARTIAL);
        let files = [self.blobs().folder, self.tags()].into_iter().flat_map(fs::read_dir);
        for file in files.flatten().flatten() {
            if file.file_name().to_str().is_some_and(is_ours) && is_unused(&file.path()) {
                let _ = fs::remove_file(file.path());
            }
        }
    }

    fn remove_if_unused(&self, name: &str) -> io::Result<()> {
        let path = self.lock_of(name);
        let lock = File::open(&path)?;
        if !is_unused(&path) || lock.try_lock().is_err() {
            return Ok(());
        }
        // Under another name, so that half of it is never taken for the whole.
        let attempts = path.with_extension("");
        let _ = fs::remove_dir_all(&attempts);
        fs::rename(self.folder().join(name), &attempts)?;
        fs::remove_dir_all(&attempts)
    }
}

fn is_unused(path: &Path) -> bool {
    let used = path.metadata().and_then(|it| it.modified());
    used.is_ok_and(|used| used.elapsed().is_ok_and(|since| since > UNUSED_FOR))
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn only_what_is_ours_and_long_unused_goes() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache::new(folder.path().into());
        let age = |path: &Path| {
            File::open(path).unwrap().set_modified(SystemTime::now() - UNUSED_FOR * 2).unwrap();
        };
        let entry = |key: &Key| cache.entry(key, &|_| (), |_, _| Ok(())).unwrap();
        let keys = [Key::new("old-1.2.3", &[]), Key::new("used", &[]), node::image_key()];
        let [old, used, current] = keys.each_ref().map(entry);
        let blobs = ["old", "used"].map(|it| cache.blobs().add(it.as_bytes()).unwrap());
        let [old_blob, used_blob] = blobs.each_ref().map(|it| cache.blobs().path(it));
        let users = folder.path().join("node-0123456789ab");
        fs::create_dir(&users).unwrap();
        keys.iter().for_each(|key| age(&cache.lock_of(key.as_str())));
        [&old_blob, &used_blob, &users].into_iter().for_each(|path| age(path));

        entry(&keys[1]);
        cache.blobs().open(&blobs[1]);
        cache.prune();
        assert!(!old.exists() && !old_blob.exists());
        assert!([used, current, used_blob, users].iter().all(|path| path.exists()));
    }
}
