//! Tells an error that still stands from one that later output shows to have cleared.

use hullwright_facts::cluster::workload_name;
use hullwright_facts::node::UnitState;
use hullwright_facts::{Facts, Mention, Origin, Sign, pattern, same_host};

use crate::present::{changed_between, is_named_as_past, is_steady, machine_of, outdates};
use crate::remark;
use crate::superseded::is_superseded;

pub(crate) static KUBELET_STARTED: Sign = Sign::printed(&[
    "successfully registered node",
    "was previously registered",
    "starting kubelet main sync loop",
    "] started kubelet",
]);
/// Unlike a mere start, this shows that the kubelet reached the API and was trusted.
pub(crate) static REGISTERED: Sign =
    Sign::printed(&["successfully registered node", "was previously registered"]);
pub(crate) static BOOTSTRAPPED: Sign = Sign::printed(&[
    "has initialized successfully",
    "this node has joined the cluster",
    "node join complete",
    "successfully joined the cluster",
]);
pub(crate) static NODE_BECAME_READY: Sign = Sign::printed(&[
    "status is now: nodeready",
    "just became ready",
    "event=nodeready",
    "recording nodeready event",
]);
pub(crate) static CONDITION_READY: Sign = Sign::outside_logs(&["ready true"]);
pub(crate) static SCHEDULED: Sign = Sign::printed(&["successfully assigned"]);
pub(crate) static PROVISIONED: Sign =
    Sign::printed(&["successfully provisioned volume", "attachvolume.attach succeeded"]);
static API_ANSWERED: Sign = Sign::printed(&[
    "name status age",
    "name status roles",
    "name status volume",
    "name ready status",
    "name ready up-to-date",
    "name type cluster-ip",
    "name desired current",
    "healthz check passed",
    "control plane is running at https://",
    "readyz check passed",
    "server version: v1.",
    "server version: version.info",
]);
/// After one of these, an earlier reading no longer tells of the present.
pub(crate) static CHANGED: Sign = Sign::outside_logs(&[
    "reboot",
    "restart kubelet",
    "restart containerd",
    "upgrade",
    "install",
    "sed -i",
    "swapon",
    "kubeadm",
])
.unless(&["loaded:", ".conf"]);
pub(crate) static SIGNS: [&Sign; 6] =
    [&API_ANSWERED, &KUBELET_STARTED, &BOOTSTRAPPED, &NODE_BECAME_READY, &SCHEDULED, &PROVISIONED];

/// What shows an error to be over, if it is the newer of the two.
#[derive(Clone, Copy)]
pub(crate) enum Until {
    /// The kubelet got through its start, or its node is Ready.
    KubeletRuns,
    /// The same, but only for a line that the kubelet itself printed.
    ReporterRuns,
    NodeReady,
    /// `kubeadm init` or a join went through.
    Bootstrapped,
    /// The machine that tried to join is Ready among others.
    Joined,
    /// kubectl printed objects on the same machine. That says nothing for a kubelet or a join.
    ApiAnswers,
    /// The pods whose names hold this all run; if empty, those that the line is about.
    PodsRun(&'static str),
    ClaimBound,
    /// kubeadm lists its certificates as good, and the API answers.
    Renewed,
    Said(&'static Sign),
}

/// The latest line of each machine and object that bears the sign, unless it has cleared.
pub(crate) fn standing<'a>(
    facts: &'a Facts,
    sign: &'static Sign,
    until: &[Until],
) -> Vec<&'a Mention> {
    let mut latest: Vec<&Mention> = Vec::new();
    for mention in facts.mentions(sign).rev().filter(|line| !remark::is_precaution(facts, line)) {
        if !latest.iter().any(|kept| {
            kept.host == mention.host
                && kept.about == mention.about
                && kept.origin.source == mention.origin.source
        }) {
            latest.push(mention);
        }
    }
    latest.retain(|mention| stands(facts, mention, until));
    latest.reverse();
    latest
}

pub(crate) fn stands(facts: &Facts, mention: &Mention, until: &[Until]) -> bool {
    if !mention.live {
        return !remark::is_precaution(facts, mention)
            && !remark::tells_of_cure(facts, mention)
            && !until
                .iter()
                .any(|until| until.came_after(facts, &mention.origin, &mention.host, mention));
    }
    // Live objects speak of the present. A journal does not, once its service and node are well.
    let service =
        facts.machine(&mention.host).and_then(|machine| machine.unit_active(&mention.about));
    let unready = facts.cluster.node(&mention.host).map(|node| node.ready.value() != Some(&true));
    !(service == Some(true) && unready == Some(false) || is_superseded(facts, mention))
}

