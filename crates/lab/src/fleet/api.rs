//! The API server's objects, and as much of the controllers and kubelets as a build waits for.

use std::collections::{BTreeMap, BTreeSet};
use std::net::Ipv4Addr;

use base64::prelude::{BASE64_STANDARD, Engine};
use hullwright_model::DistributionName;
use hullwright_model::document::items;
use hullwright_model::software::Image;
use hullwright_planner::NodeObject;
use serde_json::{Map, Value, json};

use super::VERSION;
use super::host::Host;
use super::https::Request;

const PODS: Ipv4Addr = Ipv4Addr::new(10, 128, 0, 0);
const SERVICE: &str = "10.96.7.7";
const SECRET_LIMIT: usize = 1024 * 1024;

/// The objects by their paths.
pub struct Api {
    objects: BTreeMap<String, Value>,
    /// Those of the pods and Services that answer.
    addresses: BTreeSet<String>,
    nodes: u32,
}

impl Api {
    /// As `kubeadm init` leaves it.
    pub fn new() -> Self {
        let stock = |path: &&str| {
            let object = json!({
                "metadata": {"name": path.rsplit('/').next()},
                "status": {"readyReplicas": 2, "numberReady": 1, "desiredNumberScheduled": 1},
            });
            (path.to_string(), object)
        };
        let objects = hullwright_distros::of(DistributionName::Kubeadm)
            .api_paths()
            .iter()
            .filter(|path| !path.contains("/hullwright-"))
            .map(stock)
            .collect();
        Self { objects, addresses: BTreeSet::new(), nodes: 0 }
    }

    pub fn has_token_of(&self, script: &str) -> bool {
        let secrets = self.under("/api/v1/namespaces/kube-system/secrets");
        let mut ids = secrets.filter_map(|(path, _)| path.split_once("/bootstrap-token-"));
        ids.any(|(_, id)| script.contains(&format!("{id}.")))
    }

    pub fn register(&mut self, host: &Host) {
        let range = format!("{}/24", Ipv4Addr::from_bits(PODS.to_bits() + (self.nodes << 8)));
        self.nodes += 1;
        self.objects.entry(NodeObject::path(&host.name)).or_insert_with(|| node(host, &range));
    }

    pub fn make_ready(&mut self, name: &str) {
        if let Some(node) = self.objects.get_mut(&NodeObject::path(name)) {
            node["status"]["conditions"][3] =
                condition("Ready", "True", "kubelet is posting ready status");
        }
    }

    pub fn answer(&mut self, request: &Request) -> (u16, String) {
        let path = request.path.as_str();
        if request.parameters("watch").next().is_some() {
            return refusal(405, "the simulated API has no watches");
        }
        match (request.method.as_str(), self.objects.get(path)) {
            ("GET", Some(object)) => (200, object.to_string()),
            ("GET", None) if matches!(path, "/readyz" | "/version") => (200, "ok".into()),
            ("GET", None) if is_collection(path) => {
                let listed = self.selected(request).map(|(_, object)| object.to_string());
                (
                    200,
                    format!(
                        r#"{{"metadata":{{}},"items":[{}]}}"#,
                        Vec::from_iter(listed).join(",")
                    ),
                )
            }
            ("PATCH", _) => self.patch(request),
            ("DELETE", found) if found.is_some() || is_collection(path) => {
                let listed = Vec::from_iter(self.selected(request).map(|(path, _)| path.clone()));
                for path in listed.iter().map(String::as_str).chain([path]) {
                    self.objects.remove(path);
                }
                (200, "{}".into())
            }
            ("GET" | "DELETE", _) => refusal(404, "not found"),
            _ => refusal(405, "the simulated API has no model of this"),
        }
    }

    /// The checks of `verify` print each of their arguments that answers.
    pub fn exec(&self, request: &Request) -> String {
        let answers = |target: &&str| match target.split_once('=') {
            Some((_, address)) => self.addresses.contains(address),
            None => target.split(':').next().is_some_and(|it| self.addresses.contains(it)),
        };
        request.parameters("command").filter(answers).flat_map(|it| [it, "\n"]).collect()
    }

    fn under(&self, collection: &str) -> impl Iterator<Item = (&String, &Value)> {
        self.objects.range(format!("{collection}/")..format!("{collection}0"))
    }

    fn selected(&self, request: &Request) -> impl Iterator<Item = (&String, &Value)> {
        let terms = request.parameters("labelSelector").flat_map(|it| it.split(','));
        let terms: Vec<_> = terms.collect();
        self.under(&request.path).filter(move |(_, object)| {
            let labels = &object["metadata"]["labels"];
            terms.iter().all(|term| match term.split_once('=') {
                Some((key, value)) => labels[key] == value,
                None => labels[term].is_string(),
            })
        })
    }

