//! Striking a cluster, and healing it.

use std::fs;

use serde_json::json;

use super::draw::{Operation, Split};
use super::run::{Ended, note};
use super::site::{CONTROL_PLANES, Site};
use crate::{Journal, Ran, until};

const BOOT_ID: &str = "cat /proc/sys/kernel/random/boot_id";
/// Before the steps that `--timeout` has cut off, which no fault need have held up.
const STILL_AT_WORK: &str = "timed out\n  ";
/// The plan that it stopped at has named the node.
const GRAVER: &str = "-y approved a milder plan";

/// The faults that have struck in a round.
pub struct Faults<'a> {
    site: &'a Site,
    nodes: &'a [String],
    journal: Journal,
    /// What a refusal may give as its cause.
    pub causes: Vec<String>,
    unplugged: Vec<String>,
    /// With the boot that is ending.
    rebooting: Option<(String, String)>,
    off: Vec<String>,
    full: Option<String>,
    split: Vec<String>,
    /// One came so late that the checks of the command may have passed before it.
    pub late: bool,
    /// The command outlasted its `--timeout`, so its last checks had no time to pass.
    pub ran_out: bool,
}

impl<'a> Faults<'a> {
    pub fn new(site: &'a Site, nodes: &'a [String], journal: Journal) -> Self {
        let (causes, unplugged, rebooting, off, full, split, late, ran_out) = Default::default();
        Self { site, nodes, journal, causes, unplugged, rebooting, off, full, split, late, ran_out }
    }

    /// Says whether there was something to strike.
    pub fn strike(&mut self, operation: Operation) -> bool {
        let node = operation.victim().map_or("", |victim| victim.among(self.nodes));
        note(self.site, &format!("# {operation} {node}  # {:.0}", jiff::Timestamp::now()));
        let struck = match operation {
            Operation::Reboot(..) => self.reboot(node),
            Operation::CutPower(..) => self.cut_power(&[node.into()]),
            Operation::CutAllPower(_) => self.cut_power(self.nodes),
            Operation::Partition(..) => self.unplug(node),
            Operation::PartitionUntilEviction(_) => self.unplug_until_eviction(node),
            Operation::SplitEtcd(split, _) => self.split_etcd(split),
            Operation::FillDisk(..) => self.fill(node),
            Operation::DeleteState => {
                return fs::remove_dir_all(self.site.home().join("state")).is_ok();
            }
            _ => return true,
        };
        struck.iter().for_each(|node| self.blame(node));
        !struck.is_empty()
    }

    fn blame(&mut self, node: &str) {
        let machine = self.site.machines().into_iter().find(|machine| machine.name == node);
        self.causes.extend(machine.map(|machine| machine.address.to_string()));
        self.causes.push(node.into());
    }

    fn reboot(&mut self, node: &str) -> Vec<String> {
        if self.is_away(node) || !self.site.is_on(node) {
            return Vec::new();
        }
        let Ok(boot) = self.site.try_on(node, BOOT_ID) else { return Vec::new() };
        // The answer may be lost with the connection.
        let _ = self.site.try_on(node, "systemctl --no-block reboot");
        self.rebooting = Some((node.into(), boot));
        vec![node.into()]
    }

    fn cut_power(&mut self, nodes: &[String]) -> Vec<String> {
        let cut = self.site.cut_power(nodes, self.journal);
        self.off.extend(cut.clone());
        cut
    }

    fn unplug(&mut self, node: &str) -> Vec<String> {
        // A boot would plug it in again.
        if self.rebooting.as_ref().is_some_and(|(name, _)| name == node) {
            self.await_reboot();
        }
        let is_struck = self.site.set_link(node, "down").status == Some(0);
        let struck = Vec::from_iter(is_struck.then(|| node.to_owned()));
        self.unplugged.extend(struck.clone());
        struck
    }

