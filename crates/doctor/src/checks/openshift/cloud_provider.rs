//! A cloud provider that a live OpenShift 3 cluster was given and cannot start with, and its undoing.
//!
//! The sync pod would write a faulty ConfigMap back as soon as the API returned. So a node's fix
//! also holds that pod, the ConfigMap is fixed next, and openshift-sync-held then lets the pod go.

use hullwright_facts::cluster::openshift::NodeGroup;
use hullwright_facts::node::openshift::{HOLD, MASTER_CONFIG, MasterPod, NODE_CONFIG};
use serde_json::json;

use crate::checks::prelude::*;

pub static SIGNS: Signs = &[&NO_MACHINE, &NO_LOGIN];

pub static UNUSABLE: Sign = Sign::printed(&[
    "no credentials provided for aad application",
    "could not init cloud provider azure * no credentials provided",
    "could not init cloud provider azure * error converting yaml",
    "could not init cloud provider azure * error unmarshaling",
    "could not init cloud provider azure * no cloud environment matching",
    "could not init cloud provider azure * client certificate",
]);
/// A 1.11 kubelet asks Azure for its own machine as it starts, and exits without an answer.
static NO_MACHINE: Sign = Sign::printed(&[
    "getipformachinewithretry * instance not found",
    "failed to get instance id from cloud provider * instance not found",
]);
static NO_LOGIN: Sign = Sign::printed(&["refresh request failed. status code = 40"]);

/// A kubelet that exits as it starts is often caught in between.
const STARTING_SECONDS: i64 = 5;

/// Which rule names it.
#[derive(Clone, Copy, PartialEq)]
pub enum Flaw {
    Missing,
    Invalid,
    Misnamed,
}

struct Fault {
    flaw: Flaw,
    why: String,
    arguments: CloudArguments,
}

/// The settings that Azure's provider needs and that are not among these, if there are any.
pub fn missing_azure_keys(keys: &[String]) -> Option<String> {
    let has = |key: &str| keys.iter().any(|known| known.eq_ignore_ascii_case(key));
    let mut wanted = vec!["subscriptionId", "resourceGroup", "location"];
    if !has("useManagedIdentityExtension") {
        wanted.extend(["tenantId", "aadClientId"]);
        if !has("aadClientCertPath") && !has("useFederatedWorkloadIdentityExtension") {
            wanted.push("aadClientSecret");
        }
    }
    wanted.retain(|key| !has(key));
    (!wanted.is_empty()).then(|| wanted.join(", "))
}

fn pod_of(component: Component) -> Option<MasterPod> {
    match component {
        Component::ApiServer => Some(MasterPod::Api),
        Component::Controllers => Some(MasterPod::Controllers),
        _ => None,
    }
}

