//! The API server's file of keys for Secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use crate::prelude::*;

/// Later ones are greater.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    /// No encryption.
    Plain,
    /// Each Secret names the one that it was written with. Two of one generation differ by `mark`.
    Secretbox { generation: u32, mark: String, secret: String },
}

/// Secrets are written with the first, and read with any.
#[derive(Clone, PartialEq, Eq)]
pub struct Keys(pub Vec<Key>);

impl Key {
    /// A new one, to follow this.
    pub fn next(&self, entropy: &[u8; 32]) -> Self {
        let derive = |purpose: &str| Sha256::digest([purpose.as_bytes(), entropy].concat());
        Self::Secretbox {
            generation: if let Self::Secretbox { generation, .. } = self {
                generation + 1
            } else {
                1
            },
            mark: hex::encode(&derive("mark of the Secrets' key")[..3]),
            secret: BASE64_STANDARD.encode(derive("Secrets' key")),
        }
    }

    pub fn secret(&self) -> Option<&str> {
        if let Self::Secretbox { secret, .. } = self { Some(secret) } else { None }
    }

    fn read(provider: &Value) -> Option<Self> {
        if provider["identity"].is_object() {
            return Some(Self::Plain);
        }
        let key = &provider["secretbox"]["keys"][0];
        let (generation, mark) =
            key["name"].as_str()?.strip_prefix("hullwright-")?.split_once('-')?;
        let secret = key["secret"].as_str()?.into();
        Some(Self::Secretbox { generation: generation.parse().ok()?, mark: mark.into(), secret })
    }

    fn provider(&self) -> Value {
        let Self::Secretbox { generation, mark, secret } = self else {
            return json!({"identity": {}});
        };
        json!({"secretbox": {"keys": [{"name": format!("hullwright-{generation}-{mark}"), "secret": secret}]}})
    }
}

impl Keys {
    /// None unless it says only what we would have written.
    pub fn read(text: &str) -> Option<Self> {
        let file: Value = serde_json::from_str(text).ok()?;
        let keys = items(&file["resources"][0]["providers"]).iter().map(Key::read);
        Some(Self(keys.collect::<Option<_>>()?)).filter(|it| !it.0.is_empty() && it.file() == file)
    }

    pub fn text(&self) -> String {
        format!("{:#}\n", self.file())
    }

    /// With these too, for reading.
    #[must_use]
    pub fn and<'a>(&'a self, others: impl IntoIterator<Item = &'a Key>) -> Self {
        let mut all = self.0.clone();
        for key in others {
            if !all.contains(key) {
                all.push(key.clone());
            }
        }
        Self(all)
    }

    fn file(&self) -> Value {
        let providers = Vec::from_iter(self.0.iter().map(Key::provider));
        json!({
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "EncryptionConfiguration",
            "resources": [{"resources": ["secrets"], "providers": providers}],
        })
    }
}
