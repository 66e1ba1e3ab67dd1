//! Doors that stand open: a kubelet that anyone may command, and policies that nothing enforces.

use hullwright_facts::security::Component;
use serde_json::Value;

use super::prelude::*;
use crate::benchmark::{Check as Scored, Outcome};

pub static CHECKS: Checks =
    &[("kubelet-open", Many(open_kubelets)), ("network-policy-not-enforced", Once(idle_policies))];

/// Parts of the names of DaemonSets that enforce NetworkPolicies, or can be set to.
const ENFORCERS: &str = "calico canal cilium anetd kube-router antrea weave-net kindnet ovn sdn \
    aws-node azure-npm terway nsx-node romana network-polic networkpolic netpol";
/// They are installed only beside a network that does not enforce.
const ADD_ONS: &str = "kube-network-policies hullwright-network-policies";
/// As a node lists them.
const ENFORCING_PROCESSES: [&str; 2] = ["kube-router", "kube-network-po"];
/// The CNI plugins that are known to filter nothing by policy.
const PLAIN_PLUGINS: &str = "bridge ptp flannel portmap bandwidth firewall tuning loopback sbr";
const CNI_FOLDER: &str = "/etc/cni/net.d";

fn open_kubelets(facts: &Facts) -> Vec<Finding> {
    let doors = ["4.2.1", "4.2.2"].map(Scored::numbered);
    let mut found = Vec::new();
    for (name, host) in &facts.security.hosts {
        for view in host.views.iter().filter(|view| view.component == Component::Kubelet) {
            if let [
                Outcome::Failed { evidence: one, .. },
                Outcome::Failed { evidence: other, .. },
            ] = doors.map(|door| door.in_view(view))
            {
                let summary = "its kubelet lets anyone who reaches it run commands in any pod";
                let finding = Finding::on(if host.is_machine { name } else { "" }, summary);
                found.push(finding.evidence(chain(&one, &other)).incidental(true));
            }
        }
    }
    found
}

fn idle_policies(facts: &Facts) -> Option<Finding> {
    let Cluster { wiring, pods, nodes, listed, .. } = &facts.cluster;
    let policies = wiring.selectors.iter().map(|(policy, _)| policy);
    let policies = policies.filter(|it| it.kind == "NetworkPolicy" && it.origin.line.is_none());
    let policies = policies.collect_vec();
    let (namespace, name) = &policies.first()?.key;
    // k3s enforces them in its own process.
    if !listed.contains_key("Pod") || nodes.values().any(|node| node.is_k3s) {
        return None;
    }
    let network = plain_network(facts)?;

    let is_enforcer = |set: &String| ENFORCERS.split(' ').any(|part| set.contains(part));
    let enforcers = pods.values().filter(|pod| pod.daemon_set.as_ref().is_some_and(is_enforcer));
    let enforcers = enforcers.collect_vec();
    let (working, broken): (Vec<&Pod>, Vec<&Pod>) =
        enforcers.iter().partition(|pod| pod.ready || is_starting(facts, pod));
    let runs_one = |machine: &NodeFacts| {
        let processes = machine.processes.value();
        processes.is_some_and(|all| ENFORCING_PROCESSES.iter().any(|it| all.contains(*it)))
    };
    if enforcers.is_empty() && facts.machines.iter().any(runs_one) {
        return None;
    }
    // A node that is down runs nothing to protect.
    let is_up = |pod: &&Pod| nodes.get(&pod.node).is_some_and(|it| it.ready.value() == Some(&true));
    let is_alone = |pod: &&Pod| working.iter().all(|other| other.node != pod.node);
    let broken = broken.into_iter().filter(is_up).filter(is_alone).collect_vec();
    let summary = match (working.is_empty(), broken.is_empty()) {
        (false, true) => return None,
        (true, true) => "NetworkPolicies have no effect, as nothing enforces them".into(),
        (true, false) => "NetworkPolicies have no effect, as their enforcer is not ready".into(),
        (false, false) => format!(
            "NetworkPolicies have no effect on {}, where their enforcer is not ready",
            broken.iter().map(|pod| &pod.node).unique().take(10).join(", ")
        ),
    };
    let policy = format!("NetworkPolicy {namespace}/{name}, of {} in all", policies.len());
    let shown = [policies[0].origin.saying(&policy), network];
    let evidence = chain(&shown, broken.iter().map(|pod| &pod.origin));
    Some(Finding::cluster(summary).evidence(evidence).incidental(true))
}

fn is_starting(facts: &Facts, pod: &Pod) -> bool {
    "Pending ContainerCreating PodInitializing Running".has_word(&pod.status)
        && pod.created.is_some_and(|created| !has_lasted(created, facts.now))
}

/// What shows that the network itself enforces nothing. The nodes' files outrank the API.
fn plain_network(facts: &Facts) -> Option<Origin> {
    let configs = facts.machines.iter().filter_map(cni_config).collect_vec();
    if let Some((_, origin)) = configs.first() {
        return configs.iter().all(|(is_plain, _)| *is_plain).then(|| origin.clone());
    }
    let mut sets = facts.cluster.pods.values().filter_map(|it| Some((it.daemon_set.as_ref()?, it)));
    let (set, pod) = sets.find(|(set, _)| set.contains("flannel") || ADD_ONS.has_word(set))?;
    Some(pod.origin.saying(&format!("the DaemonSet {set} has a pod on {}", pod.node)))
}

/// Whether the configuration that the runtime takes, which is the first, has only plain plugins.
fn cni_config(machine: &NodeFacts) -> Option<(bool, Origin)> {
    let folder = machine.runtime.cni_config_folder.value();
    let folder = folder.map_or(CNI_FOLDER, |it| it.trim_end_matches('/'));
    let (path, text) =
        machine.files.iter().find(|(path, _)| path.starts_with(&format!("{folder}/")))?;
    let config: Value = serde_json::from_str(text).unwrap_or_default();
    let plugins = config["plugins"].as_array().map_or(std::slice::from_ref(&config), Vec::as_slice);
    let kinds = plugins.iter().map(|it| it["type"].as_str().unwrap_or_default()).collect_vec();
    let is_plain = !kinds.is_empty() && kinds.iter().all(|kind| PLAIN_PLUGINS.has_word(kind));
    Some((is_plain, machine.origin(path, None, &format!("its plugins are {}", kinds.join(", ")))))
}
