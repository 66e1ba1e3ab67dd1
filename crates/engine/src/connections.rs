//! One SSH connection to each machine, made when first needed and again when lost.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use async_trait::async_trait;
use hullwright_host::{Host, Output};
use hullwright_model::{Context, Error, Inventory, Machine, Power, Result, Role, Script};
use hullwright_providers::Provider;
use tokio::sync::Semaphore;
use tokio::time::{Duration, Instant, sleep};

pub const READ_DEADLINE: Duration = Duration::from_secs(65);
pub const JOB_DEADLINE: Duration = Duration::from_secs(600);
/// For how long a machine that let a login time out is not waited for again.
const RETRY_AFTER: Duration = Duration::from_secs(60);
const POWER_CHECK_INTERVAL: Duration = Duration::from_secs(2);
/// A cloud is asked with many requests, and limits their rate.
const CLOUD_POWER_CHECK_INTERVAL: Duration = Duration::from_secs(15);

/// A job under way takes two more copies of a script that may list every node, and may load the API.
static JOBS: Semaphore = Semaphore::const_new(256);

/// Hosts by node name.
#[async_trait]
pub trait Hosts: Send + Sync {
    async fn host(&self, name: &str) -> Result<Arc<dyn Host>>;

    /// Forgets a connection that has failed, unless that shows by itself.
    fn hang_up(&self, _name: &str) {}

    /// For a script that only reads, or writes a few lines.
    async fn run(&self, name: &str, script: &str) -> Result<Output> {
        let ran = self.run_within(name, script, READ_DEADLINE).await?;
        ran.ok_or_else(|| unanswered(name, READ_DEADLINE))
    }

    /// For a download or a repair.
    async fn run_long(&self, name: &str, script: &str) -> Result<Output> {
        let ran = self.run_within(name, script, JOB_DEADLINE).await?;
        ran.ok_or_else(|| unanswered(name, JOB_DEADLINE))
    }

    /// As [`Hosts::run`], giving None if the script still runs after `limit`.
    async fn run_within(
        &self,
        name: &str,
        script: &str,
        limit: Duration,
    ) -> Result<Option<Output>> {
        let ran = self.host(name).await?.run_within(script, limit).await;
        ran.transpose().inspect_err(|_| self.hang_up(name))
    }
}

fn unanswered(name: &str, limit: Duration) -> Error {
    Error::failed(format!("{name} did not answer in {} s", limit.as_secs()))
}

struct Entry {
    machine: Machine,
    host: Option<Arc<dyn Host>>,
    /// When it last let a login time out, and in what words.
    silence: Option<(Instant, String)>,
}

/// The pool of connections to a provider's machines.
pub struct Connections {
    pub provider: Arc<dyn Provider>,
    entries: Mutex<BTreeMap<String, Entry>>,
    /// By node, the answers that a probe need not find again.
    probe_cache: Mutex<BTreeMap<String, String>>,
    /// When the provider was last asked which machines are off, and its answer.
    off_cache: tokio::sync::Mutex<Option<(Instant, Vec<String>)>>,
}

impl Connections {
    pub fn new(provider: Arc<dyn Provider>) -> Self {
        let (entries, probe_cache, off_cache) = Default::default();
        Self { provider, entries, probe_cache, off_cache }
    }

    /// Asks the provider again, keeping the connections to machines that are as they were.
    pub async fn refresh(&self) -> Result<Inventory> {
        Ok(self.follow(self.provider.observe().await?))
    }

    /// As [`Connections::refresh`], after a change of our own to one machine.
    pub async fn recall(&self) -> Result<Inventory> {
        Ok(self.follow(self.provider.recall().await?))
    }

    fn follow(&self, inventory: Inventory) -> Inventory {
        let mut entries = self.entries();
        let mut old = std::mem::take(&mut *entries);
        for machine in &inventory.machines {
            let kept = old.remove(&machine.name).filter(|entry| entry.machine == *machine);
            let new = Entry { machine: machine.clone(), host: None, silence: None };
            entries.insert(machine.name.clone(), kept.unwrap_or(new));
        }
        inventory
    }

    pub fn is_on_cloud(&self) -> bool {
        self.provider.infrastructure().is_some()
    }

    pub fn connected_control_planes(&self) -> Vec<String> {
        let is_wanted = |it: &&Entry| it.host.is_some() && it.machine.role == Role::ControlPlane;
        self.entries().values().filter(is_wanted).map(|entry| entry.machine.name.clone()).collect()
    }

