//! The provider that every cloud shares. It stores nothing of its own: resources are tagged as
//! they are created, and found by their tags. A [`Driver`] speaks one cloud's API.

pub(crate) mod allowance;
mod bills;
mod cache;
mod changes;
mod compare;
mod driver;
pub(crate) mod hcl;
mod host_keys;
pub(crate) mod http;
mod json;
mod lease;
mod logins;
mod pace;
mod provider;
mod resource;
pub(crate) mod services;
#[cfg(test)]
mod stored_tests;
mod summary;
pub(crate) mod tags;
pub(crate) mod terraform;

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub(crate) use bills::HOURS_A_MONTH;
pub use driver::{Discovery, Driver, Features, Machines, Model, Removal};
use hullwright_host::OpenSsh;
use hullwright_model::cloud::Blueprint;
use hullwright_model::{Cluster, ProviderSpec, Record, Result};
pub(crate) use json::Json;
pub use pace::{Backoff, Pace};
pub use resource::{Category, Found, Instance, Key, Kind, Link, Needs, Resources, Wanted};
use tokio::sync::OnceCell;

use crate::ssh::{Dialer, Keep, Memory, Route};

/// Which cluster is meant, and how to log in to its machines.
pub struct CloudTarget {
    pub name: String,
    pub provider: ProviderSpec,
    /// The file's cluster, if there is a file. Its id may be empty.
    pub wanted: Option<Cluster>,
    /// Where the file's relative paths start from.
    pub folder: Option<PathBuf>,
    /// What the command line says, which outranks the file.
    pub route: Route,
    /// With none, no machine is logged in to.
    pub dialer: Option<Dialer>,
    pub remembered: Option<Record>,
    pub keep: Keep,
}

pub(crate) struct Cloud<D> {
    driver: D,
    target: CloudTarget,
    /// Tells this run's lease from others.
    run: String,
    own_keys: OnceCell<Vec<String>>,
    /// Set once the driver's checks have passed.
    checked: OnceCell<()>,
    /// Set once the control planes have been asked for the record.
    visited: OnceCell<()>,
    state: Mutex<State>,
}

/// What this run has seen and opened.
#[derive(Default)]
struct State {
    cache: cache::ResourceCache,
    record: Option<Record>,
    lease: Option<String>,
    /// The anchor is being deleted, which takes the lease with it.
    is_ending: bool,
    logins: BTreeMap<String, Arc<tokio::sync::Mutex<Option<Arc<OpenSsh>>>>>,
    /// Host keys that were accepted, and are in no tag yet.
    unpinned: Vec<(Arc<Found>, String)>,
    /// Where the machines see our logins come from.
    own_address: Option<Ipv4Addr>,
}

impl<D: Driver> Cloud<D> {
    pub fn new(driver: D, mut target: CloudTarget) -> Self {
        let state = State { record: target.remembered.take(), ..State::default() }.into();
        let run = format!("{:08x}", fastrand::u32(..));
        let (own_keys, checked, visited) = Default::default();
        Self { driver, target, run, own_keys, checked, visited, state }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn anchor(&self) -> Option<Arc<Found>> {
        self.state().cache.resources.anchor().cloned()
    }

    async fn refresh(&self) -> Result<()> {
        let (anchor, wanted) = (self.driver.anchor().await?, self.target.wanted.as_ref());
        // Where the anchor was removed by hand, only the file says what else there may be.
        let features = anchor.as_ref().or(self.anchor().as_deref()).map(Features::of_anchor);
        let of_file = || Some(Features::of_blueprint(&Blueprint::of(wanted?, &[])));
        let mut found = self.driver.list(features.or_else(of_file).unwrap_or_default()).await?;
        found.extend(anchor);
        let mut state = self.state();
        state.cache.update(found, wanted.map(|it| it.id.as_str()).filter(|id| !id.is_empty()));
        // What was remembered may be of a cluster that a teammate has since deleted.
        let id = state.cache.existing_id();
        state.record.take_if(|record| Some(&record.cluster.id) != id.as_ref());
        Ok(())
    }

    /// Keeps a record of this cluster if it is no older than the one we have.
    fn learn(&self, record: Option<Record>) {
        let (mut state, CloudTarget { keep, folder, route, .. }) = (self.state(), &self.target);
        let is_newer = |new: &Record| {
            Some(&new.cluster.id) == state.cache.id.as_ref()
                && state.record.as_ref().is_none_or(|old| old.serial <= new.serial)
        };
        if let Some(record) = record.filter(is_newer) {
            keep(Some(&Memory::new(folder.as_deref(), route, &record)));
            state.record = Some(record);
        }
    }
}
