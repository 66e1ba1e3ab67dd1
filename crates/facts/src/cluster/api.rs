//! What to ask a live API server, and the reader of its answers.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::object::Object;
use super::{Cluster, openshift, workload_name};
use crate::node::Layout;
use crate::text::{self, Place};
use crate::{Facts, Origin};

/// A list to GET, page by page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ApiList {
    pub kind: &'static str,
    /// The path, perhaps with a query.
    pub path: &'static str,
}

const NODE_GROUPS: ApiList =
    ApiList { kind: "NodeGroup", path: "/api/v1/namespaces/openshift-node/configmaps" };

/// Every list that the rules use. All are read-only, and none holds Secrets.
pub const API_LISTS: &[ApiList] = &[
    ApiList { kind: "Node", path: "/api/v1/nodes" },
    ApiList { kind: "Pod", path: "/api/v1/pods" },
    ApiList { kind: "DaemonSet", path: "/apis/apps/v1/daemonsets" },
    ApiList { kind: "Deployment", path: "/apis/apps/v1/namespaces/kube-system/deployments" },
    ApiList { kind: "Event", path: "/api/v1/events?fieldSelector=type%3DWarning" },
    ApiList {
        kind: "Event",
        path: "/api/v1/events?fieldSelector=involvedObject.kind%3DPersistentVolumeClaim",
    },
    ApiList { kind: "PersistentVolumeClaim", path: "/api/v1/persistentvolumeclaims" },
    ApiList { kind: "PersistentVolume", path: "/api/v1/persistentvolumes" },
    ApiList { kind: "StorageClass", path: "/apis/storage.k8s.io/v1/storageclasses" },
    ApiList { kind: "CSIDriver", path: "/apis/storage.k8s.io/v1/csidrivers" },
    ApiList {
        kind: "CertificateSigningRequest",
        path: "/apis/certificates.k8s.io/v1/certificatesigningrequests",
    },
    ApiList {
        kind: "ConfigMap",
        path: "/api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Dkubeadm-config",
    },
    ApiList {
        kind: "ConfigMap",
        path: "/api/v1/configmaps?fieldSelector=metadata.name%3Dkube-flannel-cfg",
    },
    // All that a server older than 1.19 has, as OpenShift 3's is.
    ApiList {
        kind: "CertificateSigningRequest",
        path: "/apis/certificates.k8s.io/v1beta1/certificatesigningrequests",
    },
    NODE_GROUPS,
    ApiList { kind: "ClusterVersion", path: "/apis/config.openshift.io/v1/clusterversions" },
    ApiList { kind: "ClusterOperator", path: "/apis/config.openshift.io/v1/clusteroperators" },
    ApiList {
        kind: "MachineConfigPool",
        path: "/apis/machineconfiguration.openshift.io/v1/machineconfigpools",
    },
];

impl ApiList {
    /// The path and query of the first page, or of the page that a `continue` token names.
    pub fn page(&self, token: Option<&str>) -> String {
        let joiner = if self.path.contains('?') { '&' } else { '?' };
        let escape = |byte: u8| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte).to_string()
            } else {
                format!("%{byte:02X}")
            }
        };
        let from = token
            .map(|token| format!("&continue={}", token.bytes().map(escape).collect::<String>()));
        format!("{}{joiner}limit=500{}", self.path, from.unwrap_or_default())
    }

    /// A server refuses a user without rights before it looks whether it has such objects at all.
    pub(crate) fn may_exist(&self, groups: Option<&[String]>, facts: &Facts) -> bool {
        if *self == NODE_GROUPS {
            return facts.machines.iter().any(|machine| machine.layout == Layout::OpenShift3)
                || facts.cluster.pods.keys().any(|(namespace, _)| namespace == "openshift-node");
        }
        self.path.strip_prefix("/apis/").zip(groups).is_none_or(|(path, groups)| {
            groups
                .iter()
                .any(|group| path.strip_prefix(group).is_some_and(|it| it.starts_with('/')))
        })
    }
}

/// Each `GROUP/VERSION` in an `APIGroupList`.
pub(crate) fn groups(json: &[u8]) -> Option<Vec<String>> {
    let list: serde_json::Value = serde_json::from_slice(json).ok()?;
    let versions = list["groups"].as_array()?.iter().filter_map(|it| it["versions"].as_array());
    Some(versions.flatten().filter_map(|it| Some(it["groupVersion"].as_str()?.into())).collect())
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
#[derive(Debug, Default)]
pub(crate) struct Pending(BTreeMap<[String; 4], (Option<Timestamp>, String)>);

#[derive(Deserialize)]
struct Page<'a> {
    #[serde(borrow)]
    items: Vec<&'a RawValue>,
    #[serde(default)]
    metadata: BTreeMap<String, serde_json::Value>,
}

