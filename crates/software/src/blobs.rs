//! Downloads, kept under their SHA-256.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use hullwright_model::{Context, Result};
use tempfile::NamedTempFile;

use crate::checksum::Hashing;

/// It becomes a file's name, so it must be what it claims to be.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Digest(String);

impl Digest {
    /// With or without `sha256:`.
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix("sha256:").unwrap_or(text);
        let is_digit = |byte: u8| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        (digits.len() == 64 && digits.bytes().all(is_digit)).then(|| Self(digits.into()))
    }

    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(crate::checksum::sha256(bytes))
    }

    pub fn hex(&self) -> &str {
        &self.0
    }
}

impl std::fmt::Display for Digest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "sha256:{}", self.0)
    }
}

#[derive(Debug, Clone)]
pub struct Blobs {
    pub folder: PathBuf,
}

impl Blobs {
    /// How the name of a file that is still arriving begins.
    pub const PARTIAL: &str = "partial-";

    pub fn path(&self, digest: &Digest) -> PathBuf {
        self.folder.join(digest.hex())
    }

    /// Counts as a use.
    pub fn open(&self, digest: &Digest) -> Option<File> {
        File::open(self.path(digest)).ok().inspect(|file| _ = file.set_modified(SystemTime::now()))
    }

    /// Reads it through, as the disk may have damaged it.
    pub fn holds(&self, digest: &Digest) -> bool {
        let hash = |file| {
            let mut hashing = Hashing::new(io::sink());
            io::copy(&mut BufReader::with_capacity(1 << 18, file), &mut hashing)?;
            hashing.finish()
        };
        self.open(digest).is_some_and(|file| hash(file).is_ok_and(|found| found == digest.0))
    }

    pub fn begin(&self) -> io::Result<NamedTempFile> {
        fs::create_dir_all(&self.folder)?;
        tempfile::Builder::new().prefix(Self::PARTIAL).tempfile_in(&self.folder)
    }

    /// Keeps the bytes under the digest that they turn out to have, and gives that.
    pub fn fill(&self, file: NamedTempFile, from: impl Read) -> io::Result<Digest> {
        let mut hashing = Hashing::new(file.as_file());
        io::copy(&mut BufReader::with_capacity(1 << 18, from), &mut hashing)?;
        let digest = Digest(hashing.finish()?);
        file.as_file().sync_all()?;
        file.persist(self.path(&digest))?;
        Ok(digest)
    }

    pub fn add(&self, from: impl Read) -> io::Result<Digest> {
        self.fill(self.begin()?, from)
    }

    /// `to` is on the same file system.
    pub fn link(&self, digest: &Digest, to: &Path) -> Result<()> {
        let _ = fs::remove_file(to);
        fs::hard_link(self.path(digest), to).context("cannot keep a download")
    }
}
