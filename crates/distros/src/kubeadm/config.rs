//! The configuration of kubeadm and the kubelet. It is written as JSON, which is YAML in which no
//! text can turn into a number or a boolean.

use hullwright_model::software::IMAGE_REPOSITORY;
use hullwright_model::software::upstream::REGISTRY;
use hullwright_planner::coredns;
use k8s_openapi::api::core::v1::ConfigMap;

use super::security::encryption;
use super::{API_PORT, kube_proxy};
use crate::prelude::*;

pub const API_VERSION: &str = "kubeadm.k8s.io/v1beta4";
pub const CRI_SOCKET: &str = "unix:///run/containerd/containerd.sock";
pub const PATCHES: &str = "/etc/hullwright/patches";
/// What a node needs for itself is a patch, so that the cluster's shared settings stay stock.
pub const KUBELET_PATCH: &str = "/etc/hullwright/patches/kubeletconfiguration+merge.json";
pub const COREDNS_PATCH: &str = "/etc/hullwright/patches/corednsdeployment+strategic.json";
pub const INIT: &str = "/etc/hullwright/kubeadm.yaml";
/// The command that takes a script's own configuration.
pub const WRITE: &str = r#"cat >"$config""#;

// What `kubeadm join` reads.
pub const KUBEADM_CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kubeadm-config";
pub const KUBELET_CONFIG: &str = "/api/v1/namespaces/kube-system/configmaps/kubelet-config";
pub const CLUSTER_INFO: &str = "/api/v1/namespaces/kube-public/configmaps/cluster-info";

/// A file in one of kubeadm's ConfigMaps.
pub fn stored(api: &ApiFacts, path: &str, key: &str) -> Option<String> {
    api.get::<ConfigMap>(path).ok()??.data?.remove(key)
}

/// The cluster's ClusterConfiguration. What we read of it is the same from v1beta2 to v1beta4.
pub fn of(api: &ApiFacts) -> Option<Value> {
    serde_saphyr::from_str(&stored(api, KUBEADM_CONFIG, "ClusterConfiguration")?).ok()
}

pub fn version(api: &ApiFacts) -> Option<Version> {
    Version::parse(of(api)?["kubernetesVersion"].as_str()?)
}

pub fn init(cluster: &Cluster, node: Node) -> String {
    init_with(cluster, node, encryption::has_keys(node.host))
}

/// `has_keys` is whether the node will have our keys for Secrets by the time that kubeadm runs.
pub fn init_with(cluster: &Cluster, node: Node, has_keys: bool) -> String {
    let init = json!({
        "apiVersion": API_VERSION,
        "kind": "InitConfiguration",
        // kubeadm insists on making one. Joins use tokens of their own.
        "bootstrapTokens": [{"ttl": "1s"}],
        "localAPIEndpoint": {"advertiseAddress": node.address, "bindPort": API_PORT},
        "nodeRegistration": registration(cluster, node),
        "patches": {"directory": PATCHES},
    });
    let mut kubelet = json!({
        "apiVersion": "kubelet.config.k8s.io/v1beta1",
        "kind": "KubeletConfiguration",
        "cgroupDriver": "systemd",
        "maxPods": cluster.network.room_for_pods().min(110),
    });
    if cluster.software.source != Source::Upstream {
        // No registry holds a bundle's images, so one that was collected could not come back.
        kubelet["imageGCHighThresholdPercent"] = 100.into();
    }
    let proxy = kube_proxy::configuration(cluster, node.host);
    let mut settings = cluster_configuration(cluster);
    if has_keys {
        settings["apiServer"]["extraArgs"] = json!([encryption::kubeadms_flag()]);
    }
    documents(&[init, settings, kubelet, proxy])
}