pub(crate) fn read_page(
    list: &ApiList,
    json: &[u8],
    facts: &mut Facts,
    pending: &mut Pending,
) -> Result<Option<String>, ApiError> {
    let refuse = |source| ApiError { path: list.path, kind: list.kind, source };
    let page: Page = serde_json::from_slice(json).map_err(refuse)?;
    let origin = Origin::new("api", None, "");
    for item in page.items {
        if *list == NODE_GROUPS || openshift::KINDS.contains(&list.kind) {
            let object = serde_json::from_str(item.get()).map_err(refuse)?;
            facts.cluster.openshift.add(list.kind, &object, &origin);
            continue;
        }
        let object: Object = serde_json::from_str(item.get()).map_err(refuse)?;
        let (namespace, name) = (object.metadata.namespace.clone(), object.metadata.name.clone());
        match list.kind {
            "Event" => {
                let about = object.involved_object;
                let latest = pending
                    .0
                    .entry([about.kind, about.namespace, about.name, object.reason])
                    .or_default();
                if object.last_timestamp >= latest.0 {
                    *latest = (object.last_timestamp, object.message);
                }
            }
            "ConfigMap" => {
                let source = format!("configmap {namespace}/{name}").into();
                object
                    .data
                    .values()
                    .filter_map(|value| value.as_str())
                    .for_each(|body| text::read_ranges(&source, body, facts));
            }
            kind => {
                let host =
                    if kind == "Node" { name.clone() } else { object.spec.node_name.clone() };
                for message in object.add_to(kind, &origin, &mut facts.cluster).unwrap_or_default()
                {
                    let about = if kind == "Node" { "" } else { &name };
                    text::read_log(
                        &Place {
                            source: source(kind, &namespace, &name),
                            host: &host,
                            about,
                            live: true,
                        },
                        &message,
                        facts,
                    );
                }
            }
        }
    }
    let next = page
        .metadata
        .get("continue")
        .and_then(|token| token.as_str())
        .filter(|token| !token.is_empty());
    if next.is_none() {
        facts
            .cluster
            .listed
            .insert(list.kind, origin.saying(&format!("every {} was listed", list.kind)));
    }
    Ok(next.map(String::from))
}

fn source(kind: &str, namespace: &str, name: &str) -> Arc<str> {
    let slash = if namespace.is_empty() { "" } else { "/" };
    format!("{} {namespace}{slash}{name}", kind.to_lowercase()).into()
}

impl Pending {
    /// Keeps the events of objects that are still in trouble.
    pub fn settle(self, facts: &mut Facts) {
        for ([kind, namespace, name, reason], (_, message)) in self.0 {
            let key = (namespace, name);
            let host = match kind.as_str() {
                // The pod's own condition has the scheduler's latest word, and one that crashes has its sandbox.
                "Pod" if reason != "FailedScheduling" => {
                    let unstarted = |pod: &&super::Pod| {
                        matches!(
                            pod.status.as_str(),
                            "Pending"
                                | "ContainerCreating"
                                | "PodInitializing"
                                | "ErrImagePull"
                                | "ImagePullBackOff"
                        )
                    };
                    facts.cluster.pods.get(&key).filter(unstarted).map(|pod| pod.node.clone())
                }
                "PersistentVolumeClaim" => facts
                    .cluster
                    .claims
                    .get(&key)
                    .and_then(|claim| claim.pending.when(|pending| *pending))
                    .map(|_| String::new()),
                _ => None,
            };
            if let Some(host) = host {
                let place = Place {
                    source: source(&kind, &key.0, &key.1),
                    host: &host,
                    about: &key.1,
                    live: true,
                };
                text::read_log(&place, &format!("{reason}: {}", message.replace('\n', " ")), facts);
            }
        }
    }
}

pub(crate) fn logs_wanted(cluster: &Cluster) -> Vec<LogRequest> {
    const MOST: usize = 20;
    let mut asked = HashSet::new();
    let mut crashing: Vec<_> = cluster
        .pods
        .iter()
        .filter(|(_, pod)| !pod.is_well() && (pod.restarts > 0 || pod.status == "Error"))
        .collect();
    crashing.sort_by_key(|((namespace, _), _)| !namespace.starts_with("kube-"));
    let one_per_workload = crashing
        .into_iter()
        .filter(|((namespace, name), _)| asked.insert((namespace, workload_name(name))));
    one_per_workload
        .filter_map(|((namespace, name), pod)| {
            let container = pod.failing_container.as_ref()?;
            let previous = pod.status == "Running";
            let path = format!("/api/v1/namespaces/{namespace}/pods/{name}/log?container={container}&previous={previous}&tailLines=100&limitBytes=131072");
            Some(LogRequest { namespace: namespace.clone(), pod: name.clone(), node: pod.node.clone(), path })
        })
        .take(MOST)
        .collect()
}