fn is_mounted(machine: &NodeFacts, pod: MasterPod, path: &str) -> bool {
    let manifest = machine.files.get(&pod.manifest()).map_or("", String::as_str);
    let mounts = pattern!(r#"mountPath"?: *["']?([^\s"',}]+)"#).captures_iter(manifest);
    let mut mounts = mounts.peekable();
    mounts.peek().is_none() || mounts.any(|it| std::path::Path::new(path).starts_with(&it[1]))
}

/// Why these arguments cannot work on this machine.
fn fault(facts: &Facts, machine: &NodeFacts, arguments: &CloudArguments) -> Option<Fault> {
    let fault =
        |flaw, why: &str| Some(Fault { flaw, why: why.into(), arguments: arguments.clone() });
    let provider = arguments.provider.as_deref().filter(|name| *name != "external");
    let (pod, is_azure) = (pod_of(arguments.component), provider == Some("azure"));
    if arguments.malformed {
        let why = "cloud-provider and cloud-config are not written as YAML lists";
        return fault(Flaw::Invalid, why);
    }
    if is_azure && arguments.config.is_none() {
        return fault(Flaw::Missing, "the Azure provider is switched on with no cloud-config");
    }
    // The API server reads the file even with no provider.
    let path =
        arguments.config.as_ref().filter(|_| provider.is_some() || pod == Some(MasterPod::Api))?;
    let Some(file) = machine.openshift.cloud_file(path)? else {
        return fault(Flaw::Missing, &format!("{path} does not exist"));
    };
    let logs = |sign| facts.mentions(sign).any(|it| it.live && it.host == machine.name);
    let cannot_start = pod.is_none() && machine.kubelet_active() == Some(false);
    let was_refused = machine.openshift.group.as_ref().is_some_and(|group| {
        let held_at = machine.paths.value().and_then(|paths| paths.get(&group.path));
        group.held_over.as_ref() == Some(path) && held_at >= Some(&file.written)
    });
    if pod.is_some_and(|pod| !is_mounted(machine, pod, path)) {
        fault(Flaw::Missing, &format!("{path} is not mounted into the master's pods"))
    } else if is_azure && !file.parses {
        fault(Flaw::Invalid, &format!("{path} is not a YAML or JSON mapping"))
    } else if is_azure && let Some(keys) = missing_azure_keys(&file.keys) {
        fault(Flaw::Invalid, &format!("{path} sets no {keys}"))
    } else if cannot_start && logs(&NO_MACHINE) {
        let name = &machine.name;
        fault(Flaw::Misnamed, &format!("the resource group in {path} has no machine named {name}"))
    } else if logs(&UNUSABLE) || cannot_start && logs(&NO_LOGIN) || was_refused {
        fault(Flaw::Invalid, &format!("the provider or the cloud refuses {path}"))
    } else {
        None
    }
}

fn faults_in(facts: &Facts, machine: &NodeFacts, text: &str) -> Vec<Fault> {
    CloudArguments::all_in(text).iter().filter_map(|it| fault(facts, machine, it)).collect()
}

fn removal(text: &str, faults: &[Fault]) -> Option<Removal> {
    CloudArguments::removal(text, &faults.iter().map(|it| &it.arguments).collect_vec())
}

/// Whether the ConfigMap of the machine's group was seen, and would work there.
pub fn group_works_on(facts: &Facts, machine: &NodeFacts) -> bool {
    let groups = &facts.cluster.openshift.node_groups;
    let group = machine.openshift.group.as_ref().and_then(|group| groups.get(&group.name));
    group.is_some_and(|group| faults_in(facts, machine, &group.config).is_empty())
}

fn is_down(facts: &Facts, machine: &NodeFacts, fault: &Fault) -> bool {
    if let Some(pod) = pod_of(fault.arguments.component) {
        return pod.is_down(machine);
    }
    let started = machine.units.get(machine.kubelet_unit()).and_then(|unit| unit.started);
    let age = machine.clock.value().zip(started).map(|(now, at)| now.duration_since(at));
    machine.kubelet_active() == Some(false)
        || age.is_some_and(|age| age.as_secs() < STARTING_SECONDS)
        || facts.cluster.node(&machine.name).and_then(not_ready).is_some()
}

pub fn findings(facts: &Facts, flaw: Flaw) -> Vec<Finding> {
    let machines = facts.machines.iter().filter_map(|machine| on_machine(facts, machine, flaw));
    let groups = facts.cluster.openshift.node_groups.iter();
    machines.chain(groups.filter_map(|(name, group)| in_group(facts, name, group, flaw))).collect()
}

fn on_machine(facts: &Facts, machine: &NodeFacts, flaw: Flaw) -> Option<Finding> {
    let files = [NODE_CONFIG, MASTER_CONFIG].into_iter().filter_map(|path| {
        let faults = faults_in(facts, machine, machine.files.get(path)?);
        (!faults.is_empty()).then_some((path, faults))
    });
    let files = files.collect_vec();
    let all = || files.iter().flat_map(|(path, faults)| faults.iter().map(move |it| (*path, it)));
    let (path, first) = all().find(|(_, fault)| fault.flaw == flaw)?;
    // Whatever still runs may be using the provider, with a file that has since been lost.
    let down = all().any(|(_, fault)| is_down(facts, machine, fault));

    let (name, why) = (path.after_last("/"), &first.why);
    let effect = if down { "" } else { "; the next restart will fail" };
    let summary = format!("{name} switches on a cloud provider, but {why}{effect}");
    let shown = files.iter().map(|(path, faults)| lines_at_fault(machine, path, &faults[0]));
    let advice = "Take cloud-provider and cloud-config out again, here and in the node group's \
        ConfigMap, and restart. Put a complete file under /etc/origin/cloudprovider on every node \
        before trying again.";
    let finding = Finding::on(&machine.name, summary).evidence(&shown.collect_vec()).advice(advice);
    Some(if down { finding.auto_fix(undo(facts, machine, &files)) } else { finding.warning() })
}

fn lines_at_fault(machine: &NodeFacts, path: &str, fault: &Fault) -> Origin {
    let is_argument = |at: &Origin| at.line.is_some_and(|it| fault.arguments.lines.contains(&it));
    let written = machine.lines_of(path).filter(|(_, at)| is_argument(at)).collect_vec();
    match written.first() {
        Some((_, first)) => first.saying(&written.iter().map(|(line, _)| line.trim()).join(" ")),
        None => machine.origin(path, None, &fault.why),
    }
}

fn undo(facts: &Facts, machine: &NodeFacts, files: &[(&str, Vec<Fault>)]) -> Option<AutoFix> {
    let mut fix = AutoFix::on(machine)?;
    let following = machine.openshift.group.as_ref().filter(|group| !group.held);
    if let Some(group) = following.filter(|_| !group_works_on(facts, machine)) {
        let mut all = files.iter().flat_map(|(_, faults)| faults).map(|fault| &fault.arguments);
        let kubelet = all.find(|it| it.component == Component::Kubelet && !it.malformed);
        let config = kubelet.and_then(|arguments| arguments.config.as_ref());
        let config = config.filter(|path| pattern!(r"^[\w./@+-]+$").is_match(path));
        let over = config.map(|path| format!(" over cloud-config {path}")).unwrap_or_default();
        fix =
            fix.sed(machine, &group.path, format!("{}s|^|{HOLD}{over}; |", group.origin.line?))?;
    }
    for (path, faults) in files {
        fix = match removal(&machine.files[*path], faults)? {
            Removal::Lines(lines) => fix.delete(machine, path, &lines)?,
            Removal::Whole(content) => fix.rewrite(machine, path, |number, _| {
                Some(if number == 1 { content.clone() } else { String::new() })
            })?,
        };
    }
    for pod in [MasterPod::Api, MasterPod::Controllers].iter().filter(|it| it.is_down(machine)) {
        // 124: it has stopped the pod, and tired of waiting for a container that may be a user's.
        fix = fix.run(&["sh", "-c", &format!("master-restart {} || [ $? = 124 ]", pod.name())]);
    }
    // A new kubelet also forgets how long it meant to wait before starting a crashed pod again.
    let unit = machine.kubelet_unit();
    Some(fix.systemctl(&["reset-failed", unit]).systemctl(&["--no-block", "restart", unit]))
}

fn about_group(name: &str, summary: String, setting: String) -> Finding {
    let origin = Origin::new(format!("configmap openshift-node/{name}"), None, &setting);
    Finding::about(format!("configmap/{name}"), summary).evidence([&origin]).warning()
}

fn in_group(facts: &Facts, name: &str, group: &NodeGroup, flaw: Flaw) -> Option<Finding> {
    let is_in_it = |it: &&NodeFacts| it.openshift.group.as_ref().is_some_and(|it| it.name == name);
    let probed = facts.machines.iter().filter(is_in_it);
    let (working, broken): (Vec<_>, Vec<_>) = probed
        .map(|machine| (machine, faults_in(facts, machine, &group.config)))
        .partition(|(_, faults)| faults.is_empty());
    let Some((machine, faults)) = broken.first() else {
        return unprobed(facts, name, group)
            .filter(|_| working.is_empty() && flaw == Flaw::Missing);
    };
    let Fault { why, arguments, .. } = faults.first().filter(|fault| fault.flaw == flaw)?;
    let node = &machine.name;
    let summary = format!("it gives {node} a cloud provider, but {why}");
    let setting = format!("cloud-provider: {}", arguments.provider.as_deref().unwrap_or_default());
    let finding = about_group(name, summary, setting)
        .suggest(format!("oc -n openshift-node edit configmap {}", quote(name)));

    // The edit reaches the whole group, so it is safe only if the provider serves none of it.
    let unseen_may_use_it = nodes_of(facts, group)
        .any(|node| ready(node).is_some() && !facts.machine(&node.name).is_some_and(|it| it.live));
    let still_runs = broken.iter().any(|(machine, _)| {
        let own = machine.files.get(NODE_CONFIG).map(|text| faults_in(facts, machine, text));
        own.iter().flatten().any(|fault| !is_down(facts, machine, fault))
    });
    if !arguments.malformed && (!working.is_empty() || unseen_may_use_it || still_runs) {
        return Some(finding.advice(format!(
            "Some of the group may be using the provider. Put a complete file on {node}, or take \
             the provider out of the ConfigMap."
        )));
    }
    let fix = removal(&group.config, faults).map(|removal| {
        let path = format!("/api/v1/namespaces/openshift-node/configmaps/{name}");
        let body = json!({
            "metadata": {"resourceVersion": group.resource_version},
            "data": {"node-config.yaml": removal.apply(&group.config)},
        });
        let copies = vec![(format!("configmap-{name}.yaml"), group.config.clone())];
        AutoFix { node: Some(node.clone()), copies, ..AutoFix::patch(&path, body) }
    });
    let advice = "Take cloud-provider and cloud-config out of it, or the sync pod writes them to \
        each node of the group.";
    Some(finding.advice(advice).auto_fix(fix))
}

/// The nodes that have every label which the group gives.
fn nodes_of<'a>(facts: &'a Facts, group: &'a NodeGroup) -> impl Iterator<Item = &'a Node> {
    let nodes = facts.cluster.named_nodes();
    nodes.filter(|node| group.labels.iter().all(|(key, value)| node.labels.get(key) == Some(value)))
}

/// Through the API alone: a group that sets a provider, and whose nodes are all down.
fn unprobed(facts: &Facts, name: &str, group: &NodeGroup) -> Option<Finding> {
    let arguments =
        CloudArguments::all_in(&group.config).pop().filter(|it| it.provider.is_some())?;
    let down = *nodes_of(facts, group).map(not_ready).collect::<Option<Vec<_>>>()?.first()?;
    let path = arguments.config.as_deref().unwrap_or("its file");
    let summary = format!(
        "no node of the group is Ready, and it sets a cloud provider; most likely {path} is \
         missing or unusable there"
    );
    let finding = about_group(name, summary, format!("cloud-config: {path}")).evidence([down]);
    Some(finding.suggest("hullwright doctor --host USER@MASTER"))
}
