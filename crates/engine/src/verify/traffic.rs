//! The checks that run inside the pods. Entering a pod costs far more than what is tried there,
//! so one visit serves all three.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use futures::future::{join_all, try_join_all};
use hullwright_model::{Error, Result, Script};
use hullwright_planner::k8s::Meta;
use k8s_openapi::api::core::v1::Pod;
use serde_json::json;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::{Check, DNS, POD_TO_POD, PODS_START, SERVICE, Verifier};
use crate::probe_pods::{LABEL, PORT};
use crate::{ProbePods, pods, require_none};

/// Up to this many nodes, every pair is tried; beyond, each pod tries the next ones in a ring.
const PEERS: usize = 9;
/// What `reach.sh` prints beside its answers, if it may not signal its own child.
const SIGNAL_DENIED: &str = "signal-denied";

/// Starts a pod on each node, and if all run, sends traffic among them.
pub async fn verify(verifier: &Verifier<'_>, group: &ProbePods<'_>, nodes: &[&str]) -> Vec<Check> {
    let (mut addresses, mut service) = (BTreeMap::new(), None);
    let all_run = async || {
        if service.is_none() {
            service = Some(create(group, nodes).await?);
        }
        let listed = list_and_remake(group).await?;
        let mut problems = Vec::new();
        for node in nodes {
            let name = group.pod_name(node);
            let pod = listed.iter().find(|pod| pod.metadata.name() == name);
            match pod.map_or(Err("it was deleted"), pods::address) {
                Ok(address) => _ = addresses.insert(*node, address.to_owned()),
                Err(why) => problems.push(format!("the pod on {node} is not running: {why}")),
            }
        }
        require_none(problems).map(|()| "a pod runs on each Ready node".into())
    };
    let started = verifier.check(PODS_START, all_run).await;
    let Some(service) = service.filter(|_| started.ok) else { return vec![started] };
    let peer =
        |(node, address)| Peer { node, address: RefCell::new(address), seen: Mutex::default() };
    let traffic = Traffic {
        group,
        service,
        peers: addresses.into_iter().map(peer).collect(),
        following: Mutex::default(),
    };
    let (pod_to_pod, service, dns) = tokio::join!(
        verifier.check(POD_TO_POD, || traffic.pod_to_pod()),
        verifier.check(SERVICE, || traffic.service()),
        verifier.check(DNS, || traffic.dns()),
    );
    vec![traffic.denied_signals().await.unwrap_or(started), pod_to_pod, service, dns]
}

/// Gives the Service's address.
async fn create(group: &ProbePods<'_>, nodes: &[&str]) -> Result<String> {
    let owner = group.create_owner().await?;
    let spec = json!({"selector": {LABEL: group.name}, "ports": [{"port": PORT}]});
    let service = group.object("Service", &group.name, &owner, spec);
    // First, so that its rules and its name spread while the pods start.
    let service = group.api.put(&group.path("services"), &service).await?;
    try_join_all(nodes.iter().map(|node| group.create_pod_on(node, &owner))).await?;
    let address = service["spec"]["clusterIP"].as_str().map(String::from);
    address.ok_or_else(|| Error::failed("the Service was given no address"))
}

/// A node's shutdown ends its pods for good, which says nothing of how it works afterwards.
async fn list_and_remake(group: &ProbePods<'_>) -> Result<Vec<Pod>> {
    let listed: Vec<Pod> = group.api.list(&group.pods_path()).await?;
    for pod in &listed {
        let reason = pod.status.as_ref().and_then(|status| status.reason.as_deref());
        if let (Some("Terminated" | "NodeShutdown"), Some(node)) = (reason, pods::node(pod)) {
            let owner = json!(pod.metadata.owner_references.iter().flatten().next());
            group.api.delete(&group.pod_path(node)).await?;
            group.create_pod_on(node, &owner).await?;
        }
    }
    Ok(listed)
}

struct Traffic<'a> {
    group: &'a ProbePods<'a>,
    /// Its address.
    service: String,
    peers: Vec<Peer<'a>>,
    following: Mutex<()>,
}

struct Peer<'a> {
    node: &'a str,
    /// Its pod gets another if the node reboots.
    address: RefCell<String>,
    seen: Mutex<Visits>,
}

#[derive(Default)]
struct Visits {
    answered: BTreeSet<String>,
    /// When the last one ended, and how.
    last: Option<(Instant, Result<()>)>,
}

/// An argument of `reach.sh`, and the words for its failure.
type Try = (String, String);

