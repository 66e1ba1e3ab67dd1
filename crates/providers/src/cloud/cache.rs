//! What a cluster is known to hold. A cloud's lists lag behind its changes, so what this run has
//! just made or removed counts for more than what a list says.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use hullwright_model::{Error, Result};

use super::{Category, Found, Key, Resources, tags};

/// As long as AWS says to allow for.
const LAG: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct ResourceCache {
    pub id: Option<String>,
    pub resources: Resources,
    /// Made twice, as happens when a reply is lost and the list does not show the first one yet.
    pub duplicates: Vec<Arc<Found>>,
    pub copies: Vec<Arc<Found>>,
    made: BTreeMap<Key, Instant>,
    removed: BTreeSet<(Key, String)>,
}

impl ResourceCache {
    /// `expected` is the id that the user gave. Resources under any other id than the cluster's
    /// are another cluster's, and from here on unseen.
    pub fn update(&mut self, mut listing: Vec<Found>, expected: Option<&str>) {
        listing.retain(|found| !self.is_removed(found));
        self.copies = listing.extract_if(.., |found| found.is_copy).map(Arc::new).collect();
        let id_of = |found: &Found| found.tag(tags::ID).map(String::from);
        let anchored = listing.iter().find(|found| found.key.is(Category::Anchor)).and_then(id_of);
        let ids: BTreeSet<_> = listing.iter().filter_map(id_of).collect();
        let sole = ids.first().filter(|_| ids.len() == 1).cloned();
        self.id = anchored.or(self.id.take()).or(expected.map(String::from)).or(sole);
        listing.retain(|found| self.id.is_some() && id_of(found) == self.id);
        self.copies.retain(|found| self.id.is_none() || id_of(found) == self.id);

        let old = std::mem::take(&mut self.resources);
        listing.sort_by_cached_key(|found| {
            let is_used = found.is_in_use || found.tag(tags::HOST_KEY).is_some();
            let is_known = old.get(&found.key).is_some_and(|it| it.id == found.id);
            (Reverse((is_used, is_known)), found.id.clone())
        });
        self.made.retain(|_, when| when.elapsed() < LAG);
        let listed: BTreeSet<_> = listing.iter().map(|found| (&found.key, &found.id)).collect();
        let unlisted = old.only(self.made.keys()).0.into_iter();
        let unlisted = unlisted.filter(|(key, found)| !listed.contains(&(key, &found.id)));
        self.resources.0 = unlisted.collect();
        self.duplicates.clear();
        for found in listing.into_iter().map(Arc::new) {
            match self.resources.get(&found.key) {
                Some(_) => self.duplicates.push(found),
                None => _ = self.resources.0.insert(found.key.clone(), found),
            }
        }
    }

    pub fn insert(&mut self, found: Found) {
        self.removed.remove(&(found.key.clone(), found.id.clone()));
        self.made.insert(found.key.clone(), Instant::now());
        self.resources.0.insert(found.key.clone(), Arc::new(found));
    }

    pub fn remove(&mut self, found: &Found) {
        self.removed.insert((found.key.clone(), found.id.clone()));
        self.duplicates.retain(|it| (&it.key, &it.id) != (&found.key, &found.id));
        if self.resources.get(&found.key).is_some_and(|it| it.id == found.id) {
            self.resources.0.remove(&found.key);
        }
    }

    pub fn is_removed(&self, found: &Found) -> bool {
        self.removed.contains(&(found.key.clone(), found.id.clone()))
    }

    /// All that is ours to remove.
    pub fn owned(&self) -> impl Iterator<Item = &Arc<Found>> {
        self.resources.0.values().chain(&self.duplicates).filter(|found| !found.is_foreign)
    }

    /// The cluster's id, if anything of it exists.
    pub fn existing_id(&self) -> Option<String> {
        self.id.clone().filter(|_| self.owned().next().is_some())
    }

    pub fn machine(&self, node: &str) -> Result<Arc<Found>> {
        let machine = self.resources.of(Category::Machine).find(|found| found.key.name == node);
        machine.cloned().ok_or_else(|| no_machine(node))
    }
}

pub fn no_machine(node: &str) -> Error {
    Error::failed(format!("{node} has no machine"))
}