fn cluster_configuration(cluster: &Cluster) -> Value {
    let (network, is_assembled) = (&cluster.network, cluster.software.source == Source::Assembled);
    // A server's first bid for its lease comes before the roles exist, and at the stock two seconds
    // the next may take over four. The lease itself lasts as long as ever.
    let bid_sooner = json!({"name": "leader-elect-retry-period", "value": "1s"});
    let mut settings = json!({
        "apiVersion": API_VERSION,
        "kind": "ClusterConfiguration",
        "clusterName": cluster.name,
        "kubernetesVersion": format!("v{}", cluster.version),
        "controlPlaneEndpoint": format!("{}:{API_PORT}", cluster.api_name()),
        "imageRepository": if is_assembled { IMAGE_REPOSITORY } else { REGISTRY },
        "networking": {"podSubnet": network.pod_cidr, "serviceSubnet": network.service_cidr},
        // Its keys are made in a hundredth of RSA's time.
        "encryptionAlgorithm": "ECDSA-P256",
        "apiServer": {"certSANs": certificate_names(cluster)},
        "controllerManager": {
            "extraArgs": [
                {"name": "node-cidr-mask-size", "value": network.node_prefix().to_string()},
                // At the stock 20, it takes five seconds to start its controllers.
                {"name": "kube-api-qps", "value": "100"},
                {"name": "kube-api-burst", "value": "200"},
                bid_sooner,
            ],
        },
        "scheduler": {"extraArgs": [bid_sooner]},
    });
    // Upstream's images keep the tags that kubeadm has for them.
    if is_assembled {
        settings["etcd"]["local"]["imageTag"] = Image::Etcd.tag(&cluster.version).into();
        settings["dns"]["imageTag"] = Image::CoreDns.tag(&cluster.version).into();
    }
    settings
}

/// From 1.35 the kubelet and kubeadm's preflight both refuse cgroup v1, unless told not to.
fn has_refused_cgroups(cluster: &Cluster, host: &HostFacts) -> bool {
    System::of(host).has_cgroup_v1()
        && Version::parse(&cluster.version).is_some_and(|version| version.minor >= 35)
}

/// In a container, that check would read the kernel's build configuration from the host's /boot.
pub fn fails_system_verification(cluster: &Cluster, host: &HostFacts) -> bool {
    host.in_container() || has_refused_cgroups(cluster, host)
}

pub fn certificate_names(cluster: &Cluster) -> Vec<String> {
    ["localhost", "127.0.0.1"].map(String::from).into_iter().chain(cluster.api.names()).collect()
}

pub fn registration(cluster: &Cluster, node: Node) -> Value {
    let pulls = cluster.software.source == Source::Upstream;
    let mut registration = json!({
        "name": node.name(),
        "criSocket": CRI_SOCKET,
        "imagePullPolicy": if pulls { "IfNotPresent" } else { "Never" },
        "taints": node.pool.map(|pool| cluster.taints_of(pool)).unwrap_or_default(),
        "kubeletExtraArgs": [{"name": "node-ip", "value": node.address}],
    });
    let fails = fails_system_verification(cluster, node.host);
    let mut ignored = Vec::from_iter(fails.then_some("SystemVerification"));
    if node.pool.is_some_and(|pool| pool.allow_undersized) {
        ignored.extend(["NumCPU", "Mem"]);
    }
    if !ignored.is_empty() {
        registration["ignorePreflightErrors"] = json!(ignored);
    }
    registration
}

pub fn kubelet_patch(cluster: &Cluster, host: &HostFacts) -> String {
    let mut patch = json!({});
    if has_refused_cgroups(cluster, host) {
        patch["failCgroupV1"] = false.into();
    }
    if host.in_container() {
        // The swap and the disk are the host's, and evicting pods would not relieve them.
        patch["failSwapOn"] = false.into();
        patch["evictionHard"] =
            json!({"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"});
    }
    format!("{patch:#}\n")
}

/// A young kubelet puts off a pod's first probe by up to a period, which at the stock ten seconds
/// leaves a new cluster without DNS. It takes the same half minute of failures to become unready.
pub fn coredns_patch(cluster: &Cluster) -> String {
    let probe = json!({"periodSeconds": 1, "failureThreshold": 30});
    let mut pod = json!({"containers": [{"name": "coredns", "readinessProbe": probe}]});
    if let Some(constraints) = coredns::spreading(cluster) {
        pod["topologySpreadConstraints"] = constraints;
    }
    format!("{:#}\n", json!({"spec": {"template": {"spec": pod}}}))
}

pub fn documents(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("---\n{document:#}\n")).collect()
}
