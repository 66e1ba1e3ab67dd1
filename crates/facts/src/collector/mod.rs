//! The one way into `Facts`.

mod api;

use std::io::{self, Read};

pub use api::{API_LISTS, ApiError, ApiList, LogRequest, SECURITY_LISTS};
use itertools::Itertools;
use jiff::Timestamp;

use crate::folder::Kind;
use crate::health::Health;
use crate::infra::{Terraform, host_firewall};
use crate::node::openshift::MasterPod;
use crate::paste::Paste;
use crate::probe::Readout;
use crate::text::Line;
use crate::watchlist::Mentions;
use crate::{Facts, NodeFacts, ProposedConfig, StrExt, Unseen, Watchlist};

/// Gathers evidence from any number of sources, in any order.
#[derive(Debug)]
pub struct Collector {
    facts: Facts,
    terraform: Terraform,
    events: api::Events,
    /// Each `GROUP/VERSION` that the API serves.
    groups: Option<Vec<String>>,
}

impl Collector {
    /// `signs` are the wordings to keep from logs; all other log lines are forgotten as they pass.
    pub fn new(now: Timestamp, signs: &'static Watchlist) -> Self {
        let facts = Facts { now, mentions: Mentions::watching(signs), ..Facts::default() };
        Self { facts, terraform: Terraform::default(), events: api::Events::new(), groups: None }
    }

    /// Reads a paste or a file of any kind and length. `name` is shown in evidence, and its
    /// ending (`.sh`, `.tf`, `.yaml`, `fstab`) hints at the kind. Fails only if `input` does.
    pub fn read_text(&mut self, name: &str, input: impl Read) -> io::Result<()> {
        self.read_as(Kind::of(name), name, input)
    }

    /// The same for a file whose kind its [folder](crate::folder) has shown.
    pub fn read_as(&mut self, kind: Kind, name: &str, input: impl Read) -> io::Result<()> {
        self.facts.has_text = true;
        if kind == Kind::Idle {
            return Ok(());
        }
        Paste::new(name, kind, &mut self.facts, &mut self.terraform).read_all(input)
    }

    /// Reads what a step printed as it failed on a node.
    pub fn read_failed_step(&mut self, node: &str, step: &str, output: &str) {
        self.facts.mentions.scan_log(Line::pasted(&format!("{node}:{step}"), node, ""), output);
    }

    /// Takes in what the probe found on a node.
    pub fn read_node(&mut self, name: &str, readout: &Readout) {
        let node = NodeFacts::from_readout(name, readout);
        let Facts { mentions, infra, security, unseen, .. } = &mut self.facts;
        security.read_node(&node, readout);
        // What a master's pod logged counts only if it is down.
        let running = MasterPod::ALL.into_iter().filter(|pod| !pod.is_down(&node));
        let idle: Vec<_> = running.map(|pod| format!("container master-{}", pod.name())).collect();
        for (log, body) in readout.of_kind("log").filter(|it| !idle.iter().any(|log| log == it.0)) {
            let source = format!("{name}:{log}");
            let mut place = Line::live(&source, name, log.after_last(" "));
            place.from_container = log.starts_with("container ");
            mentions.scan_log(place, body);
        }
        for (path, body) in readout.of_kind("file") {
            if path.starts_with("/etc/kubernetes/manifests/") || path == "/run/flannel/subnet.env" {
                infra.read_ranges(&format!("{name}:{path}"), body);
            }
        }
        let rules = readout.lines("firewall").map(|rule| node.origin("packet filter", None, rule));
        infra.firewall.extend(rules.filter_map(|rule| host_firewall::packet_filter(name, rule)));
        unseen.extend(node.gaps());
        // One broken program fails many sections alike.
        let failures = readout.failures().unique_by(|why| &why.cause).map(ToString::to_string);
        unseen.extend(failures.map(|why| Unseen::new(name, why, "journalctl -b -p err")));
        *self.facts.machine_mut(name) = node;
    }

    /// Takes in a node as a change would leave it.
    pub fn read_proposed_config(&mut self, name: &str, config: &ProposedConfig) {
        *self.facts.machine_mut(name) = config.read(name, &mut self.facts.infra);
    }

    /// Takes in a health check. What it had no way to try is `status`'s to say.
    pub fn read_health(&mut self, health: Health) {
        self.facts.problems.extend(health.problems);
        let failed = health.unchecked.into_iter().filter(|it| it.failed);
        let unseen = failed.map(|it| Unseen::new("cluster", it.reason, "hullwright verify"));
        self.facts.unseen.extend(unseen);
    }

    /// Records a node that could not be examined. `command` is what the user can run to look.
    pub fn node_unreachable(&mut self, name: &str, error: &str, command: &str) {
        self.facts.security.host(name).is_machine = true;
        self.facts.unseen.push(Unseen::new(name, format!("the whole node: {error}"), command));
    }

    pub fn finish(self) -> Facts {
        let mut facts = self.facts;
        self.terraform.evaluate(&mut facts.infra);
        api::scan_events(self.events, &mut facts);
        api::scan_troubles(&mut facts);
        facts.cluster.forget_replaced_pods();
        merge_unnamed_machine(&mut facts);
        facts
    }
}

/// A bare fstab or config.toml belongs to the machine that the paste beside it was typed on.
fn merge_unnamed_machine(facts: &mut Facts) {
    let Some(unnamed) = facts.machine("").cloned() else { return };
    let pasted = facts.machines.iter_mut().filter(|machine| !machine.live && machine.is_known());
    if let Ok(only) = pasted.filter(|machine| !machine.name.is_empty()).exactly_one() {
        only.fill_from(unnamed);
        *facts.machine_mut("") = NodeFacts::default();
    }
}
