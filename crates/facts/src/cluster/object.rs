//! The few fields that are read of any Kubernetes object, and what each kind adds to the facts.

use std::collections::BTreeMap;

use itertools::{Itertools, chain};
use jiff::Timestamp;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::openshift::{MachineConfig, truth};
use super::wiring::{Labels, Named, Trouble, text};
use super::{
    CertificateRequest, Cluster, Placement, Pod, Requirement, Resources, StorageClass, Taint,
    Template, Toleration, quantity,
};
use crate::node::Version;
use crate::{Fact, Origin};

macro_rules! views {
    ($($name:ident { $($(#[$attribute:meta])* $field:ident: $kind:ty),* $(,)? })*) => {$(
        #[derive(Debug, Default, Deserialize)]
        #[serde(default, rename_all = "camelCase")]
        pub(crate) struct $name { $($(#[$attribute])* pub $field: $kind),* }
    )*};
}

views! {
    Object {
        kind: String, metadata: Metadata, spec: Spec,
        #[serde(deserialize_with = "null_as_default")] status: Status,
        provisioner: String, parameters: BTreeMap<String, Value>, data: BTreeMap<String, Value>,
        reason: String, message: String, involved_object: Reference, last_timestamp: Option<Timestamp>,
    }
    Metadata {
        name: String, namespace: String, labels: BTreeMap<String, String>, annotations: Annotations,
        owner_references: Vec<Reference>, creation_timestamp: Option<Timestamp>, deletion_timestamp: Option<Timestamp>,
    }
    Annotations {
        #[serde(rename = "storageclass.kubernetes.io/is-default-class")] default_class: Value,
        #[serde(rename = "storageclass.beta.kubernetes.io/is-default-class")] beta_default: Value,
        #[serde(rename = "volume.beta.kubernetes.io/storage-class")] beta_class: Option<String>,
        #[serde(rename = "machineconfiguration.openshift.io/state")] state: String,
        #[serde(rename = "machineconfiguration.openshift.io/reason")] reason: String,
        #[serde(rename = "machineconfiguration.openshift.io/currentConfig")] current: String,
        #[serde(rename = "machineconfiguration.openshift.io/desiredConfig")] desired: String,
    }
    Reference { kind: String, namespace: String, name: String }
    Spec {
        taints: Vec<Taint>, unschedulable: bool, #[serde(rename = "podCIDR")] pod_cidr: String,
        node_name: String, node_selector: BTreeMap<String, String>, tolerations: Vec<Toleration>, affinity: Affinity,
        containers: Vec<Container>, init_containers: Vec<Container>, template: Option<Box<PodTemplate>>, replicas: Option<u32>,
        storage_class_name: Option<String>, node_affinity: NodeAffinity,
        signer_name: String, username: String, usages: Vec<String>,
    }
    PodTemplate { metadata: Metadata, spec: Spec }
    Affinity { node_affinity: NodeAffinity }
    NodeAffinity { #[serde(alias = "requiredDuringSchedulingIgnoredDuringExecution")] required: NodeSelector }
    NodeSelector { node_selector_terms: Vec<Term> }
    Term { match_expressions: Vec<Requirement>, match_fields: Vec<Requirement> }
    Container { resources: Requests, ports: Vec<Port> }
    Port { container_port: Value, name: String }
    Requests { requests: Amounts }
    Amounts { cpu: Value, memory: Value }
    Status {
        phase: String, message: String, conditions: Vec<Condition>, addresses: Vec<NodeAddress>, allocatable: Option<Amounts>, node_info: NodeInfo,
        container_statuses: Vec<ContainerStatus>, init_container_statuses: Vec<ContainerStatus>, desired_number_scheduled: Option<u32>,
    }
    Condition { #[serde(rename = "type")] kind: String, status: Value, reason: String, message: String, last_transition_time: Option<Timestamp> }
    NodeAddress { #[serde(rename = "type")] kind: String, address: String }
    NodeInfo { kubelet_version: String }
    ContainerStatus { name: String, ready: bool, restart_count: u32, state: State, last_state: State }
    State { waiting: Option<Reason>, terminated: Option<Reason> }
    Reason { reason: String, message: String }
}

fn null_as_default<'de, D: Deserializer<'de>>(input: D) -> Result<Status, D::Error> {
    Option::deserialize(input).map(Option::unwrap_or_default)
}

impl Amounts {
    fn resources(&self) -> Resources {
        let amount = |it: &Value| it.as_f64().or_else(|| quantity(it.as_str()?)).unwrap_or(0.0);
        Resources { cpus: amount(&self.cpu), memory_bytes: amount(&self.memory) }
    }
}

fn is_true(value: &Value) -> bool {
    truth(value) == Some(true)
}

impl Spec {
    fn requests(&self) -> Resources {
        let of = |container: &Container| container.resources.requests.resources();
        let together = self.containers.iter().map(of).fold(Resources::default(), Resources::plus);
        self.init_containers.iter().map(of).fold(together, |one, other| Resources {
            cpus: one.cpus.max(other.cpus),
            memory_bytes: one.memory_bytes.max(other.memory_bytes),
        })
    }

    fn template(&self, labels: Labels) -> Template {
        let ports = self.containers.iter().flat_map(|container| &container.ports);
        let ports = ports.flat_map(|port| [text(&port.container_port), port.name.clone()]);
        Template { labels, ports: ports.filter(|port| !port.is_empty()).collect() }
    }

    fn placement(self, origin: &Origin) -> Placement {
        let keys = self.tolerations.iter().map(|toleration| toleration.key.as_str());
        let keys = keys.map(|key| if key.is_empty() { "any key" } else { key }).join(", ");
        let requests = self.requests();
        let tolerations =
            Fact::new(self.tolerations, origin.saying(&format!("tolerations: [{keys}]")));
        let terms = self.affinity.node_affinity.required.node_selector_terms.into_iter();
        let affinity = terms.map(|it| [it.match_expressions, it.match_fields].concat()).collect();
        Placement { tolerations, selector: self.node_selector, affinity, requests }
    }
}

impl Object {
    /// Adds the object, and returns the messages in its status that tell of trouble.
    /// `None` if its kind is of no interest.
    pub fn add_to(self, kind: &str, origin: &Origin, cluster: &mut Cluster) -> Option<Vec<String>> {
        self.add_troubles(kind, origin, cluster);
        match kind {
            "Node" => return Some(self.add_node(origin, cluster)),
            "Pod" => return Some(self.add_pod(origin, cluster).unwrap_or_default()),
            "DaemonSet" | "Deployment" | "StatefulSet" => {
                self.add_workload(kind, origin, cluster)?
            }
            "PersistentVolumeClaim" => self.add_claim(origin, cluster),
            "PersistentVolume" => self.add_volume(origin, cluster),
            "StorageClass" => self.add_class(origin, cluster),
            "CSIDriver" => cluster.csi_drivers.push(self.metadata.name),
            "CertificateSigningRequest" => self.add_certificate_request(origin, cluster)?,
            _ => return None,
        }
        Some(Vec::new())
    }

    fn add_troubles(&self, kind: &str, origin: &Origin, cluster: &mut Cluster) {
        let named = || {
            let key = (self.metadata.namespace.clone(), self.metadata.name.clone());
            Named { kind: kind.into(), key, origin: origin.clone() }
        };
        let Status { phase, message, conditions, .. } = &self.status;
        for it in conditions.iter().filter(|_| kind != "Pod") {
            let words = [&it.kind, &it.reason, &it.message].map(String::clone);
            let since = it.last_transition_time;
            cluster.wiring.add_condition(named(), &words, truth(&it.status), since);
        }
        if kind.starts_with("PersistentVolume") && matches!(phase.as_str(), "Failed" | "Lost") {
            let origin = origin.saying(&format!("{kind} {} is {phase} {message}", named().key.1));
            let object = Named { origin, ..named() };
            cluster.wiring.troubles.push(Trouble { object, since: None, is_meant: false });
        }
    }

    /// `None` if its pod template is damaged.
    fn add_workload(self, kind: &str, origin: &Origin, cluster: &mut Cluster) -> Option<()> {
        let Metadata { name, namespace, labels, .. } = &self.metadata;
        let workload = cluster.workload_mut(namespace, name, origin);
        workload.kind = if kind == "DaemonSet" { "DaemonSet" } else { "Deployment" };
        workload.chart = labels.get("helm.sh/chart").or(labels.get("chart")).cloned();
        if let Some(desired) = self.status.desired_number_scheduled.or(self.spec.replicas) {
            let origin = origin.saying(&format!("{kind} {name} wants {desired} pods"));
            workload.desired = Fact::new(desired, origin);
        }
        // Without its containers the template has lost its indentation, and so its other fields.
        let PodTemplate { metadata, spec: pod } = *self.spec.template?;
        workload.template = pod.template(metadata.labels);
        let is_whole = !pod.containers.is_empty() || !pod.tolerations.is_empty();
        workload.placement = is_whole.then(|| pod.placement(origin))?;
        Some(())
    }

    fn add_claim(self, origin: &Origin, cluster: &mut Cluster) {
        let (name, phase) = (self.metadata.name, self.status.phase);
        let claim = cluster.claim_mut(&self.metadata.namespace, &name);
        let class = self.spec.storage_class_name.or(self.metadata.annotations.beta_class);
        claim.class = Some(class.filter(|class| !class.is_empty()));
        if !phase.is_empty() {
            let origin = origin.saying(&format!("claim {name} is {phase}"));
            claim.pending = Fact::new(phase == "Pending", origin);
        }
    }

    fn add_volume(self, origin: &Origin, cluster: &mut Cluster) {
        let (name, selector) = (self.metadata.name, self.spec.node_affinity.required);
        let wanted = selector.node_selector_terms.into_iter().flat_map(|it| it.match_expressions);
        let zones = wanted.filter(|it| it.key.ends_with("/zone")).map(|it| it.values).concat();
        if !zones.is_empty() {
            let origin = origin.saying(&format!("volume {name} is in {}", zones.join(", ")));
            cluster.volume_zones.insert(name, (zones, origin));
        }
    }

    fn add_class(self, origin: &Origin, cluster: &mut Cluster) {
        let Self { metadata: Metadata { name, annotations, .. }, provisioner, .. } = self;
        let is_default = is_true(&annotations.default_class) || is_true(&annotations.beta_default);
        let disk_kind = self.parameters.get("kind").and_then(Value::as_str).map(str::to_lowercase);
        let origin = origin.saying(&format!("class {name} is provisioned by {provisioner}"));
        cluster.classes.insert(name, StorageClass { provisioner, is_default, disk_kind, origin });
    }

    /// `None` unless it is a node's.
    fn add_certificate_request(self, origin: &Origin, cluster: &mut Cluster) -> Option<()> {
        let Spec { signer_name: signer, username, usages, .. } = self.spec;
        let name = self.metadata.name;
        let is_from_node = username.contains("node") || name.starts_with("node-csr-");
        if !is_from_node && !signer.contains("kubelet") {
            return None;
        }
        let request = CertificateRequest {
            pending: self.status.conditions.is_empty(),
            serving: signer.ends_with("kubelet-serving") || usages.contains(&"server auth".into()),
            origin: origin.saying(&format!("{name} from {username} awaits approval")),
            requestor: username,
            age: None,
            created: self.metadata.creation_timestamp,
        };
        cluster.certificate_requests.insert(name, request);
        Some(())
    }

    fn add_node(self, origin: &Origin, cluster: &mut Cluster) -> Vec<String> {
        let Self { metadata: Metadata { name, labels, annotations, .. }, spec, status, .. } = self;
        let say = |text: &str| origin.saying(&format!("node {name} {text}"));
        let node = cluster.node_mut(&name);
        let taints = spec.taints.iter().join(", ");
        node.taints = Fact::new(spec.taints, say(&format!("has taints [{taints}]")));
        let range = if spec.pod_cidr.is_empty() { "none" } else { &spec.pod_cidr };
        node.pod_range = Fact::new(range.parse().ok(), say(&format!("has podCIDR {range}")));
        node.cordoned = spec.unschedulable;
        node.control_plane = labels.keys().any(|key| Taint::is_control_plane(key));
        (node.labels, node.all_labels_seen) = (labels, true);
        node.version = Version::find(&status.node_info.kubelet_version);
        node.is_k3s = status.node_info.kubelet_version.contains("k3s");
        node.allocatable = status.allocatable.as_ref().map(Amounts::resources);
        let internal = status.addresses.iter().find(|address| address.kind == "InternalIP");
        let address = internal.map_or("", |it| &it.address);
        node.address = Fact::maybe(address.parse().ok(), say(&format!("has address {address}")));
        let Annotations { state, reason, current, desired, .. } = annotations;
        let origin = say(format!("is {state}: {reason}").trim_end_matches([':', ' ']));
        let config = MachineConfig { state, reason, current, desired, origin };
        node.machine_config = Some(config).filter(|config| !config.state.is_empty());
        let mut messages = Vec::new();
        for Condition { kind, status, message, last_transition_time, .. } in status.conditions {
            if kind == "Ready" {
                node.ready_changed = last_transition_time;
            }
            match (kind.as_str(), is_true(&status)) {
                ("Ready", true) => node.ready = Fact::new(true, say("is Ready")),
                ("Ready", false) => {
                    node.ready = Fact::new(false, say(&format!("is NotReady: {message}")));
                    messages.push(message);
                }
                ("DiskPressure", true) => node.disk_pressure = Some(say("has DiskPressure")),
                ("MemoryPressure", true) => node.memory_pressure = Some(say("has MemoryPressure")),
                _ => {}
            }
        }
        messages
    }

    /// `None` for a manifest, which has no status.
    fn add_pod(self, origin: &Origin, cluster: &mut Cluster) -> Option<Vec<String>> {
        let Self { metadata, spec, status, .. } = self;
        let (name, node, requests) = (metadata.name, spec.node_name.clone(), spec.requests());
        let template = spec.template(metadata.labels);
        if node.is_empty() && !name.starts_with("kube-") && name != "etcd" {
            let workload = cluster.workload_mut(&metadata.namespace, &name, origin);
            workload.template = template.clone();
            (workload.kind, workload.placement) = ("Pod", spec.placement(origin));
        }
        let phase = Some(status.phase.as_str()).filter(|phase| !phase.is_empty())?;
        let conditions =
            |kind: &'static str| status.conditions.iter().filter(move |it| it.kind == kind);
        let ready = conditions("Ready").any(|condition| is_true(&condition.status));
        let containers = || status.init_container_statuses.iter().chain(&status.container_statuses);
        let failing = containers().find(|container| !container.ready);
        let state =
            failing.and_then(|it| it.state.waiting.as_ref().or(it.state.terminated.as_ref()));
        let shown = match (phase, state.map_or("", |state| &state.reason)) {
            _ if metadata.deletion_timestamp.is_some() => "Terminating",
            ("Succeeded" | "Failed", _) | (_, "") => phase,
            (_, reason) => reason,
        };
        let killed = |it: &State| it.terminated.as_ref().is_some_and(|it| it.reason == "OOMKilled");
        let owner = metadata.owner_references.into_iter().find(|owner| owner.kind == "DaemonSet");
        // Most pods are ready, and no finding will quote them.
        let text = if ready { String::new() } else { format!("pod {name} is {shown}") };
        let pod = Pod {
            status: shown.to_owned(),
            ready,
            restarts: containers().map(|container| container.restart_count).max().unwrap_or(0),
            node,
            daemon_set: owner.map(|owner| owner.name),
            requests,
            created: metadata.creation_timestamp,
            failing_container: failing.map(|container| container.name.clone()),
            out_of_memory: failing.is_some_and(|it| killed(&it.state) || killed(&it.last_state)),
            origin: origin.saying(&text),
            age: None,
            template,
            table: None,
        };
        let unscheduled = conditions("PodScheduled").map(|condition| &condition.message);
        // A container that could not be started says why only in its last state.
        let last = failing.and_then(|container| container.last_state.terminated.as_ref());
        let states = chain(state, last.filter(|it| it.reason != "Error"))
            .filter(|it| !it.message.is_empty());
        let states = states.map(|it| format!("{}: Error: {}", it.reason, it.message));
        let messages = unscheduled.cloned().chain(states);
        let messages = messages.filter(|it| !it.is_empty() && !pod.is_healthy()).collect();
        cluster.pods.insert((metadata.namespace, name), pod);
        Some(messages)
    }
}