pub(crate) fn may_be_same_host(one: &str, other: &str) -> bool {
    one.is_empty() || other.is_empty() || same_host(one, other)
}

/// Whether the node is shown Ready after `origin`. For an unknown host, every node must be.
pub(crate) fn ready_after(facts: &Facts, origin: &Origin, host: &str) -> bool {
    let shown = |node: &hullwright_facts::cluster::Node| {
        node.ready.when(|ready| *ready).is_some_and(|ready| ready.follows(origin))
    };
    match facts.cluster.node(host) {
        // Two files have no order, but a listing is more likely fresh than a log.
        Some(node) => {
            shown(node)
                || node.ready.when(|ready| *ready).is_some_and(|ready| {
                    ready.source != origin.source
                        && ready.line.is_some()
                        && !is_named_as_past(ready)
                })
        }
        None => {
            host.is_empty()
                && !facts.cluster.nodes.is_empty()
                && facts.cluster.nodes.values().filter(|node| node.ready.is_seen()).all(shown)
                && facts.cluster.nodes.values().any(shown)
        }
    }
}

/// Whether the line was dug out of the journal after `status` had shown a steady service.
fn is_history(facts: &Facts, mention: &Mention, status: &Origin) -> bool {
    mention.command.contains("journalctl")
        && mention.origin.follows(status)
        && status.text.contains(" since ")
        && !changed_between(facts, status, &mention.origin)
}

/// Whether the line tells of an exit, and the kubelet has since stayed up.
fn kubelet_outlived(facts: &Facts, mention: &Mention) -> bool {
    let exits = pattern!(
        r"failed to run kubelet|command failed|failed to parse kubelet flag|kubelet\.service: (?:main process exited|failed with)"
    );
    let status = machine_of(facts, mention).and_then(|machine| {
        machine.units.get("kubelet")?.state.when(|it| *it == UnitState::Running)
    });
    exits.is_match(&mention.plain)
        && status.is_some_and(|it| it.text.contains(" since ") && outdates(facts, it, mention))
}

/// `describe` prints a pod's present conditions above its past events.
fn is_event_of_ready_pod(facts: &Facts, event: &Mention) -> bool {
    // A pod that restarts in a loop is Ready now and then.
    let loops = ["restarting", "sandbox changed"].iter().any(|word| event.plain.contains(word));
    !loops
        && facts
            .mentions(&CONDITION_READY)
            .any(|condition| condition.plain == "ready true" && describes_same(condition, event))
}

/// Whether both lines come from the description of one object.
pub(crate) fn describes_same(one: &Mention, other: &Mention) -> bool {
    !one.about.is_empty()
        && one.about == other.about
        && one.command == other.command
        && one.origin.source == other.origin.source
}

/// The claim that an event is about, or "".
pub(crate) fn claim_of(line: &Mention) -> &str {
    let mut words = line.plain.split(' ');
    words.find_map(|word| word.strip_prefix("persistentvolumeclaim/")).unwrap_or(&line.about)
}

pub(crate) fn may_be_same_claim(one: &Mention, other: &Mention) -> bool {
    let (one, other) = (claim_of(one), claim_of(other));
    one.is_empty() || other.is_empty() || one == other
}