    pub fn note_silence(&self, name: &str, why: &str) {
        if let Some(entry) = self.entries().get_mut(name) {
            entry.silence = Some((Instant::now(), why.into()));
        }
    }

    /// Why it could not be reached, if that was too lately to wait for it again.
    pub fn recent_silence(&self, name: &str) -> Option<String> {
        let (when, why) = self.entries().get(name)?.silence.clone()?;
        (when.elapsed() < RETRY_AFTER).then_some(why)
    }

    /// Runs a script as a systemd unit, which outlives the connection.
    pub async fn run_job(&self, node: &str, name: &str, script: &Script) -> Result<Output> {
        let _turn = JOBS.acquire().await;
        self.run_within(node, &script.as_job(name).render(), JOB_DEADLINE).await?.ok_or_else(|| {
            Error::failed(format!("it is still running after {} s", JOB_DEADLINE.as_secs()))
                .hint(format!("its output is in /var/log/hullwright/{name}.log on {node}"))
        })
    }

    pub async fn boot_id(&self, node: &str) -> Result<String> {
        let read = self.run(node, "cat /proc/sys/kernel/random/boot_id").await?;
        Ok(read.printed().context("cannot read its boot id")?.trim().into())
    }

    /// Abandons `work` if a machine that it `needs` goes off, as that will not come back by itself.
    pub async fn while_powered<T, E: From<Error>>(
        &self,
        needs: impl Fn(&str) -> bool,
        work: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        tokio::select! {
            result = work => result,
            name = self.power_loss(&needs), if self.provider.owns_machines() => {
                let error = Error::failed(format!("{name} was powered off during this run"));
                Err(error.hint("run `hullwright apply`, which starts it and carries on from here").into())
            }
        }
    }

    /// Waits for a machine that we take to be on, and is not. The provider is asked only if a
    /// connection has been lost, and its answer serves every caller until the next look.
    async fn power_loss(&self, needs: &dyn Fn(&str) -> bool) -> String {
        let interval =
            if self.is_on_cloud() { CLOUD_POWER_CHECK_INTERVAL } else { POWER_CHECK_INTERVAL };
        let is_suspect = |it: &&Entry| {
            it.machine.power == Power::On && it.host.as_ref().is_none_or(|host| host.is_closed())
        };
        loop {
            sleep(interval).await;
            let name = |entry: &Entry| entry.machine.name.clone();
            let mut suspects = Vec::from_iter(self.entries().values().filter(is_suspect).map(name));
            suspects.retain(|name| needs(name));
            if suspects.is_empty() {
                continue;
            }
            let mut cache = self.off_cache.lock().await;
            let (_, off) = match &mut *cache {
                Some(answer) if answer.0.elapsed() < interval => answer,
                stale => {
                    let machines = self.provider.observe().await.unwrap_or_default().machines;
                    let off = machines.into_iter().filter(|it| it.power == Power::Off);
                    stale.insert((Instant::now(), off.map(|it| it.name).collect()))
                }
            };
            if let Some(name) = suspects.into_iter().find(|name| off.contains(name)) {
                return name;
            }
        }
    }

    pub fn probe_cache(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.probe_cache.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn entries(&self) -> MutexGuard<'_, BTreeMap<String, Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Hosts for Connections {
    async fn host(&self, name: &str) -> Result<Arc<dyn Host>> {
        let machine = match self.entries().get(name) {
            Some(Entry { host: Some(host), .. }) => return Ok(host.clone()),
            Some(Entry { machine, .. }) if machine.power == Power::On => machine.clone(),
            Some(_) => {
                let error = Error::failed(format!("{name} is stopped"));
                return Err(error.hint("run `hullwright start`"));
            }
            None => return Err(Error::failed(format!("{name} has no machine"))),
        };
        let host = self.provider.connect(&machine).await?;
        // The lease must be renewed on time.
        if machine.role == Role::ControlPlane {
            host.hold();
        }
        if let Some(entry) = self.entries().get_mut(name).filter(|entry| entry.machine == machine) {
            (entry.host, entry.silence) = (Some(host.clone()), None);
        }
        Ok(host)
    }

    fn hang_up(&self, name: &str) {
        if let Some(entry) = self.entries().get_mut(name) {
            entry.host = None;
        }
    }
}