    fn patch(&mut self, request: &Request) -> (u16, String) {
        let path = &request.path;
        let Ok(mut patch) = serde_json::from_slice::<Value>(&request.body) else {
            return refusal(400, "the body is not JSON");
        };
        if !request.headers["content-type"].contains("apply") && !self.objects.contains_key(path) {
            return refusal(404, "not found");
        }
        let decoded = |data: &Value| BASE64_STANDARD.decode(data.as_str()?).ok().map(|it| it.len());
        let data = patch["data"].as_object().into_iter().flat_map(Map::values);
        match patch["kind"].as_str() {
            Some("Secret") if data.filter_map(decoded).sum::<usize>() > SECRET_LIMIT => {
                return refusal(422, "data: Too long: may not be more than 1048576 bytes");
            }
            Some("Service") => {
                patch["spec"]["clusterIP"] = SERVICE.into();
                self.addresses.insert(SERVICE.into());
            }
            Some("Pod") => self.start(&mut patch),
            _ => {}
        }
        let object = self.objects.entry(path.clone()).or_default();
        merge(object, patch);
        (200, object.to_string())
    }

    /// A pod runs only on a Ready node, which it names itself or through its affinity.
    fn start(&mut self, pod: &mut Value) {
        let wanted = &pod["spec"]["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]
            ["nodeSelectorTerms"][0]["matchFields"];
        let name = items(&wanted[0]["values"]).first().unwrap_or(&pod["spec"]["nodeName"]);
        let node = self.objects.get(&NodeObject::path(name.as_str().unwrap_or_default()));
        let node = node
            .map(|node| NodeObject::read(node).expect("a Node"))
            .filter(|node| node.not_ready().is_none());
        if let Some(address) = node.and_then(|node| node.pod_range()?.hosts().nth(1)) {
            pod["status"] = json!({"phase": "Running", "podIP": address});
            self.addresses.insert(address.to_string());
        }
    }
}

/// The model is never asked to take a key away.
fn merge(object: &mut Value, patch: Value) {
    match patch {
        Value::Object(keys) => keys.into_iter().for_each(|(key, it)| merge(&mut object[key], it)),
        other => *object = other,
    }
}

/// Kinds and names take turns after the group's version.
fn is_collection(path: &str) -> bool {
    let parts = path.split('/').count() - usize::from(path.starts_with("/apis/"));
    parts.is_multiple_of(2)
}

fn refusal(code: u16, message: &str) -> (u16, String) {
    let status = json!({"kind": "Status", "status": "Failure", "message": message, "code": code});
    (code, status.to_string())
}

fn condition(kind: &str, status: &str, message: &str) -> Value {
    let now = jiff::Timestamp::now().strftime("%FT%TZ").to_string();
    json!({
        "type": kind, "status": status, "reason": format!("Kubelet{kind}"), "message": message,
        "lastHeartbeatTime": now, "lastTransitionTime": now,
    })
}

/// With all that makes a real one large.
fn node(host: &Host, range: &str) -> Value {
    let Host { name, address, boot_id, .. } = host;
    let mut labels = json!({
        "beta.kubernetes.io/arch": "amd64", "beta.kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", "kubernetes.io/hostname": name,
    });
    if host.is_control_plane {
        labels["node-role.kubernetes.io/control-plane"] = "".into();
    }
    let size = json!({
        "cpu": "4", "ephemeral-storage": "40972512Ki", "hugepages-1Gi": "0", "hugepages-2Mi": "0",
        "memory": "8131652Ki", "pods": "110",
    });
    let pressures = ["MemoryPressure", "DiskPressure", "PIDPressure"];
    let mut conditions = pressures.map(|it| condition(it, "False", "kubelet has enough")).to_vec();
    let unready = "container runtime network not ready: reason:NetworkPluginNotReady";
    conditions.push(condition("Ready", "False", unready));
    let images =
        Image::ALL.map(|it| json!({"names": [it.reference(VERSION)], "sizeBytes": 1 << 26}));
    let mut node = json!({
        "metadata": {"name": name, "uid": boot_id, "resourceVersion": "1", "labels": labels},
        "spec": {"podCIDR": range, "podCIDRs": [range]},
        "status": {
            "capacity": size, "allocatable": size, "conditions": conditions, "images": images,
            "addresses": [{"type": "InternalIP", "address": address}, {"type": "Hostname", "address": name}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
            "nodeInfo": {
                "machineID": boot_id, "systemUUID": boot_id, "bootID": boot_id,
                "kernelVersion": "6.12.48+deb13-cloud-amd64", "osImage": "Debian GNU/Linux 13 (trixie)",
                "containerRuntimeVersion": "containerd://1.7.24", "kubeletVersion": format!("v{VERSION}"),
                "operatingSystem": "linux", "architecture": "amd64",
            },
        },
    });
    let fields = fields(&node);
    node["metadata"]["managedFields"] = json!([{"manager": "kubelet", "fieldsV1": fields}]);
    node
}

/// An object's keys, as `managedFields` repeats them.
fn fields(value: &Value) -> Map<String, Value> {
    let keys = value.as_object().into_iter().flatten().map(|(key, it)| (format!("f:{key}"), it));
    let typed = items(value).iter().filter(|it| it["type"].is_string());
    let typed = typed.map(|it| (format!(r#"k:{{"type":{}}}"#, it["type"]), it));
    keys.chain(typed).map(|(key, it)| (key, fields(it).into())).collect()
}