impl Until {
    fn came_after(self, facts: &Facts, origin: &Origin, host: &str, mention: &Mention) -> bool {
        let said = |sign| {
            facts
                .mentions(sign)
                .any(|later| later.origin.follows(origin) && may_be_same_host(&later.host, host))
        };
        let cluster = &facts.cluster;
        match self {
            Self::Said(sign) => said(sign),
            Self::ReporterRuns => {
                let by_kubelet = ["kubelet", "-node["]
                    .iter()
                    .any(|name| mention.plain.contains(name) || mention.command.contains(name));
                by_kubelet && Self::KubeletRuns.came_after(facts, origin, host, mention)
            }
            Self::Bootstrapped => said(&BOOTSTRAPPED),
            Self::Renewed => {
                let mut listed = facts.machines.iter().flat_map(|it| &it.certificates).peekable();
                // The listing leaves out the kubelet's own certificate.
                !mention.plain.contains("kubelet")
                    && listed.peek().is_some()
                    && listed
                        .all(|it| it.days_left > Some(0) && outdates(facts, &it.origin, mention))
                    && facts.mentions(&API_ANSWERED).any(|it| outdates(facts, &it.origin, mention))
                    && mention.command.split(' ').all(|word| word != "kubectl")
            }
            Self::Joined => {
                mention.command.contains(" join")
                    && cluster.named_nodes().nth(1).is_some()
                    && cluster.node(host).is_some_and(|node| {
                        node.ready
                            .when(|ready| *ready)
                            .is_some_and(|it| outdates(facts, it, mention))
                    })
            }
            Self::NodeReady => said(&NODE_BECAME_READY) || ready_after(facts, origin, host),
            Self::KubeletRuns => {
                let units = facts
                    .machines
                    .iter()
                    .filter(|machine| may_be_same_host(&machine.name, host))
                    .filter_map(|machine| machine.units.get("kubelet"));
                let running = units
                    .filter_map(|unit| unit.state.when(|state| *state == UnitState::Running))
                    .any(|seen| seen.follows(origin) || is_history(facts, mention, seen));
                // A kubelet keeps running through these.
                let survivable = [
                    "modify node",
                    "node lease",
                    "unable to register",
                    "cgroupspath",
                    "cgroup-parent",
                ];
                running && !survivable.iter().any(|word| mention.plain.contains(word))
                    || kubelet_outlived(facts, mention)
                    || said(&KUBELET_STARTED)
                    || said(&BOOTSTRAPPED)
                    || Self::NodeReady.came_after(facts, origin, host, mention)
            }
            Self::ApiAnswers => {
                let by = |words: &[&str]| {
                    words
                        .iter()
                        .any(|word| mention.plain.contains(word) || mention.command.contains(word))
                };
                if by(&["kubeadm join", "discovery]", "validate the identity", "cluster-info?"]) {
                    return !host.is_empty() && ready_after(facts, origin, host);
                }
                if by(&["kubelet"]) {
                    return said(&REGISTERED) || ready_after(facts, origin, host);
                }
                let mut answers = facts
                    .mentions(&API_ANSWERED)
                    .filter(|later| later.origin.follows(origin))
                    .peekable();
                if answers.peek().is_some() {
                    return answers.any(|later| {
                        may_be_same_host(&later.host, host)
                            && !later.command.contains("insecure-skip")
                    });
                }
                let nodes = cluster.nodes.values().filter_map(|node| node.ready.origin());
                nodes
                    .chain(cluster.pods.values().map(|pod| &pod.origin))
                    .any(|seen| seen.follows(origin))
            }
            Self::PodsRun("") if is_event_of_ready_pod(facts, mention) => true,
            Self::PodsRun(part) => {
                let named = pattern!(r"\bpod/([a-z0-9.-]+)")
                    .captures(&mention.plain)
                    .and_then(|found| found.get(1));
                let about = named.map_or(mention.about.as_str(), |name| name.as_str());
                // Another program's complaint may be about a node that has no such pod yet.
                let in_own_log = !part.is_empty()
                    && [
                        about,
                        &mention.command,
                        origin.source.rsplit('/').next().unwrap_or_default(),
                    ]
                    .iter()
                    .any(|label| label.contains(part));
                let part = if part.is_empty() { workload_name(about) } else { part };
                let recovered = || {
                    let mut own = cluster
                        .pods
                        .iter()
                        .filter(|((_, name), _)| {
                            name.contains(part) && (in_own_log || name == about)
                        })
                        .map(|(_, pod)| pod);
                    own.clone().all(is_steady)
                        && own.next().is_some_and(|pod| outdates(facts, &pod.origin, mention))
                };
                let pods = || {
                    cluster
                        .pods
                        .iter()
                        .filter(|((_, name), _)| name.contains(part))
                        .map(|(_, pod)| pod)
                };
                pods().any(|pod| pod.origin.follows(origin)) && pods().all(|pod| pod.is_well())
                    || recovered()
            }
            Self::ClaimBound => {
                let claims = || cluster.claims.values().filter_map(|claim| claim.pending.seen());
                // A claim that is Bound stays so, whichever was printed first.
                let own = cluster.claims.iter().find(|((_, name), _)| name == claim_of(mention));
                own.is_some_and(|(_, claim)| claim.pending.value() == Some(&false))
                    || facts.mentions(&PROVISIONED).any(|later| {
                        later.origin.follows(origin) && may_be_same_claim(later, mention)
                    })
                    || claims().any(|(_, seen)| {
                        seen.follows(origin)
                            || !mention.plain.contains("persistentvolumeclaim/")
                                && outdates(facts, seen, mention)
                    }) && claims().all(|(pending, _)| !pending)
            }
        }
    }
}
