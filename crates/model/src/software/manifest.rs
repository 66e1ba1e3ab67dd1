//! Flannel and Calico: upstream's manifests, pinned by checksum and edited as objects.

use serde_json::{Value, json};

use crate::cluster::{Cluster, Plugin, Taint};
use crate::document::items;
use crate::{Context, Error, Result};

/// On the DaemonSet: what it was fitted to. One without it is someone else's, and is left alone.
pub const FITTED_TO: &str = "hullwright/fitted-to";

#[derive(Debug)]
pub struct Manifest {
    pub name: &'static str,
    pub version: &'static str,
    /// As `HOST/PATH`. It names a commit, whose bytes cannot change.
    pub place: &'static str,
    pub sha256: &'static str,
    pub images: &'static [&'static str],
    /// The API path of the workload that stands for all of it.
    pub daemon_set: &'static str,
    pub fit: fn(&Cluster, &mut Vec<Value>) -> Option<()>,
}

pub const MANIFESTS: [&Manifest; 2] = [&FLANNEL, &CALICO];

const FLANNEL: Manifest = Manifest {
    name: "flannel",
    version: "v0.28.9",
    place: "raw.githubusercontent.com/flannel-io/flannel/5cd0d52648e891d73a6dcb9bb2c67d7c365cf7aa/Documentation/kube-flannel.yml",
    sha256: "e875824be2f552b45711dbda91af81b17eb961d00025d914d9fef18fad8f09c0",
    images: &[
        "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3",
        "ghcr.io/flannel-io/flannel:v0.28.9",
    ],
    daemon_set: "/apis/apps/v1/namespaces/kube-flannel/daemonsets/kube-flannel-ds",
    fit: |cluster, objects| fit_flannel(cluster, objects),
};

/// Its tunnel's number, over TCP. At the stock 8081 it would end on a host that serves anything there.
const FLANNEL_HEALTH_PORT: u16 = 8472;

const CALICO: Manifest = Manifest {
    name: "calico",
    version: "v3.32.1",
    place: "raw.githubusercontent.com/projectcalico/calico/0ca9d1b93644778cafdf1812f3dda02ac0c361e8/manifests/calico-vxlan.yaml",
    sha256: "c2ab4f9a4ecde01d66e6f040d6745cd7f174d5ded573164c809ffb9f40a9d566",
    images: &[
        "quay.io/calico/cni:v3.32.1",
        "quay.io/calico/kube-controllers:v3.32.1",
        "quay.io/calico/node:v3.32.1",
    ],
    daemon_set: "/apis/apps/v1/namespaces/kube-system/daemonsets/calico-node",
    fit: |cluster, objects| fit_calico(cluster, objects),
};

impl Manifest {
    /// One of several files, which are fitted together.
    pub const fn part(
        name: &'static str,
        version: &'static str,
        place: &'static str,
        sha256: &'static str,
    ) -> Self {
        Self { name, version, place, sha256, images: &[], daemon_set: "", fit: |_, _| Some(()) }
    }

    pub fn of(plugin: Plugin) -> Option<&'static Self> {
        MANIFESTS.into_iter().find(|manifest| manifest.name == plugin.as_str())
    }

    /// Its name in the archive of `hullwright bundle`.
    pub fn member(&self) -> String {
        format!("manifests/{}.yaml", self.name)
    }

    /// `origin` is only for the message.
    pub fn check(&self, bytes: &[u8], origin: &str) -> Result<()> {
        let found = crate::sha256(bytes);
        if found == self.sha256 {
            return Ok(());
        }
        let Self { name, version, sha256, place, .. } = self;
        Err(Error::failed(format!(
            "{origin} is not the manifest of {name} {version}: its SHA-256 is {found}, not {sha256}"
        ))
        .hint(format!("it must be an unchanged copy of https://{place}")))
    }

    /// The objects, fitted to the cluster, each with its API path. The workload that stands for
    /// all of them is the last.
    pub fn objects(&self, cluster: &Cluster, text: &str) -> Result<Vec<(String, Value)>> {
        let unreadable = format!("the manifest of {} is not as expected", self.name);
        let mut objects: Vec<Value> = serde_saphyr::from_multiple(text).context(&unreadable)?;
        objects.retain(|object| !object.is_null());
        (self.fit)(cluster, &mut objects).ok_or(Error::failed(&unreadable))?;
        let located = objects.into_iter().map(|object| Some((path_of(&object)?, object)));
        located.collect::<Option<_>>().ok_or(Error::failed(unreadable))
    }
}

/// All that the edits depend on. The pinned version is no part of it, so that a newer hullwright
/// upgrades no network unasked.
pub fn fitted_to(cluster: &Cluster) -> String {
    let network = &cluster.network;
    let mut parts = vec![format!("pod range {}", network.pod_cidr)];
    parts.extend(network.interface.iter().map(|name| format!("interface {name}")));
    if network.plugin == Plugin::Calico {
        parts.extend(taints(cluster).map(|taint| format!("taint {}", taint.id())));
    }
    parts.join(", ")
}

