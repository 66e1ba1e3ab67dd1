//! The right to change a cluster, which one run holds at a time.

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::record::check_format;
use crate::shell::Script;
use crate::{Error, Result};

const FORMAT: u32 = 1;

pub const PATH_ON_NODE: &str = "/var/lib/hullwright/lease.json";
pub const DURATION: SignedDuration = SignedDuration::from_secs(90);

/// What [`swap_on_node`] prints if the node's lease is no longer the one that was read.
pub const CHANGED: &str = "changed";

/// Prints the lease, and nothing if there is none. It fails if there is one that cannot be read.
pub fn read_on_node() -> String {
    format!("[ ! -e {PATH_ON_NODE} ] || cat {PATH_ON_NODE} || [ ! -e {PATH_ON_NODE} ]")
}

pub fn swap_on_node(current: Option<&str>, new: Option<&str>) -> Script {
    let mut script = Script::new();
    script.set("path", PATH_ON_NODE).set("current", current.unwrap_or_default());
    script.set("text", new.unwrap_or_default());
    script.text(include_str!("lease/swap.sh")).text(include_str!("shell/store.sh"));
    script
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    format: u32,
    pub holder: Holder,
    pub expires: Timestamp,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holder {
    pub user: String,
    pub host: String,
    pub command: String,
    pub since: Timestamp,
    pub pid: u32,
    /// When that process started, in ticks since the boot, which tells it from a later one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub started: Option<u64>,
    /// Two runs with the same value can see each other's processes.
    pub process_table: String,
}

impl Lease {
    pub fn new(holder: Holder, now: Timestamp) -> Self {
        Self { format: FORMAT, holder, expires: now + DURATION }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a lease has only text keys")
    }

    /// Fails, naming the holder, unless `me` may overwrite `stored`. A holder that `is_running`
    /// shows to have died on our own machine need not be waited for.
    pub fn check_free(
        stored: Option<&str>,
        me: &Holder,
        now: Timestamp,
        is_running: impl Fn(&Holder) -> bool,
    ) -> Result<()> {
        let Some(stored) = stored else { return Ok(()) };
        check_format(stored, FORMAT, "the cluster's lease")?;
        let Ok(Self { holder, expires, .. }) = serde_json::from_str(stored) else { return Ok(()) };
        let died = holder.process_table == me.process_table && !is_running(&holder);
        if holder == *me || expires <= now || died {
            return Ok(());
        }
        let Holder { user, host, command, pid, since, .. } = holder;
        let (since, left) = (since.strftime("%F %T UTC"), expires.duration_since(now).as_secs());
        Err(Error::failed(format!("{user}@{host} is running `hullwright {command}` on this cluster (pid {pid}, since {since})"))
.hint(format!("wait for it to end; if it has died, its lease runs out in {left} s")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holder(pid: u32, process_table: &str) -> Holder {
        Holder {
            user: "ada".into(),
            host: "laptop".into(),
            command: "apply".into(),
            since: Timestamp::UNIX_EPOCH,
            pid,
            started: None,
            process_table: process_table.into(),
        }
    }

    fn check(me: &Holder, seconds_later: i64, running: bool) -> Result<()> {
        let stored = Lease::new(holder(7, "here"), Timestamp::UNIX_EPOCH).to_json();
        Lease::check_free(Some(&stored), me, Timestamp::from_second(seconds_later).unwrap(), |_| {
            running
        })
    }

    #[test]
    fn a_live_holder_is_named() {
        let refusal = check(&holder(8, "here"), 10, true).unwrap_err();
        assert_eq!(
            refusal.message,
            "ada@laptop is running `hullwright apply` on this cluster (pid 7, since 1970-01-01 00:00:00 UTC)"
        );
    }

    #[test]
    fn a_dead_holder_gives_way_at_once_only_on_the_same_machine() {
        assert!(check(&holder(8, "here"), 10, false).is_ok());
        assert!(check(&holder(8, "elsewhere"), 10, false).is_err());
    }

    #[test]
    fn a_lease_expires_and_its_holder_may_renew_it() {
        assert!(check(&holder(8, "elsewhere"), 89, true).is_err());
        assert!(check(&holder(8, "elsewhere"), 90, true).is_ok());
        assert!(check(&holder(7, "here"), 10, true).is_ok());
    }
}
