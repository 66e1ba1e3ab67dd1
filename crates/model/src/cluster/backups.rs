//! The backups that the control planes take by themselves.

use serde::{Deserialize, Serialize};

use super::Given;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Backups {
    pub every_seconds: u64,
    /// How many each control plane keeps.
    pub keep: u32,
    /// With none, they stay among our own files on each control plane.
    pub to: Option<BackupStore>,
    /// age's public keys. A backup that goes to a store always has some.
    pub encrypt_to: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum BackupStore {
    /// On each control plane, where it may be another machine's disk.
    Folder(String),
    S3(Bucket),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Bucket {
    pub name: String,
    /// Empty, or ending in a slash.
    pub prefix: String,
    pub region: String,
    /// Of a server other than AWS's.
    pub endpoint: Option<String>,
    pub access_key_id: Given,
    pub secret_access_key: Given,
}

impl Bucket {
    pub fn url(&self) -> String {
        let Self { name, region, .. } = self;
        let domain = if region.starts_with("cn-") { "amazonaws.com.cn" } else { "amazonaws.com" };
        match &self.endpoint {
            Some(endpoint) => format!("{endpoint}/{name}"),
            // AWS's certificate covers no dot in a bucket's own host name.
            None if name.contains('.') => format!("https://s3.{region}.{domain}/{name}"),
            None => format!("https://{name}.s3.{region}.{domain}"),
        }
    }
}