fn taints(cluster: &Cluster) -> impl Iterator<Item = &Taint> {
    cluster.pools.iter().flat_map(|pool| &pool.taints)
}

fn fit_flannel(cluster: &Cluster, objects: &mut [Value]) -> Option<()> {
    let text = find(objects, "ConfigMap")?.pointer_mut("/data/net-conf.json")?;
    let mut settings: Value = serde_json::from_str(text.as_str()?).ok()?;
    settings["Network"] = json!(cluster.network.pod_cidr);
    *text = format!("{settings:#}\n").into();

    let agent = fit_agent(cluster, objects, "kube-flannel")?;
    let own_address = json!({"fieldRef": {"fieldPath": "status.hostIP"}});
    set_variable(agent, json!({"name": "NODE_IP", "valueFrom": own_address}));
    // As kube-proxy does: a host with no default route cannot reach the API's Service.
    let api_port = cluster.distribution.info().api_port.to_string();
    set_variable(agent, json!({"name": "KUBERNETES_SERVICE_HOST", "value": cluster.api_name()}));
    set_variable(agent, json!({"name": "KUBERNETES_SERVICE_PORT", "value": api_port}));
    agent["args"].as_array_mut()?.extend([
        // Left alone it takes the default route's interface, which may be the public one. Given an
        // interface it takes any address there, which may be the virtual IP.
        "--iface=$(NODE_IP)".into(),
        "--healthz-ip=127.0.0.1".into(),
        // The last of two flags holds.
        format!("--healthz-port={FLANNEL_HEALTH_PORT}").into(),
    ]);
    if let Some(port) = agent.pointer_mut("/ports/0/containerPort") {
        *port = FLANNEL_HEALTH_PORT.into();
    }
    for probe in ["/livenessProbe/httpGet", "/readinessProbe/httpGet"] {
        if let Some(request) = agent.pointer_mut(probe) {
            request["host"] = "127.0.0.1".into();
        }
    }
    Some(())
}

fn fit_calico(cluster: &Cluster, objects: &mut [Value]) -> Option<()> {
    let network = &cluster.network;
    let address = match &network.interface {
        Some(name) => format!("interface=^{}$", name.replace('.', r"\.")),
        None => "kubernetes-internal-ip".into(),
    };
    let agent = fit_agent(cluster, objects, "calico-node")?;
    for (name, value) in [
        ("CALICO_IPV4POOL_CIDR", network.pod_cidr.to_string()),
        // A narrow range must still have a block for each node.
        ("CALICO_IPV4POOL_BLOCK_SIZE", network.node_prefix().max(26).to_string()),
        // Clouds drop a packet with a pod's address, also within a subnet.
        ("CALICO_IPV4POOL_VXLAN", "Always".into()),
        ("IP_AUTODETECTION_METHOD", address),
    ] {
        set_variable(agent, json!({"name": name, "value": value}));
    }

    // Only these, as it must still be evicted from a node that is lost.
    let controllers = find(objects, "Deployment")?;
    let tolerations = controllers.pointer_mut("/spec/template/spec/tolerations")?.as_array_mut()?;
    for toleration in taints(cluster).map(Taint::toleration) {
        if !tolerations.contains(&toleration) {
            tolerations.push(toleration);
        }
    }
    Some(())
}

pub fn find<'a>(objects: &'a mut [Value], kind: &str) -> Option<&'a mut Value> {
    objects.iter_mut().find(|object| object["kind"] == kind)
}

/// Does what every network's DaemonSet needs, and gives its container of this name.
fn fit_agent<'a>(cluster: &Cluster, objects: &'a mut [Value], name: &str) -> Option<&'a mut Value> {
    objects.sort_by_key(|object| object["kind"] == "DaemonSet");
    let agent = find(objects, "DaemonSet")?;
    agent["metadata"]["annotations"][FITTED_TO] = fitted_to(cluster).into();
    let pod = agent.pointer_mut("/spec/template/spec")?;
    // A node without it has no network, whatever its taints.
    pod["tolerations"] = json!([{"operator": "Exists"}]);
    pod["containers"].as_array_mut()?.iter_mut().find(|container| container["name"] == name)
}

fn set_variable(container: &mut Value, variable: Value) {
    let others = items(&container["env"]).iter().filter(|other| other["name"] != variable["name"]);
    container["env"] = others.chain([&variable]).cloned().collect();
}

/// For a kind whose plural is regular.
pub fn path_of(object: &Value) -> Option<String> {
    let (version, kind) = (object["apiVersion"].as_str()?, object["kind"].as_str()?);
    let root = if version.contains('/') { "apis" } else { "api" };
    let namespace = object["metadata"]["namespace"].as_str();
    let scope = namespace.map(|name| format!("/namespaces/{name}")).unwrap_or_default();
    let name = object["metadata"]["name"].as_str()?;
    let plurals = kind.strip_suffix('y').map_or(format!("{kind}s"), |stem| format!("{stem}ies"));
    Some(format!("/{root}/{version}{scope}/{}/{name}", plurals.to_lowercase()))
}
