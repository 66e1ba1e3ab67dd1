//! Making and removing resources, as many at once as their order allows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use futures::future::join_all;
use hullwright_model::cloud::{DesiredInfra, Tags};
use hullwright_model::{Context, Error, Result};

use super::compare::{lasting, retagging};
use super::{Category, Cloud, Driver, Features, Found, Key, Removal, Wanted, tags};
use crate::{Progress, run_graph};

const COPY: &str = ": it has the cluster's tags, but nothing shows that the cluster made it";

impl<D: Driver> Cloud<D> {
    /// The anchor comes first and alone, so that two runs cannot both go on to make the rest.
    pub(super) async fn set_up(&self, desired: &DesiredInfra, progress: &Progress) -> Result<()> {
        self.driver.prepare(&desired.blueprint, &desired.new).await?;
        self.seal().await?;
        let (mut rest, mut first) = (lasting::<D>(desired), BTreeSet::<Key>::new());
        for wanted in rest.iter().rev() {
            if wanted.key.is(Category::Anchor) || first.contains(&wanted.key) {
                first.extend(wanted.needs.iter().chain([&wanted.key]).cloned());
            }
        }
        let first: Vec<_> = rest.extract_if(.., |it| first.contains(&it.key)).collect();
        let was_anchored = self.anchor().is_some();
        self.ensure_all(desired, &first, progress).await?;
        if !was_anchored {
            self.anchor_lease().await?;
        }
        self.ensure_all(desired, &rest, progress).await
    }

    pub(super) async fn seal(&self) -> Result<()> {
        self.driver.seal(&self.owned(|_| true)).await
    }

    pub(super) async fn ensure_all(
        &self,
        desired: &DesiredInfra,
        resources: &[Wanted<D::Spec>],
        progress: &Progress,
    ) -> Result<()> {
        let places: BTreeMap<_, _> = resources.iter().map(|it| &it.key).zip(0..).collect();
        let earlier =
            |it: &Wanted<_>| it.needs.iter().flat_map(|it| places.get(it)).copied().collect();
        let waits_for: Vec<Vec<usize>> = resources.iter().map(earlier).collect();
        let waits_for: Vec<_> = waits_for.iter().map(Vec::as_slice).collect();
        let ensure = |index: usize| async move {
            let wanted = &resources[index];
            let found = self.ensure(wanted, progress).await.context(&wanted.key)?;
            let (set, unset) = retagging(desired, wanted, &found);
            self.retag(&found, &set, &unset).await.context(&wanted.key)
        };
        summed_up(run_graph(&waits_for, ensure).await)
    }

    async fn ensure(&self, wanted: &Wanted<D::Spec>, progress: &Progress) -> Result<Found> {
        let known = self.state().cache.resources.only(wanted.needs.iter().chain([&wanted.key]));
        let is_as_wanted = |found: &&Found| self.driver.drift(wanted, found).is_none();
        if let Some(found) = known.get(&wanted.key).filter(is_as_wanted) {
            return Ok(found.clone());
        }
        progress(&wanted.key.to_string());
        let (found, id) = (self.driver.ensure(wanted, &known).await?, &wanted.tags[tags::ID]);
        if found.tag(tags::ID).is_some_and(|other| other != id) {
            return Err(Error::failed("another run has made it since this plan was made")
                .hint("run the command again"));
        }
        let mut state = self.state();
        state.cache.id = Some(id.clone());
        state.cache.insert(found.clone());
        Ok(found)
    }

    pub(super) async fn retag(&self, found: &Found, set: &Tags, unset: &Tags) -> Result<()> {
        if set.is_empty() && unset.is_empty() {
            return Ok(());
        }
        self.driver.retag(found, set, unset).await?;
        let mut state = self.state();
        let mut now = state.cache.resources.get(&found.key).unwrap_or(found).clone();
        now.tags.retain(|name, _| !unset.contains_key(name));
        now.tags.extend(set.clone());
        state.cache.insert(now);
        Ok(())
    }

    /// Gives those that had to stay, each with why. A failure ends it after that wave.
    pub(super) async fn remove_all(&self, resources: Vec<Arc<Found>>) -> Result<Vec<String>> {
        let mut waves = BTreeMap::<u8, Vec<_>>::new();
        resources.into_iter().for_each(|it| waves.entry(it.key.kind.wave).or_default().push(it));
        let mut kept = Vec::new();
        for wave in waves.into_values() {
            let mut failures = Vec::new();
            let outcomes = join_all(wave.iter().map(|found| self.driver.remove(found))).await;
            for (found, outcome) in wave.iter().zip(outcomes) {
                match outcome.context(format!("cannot remove {}", found.key)) {
                    Ok(Removal::Gone) => self.state().cache.remove(found),
                    Ok(Removal::Kept(why)) => kept.push(format!("{}: {why}", named(found))),
                    Err(error) => failures.push(error),
                }
            }
            summed_up(failures)?;
        }
        Ok(kept)
    }

