//! Takes, renews and gives up the lease, at the provider and on each control plane that answers.

use std::cell::Cell;

use async_trait::async_trait;
use hullwright_model::lease::{self, Holder, Lease};
use hullwright_model::{Context, Error, Result};
use hullwright_planner::Observed;
use hullwright_providers::LeaseStore;
use jiff::Timestamp;
use nix::errno::Errno;
use nix::unistd::{Pid, User, gethostname, getuid};
use tokio::sync::Mutex;
use tokio::time::{Duration, Instant, sleep, timeout_at};

use crate::{Connections, Hosts, require};

const RENEWAL_INTERVAL: Duration = Duration::from_secs(20);
const RETRY_INTERVAL: Duration = Duration::from_secs(5);

/// This process, as the holder of a lease for `command`.
pub fn holder(command: &str) -> Holder {
    let user =
        std::env::var("SUDO_USER").ok().or_else(|| Some(User::from_uid(getuid()).ok()??.name));
    let host = gethostname().unwrap_or_default().to_string_lossy().into_owned();
    let boot = std::fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
    let namespace = std::fs::read_link("/proc/self/ns/pid").unwrap_or_default();
    Holder {
        user: user.unwrap_or_else(|| getuid().to_string()),
        process_table: format!("{host} {} {}", boot.trim(), namespace.display()),
        host,
        command: command.into(),
        since: Timestamp::now(),
        pid: std::process::id(),
        started: start_of(std::process::id()),
    }
}

/// Fails, naming the other holder, if the stored lease is another run's.
pub fn check_free(stored: Option<&str>, holder: &Holder) -> Result<()> {
    Lease::check_free(stored, holder, Timestamp::now(), is_running)
}

/// One run's hold on the lease.
pub struct LeaseGuard<'a> {
    connections: &'a Connections,
    holder: Holder,
    /// So that a renewal and an extension do not take each other for a rival.
    provider_turn: Mutex<()>,
    /// Apart, so that a node that does not answer holds up no renewal at the provider.
    nodes_turn: Mutex<()>,
    is_taken: Cell<bool>,
    /// When the provider's lease runs out.
    expiry: Cell<Instant>,
}

impl<'a> LeaseGuard<'a> {
    pub fn new(connections: &'a Connections, holder: Holder) -> Self {
        let (provider_turn, nodes_turn, is_taken) = Default::default();
        let expiry = (Instant::now() + lease::DURATION.unsigned_abs()).into();
        Self { connections, holder, provider_turn, nodes_turn, is_taken, expiry }
    }

    /// Fails if another run holds the provider's lease. Changes nothing.
    pub async fn check(&self) -> Result<()> {
        check_free(self.connections.provider.read_lease().await?.as_deref(), &self.holder)
    }

    /// The same for the leases that the control planes showed.
    pub fn check_observed(&self, observed: &Observed) -> Result<()> {
        leases_seen(observed).try_for_each(|stored| check_free(stored, &self.holder))
    }

    /// Unless the run has it already.
    pub async fn take(&self) -> Result<()> {
        if self.is_taken.replace(true) { Ok(()) } else { self.take_everywhere().await }
    }

    /// Takes it on control planes that have begun to answer.
    pub async fn extend(&self, observed: &Observed) -> Result<()> {
        let has_all = leases_seen(observed).all(|stored| self.is_ours(stored));
        if has_all { Ok(()) } else { self.take_everywhere().await }
    }

