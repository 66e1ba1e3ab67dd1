//! Values that may be secret. A cluster holds where each comes from; only a run holds its text.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Error, Result, Secret};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Given {
    Plain(String),
    Secret(SecretSource),
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum SecretSource {
    FromEnv(String),
    /// Relative to the cluster file.
    FromFile(String),
    /// Read as a secret is, and then shown as any text.
    FromPlainFile(String),
}

/// Filled in by a run, and never stored. It is no part of what a cluster is, or that would never
/// equal its record.
#[derive(Debug, Clone, Default)]
pub struct Transient<T>(pub T);

pub type Secrets = Transient<BTreeMap<SecretSource, Secret<String>>>;

impl Given {
    pub fn is_secret(&self) -> bool {
        matches!(self, Self::Secret(source) if source.is_secret())
    }
}

impl SecretSource {
    pub fn is_secret(&self) -> bool {
        !matches!(self, Self::FromPlainFile(_))
    }

    fn read(value: &Value) -> Option<Self> {
        value.as_object().filter(|fields| fields.len() == 1)?;
        Self::deserialize(value).ok()
    }

    /// Every one that `value` holds, at any depth.
    pub fn all_in(value: &Value) -> BTreeSet<Self> {
        match (Self::read(value), value) {
            (Some(source), _) => [source].into(),
            (None, Value::Array(items)) => items.iter().flat_map(Self::all_in).collect(),
            (None, Value::Object(fields)) => fields.values().flat_map(Self::all_in).collect(),
            _ => BTreeSet::new(),
        }
    }
}

impl Secrets {
    pub fn insert(&mut self, source: SecretSource, text: String) {
        self.0.insert(source, Secret::new(text));
    }

    pub fn text<'a>(&'a self, given: &'a Given) -> Result<&'a str> {
        match given {
            Given::Plain(text) => Ok(text),
            Given::Secret(source) => self.loaded(source),
        }
    }

    /// `value` with each reference replaced by its text.
    pub fn fill(&self, value: &Value) -> Result<Secret<Value>> {
        self.filled(value).map(Secret::new)
    }

    fn loaded(&self, source: &SecretSource) -> Result<&str> {
        let text = self.0.get(source).map(|text| text.reveal().as_str());
        text.ok_or_else(|| Error::failed(format!("the secret {source:?} has not been read")))
    }

    fn filled(&self, value: &Value) -> Result<Value> {
        match (SecretSource::read(value), value) {
            (Some(source), _) => self.loaded(&source).map(Value::from),
            (None, Value::Array(items)) => items.iter().map(|item| self.filled(item)).collect(),
            (None, Value::Object(fields)) => {
                fields.iter().map(|(key, field)| Ok((key.clone(), self.filled(field)?))).collect()
            }
            (None, scalar) => Ok(scalar.clone()),
        }
    }
}

impl<T> Eq for Transient<T> {}

impl<T> PartialEq for Transient<T> {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn references_are_found_and_filled_at_any_depth() {
        let values = json!({
            "a": [{"fromEnv": "KEY"}],
            "b": {"fromFile": "p", "other": 1},
            "c": "fromEnv",
        });
        let source = SecretSource::FromEnv("KEY".into());
        assert_eq!(SecretSource::all_in(&values), [source.clone()].into());

        let mut secrets = Secrets::default();
        assert!(secrets.fill(&values).is_err());
        secrets.insert(source, "hunter22\n".into());
        let filled = secrets.fill(&values).unwrap();
        assert_eq!(filled.reveal()["a"], json!(["hunter22\n"]));
        assert_eq!(filled.reveal()["b"], values["b"]);
    }
}