    /// All that is the cluster's, with what its controllers made, and the copies of either.
    pub(super) async fn belongings(&self) -> Result<Vec<Arc<Found>>> {
        let features = self.anchor().map(|anchor| Features::of_anchor(&anchor)).unwrap_or_default();
        let mut theirs = Vec::new();
        for id in self.ids().await? {
            theirs.extend(self.driver.made_by_controllers(&id, features).await?);
        }
        let cache = &self.state().cache;
        let theirs = theirs.into_iter().filter(|it| !cache.is_removed(it));
        Ok(cache.owned().chain(&cache.copies).cloned().chain(theirs.map(Arc::new)).collect())
    }

    /// The cluster's id or, once it is deleted, those on the volumes that were kept under its name.
    async fn ids(&self) -> Result<BTreeSet<String>> {
        if let Some(id) = self.state().cache.id.clone() {
            return Ok([id].into());
        }
        let volumes = self.driver.volumes_by_name().await?.into_iter();
        let of_claims = volumes.filter(|it| !it.contains_key(tags::RESOURCE));
        Ok(of_claims.filter_map(|mut it| it.remove(tags::ID)).collect())
    }

    /// Gives volumes the cluster's name, by which they are found once its id is forgotten.
    async fn keep(&self, volumes: &[Arc<Found>]) -> Result<Vec<String>> {
        let id = self.state().cache.id.clone();
        for volume in volumes.iter().filter(|it| it.tag(tags::CLUSTER).is_none()) {
            let Some(id) = &id else { break };
            let name = tags::of([(tags::CLUSTER, &*self.target.name), (tags::ID, id)]);
            self.driver.retag(volume, &name, &Tags::new()).await.context(&volume.key)?;
        }
        Ok(volumes.iter().map(|it| named(it) + ": it holds a claim's data").collect())
    }

    /// Machines go before the rest is listed, as their controllers could still make more. The
    /// anchor stays until a list shows nothing new, since a later run starts from it.
    pub(super) async fn delete_all(&self, with_volumes: bool) -> Result<Vec<String>> {
        self.seal().await?;
        self.remove_all(self.owned(|found| found.key.is(Category::Machine))).await?;
        let anchor_wave = self.anchor().map_or(u8::MAX, |anchor| anchor.key.kind.wave);
        let (mut kept, mut tried) = (Vec::new(), BTreeSet::new());
        loop {
            self.refresh().await?;
            let mut all = self.belongings().await?;
            let copies = all.extract_if(.., |it| it.is_copy).map(|it| named(&it) + COPY);
            let copies: Vec<_> = copies.collect();
            let volumes = all.extract_if(.., |it| !with_volumes && it.key.is(Category::Volume));
            let volumes: Vec<_> = volumes.collect();
            all.retain(|found| !tried.contains(&found.handle()));
            let early: Vec<_> = all.extract_if(.., |it| it.key.kind.wave < anchor_wave).collect();
            if early.is_empty() {
                let volumes = self.keep(&volumes).await?;
                self.state().is_ending = true;
                return Ok([volumes, copies, kept, self.remove_all(all).await?].concat());
            }
            tried.extend(early.iter().map(|found| found.handle()));
            kept.extend(self.remove_all(early).await?);
        }
    }

    pub(super) fn owned(&self, is_meant: impl Fn(&Found) -> bool) -> Vec<Arc<Found>> {
        self.state().cache.owned().filter(|found| is_meant(found)).cloned().collect()
    }
}

fn named(found: &Found) -> String {
    let is_telling = found.id.ends_with(&found.key.name);
    if is_telling { found.key.to_string() } else { format!("{} ({})", found.key, found.id) }
}

fn summed_up(failures: Vec<Error>) -> Result<()> {
    let hint = failures.iter().find_map(|failure| failure.hint.clone());
    let lines: Vec<_> = failures.into_iter().map(|failure| failure.message).collect();
    if lines.is_empty() { Ok(()) } else { Err(Error { hint, ..Error::failed(lines.join("\n")) }) }
}
