//! The table of contents of a backup, which is a tar archive with this as its first file.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::record::check_format;
use crate::{Context, Result};

const FORMAT: u32 = 1;

pub const MANIFEST: &str = "manifest.json";
pub const RECORD: &str = "record.json";
/// The keys of encrypted Secrets, in a cluster that has some.
pub const SECRETS_KEYS: &str = "pki/hullwright-encryption.yaml";
/// The one part that may be large.
pub const SNAPSHOT: &str = "snapshot.db";

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Manifest {
    format: u32,
    pub taken: Timestamp,
    /// The SHA-256 of each other file.
    pub files: BTreeMap<String, String>,
}

impl Manifest {
    pub fn new(taken: Timestamp, files: BTreeMap<String, String>) -> Self {
        Self { format: FORMAT, taken, files }
    }

    pub fn parse(text: &str) -> Result<Self> {
        check_format(text, FORMAT, "the backup")?;
        serde_json::from_str(text).context("its manifest is unreadable")
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("a manifest has only text keys") + "\n"
    }
}
