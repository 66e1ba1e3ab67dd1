//! Kubernetes objects, reduced to what the rules use. They come from the API, manifests or tables.

mod object;
pub mod openshift;
mod placement;
pub mod wiring;

use std::collections::BTreeMap;
use std::net::IpAddr;

use ipnet::IpNet;
use itertools::Itertools;
use jiff::Timestamp;
pub(crate) use object::Object;
pub use placement::{Placement, Requirement, Resources, Taint, Toleration, quantity};

use crate::node::Version;
use crate::strings::short_name;
use crate::{Fact, Origin};

/// A younger pod, or a younger complaint of a controller, may be on its way to health.
pub const SECONDS_TO_START: i64 = 90;

pub fn has_lasted(since: Timestamp, now: Timestamp) -> bool {
    now.duration_since(since).as_secs() > SECONDS_TO_START
}

/// A namespace (empty if unknown) and a name.
pub type Key = (String, String);

#[derive(Debug, Default)]
pub struct Cluster {
    /// The empty name holds what was shown of a node that the text does not name.
    pub nodes: BTreeMap<String, Node>,
    pub pods: BTreeMap<Key, Pod>,
    pub workloads: BTreeMap<Key, Workload>,
    pub claims: BTreeMap<Key, Claim>,
    pub classes: BTreeMap<String, StorageClass>,
    pub csi_drivers: Vec<String>,
    /// The zones that each volume can be used in.
    pub volume_zones: BTreeMap<String, (Vec<String>, Origin)>,
    pub certificate_requests: BTreeMap<String, CertificateRequest>,
    pub openshift: openshift::OpenShift,
    pub wiring: wiring::Wiring,
    /// Helm values about where pods run.
    pub chart_values: Vec<ChartValue>,
    /// The kinds of which every object was shown. For pods: at least all of kube-system.
    pub listed: BTreeMap<&'static str, Origin>,
}

#[derive(Clone, Debug, Default)]
pub struct Node {
    pub name: String,
    pub ready: Fact<bool>,
    pub cordoned: bool,
    pub control_plane: bool,
    pub version: Option<Version>,
    pub is_k3s: bool,
    pub address: Fact<IpAddr>,
    /// An earlier listing that showed it at another address.
    pub other_address: Option<Origin>,
    pub labels: BTreeMap<String, String>,
    /// A label that is not in `labels` is known to be absent.
    pub all_labels_seen: bool,
    pub taints: Fact<Vec<Taint>>,
    pub pod_range: Fact<Option<IpNet>>,
    pub allocatable: Option<Resources>,
    pub disk_pressure: Option<Origin>,
    pub memory_pressure: Option<Origin>,
    /// When it last became Ready or NotReady.
    pub ready_changed: Option<Timestamp>,
    pub machine_config: Option<openshift::MachineConfig>,
}

#[derive(Clone, Debug, Default)]
pub struct Pod {
    /// As kubectl prints it: `Running`, `Pending`, `CrashLoopBackOff`…
    pub status: String,
    pub ready: bool,
    pub restarts: u32,
    /// Empty if it has none or it was not shown.
    pub node: String,
    pub daemon_set: Option<String>,
    pub requests: Resources,
    pub created: Option<Timestamp>,
    /// The container that keeps it from being ready.
    pub failing_container: Option<String>,
    pub out_of_memory: bool,
    /// In seconds, as a table showed it.
    pub age: Option<i64>,
    pub template: Template,
    pub origin: Origin,
    /// The first line of the pasted table it was last seen in.
    pub(crate) table: Option<usize>,
}

impl Pod {
    pub fn is_finished(&self) -> bool {
        matches!(self.status.as_str(), "Completed" | "Succeeded" | "Failed" | "Terminating")
    }

    pub fn is_healthy(&self) -> bool {
        self.ready || self.is_finished()
    }
}

/// What a Service finds a pod by.
#[derive(Clone, Debug, Default)]
pub struct Template {
    pub labels: wiring::Labels,
    /// The numbers and names that its containers declare.
    pub ports: Vec<String>,
}