    /// Runs `work`, which takes the lease once it is to change something. From then on the lease
    /// is renewed, and the work is abandoned if it runs out or another run has it. In the end it is given up.
    pub async fn around<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let result = tokio::select! {
            result = work => result,
            error = self.keep_renewing(Self::renew_at_provider) => Err(error),
            error = self.keep_renewing(Self::take_on_nodes) => Err(error),
        };
        if self.is_taken.replace(false) {
            for node in self.connections.connected_control_planes() {
                self.release_at(&OnNode(self.connections, &node)).await;
            }
            self.release_at(&*self.connections.provider).await;
        }
        result
    }

    async fn keep_renewing(&self, renew: impl AsyncFn(&Self) -> Result<()>) -> Error {
        loop {
            sleep(RENEWAL_INTERVAL).await;
            if self.is_taken.get()
                && let Err(error) = renew(self).await
            {
                return error.within("the lease was lost");
            }
        }
    }

    /// A provider that fails or throttles is asked until the lease runs out, and no longer.
    async fn renew_at_provider(&self) -> Result<()> {
        // A run that was suspended may find that nobody has taken it meanwhile.
        let deadline = self.expiry.get().max(Instant::now() + RENEWAL_INTERVAL);
        let mut last = Error::failed("it was not renewed in time");
        let insist = async {
            loop {
                match self.take_at_provider().await {
                    Ok(outcome) => return outcome,
                    Err(error) => last = error,
                }
                sleep(RETRY_INTERVAL).await;
            }
        };
        timeout_at(deadline, insist).await.unwrap_or(Err(last))
    }

    async fn take_everywhere(&self) -> Result<()> {
        self.take_at_provider().await??;
        self.take_on_nodes().await
    }

    async fn take_at_provider(&self) -> Result<Result<()>> {
        let (_turn, asked) = (self.provider_turn.lock().await, Instant::now());
        let outcome = self.take_at(&*self.connections.provider).await?;
        self.expiry.set(asked + lease::DURATION.unsigned_abs());
        Ok(outcome)
    }

    async fn take_on_nodes(&self) -> Result<()> {
        let _turn = self.nodes_turn.lock().await;
        for node in self.connections.connected_control_planes() {
            // One that does not answer may be rebooting; the provider's lease covers the gap.
            self.take_at(&OnNode(self.connections, &node)).await.unwrap_or(Ok(()))?;
        }
        Ok(())
    }

    /// The outer error is the store's; the inner one names a rival.
    async fn take_at(&self, store: &dyn LeaseStore) -> Result<Result<()>> {
        loop {
            let stored = store.read_lease().await?;
            let free = check_free(stored.as_deref(), &self.holder);
            let lease = Lease::new(self.holder.clone(), Timestamp::now()).to_json();
            if free.is_err() || store.swap_lease(stored.as_deref(), Some(&lease)).await? {
                return Ok(free);
            }
        }
    }

    /// A lease that cannot be given up runs out by itself.
    async fn release_at(&self, store: &dyn LeaseStore) {
        let stored = store.read_lease().await.unwrap_or_default();
        if self.is_ours(stored.as_deref()) {
            let _ = store.swap_lease(stored.as_deref(), None).await;
        }
    }

    fn is_ours(&self, stored: Option<&str>) -> bool {
        let lease = stored.and_then(|text| serde_json::from_str::<Lease>(text).ok());
        lease.is_some_and(|lease| lease.holder == self.holder)
    }
}

fn leases_seen(observed: &Observed) -> impl Iterator<Item = Option<&str>> {
    observed.control_planes().filter_map(|it| observed.probed(&it.name)?.lease().get().ok())
}

/// None where there is no /proc.
fn start_of(pid: u32) -> Option<u64> {
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    stat.rsplit_once(") ")?.1.split(' ').nth(19)?.parse().ok()
}

fn is_running(&Holder { pid, started, .. }: &Holder) -> bool {
    let is_another = started.zip(start_of(pid)).is_some_and(|(then, now)| then != now);
    let exists = i32::try_from(pid)
        .is_ok_and(|pid| nix::sys::signal::kill(Pid::from_raw(pid), None) != Err(Errno::ESRCH));
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    exists && !is_another && !status.contains("\nState:\tZ")
}

struct OnNode<'a>(&'a Connections, &'a str);