    /// A pod of its own tells when Kubernetes has begun to evict the node's.
    fn unplug_until_eviction(&mut self, node: &str) -> Vec<String> {
        let (site, name) = (self.site, format!("witness-{:08x}", fastrand::u32(..)));
        let never_starts = json!({"name": "main", "image": "none", "imagePullPolicy": "Never"});
        let spec = json!({"nodeName": node, "containers": [never_starts]});
        site.create(
            &json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name}, "spec": spec}),
        );
        let struck = self.unplug(node);
        let look = format!(
            "--request-timeout=5s get pod {name} -o jsonpath={{.metadata.deletionTimestamp}}"
        );
        until("its pods are evicted", || {
            std::thread::sleep(std::time::Duration::from_secs(3));
            let since = Ran::of(&mut site.kubectl_command(&look)).succeeded()?;
            if since.is_empty() { Err("they are not".into()) } else { Ok(()) }
        });
        struck
    }

    /// The workers and the user still reach every control plane.
    fn split_etcd(&mut self, split: Split) -> Vec<String> {
        let site = self.site;
        let mut apart = match split {
            Split::One(victim) => vec![victim.among(&CONTROL_PLANES.map(String::from)).to_owned()],
            Split::All => CONTROL_PLANES.map(String::from).into(),
        };
        apart.retain(|node| {
            let others = CONTROL_PLANES.iter().filter(|other| *other != node);
            let others = Vec::from_iter(others.map(|it| site.address(it).to_string())).join(", ");
            let script = format!(
                "nft 'table ip soak {{\n\
                 chain in {{ type filter hook input priority 0; ip saddr {{ {others} }} drop; }}\n\
                 chain out {{ type filter hook postrouting priority 0; ip daddr {{ {others} }} drop; }}\n}}'"
            );
            !self.is_away(node) && site.try_on(node, &script).is_ok()
        });
        self.causes.push("quorum".into());
        self.split = apart.clone();
        apart
    }

    fn fill(&mut self, node: &str) -> Vec<String> {
        self.full = self.site.disks().fill(node).then(|| node.into());
        Vec::from_iter(self.full.clone())
    }

    pub fn is_away(&self, node: &str) -> bool {
        let rebooting = self.rebooting.iter().map(|(node, _)| node);
        self.unplugged.iter().chain(&self.off).chain(rebooting).any(|it| it == node)
    }

    /// Says whether any was in force, but for the power that `apply` restores by itself.
    pub fn heal(&self) -> bool {
        let site = self.site;
        note(site, &format!("# heal  # {:.0}", jiff::Timestamp::now()));
        for node in &self.unplugged {
            // The link is gone if the machine is.
            site.set_link(node, "up");
        }
        site.restore_power(&self.off, self.full.as_deref());
        self.await_reboot();
        for node in &self.split {
            let mend = "nft add table ip soak; nft delete table ip soak";
            until("the split is mended", || site.try_on(node, mend));
        }
        let is_left_to_apply = matches!(site, Site::Local(_)) && self.unplugged.is_empty();
        !(self.causes.is_empty() || is_left_to_apply && self.rebooting.is_none())
    }

    fn await_reboot(&self) {
        let Some((node, boot)) = &self.rebooting else { return };
        until("the reboot is over", || {
            if self.site.is_on(node) && self.site.try_on(node, BOOT_ID)? == *boot {
                return Err("it is still shutting down".into());
            }
            Ok(())
        });
    }

    /// The first check that failed must name what was struck, or else the error must. A node that
    /// was struck as the command ran may break a check from afar, and then a finding must name it.
    pub fn assert_named_by(&self, refusal: &Ended) {
        let (error, checks, causes) = (refusal.error(), refusal.failed_checks(), &self.causes);
        assert_eq!(refusal.status, Some(1), "it neither converged nor refused: {error}");
        let names_cause = |text: &str| causes.iter().any(|cause| text.contains(cause));
        let explained = match checks.first() {
            None if self.late && error.starts_with(GRAVER) => true,
            Some(check) => {
                names_cause(check)
                    || self.ran_out && names_cause(error)
                    || self.late && refusal.blamed_nodes().any(names_cause)
            }
            None => names_cause(error) || self.ran_out && error.contains(STILL_AT_WORK),
        };
        assert!(explained, "it failed, and did not name any of {causes:?}: {error} {checks:?}");
    }
}
