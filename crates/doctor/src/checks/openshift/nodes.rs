//! Nodes' certificate requests, and the sync pod that writes OpenShift 3's node-config.yaml.

use hullwright_facts::node::openshift::HOLD;

use super::cloud_provider::group_works_on;
use crate::checks::pods::has_had_time;
use crate::checks::prelude::*;

pub static CHECKS: Checks = &[
    ("openshift-csr-pending", Once(pending_requests)),
    ("openshift-csr-pending", Otherwise(&Once(no_serving_certificate))),
    ("openshift-node-config-overwritten", Once(overwritten_config)),
    ("openshift-sync-held", EachMachine(held_sync)),
];
pub static SIGNS: Signs =
    &[&NO_CERTIFICATE, &APPROVED, &NODE_CONFIG, &REWRITTEN, &SYNCED, &LOST, &NOT_THERE, &SAME];

static NO_CERTIFICATE: Sign = Sign::printed(&[
    "no serving certificate available for the kubelet",
    ":10250/ * remote error: tls: internal error",
    "error dialing backend: remote error: tls: internal error",
]);
static APPROVED: Sign = Sign::printed(&["certificatesigningrequest * approved"]);
static NODE_CONFIG: Sign = Sign::written(&["node-config.yaml"]);
static REWRITTEN: Sign = Sign::printed(&["configuration changed, restarting kubelet"]);
static SYNCED: Sign = Sign::written(&[
    "bootstrap_config_name",
    "-n openshift-node",
    "openshift-node * sync",
    "sync- * openshift-node",
    "node-config-compute",
    "node-config-infra",
    "node-config-master",
    "node-config-all-in-one",
    "node.openshift.io/md5sum",
]);
static LOST: Sign = Sign::printed(&[
    "overwrit",
    "revert",
    "are gone",
    "is gone",
    "disappear",
    "vanish",
    "lost",
    "comes back",
    "goes back",
    "undone",
]);
static NOT_THERE: Sign = Sign::silent(&["grep * /node-config.yaml"]).unless(&["cloud"]);
static SAME: Sign = Sign::silent(&["diff * node-config.yaml"]);

/// A kubelet asks again every few minutes, and only its latest request needs approving.
fn is_superseded(facts: &Facts, request: &CertificateRequest) -> bool {
    let is_later = |other: &CertificateRequest| {
        other.created > request.created || other.age.is_some() && other.age < request.age
    };
    request.requestor.starts_with("system:node:")
        && facts.cluster.certificate_requests.values().any(|other| {
            !other.pending
                && (&other.requestor, other.serving) == (&request.requestor, request.serving)
                && is_later(other)
        })
}

fn pending_requests(facts: &Facts) -> Option<Finding> {
    let pending = facts.cluster.certificate_requests.iter().filter(|(name, request)| {
        request.pending
            && has_had_time(facts, request.created)
            && !facts.mentions(&APPROVED).any(|line| line.plain.contains(*name))
            && !is_superseded(facts, request)
    });
    let (names, pending): (Vec<_>, Vec<_>) = pending.unzip();
    // An approver takes some seconds.
    if pending.iter().all(|request| request.age.is_some_and(|seconds| seconds < 60)) {
        return None;
    }
    let only_serving = pending.iter().all(|request| request.serving);
    let effect = if only_serving { "logs and shells fail" } else { "nodes cannot join" };
    let summary = format!("nodes' certificate requests await approval, so {effect}");
    let finding = Finding::cluster(summary).evidence(pending.iter().map(|it| &it.origin));
    let client = if has_oc(facts) { "oc adm" } else { "kubectl" };
    Some(finding.suggest(format!("{client} certificate approve {}", quote(names[0]))))
}

fn has_oc(facts: &Facts) -> bool {
    facts.cluster.openshift.version.is_some() || facts.mentions_any(&OPENSHIFT)
}

fn no_serving_certificate(facts: &Facts) -> Option<Finding> {
    let last = facts.mentions(&NO_CERTIFICATE).next_back()?;
    let mut listed = facts.cluster.certificate_requests.values();
    if listed.any(|request| request.serving && request.origin.follows(&last.origin)) {
        return None;
    }
    let summary = "a kubelet has no serving certificate, as its request is not approved";
    let list = if has_oc(facts) { "oc get csr" } else { "kubectl get csr" };
    Some(from_any_line(facts, &NO_CERTIFICATE, &[Said(&APPROVED)], summary)?.suggest(list))
}

fn overwritten_config(facts: &Facts) -> Option<Finding> {
    let edited = facts.mentions(&NODE_CONFIG).find(|line| {
        line.typed
            && line.plain.contains_any(&["vi ", "vim ", "nano ", "sed -i", "diff ", ">>", "tee "])
            && !facts.mentions(&SAME).any(|same| same.origin.line == line.origin.line)
    });
    let named = edited.or(facts.mentions(&NODE_CONFIG).next())?;
    let (rewritten, synced) = (first_seen(facts, &REWRITTEN), facts.mentions(&SYNCED).next());
    let is_lost = facts.mentions_any(&LOST) || facts.mentions_any(&NOT_THERE);
    let shows_sync = rewritten.is_some() || synced.is_some();
    let is_proven = edited.is_some() && is_lost || shows_sync && (edited.is_some() || is_lost);

    let group = synced.map_or("", |line| capture(pattern!(r"(node-config-[\w-]+)"), &line.plain));
    let group = quote_or(group, "node-config-GROUP");
    let summary = "the sync pod replaces node-config.yaml from a ConfigMap, undoing edits by hand";
    let finding = Finding::from_line(named, summary)
        .evidence(chain(rewritten, synced.map(|line| &line.origin)))
        .suggest(format!("oc -n openshift-node edit configmap {group}"));
    is_proven.then(|| finding.warning())
}

fn held_sync(facts: &Facts, machine: &NodeFacts) -> Option<Finding> {
    let group = machine.openshift.group.as_ref().filter(|group| group.held)?;
    let release = format!("{}s|^{HOLD}[^;]*; ||", group.origin.line?);
    let fix = AutoFix::on(machine)
        .filter(|_| group_works_on(facts, machine))
        .and_then(|fix| fix.sed(machine, &group.path, release));
    let summary = format!("the node does not follow its group, {}", group.name);
    Some(Finding::on(&machine.name, summary).evidence([&group.origin]).auto_fix(fix))
}