#[async_trait]
impl LeaseStore for OnNode<'_> {
    async fn read_lease(&self) -> Result<Option<String>> {
        let output = self.0.run(self.1, &lease::read_on_node()).await?;
        let text = output.printed().context(format!("cannot read the lease on {}", self.1))?;
        Ok(Some(text.trim_end().to_owned()).filter(|text| !text.is_empty()))
    }

    async fn swap_lease(&self, current: Option<&str>, new: Option<&str>) -> Result<bool> {
        let output = self.0.run(self.1, &lease::swap_on_node(current, new).render()).await?;
        let why = output.stderr.trim();
        require(output.status == 0, format!("cannot write the lease on {}: {why}", self.1))?;
        Ok(output.stdout.trim() != lease::CHANGED)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use hullwright_host::Host;
    use hullwright_model::cloud::DesiredInfra;
    use hullwright_model::{Inventory, Machine, MachineSpec, Place};
    use hullwright_providers::{Progress, Provider};

    use super::*;

    /// A provider that holds a lease and nothing else.
    #[derive(Default)]
    struct OnlyLease(Mutex<Option<String>>, Option<Outage>);

    /// While it lasts, a write hangs, or else fails.
    struct Outage {
        time: std::ops::Range<Instant>,
        hangs: bool,
    }

    #[async_trait]
    impl LeaseStore for OnlyLease {
        async fn read_lease(&self) -> Result<Option<String>> {
            Ok(self.0.lock().await.clone())
        }

        async fn swap_lease(&self, _: Option<&str>, new: Option<&str>) -> Result<bool> {
            if let Some(outage) = self.1.as_ref().filter(|it| it.time.contains(&Instant::now())) {
                require(outage.hangs, "throttled")?;
                tokio::time::sleep_until(outage.time.end).await;
            }
            *self.0.lock().await = new.map(Into::into);
            Ok(true)
        }
    }

    #[async_trait]
    impl Provider for OnlyLease {
        fn place(&self) -> Place {
            unreachable!()
        }
        async fn observe(&self) -> Result<Inventory> {
            unreachable!()
        }
        async fn save_record(&self, _: &str) -> Result<()> {
            unreachable!()
        }
        async fn create(
            &self,
            _: &MachineSpec,
            _: Option<&DesiredInfra>,
            _: Progress,
        ) -> Result<()> {
            unreachable!()
        }
        async fn start(&self, _: &str) -> Result<()> {
            unreachable!()
        }
        async fn stop(&self, _: &str) -> Result<()> {
            unreachable!()
        }
        async fn destroy(&self, _: &str) -> Result<()> {
            unreachable!()
        }
        async fn connect(&self, _: &Machine) -> Result<Arc<dyn Host>> {
            unreachable!()
        }
        async fn delete(&self, _: bool) -> Result<Vec<String>> {
            unreachable!()
        }
    }

    #[tokio::test(start_paused = true)]
    async fn work_outlasts_an_outage_of_the_provider_only_while_the_lease_does() {
        for (hangs, seconds) in [(false, 80), (true, 80), (false, 200), (true, 200)] {
            let start = Instant::now();
            let after = |seconds| start + Duration::from_secs(seconds);
            let outage = Outage { time: after(1)..after(seconds), hangs };
            let connections = Connections::new(Arc::new(OnlyLease(None.into(), Some(outage))));
            let (guard, worked) = (LeaseGuard::new(&connections, holder("apply")), Cell::new(0));
            let work = async {
                guard.take().await?;
                while worked.get() < 100 {
                    sleep(Duration::from_secs(7)).await;
                    worked.set(start.elapsed().as_secs());
                }
                Ok(())
            };
            let outcome = (guard.around(work).await.is_ok(), worked.get());
            assert_eq!(outcome, if seconds < 90 { (true, 105) } else { (false, 84) }, "{hangs}");
        }
    }

    #[tokio::test]
    async fn each_round_of_work_holds_the_lease_and_then_gives_it_up() {
        let connections = Connections::new(Arc::new(OnlyLease::default()));
        let guard = LeaseGuard::new(&connections, holder("doctor --fix"));
        let is_held =
            async || guard.is_ours(connections.provider.read_lease().await.unwrap().as_deref());
        for round in 1..=2 {
            let work = async {
                guard.take().await?;
                Ok(is_held().await)
            };
            assert_eq!(guard.around(work).await, Ok(true), "round {round}");
            assert!(!is_held().await, "round {round}");
        }
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_process_that_has_come_by_a_dead_holders_pid_is_not_waited_for() {
        let (live, me) = (holder("apply"), Holder { pid: 1, ..holder("apply") });
        let dead = Holder { started: live.started.map(|ticks| ticks - 1), ..live.clone() };
        let is_free =
            |of| check_free(Some(&Lease::new(of, Timestamp::now()).to_json()), &me).is_ok();
        assert!(is_free(dead) && !is_free(live));
    }
}
