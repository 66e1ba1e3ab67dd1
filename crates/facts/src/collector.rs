//! The one way into `Facts`.

use std::io::{self, Read};
use std::sync::Arc;

use jiff::Timestamp;

use crate::cluster::api::{self, ApiError, ApiList, LogRequest, Pending};
use crate::health::Health;
use crate::infra::terraform::Terraform;
use crate::mention::Mentions;
use crate::node::openshift::MasterPod;
use crate::probe::Readout;
use crate::text::{self, Place};
use crate::{Api, Facts, NodeFacts, Origin, Unseen, Watchlist};

/// Gathers evidence from any number of sources, in any order.
#[derive(Debug)]
pub struct Collector {
    facts: Facts,
    terraform: Terraform,
    pending: Pending,
    /// Each `GROUP/VERSION` that the API serves.
    groups: Option<Vec<String>>,
}

impl Collector {
    /// `signs` are the wordings to keep from logs; all other log lines are forgotten as they pass.
    pub fn new(now: Timestamp, signs: &'static Watchlist) -> Self {
        let facts = Facts { now, mentions: Mentions::watching(signs), ..Facts::default() };
        Self { facts, terraform: Terraform::default(), pending: Pending::default(), groups: None }
    }

    /// Reads a paste or a file of any kind and length. `name` is shown in evidence, and its
    /// ending (`.sh`, `.tf`, `.yaml`, `fstab`) hints at the kind. Fails only if `input` does.
    pub fn read_text(&mut self, name: &str, input: impl Read) -> io::Result<()> {
        self.facts.has_text = true;
        text::read_paste(name, input, &mut self.facts, &mut self.terraform)
    }

    /// Reads what a step printed as it failed on a node.
    pub fn read_failed_step(&mut self, node: &str, step: &str, output: &str) {
        let source = format!("{node}:{step}");
        text::read_log(
            &Place { source: source.into(), host: node, about: "", live: false },
            output,
            &mut self.facts,
        );
    }

    /// Takes in what the probe found on a node.
    pub fn read_node(&mut self, name: &str, readout: &Readout) {
        let node = NodeFacts::from_readout(name, readout);
        // What a master's pod logged counts only if it is down.
        let running = MasterPod::ALL.into_iter().filter(|pod| !pod.is_down(&node));
        let idle: Vec<_> = running.map(|pod| format!("container master-{}", pod.name())).collect();
        *self.facts.machine_mut(name) = node;
        for (log, body) in readout.of_kind("log").filter(|it| !idle.iter().any(|log| log == it.0)) {
            let about = log.rsplit(' ').next().unwrap_or(log);
            let place =
                Place { source: format!("{name}:{log}").into(), host: name, about, live: true };
            text::read_log(&place, body, &mut self.facts);
        }
        let is_config = |path: &str| {
            path.starts_with("/etc/kubernetes/manifests/") || path == "/run/flannel/subnet.env"
        };
        for (path, body) in readout.of_kind("file").filter(|(path, _)| is_config(path)) {
            text::read_ranges(&format!("{name}:{path}").into(), body, &mut self.facts);
        }
        let drops = readout.own("firewall").unwrap_or_default().lines();
        let source: Arc<str> = format!("{name}:packet filter").into();
        let rules = drops.filter_map(|rule| {
            crate::infra::host_firewall::packet_filter(
                name,
                &Origin::new(source.clone(), None, rule),
            )
        });
        self.facts.infra.firewall.extend(rules);
        let gaps = self.facts.machine_mut(name).gaps();
        self.facts.unseen.extend(gaps);
        // One broken program fails many sections alike.
        let mut causes = std::collections::BTreeSet::new();
        for why in readout.failures().filter(|why| causes.insert(&why.cause)) {
            self.facts.unseen.push(Unseen::new(name, why.to_string(), "journalctl -b -p err"));
        }
    }

    /// Takes in a node as a change would leave it.
    pub fn read_proposal(&mut self, name: &str, proposal: &crate::ProposedConfig) {
        proposal.read(name, &mut self.facts);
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
        self.facts.unseen.push(Unseen::new(name, format!("the whole node: {error}"), command));
    }

    /// Reads one page of a list, and returns the `continue` token of the next page, if any.
    pub fn read_api_page(
        &mut self,
        list: &ApiList,
        json: &[u8],
    ) -> Result<Option<String>, ApiError> {
        let next = api::read_page(list, json, &mut self.facts, &mut self.pending)?;
        self.facts.api = Api::Answered;
        Ok(next)
    }

    /// Takes in the answer to `/apis`, so that no refusal counts for a group that is not there.
    pub fn read_api_groups(&mut self, json: &[u8]) {
        self.groups = api::groups(json);
    }

    /// Records one list that the API refused, as for lack of rights.
    pub fn api_list_failed(&mut self, list: &ApiList, error: &str) {
        if !list.may_exist(self.groups.as_deref(), &self.facts) {
            return;
        }
        let command = format!("kubectl get --raw '{}'", list.path);
        self.facts.unseen.push(Unseen::new("cluster", format!("{}: {error}", list.path), command));
    }

    /// Records that the API did not answer. Give the error with all its causes.
    pub fn api_unreachable(&mut self, error: &str) {
        self.facts.api = Api::Failed(Origin::new("api", None, error));
        text::read_log(
            &Place { source: "api".into(), host: "", about: "", live: true },
            error,
            &mut self.facts,
        );
        self.facts.unseen.push(Unseen::new(
            "cluster",
            "nodes, pods and claims: the API did not answer",
            "kubectl get nodes,pods -A",
        ));
    }

    /// The few containers whose logs may name a cause. Ask once the lists are read.
    pub fn logs_wanted(&self) -> Vec<LogRequest> {
        api::logs_wanted(&self.facts.cluster)
    }

    pub fn read_pod_log(&mut self, request: &LogRequest, log: &str) {
        let source = format!("log of {}/{}", request.namespace, request.pod).into();
        text::read_log(
            &Place { source, host: &request.node, about: &request.pod, live: true },
            log,
            &mut self.facts,
        );
    }

    pub fn finish(mut self) -> Facts {
        self.terraform.evaluate(&mut self.facts);
        std::mem::take(&mut self.pending).settle(&mut self.facts);
        self.facts.cluster.forget_replaced_pods();
        self.adopt_unnamed_machine();
        self.facts
    }

    /// A bare fstab or config.toml belongs to the machine that the paste beside it was typed on.
    fn adopt_unnamed_machine(&mut self) {
        let Some(unnamed) = self.facts.machine("").cloned() else { return };
        let mut named = self
            .facts
            .machines
            .iter_mut()
            .filter(|machine| !machine.name.is_empty() && !machine.live && machine.is_known());
        if let (Some(only), None) = (named.next(), named.next()) {
            only.fill_from(unnamed);
            *self.facts.machine_mut("") = NodeFacts::default();
        }
    }
}