impl Traffic<'_> {
    async fn pod_to_pod(&self) -> Result<String> {
        self.on_every_node(|index| self.peers_of(index)).await?;
        Ok(match self.peers.len() {
            1 => "the one pod reaches its own address".into(),
            count => format!("{} paths between nodes work", count * self.peers_of(0).len()),
        })
    }

    async fn service(&self) -> Result<String> {
        self.on_every_node(|_| vec![self.by_address()]).await?;
        Ok(format!("a pod on each node reaches a Service at {}", self.service))
    }

    async fn dns(&self) -> Result<String> {
        self.on_every_node(|_| vec![self.by_name()]).await?;
        Ok("a pod on each node resolves that Service's name".into())
    }

    /// A pod that runs so is not one that has started well.
    async fn denied_signals(&self) -> Option<Check> {
        let mut nodes = Vec::new();
        for peer in &self.peers {
            let is_denied = peer.seen.lock().await.answered.contains(SIGNAL_DENIED);
            nodes.extend(is_denied.then_some(peer.node));
        }
        let detail = format!(
            "a pod's processes cannot signal each other on {}. If `journalctl -k` there shows \
             AppArmor's denial, update containerd and then reboot, which loads its new profile",
            nodes.join(", ")
        );
        (!nodes.is_empty()).then(|| Check::failed(PODS_START, detail))
    }

    async fn follow_addresses(&self) {
        // Or one check would delete the pod that another has just made.
        let Ok(_turn) = self.following.try_lock() else { return };
        for pod in list_and_remake(self.group).await.unwrap_or_default() {
            let peer = self.peers.iter().find(|peer| pods::node(&pod) == Some(peer.node));
            if let Some((peer, address)) = peer.zip(pods::address(&pod).ok()) {
                peer.address.replace(address.into());
            }
        }
    }

    fn peers_of(&self, index: usize) -> Vec<Try> {
        let count = self.peers.len().saturating_sub(1).clamp(1, PEERS);
        let reach = |distance| {
            let Peer { node, address, .. } = &self.peers[(index + distance) % self.peers.len()];
            let address = address.borrow();
            (format!("{address}:{PORT}"), format!("cannot reach the pod on {node} ({address})"))
        };
        (1..=count).map(reach).collect()
    }

    fn by_address(&self) -> Try {
        let address = &self.service;
        (format!("{address}:{PORT}"), format!("cannot reach the Service at {address}"))
    }

    fn by_name(&self) -> Try {
        let name = format!("{}.{}.svc.cluster.local", self.group.name, self.group.namespace);
        (format!("{name}={}", self.service), "cannot resolve the Service's name".into())
    }

    async fn on_every_node(&self, tries: impl Fn(usize) -> Vec<Try>) -> Result<()> {
        let asked = Instant::now();
        let attempts = self.peers.iter().enumerate().map(async |(index, peer)| {
            let mut tries = tries(index);
            let mut seen = peer.seen.lock().await;
            let is_silent = tries.iter().any(|(target, _)| !seen.answered.contains(target));
            // Another check may have been there meanwhile.
            if is_silent && seen.last.as_ref().is_none_or(|(ended, _)| *ended < asked) {
                let outcome = self.visit(index, &mut seen.answered).await;
                seen.last = Some((Instant::now(), outcome));
            }
            tries.retain(|(target, _)| !seen.answered.contains(target));
            let problem = |(_, failure): Try| format!("the pod on {} {failure}", peer.node);
            match &seen.last {
                Some((_, Err(error))) if !tries.is_empty() => vec![error.message.clone()],
                _ => tries.into_iter().map(problem).collect(),
            }
        });
        let problems = join_all(attempts).await.concat();
        if !problems.is_empty() {
            self.follow_addresses().await;
        }
        require_none(problems)
    }

    /// Tries from one pod all that has not answered it yet.
    async fn visit(&self, index: usize, answered: &mut BTreeSet<String>) -> Result<()> {
        let tries = [self.peers_of(index), vec![self.by_address(), self.by_name()]].concat();
        let script = Script::of(include_str!("reach.sh"));
        let mut command = vec!["sh", "-c", script.body(), "sh"];
        command
            .extend(tries.iter().map(|(it, _)| it.as_str()).filter(|it| !answered.contains(*it)));
        let printed = self.group.exec(self.peers[index].node, &command).await?;
        answered.extend(printed.lines().map(String::from));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::SIGNAL_DENIED;

    #[test]
    fn a_visit_tells_only_of_a_signal_that_fails() {
        let visit = |before: &str| {
            let script = format!("{before}\n{}", include_str!("reach.sh"));
            let ran = Command::new("sh").args(["-c", &script]).output().unwrap();
            assert!(ran.status.success());
            String::from_utf8(ran.stdout).unwrap()
        };
        assert_eq!(visit(""), "");
        assert_eq!(visit("kill() { return 1; }").trim(), SIGNAL_DENIED);
    }
}
