//! What to ask a live API server, and the reader of its answers.

use std::collections::{BTreeMap, HashSet};

use itertools::Itertools;
use jiff::Timestamp;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::Collector;
use crate::cluster::{Object, Pod, has_lasted, openshift, wiring, workload_name};
use crate::node::Layout;
use crate::text::{Line, items};
use crate::{Api, Facts, Origin, StrExt, Unseen};

/// A list to GET, page by page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ApiList {
    pub kind: &'static str,
    /// The path, perhaps with a query.
    pub path: &'static str,
}

const fn list(kind: &'static str, path: &'static str) -> ApiList {
    ApiList { kind, path }
}

const NODE_GROUPS: ApiList = list("NodeGroup", "/api/v1/namespaces/openshift-node/configmaps");

/// Every list that the rules use. All are read-only, and none holds Secrets.
pub const API_LISTS: &[ApiList] = &[
    list("Node", "/api/v1/nodes"),
    list("Pod", "/api/v1/pods"),
    list("DaemonSet", "/apis/apps/v1/daemonsets"),
    list("Deployment", "/apis/apps/v1/deployments"),
    list("StatefulSet", "/apis/apps/v1/statefulsets"),
    list("Event", "/api/v1/events?fieldSelector=type%3DWarning"),
    list("Event", "/api/v1/events?fieldSelector=involvedObject.kind%3DPersistentVolumeClaim"),
    list("PersistentVolumeClaim", "/api/v1/persistentvolumeclaims"),
    list("PersistentVolume", "/api/v1/persistentvolumes"),
    list("StorageClass", "/apis/storage.k8s.io/v1/storageclasses"),
    list("CSIDriver", "/apis/storage.k8s.io/v1/csidrivers"),
    list("CertificateSigningRequest", "/apis/certificates.k8s.io/v1/certificatesigningrequests"),
    list(
        "ConfigMap",
        "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Dkubeadm-config",
    ),
    list("ConfigMap", "/api/v1/configmaps?fieldSelector=metadata.name%3Dkube-flannel-cfg"),
    // All that a server older than 1.19 has, as OpenShift 3's is.
    list(
        "CertificateSigningRequest",
        "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests",
    ),
    list("Service", "/api/v1/services"),
    list("Namespace", "/api/v1/namespaces"),
    list("Ingress", "/apis/networking.k8s.io/v1/ingresses"),
    list("IngressClass", "/apis/networking.k8s.io/v1/ingressclasses"),
    list("NetworkPolicy", "/apis/networking.k8s.io/v1/networkpolicies"),
    list(
        "ValidatingWebhookConfiguration",
        "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    ),
    list(
        "MutatingWebhookConfiguration",
        "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    ),
    list("APIService", "/apis/apiregistration.k8s.io/v1/apiservices"),
    list("HorizontalPodAutoscaler", "/apis/autoscaling/v2/horizontalpodautoscalers"),
    list("PodDisruptionBudget", "/apis/policy/v1/poddisruptionbudgets"),
    list("Job", "/apis/batch/v1/jobs"),
    list("CronJob", "/apis/batch/v1/cronjobs"),
    list("GatewayClass", "/apis/gateway.networking.k8s.io/v1/gatewayclasses"),
    list("Gateway", "/apis/gateway.networking.k8s.io/v1/gateways"),
    list("HTTPRoute", "/apis/gateway.networking.k8s.io/v1/httproutes"),
    list("ClusterServiceVersion", "/apis/operators.coreos.com/v1alpha1/clusterserviceversions"),
    NODE_GROUPS,
    list("ClusterVersion", "/apis/config.openshift.io/v1/clusterversions"),
    list("ClusterOperator", "/apis/config.openshift.io/v1/clusteroperators"),
    list("MachineConfigPool", "/apis/machineconfiguration.openshift.io/v1/machineconfigpools"),
];

const PROXY_CONFIG: ApiList = list(
    "ConfigMap",
    "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Dkube-proxy",
);
const SYSTEM_PODS: ApiList = list("Pod", "/api/v1/namespaces/kube-system/pods");

/// Every list that the benchmark's checks use, in the order in which to read them.
pub const SECURITY_LISTS: &[ApiList] = &[list("Node", "/api/v1/nodes"), PROXY_CONFIG, SYSTEM_PODS];

impl ApiList {
    /// The path and query of the first page, or of the page that a `continue` token names.
    pub fn page(&self, token: Option<&str>) -> String {
        let joiner = if self.path.contains('?') { '&' } else { '?' };
        let token = token.map(|token| utf8_percent_encode(token, NON_ALPHANUMERIC));
        let from = token.map(|token| format!("&continue={token}")).unwrap_or_default();
        format!("{}{joiner}limit=500{from}", self.path)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("the answer to {path} is not a list of {kind} objects")]
pub struct ApiError {
    path: &'static str,
    kind: &'static str,
    source: serde_json::Error,
}

/// A container's log that is worth fetching.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogRequest {
    pub namespace: String,
    pub pod: String,
    pub node: String,
    /// What to GET.
    pub path: String,
}

/// The latest event of each reason, by the object's kind, namespace and name. Whether one
/// still matters is known only once the objects have been read too.
pub(super) type Events = BTreeMap<[String; 4], (Option<Timestamp>, String)>;

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
    #[serde(default)]
    metadata: Value,
}

impl Collector {
    /// Reads one page of a list, and returns the `continue` token of the next page, if any.
    pub fn read_api_page(
        &mut self,
        list: &ApiList,
        json: &[u8],
    ) -> Result<Option<String>, ApiError> {
        let refuse = |source| ApiError { path: list.path, kind: list.kind, source };
        let page: Page = serde_json::from_slice(json).map_err(refuse)?;
        let origin = Origin::new("api", None, "");
        for item in page.items {
            if [PROXY_CONFIG, SYSTEM_PODS].contains(list) {
                let object = serde_json::from_str(item.get()).map_err(refuse)?;
                self.facts.security.read_object(list.kind, &object);
            } else if *list == NODE_GROUPS || openshift::KINDS.contains(&list.kind) {
                let object = serde_json::from_str(item.get()).map_err(refuse)?;
                self.facts.cluster.openshift.add(list.kind, &object, &origin);
            } else if wiring::KINDS.has_word(list.kind) {
                let object = serde_json::from_str(item.get()).map_err(refuse)?;
                self.facts.cluster.wiring.add(list.kind, &object, &origin);
            } else {
                let object = serde_json::from_str(item.get()).map_err(refuse)?;
                self.read_object(list.kind, object, &origin);
            }
        }
        let next = page.metadata["continue"].as_str().filter(|token| !token.is_empty());
        if next.is_none() {
            let origin = origin.saying(&format!("every {} was listed", list.kind));
            self.facts.cluster.listed.insert(list.kind, origin);
        }
        self.facts.api = Api::Answered;
        Ok(next.map(String::from))
    }

    fn read_object(&mut self, kind: &str, object: Object, origin: &Origin) {
        let Facts { cluster, infra, mentions, .. } = &mut self.facts;
        let (namespace, name) = (object.metadata.namespace.clone(), object.metadata.name.clone());
        let source = || source(kind, &namespace, &name);
        if kind == "Event" {
            let about = object.involved_object;
            let key = [about.kind, about.namespace, about.name, object.reason];
            let latest = self.events.entry(key).or_default();
            if object.last_timestamp >= latest.0 {
                *latest = (object.last_timestamp, object.message);
            }
        } else if kind == "ConfigMap" {
            let files = object.data.values().filter_map(Value::as_str);
            files.for_each(|body| infra.read_ranges(&source(), body));
        } else {
            let node = object.spec.node_name.clone();
            let (host, about) = if kind == "Node" { (&name, "") } else { (&node, &*name) };
            for message in object.add_to(kind, origin, cluster).unwrap_or_default() {
                mentions.scan_log(Line::live(&source(), host, about), &message);
            }
        }
    }

    /// Takes in the answer to `/apis`, so that no refusal counts for a group that is not there.
    pub fn read_api_groups(&mut self, json: &[u8]) {
        let list: Value = serde_json::from_slice(json).unwrap_or_default();
        let versions = items(&list["groups"]).flat_map(|group| items(&group["versions"]));
        let names = versions.filter_map(|version| version["groupVersion"].as_str());
        self.groups = list["groups"].is_array().then(|| names.map(String::from).collect());
    }

    /// A server refuses a user without rights before it looks whether it has such objects at all.
    fn may_exist(&self, list: &ApiList) -> bool {
        let Facts { machines, cluster, .. } = &self.facts;
        if *list == NODE_GROUPS {
            return machines.iter().any(|machine| machine.layout == Layout::OpenShift3)
                || cluster.pods.keys().any(|(namespace, _)| namespace == "openshift-node");
        }
        let groups = self.groups.as_ref().filter(|_| list.path.starts_with("/apis/"));
        groups.is_none_or(|all| all.iter().any(|it| list.path.starts_with(&format!("/apis/{it}/"))))
    }

    /// Records one list that the API refused, as for lack of rights.
    pub fn api_list_failed(&mut self, list: &ApiList, error: &str) {
        if self.may_exist(list) {
            let (path, command) = (list.path, format!("kubectl get --raw '{}'", list.path));
            self.facts.unseen.push(Unseen::new("cluster", format!("{path}: {error}"), command));
        }
    }

    /// Records that the API did not answer. Give the error with all its causes.
    pub fn api_unreachable(&mut self, error: &str) {
        self.facts.api = Api::Failed(Origin::new("api", None, error));
        self.facts.mentions.scan_log(Line::live("api", "", ""), error);
        let what = "nodes, pods and claims: the API did not answer";
        self.facts.unseen.push(Unseen::new("cluster", what, "kubectl get nodes,pods -A"));
    }

    /// The few containers whose logs may name a cause. Ask once the lists are read.
    pub fn logs_wanted(&self) -> Vec<LogRequest> {
        const MOST: usize = 20;
        let pods = self.facts.cluster.pods.iter();
        pods.filter(|(_, pod)| !pod.is_healthy() && (pod.restarts > 0 || pod.status == "Error"))
            .sorted_by_key(|((namespace, _), _)| !namespace.starts_with("kube-"))
            .unique_by(|&((namespace, name), _)| (namespace, workload_name(name)))
            .filter_map(|((namespace, name), pod)| {
                let container = pod.failing_container.as_ref()?;
                let previous = pod.status == "Running";
                let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/log?container={container}&previous={previous}&tailLines=100&limitBytes=131072");
                Some(LogRequest { namespace: namespace.clone(), pod: name.clone(), node: pod.node.clone(), path })
            })
            .take(MOST)
            .collect()
    }

    /// Each node, with what to GET for its kubelet's running configuration.
    pub fn kubelet_configs_wanted(&self) -> Vec<(String, String)> {
        let names = self.facts.cluster.named_nodes().map(|node| &node.name);
        names.map(|it| (it.clone(), format!("/api/v1/nodes/{it}/proxy/configz"))).collect()
    }

    /// Takes in the answer, or why there is none.
    pub fn read_kubelet_config(&mut self, node: &str, answer: Result<&str, &str>) {
        self.facts.security.read_configz(node, answer);
    }

    pub fn read_pod_log(&mut self, request: &LogRequest, log: &str) {
        let source = format!("log of {}/{}", request.namespace, request.pod);
        self.facts.mentions.scan_log(Line::live(&source, &request.node, &request.pod), log);
    }
}

fn source(kind: &str, namespace: &str, name: &str) -> String {
    let slash = if namespace.is_empty() { "" } else { "/" };
    format!("{} {namespace}{slash}{name}", kind.to_lowercase())
}

/// Searches the events of objects that are still in trouble.
pub(super) fn scan_events(events: Events, Facts { cluster, mentions, now, .. }: &mut Facts) {
    let unstarted =
        ["Pending", "ContainerCreating", "PodInitializing", "ErrImagePull", "ImagePullBackOff"];
    // A StatefulSet's pods end in a number.
    let owners = cluster.pods.keys().flat_map(|(namespace, name)| {
        [workload_name(name), name.trim_end_matches("-0")].map(|owner| (namespace, owner))
    });
    let owners: HashSet<_> = owners.collect();
    for ([kind, namespace, name, reason], (_, message)) in events {
        let key = (namespace, name);
        let tells = |pod: &&Pod| match reason.as_str() {
            // The pod's own condition has the scheduler's latest word.
            "FailedScheduling" => false,
            // One that has just started may fail a probe or two.
            "Unhealthy" => !pod.is_healthy() && pod.created.is_some_and(|at| has_lasted(at, *now)),
            // One that crashes has its sandbox and its volumes.
            _ => unstarted.contains(&&*pod.status),
        };
        let is_in_trouble = match kind.as_str() {
            "PersistentVolumeClaim" => {
                cluster.claims.get(&key).is_some_and(|it| it.pending.value() == Some(&true))
            }
            "Service" => cluster.wiring.services.get(&key).is_some_and(|it| it.awaits_address),
            "DaemonSet" | "StatefulSet" if reason == "FailedCreate" => {
                let desired = cluster.workloads.get(&key).and_then(|it| it.desired.value());
                desired > Some(&0) && !owners.contains(&(&key.0, &*key.1))
            }
            _ => false,
        };
        let pod = cluster.pods.get(&key).filter(|pod| kind == "Pod" && tells(pod));
        let Some(host) = pod.map(|pod| &*pod.node).or(is_in_trouble.then_some("")) else {
            continue;
        };
        let message = format!("{reason}: {}", message.replace('\n', " "));
        mentions.scan_log(Line::live(&source(&kind, &key.0, &key.1), host, &key.1), &message);
    }
}

/// Searches what live objects say of their own trouble. A paste has been searched as text.
pub(super) fn scan_troubles(Facts { cluster, mentions, now, .. }: &mut Facts) {
    // A CronJob keeps its last failure for ever, however well it has run since.
    cluster.wiring.troubles.retain(|wiring::Trouble { object, since, .. }| {
        let is_old = since.is_some_and(|since| now.duration_since(since).as_hours() >= 24);
        !(object.kind == "Job" && is_old && object.origin.line.is_none())
    });
    let live = cluster.wiring.troubles.iter_mut().filter(|it| it.object.origin.line.is_none());
    // A controller that has only begun to fail is often waiting for something that is on its way.
    let lasts = |since| has_lasted(since, *now);
    for trouble in live.filter(|it| !it.is_meant) {
        let wiring::Named { kind, key, origin } = &mut trouble.object;
        origin.source = source(kind, &key.0, &key.1).into();
        if kind == "Deployment" || trouble.since.is_none_or(lasts) {
            mentions.scan_log(Line::live(&origin.source, "", &key.1), &origin.text);
        }
    }
}