/// A DaemonSet, a Deployment, or a pod that waits for a node.
#[derive(Clone, Debug, Default)]
pub struct Workload {
    /// Empty if the text does not say.
    pub kind: &'static str,
    pub desired: Fact<u32>,
    pub placement: Placement,
    pub template: Template,
    /// The Helm chart that made it.
    pub chart: Option<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub struct Claim {
    pub pending: Fact<bool>,
    /// `Some(None)` if it is known to name no class.
    pub class: Option<Option<String>>,
}

#[derive(Clone, Debug, Default)]
pub struct StorageClass {
    pub provisioner: String,
    pub is_default: bool,
    /// An Azure disk's `kind`, in lower case.
    pub disk_kind: Option<String>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct CertificateRequest {
    pub pending: bool,
    /// It asks for a kubelet's serving certificate, not to join.
    pub serving: bool,
    /// Empty if it was not shown.
    pub requestor: String,
    /// In seconds, as a table showed it.
    pub age: Option<i64>,
    pub created: Option<Timestamp>,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct ChartValue {
    /// As in `client.tolerations`.
    pub path: String,
    pub is_string: bool,
    pub tolerations: Vec<Toleration>,
    pub origin: Origin,
}

/// A pod's name without the suffixes that its controllers added.
pub fn workload_name(pod: &str) -> &str {
    let is_generated = |byte: u8| b"bcdfghjklmnpqrstvwxz0123456789".contains(&byte);
    let Some((rest, _)) = pod.rsplit_once('-').filter(|it| it.1.len() == 5) else { return pod };
    let (name, hash) = rest.rsplit_once('-').unwrap_or_default();
    if hash.len() >= 8 && hash.bytes().all(is_generated) { name } else { rest }
}

/// The key under which an object is already known, when one of the two sightings lacks its namespace.
pub(crate) fn key_in<T>(known: &BTreeMap<Key, T>, namespace: &str, name: &str) -> Key {
    const SMALL: usize = 200;
    let may_be = |other: &str| namespace.is_empty() || other.is_empty() || other == namespace;
    let same = known.keys().take(SMALL).find(|key| key.1 == name && may_be(&key.0));
    same.cloned().unwrap_or_else(|| (namespace.to_owned(), name.to_owned()))
}

impl Cluster {
    /// The node of a machine, whose name may lack or have a domain.
    pub fn node(&self, host: &str) -> Option<&Node> {
        let (nodes, short) = (&self.nodes, short_name(host));
        let with_domain = || Some(nodes.range(format!("{short}.")..format!("{short}/")).next()?.1);
        nodes.get(host).or(nodes.get(short)).or_else(with_domain).filter(|_| !host.is_empty())
    }

    pub fn named_nodes(&self) -> impl Iterator<Item = &Node> {
        self.nodes.values().filter(|node| !node.name.is_empty())
    }

    pub(crate) fn node_mut(&mut self, name: &str) -> &mut Node {
        let new = || Node { name: name.to_owned(), ..Node::default() };
        self.nodes.entry(name.to_owned()).or_insert_with(new)
    }

    pub(crate) fn workload_mut(&mut self, ns: &str, name: &str, origin: &Origin) -> &mut Workload {
        let new = || Workload { origin: origin.clone(), ..Workload::default() };
        self.workloads.entry(key_in(&self.workloads, ns, name)).or_insert_with(new)
    }

    pub(crate) fn claim_mut(&mut self, namespace: &str, name: &str) -> &mut Claim {
        self.claims.entry(key_in(&self.claims, namespace, name)).or_default()
    }

    pub(crate) fn class_mut(&mut self, name: &str) -> &mut StorageClass {
        self.classes.entry(name.to_owned()).or_default()
    }

    /// A failing pod is history once a later table shows its workload without it.
    pub(crate) fn forget_replaced_pods(&mut self) {
        let group =
            |key: &Key, pod: &Pod| (pod.origin.source.clone(), workload_name(&key.1).to_owned());
        let tables =
            self.pods.iter().filter_map(|(key, pod)| pod.table.map(|it| (group(key, pod), it)));
        let latest = tables.into_grouping_map().max();
        self.pods.retain(|key, pod| pod.table.is_none_or(|it| it == latest[&group(key, pod)]));
    }
}
