//! The archive of `hullwright bundle`: a plain tar file that opens with an index of the rest.

mod fetched;
mod make;
mod registry;
mod spec;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Take, Write};
use std::path::{Path, PathBuf};

pub use fetched::Fetch;
use hullwright_model::{Context, Error, Result};
pub use make::make;
use serde::{Deserialize, Serialize};
pub use spec::BundleSpec;

use crate::bundle::oci;
use crate::checksum::Hashing;

const INDEX: &str = "hullwright-bundle.json";
const FORMAT: u32 = 1;
const INDEX_LIMIT: u64 = 1 << 20;
const MAKE_AGAIN: &str = "copy it again, or make a new one with `hullwright bundle`";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Index {
    format: u32,
    pub kubernetes: String,
    pub architectures: Vec<String>,
    pub files: BTreeMap<String, Listed>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Listed {
    pub sha256: String,
    /// Upstream's address of the file, or the image's reference.
    pub origin: String,
}

#[derive(Debug)]
pub struct Archive {
    path: PathBuf,
    pub index: Index,
    /// Where each file starts, and its size. Nothing is ever unpacked by its name.
    extents: BTreeMap<String, (u64, u64)>,
}

fn append_file(tar: &mut tar::Builder<impl Write>, name: &str, path: &Path) -> io::Result<()> {
    let file = File::open(path)?;
    oci::append(tar, name, 0o644, file.metadata()?.len(), file)
}

impl Archive {
    pub fn open(path: &Path) -> Result<Self> {
        let shown = path.display();
        let file = File::open(path).map_err(|error| {
            let hint =
                "`hullwright bundle` makes it; its path starts from the cluster file's folder";
            Error::usage(format!("cannot read the bundle {shown}: {error}")).hint(hint)
        })?;
        let not_one = || {
            Error::usage(format!("{shown} is not an archive of `hullwright bundle`"))
                .hint("give the file as that command wrote it, not compressed or unpacked")
        };
        let mut tar = tar::Archive::new(file);
        let mut entries = tar.entries_with_seek().map_err(|_| not_one())?.map_while(Result::ok);
        let first = entries.next().filter(|entry| *entry.path_bytes() == *INDEX.as_bytes());
        let index: serde_json::Value =
            serde_json::from_reader(BufReader::new(first.ok_or_else(not_one)?.take(INDEX_LIMIT)))
                .map_err(|_| not_one())?;
        if let Some(format) = index["format"].as_u64().filter(|format| *format > FORMAT.into()) {
            return Err(Error::usage(format!(
                "the bundle {shown} has format {format}, and this hullwright reads up to {FORMAT}"
            ))
            .hint("a newer hullwright made it; upgrade this one"));
        }
        let index: Index = serde_json::from_value(index).map_err(|_| not_one())?;
        let extents = entries.take(index.files.len()).map(|entry| {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            (name, (entry.raw_file_position(), entry.size()))
        });
        Ok(Self { path: path.into(), extents: extents.collect(), index })
    }

    /// Fails unless it holds this patch, or a patch of this minor.
    pub fn expect(&self, version: &str) -> Result<()> {
        let held = &self.index.kubernetes;
        if held == version || held.starts_with(&format!("{version}.")) {
            return Ok(());
        }
        let (shown, held) = (self.path.display(), held.escape_debug());
        let why = format!("the bundle {shown} holds Kubernetes {held}, but {version} is needed");
        Err(Error::usage(why).hint(format!(
            "make one with `hullwright bundle --kubernetes {version}`, or set the file's version to the bundle's"
)))
    }

    /// One of its files, once that has been seen to be undamaged.
    pub fn member(&self, name: &str) -> Result<Take<File>> {
        let shown = self.path.display();
        let Some(listed) = self.index.files.get(name) else {
            let architectures = self.index.architectures.join(" and ");
            return Err(Error::failed(format!(
                "the bundle {shown} has no {name}; it was made for {}",
                architectures.escape_debug()
            ))
            .hint("make it again from this cluster file, with `--arch` for each kind of machine"));
        };
        let damaged = |how: &str| {
            Error::failed(format!("the bundle {shown} is damaged: {name} {how}")).hint(MAKE_AGAIN)
        };
        let &(start, size) = self.extents.get(name).ok_or_else(|| damaged("is cut off"))?;
        let open = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(start)).map(|_| file.take(size))
        };
        let hash = || {
            let mut hashing = Hashing::new(io::sink());
            io::copy(&mut BufReader::with_capacity(1 << 18, open()?), &mut hashing)?;
            hashing.finish()
        };
        if hash().context(format!("cannot read {shown}"))? != listed.sha256 {
            return Err(damaged("does not match its checksum"));
        }
        open().context(format!("cannot read {shown}"))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::checksum::sha256;

    fn archive(format: u32) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        let files = [("first", "one"), ("second", "two")].map(|(name, text)| {
            fs::write(folder.path().join(name), text).unwrap();
            (name.into(), Listed { sha256: sha256(text), origin: String::new() })
        });
        let architectures = vec!["amd64".into()];
        let index =
            Index { format, kubernetes: "1.34.3".into(), architectures, files: files.into() };
        let whole = tempfile::NamedTempFile::new().unwrap();
        make::write(&index, folder.path(), whole.as_file()).unwrap();
        fs::read(whole).unwrap()
    }

    fn read(bytes: &[u8], version: &str, name: &str) -> Result<String, String> {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, bytes).unwrap();
        let archive = Archive::open(file.path());
        let member = archive.and_then(|it| it.expect(version).and_then(|()| it.member(name)));
        Ok(io::read_to_string(member.map_err(|error| error.message)?).unwrap())
    }

    #[test]
    fn only_a_whole_file_of_the_right_version_is_given() {
        let good = archive(FORMAT);
        assert_eq!(read(&good, "1.34", "second"), Ok("two".into()));
        let at = good.windows(4).position(|bytes| bytes == b"two\0").unwrap();
        let changed = [&good[..at], b"T", &good[at + 1..]].concat();
        for (bytes, version, name, why) in [
            (&good[..], "1.3", "first", "holds Kubernetes 1.34.3, but 1.3 is needed"),
            (&good, "1.34.3", "third", "has no third; it was made for amd64"),
            (&changed, "1.34.3", "second", "does not match its checksum"),
            (&good[..at + 1], "1.34.3", "second", "is damaged"),
            (&good[..at - 512], "1.34.3", "second", "is cut off"),
            (&archive(FORMAT + 1), "1.34.3", "first", "has format 2"),
            (b"", "1.34.3", "first", "is not an archive"),
            (&good[512..], "1.34.3", "first", "is not an archive"),
        ] {
            let refusal = read(bytes, version, name).unwrap_err();
            assert!(refusal.contains(why), "{refusal}");
        }
    }
}
