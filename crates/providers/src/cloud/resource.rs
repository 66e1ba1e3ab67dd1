//! Resources as a cluster's model wants them, and as they were found.

use std::collections::BTreeMap;
use std::fmt;
use std::net::Ipv4Addr;
use std::sync::Arc;

use hullwright_model::cloud::{Flat, ResourceAction, ResourceChange, Tags};
use hullwright_model::{Error, Result};
use jiff::Timestamp;
use serde_json::Value;

use super::{Json, tags};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Kind {
    /// As plans show it, such as `subnet`.
    pub name: &'static str,
    pub category: Category,
    /// Kinds are removed in rising order of this, and those with the same number at once.
    pub wave: u8,
    /// Its resource type in Terraform. Empty if it has no block of its own there.
    pub terraform: &'static str,
    /// What it is billed as by the hour. For a machine, that is a worker's own public address.
    pub bill: Option<(&'static str, Flat)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Category {
    Plain,
    /// The one resource whose tags hold the cluster's id, summary and lease. It is made first.
    Anchor,
    /// Named as its node.
    Machine,
    /// A control plane keeps its own when its machine is replaced.
    Address,
    /// It has no tags, as a route or a rule has none, and belongs to another resource.
    Part,
    /// Holds users' data, and so outlives `delete` unless that is told otherwise.
    Volume,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Key {
    pub kind: &'static Kind,
    pub name: String,
}

impl Kind {
    pub const fn new(name: &'static str, category: Category, wave: u8, hcl: &'static str) -> Self {
        Self { name, category, wave, terraform: hcl, bill: None }
    }

    pub const fn billed_as(self, what: &'static str, flat: Flat) -> Self {
        Self { bill: Some((what, flat)), ..self }
    }

    pub fn key(&'static self, name: impl Into<String>) -> Key {
        Key { kind: self, name: name.into() }
    }
}

impl Key {
    pub fn is(&self, category: Category) -> bool {
        self.kind.category == category
    }

    pub fn change(&self, action: ResourceAction, reason: impl Into<String>) -> ResourceChange {
        let (kind, name) = (self.kind.name, self.name.clone());
        ResourceChange { action, kind, name, reason: reason.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind.name, self.name)
    }
}

/// One of the cluster's own resources, or one of the user's, such as by its id.
#[derive(PartialEq)]
pub enum Link<B = String> {
    Own(Key),
    Borrowed(B),
}

impl<B> Link<B> {
    pub fn own(&self) -> Option<&Key> {
        if let Self::Own(key) = self { Some(key) } else { None }
    }
}

/// A cloud's description of a resource to make.
pub trait Needs {
    /// The resources that it refers to.
    fn needs(&self) -> Vec<&Key>;
}

pub struct Wanted<S> {
    pub key: Key,
    /// What it is for, as the plan says.
    pub about: String,
    /// Made before it, and handed to [`Driver::ensure`](super::Driver::ensure).
    pub needs: Vec<Key>,
    /// A driver adds only its own; those of every cloud are added after it.
    pub tags: Tags,
    pub spec: S,
}

impl<S: Needs> Wanted<S> {
    pub fn new(key: &Key, about: impl ToString, spec: S) -> Self {
        let needs = spec.needs().into_iter().cloned().collect();
        Self { key: key.clone(), about: about.to_string(), needs, tags: Tags::new(), spec }
    }

    pub fn needing(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        self.needs.extend(keys);
        self
    }

    pub fn tagged(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.tags.insert(name.into(), value.into());
        self
    }
}

#[derive(Debug, Clone)]
pub struct Found {
    pub key: Key,
    /// The cloud's own.
    pub id: String,
    pub tags: Tags,
    /// Of several with one key, one that something depends on is kept.
    pub is_in_use: bool,
    /// Someone else made it. It may meet a need, and is never changed or removed.
    pub is_foreign: bool,
    /// It bears the cluster's tags, which anyone can copy, and lacks the proof beside them. It
    /// meets no need, and is only reported.
    pub is_copy: bool,
    /// The cloud's description of it, for the driver alone.
    pub detail: Value,
}

impl Found {
    pub fn new(key: Key, id: impl Into<String>, tags: Tags, detail: Value) -> Self {
        Self {
            key,
            id: id.into(),
            tags,
            is_in_use: false,
            is_foreign: false,
            is_copy: false,
            detail,
        }
    }

    /// What `ensure` has just made.
    pub fn made<S>(wanted: &Wanted<S>, id: impl Into<String>, detail: Value) -> Self {
        Self::new(wanted.key.clone(), id, wanted.tags.clone(), detail)
    }

    /// One that belongs to the same cluster and node as this.
    pub fn part(&self, key: Key, detail: Value) -> Self {
        let id = format!("{} of {}", key.name, self.id);
        Self::new(key, id, self.tags.clone(), detail)
    }

    pub fn tag(&self, name: &str) -> Option<&str> {
        self.tags.get(name).map(String::as_str)
    }

    pub fn node(&self) -> Option<&str> {
        self.tag(tags::NODE)
    }

    pub fn is_a(&self, kind: &Kind) -> bool {
        self.key.kind == kind
    }

    /// Tells it from every other resource, its duplicates included.
    pub fn handle(&self) -> String {
        format!("{} {}", self.key.kind.name, self.id)
    }
}

impl Json for Found {
    fn at(&self, path: &str) -> &Value {
        self.detail.at(path)
    }
}

/// A cluster's resources, one for each key.
#[derive(Debug, Clone, Default)]
pub struct Resources(pub(super) BTreeMap<Key, Arc<Found>>);

impl Resources {
    pub fn get(&self, key: &Key) -> Option<&Found> {
        self.0.get(key).map(Arc::as_ref)
    }

    pub fn need(&self, key: &Key) -> Result<&Found> {
        self.get(key).ok_or_else(|| Error::failed(format!("the {key} does not exist")))
    }

    pub fn id(&self, key: &Key) -> Result<&str> {
        Ok(&self.need(key)?.id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Found> {
        self.0.values().map(Arc::as_ref)
    }

    pub(super) fn of(&self, category: Category) -> impl Iterator<Item = &Arc<Found>> {
        self.0.values().filter(move |found| found.key.is(category))
    }

    pub(super) fn anchor(&self) -> Option<&Arc<Found>> {
        self.of(Category::Anchor).next()
    }

    pub(super) fn only<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) -> Self {
        let entry = |key: &Key| Some((key.clone(), self.0.get(key)?.clone()));
        Self(keys.into_iter().filter_map(entry).collect())
    }
}

/// What the cloud says of a machine.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Instance {
    /// As [`Machine::id`](hullwright_model::Machine::id): Kubernetes' provider id, and
    /// after a `#` whatever tells it from an earlier machine of that name.
    pub id: String,
    pub private: Ipv4Addr,
    pub public: Option<Ipv4Addr>,
    /// Also while it starts.
    pub is_on: bool,
    /// When it last began to boot, if the cloud says.
    pub started: Option<Timestamp>,
}
