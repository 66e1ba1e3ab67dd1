//! The configuration of kubeadm, the kubelet and containerd. Kubernetes' own is written as JSON,
//! which is YAML in which no text can turn into a number or a boolean.

use std::net::Ipv4Addr;

use serde_json::{Value, json};

use super::API_PORT;
use super::node::Node;
use crate::cluster::Cluster;
use crate::plan::Member;
use crate::software::{IMAGE_REPOSITORY, Image};

const API_VERSION: &str = "kubeadm.k8s.io/v1beta4";
pub const PATCHES: &str = "/etc/hullwright/patches";
/// What a node needs for itself is a patch, so that the cluster's shared settings stay stock.
pub const KUBELET_PATCH: &str = "/etc/hullwright/patches/kubeletconfiguration+merge.json";
pub const INIT: &str = "/etc/hullwright/kubeadm.yaml";

pub fn init(cluster: &Cluster, member: &Member<'_>, node: Node<'_>, address: Ipv4Addr) -> String {
    let version = &cluster.version;
    let mut proxy = json!({
        "apiVersion": "kubeproxy.config.k8s.io/v1alpha1",
        "kind": "KubeProxyConfiguration",
        "mode": "nftables",
    });
    if node.0.in_container() {
        // The size of the table is the host's to set.
        proxy["conntrack"] = json!({"maxPerCore": 0});
    }
    documents(&[
        json!({
            "apiVersion": API_VERSION,
            "kind": "InitConfiguration",
            // kubeadm insists on making one. Joins use tokens of their own.
            "bootstrapTokens": [{"ttl": "1s"}],
            "localAPIEndpoint": {"advertiseAddress": address, "bindPort": API_PORT},
            "nodeRegistration": registration(cluster, member, node, address),
            "patches": {"directory": PATCHES},
        }),
        json!({
            "apiVersion": API_VERSION,
            "kind": "ClusterConfiguration",
            "clusterName": cluster.name,
            "kubernetesVersion": format!("v{version}"),
            "controlPlaneEndpoint": format!("{}:{API_PORT}", cluster.api_name()),
            "imageRepository": IMAGE_REPOSITORY,
            "networking": {"podSubnet": cluster.network.pod_cidr, "serviceSubnet": cluster.network.service_cidr},
            // Its keys are made in a hundredth of RSA's time.
            "encryptionAlgorithm": "ECDSA-P256",
            "apiServer": {"certSANs": certificate_names(cluster)},
            "controllerManager": {
                "extraArgs": [
                    {"name": "node-cidr-mask-size", "value": cluster.network.node_prefix().to_string()},
                    // At the stock 20, it takes five seconds to start its controllers.
                    {"name": "kube-api-qps", "value": "100"},
                    {"name": "kube-api-burst", "value": "200"},
                ],
            },
            "etcd": {"local": {"imageTag": Image::Etcd.tag(version)}},
            "dns": {"imageTag": Image::CoreDns.tag(version)},
        }),
        json!({
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "cgroupDriver": "systemd",
            "maxPods": cluster.network.room_for_pods().min(110),
            // No registry holds the bundle's images, so one that was collected could not come back.
            "imageGCHighThresholdPercent": 100,
        }),
        proxy,
    ])
}

pub fn certificate_names(cluster: &Cluster) -> Vec<String> {
    ["localhost", "127.0.0.1"].map(String::from).into_iter().chain(cluster.api.names()).collect()
}

/// Without the secrets that let the node in.
pub fn join(cluster: &Cluster, member: &Member<'_>, node: Node<'_>, address: Ipv4Addr) -> Value {
    json!({
        "apiVersion": API_VERSION,
        "kind": "JoinConfiguration",
        "nodeRegistration": registration(cluster, member, node, address),
        "patches": {"directory": PATCHES},
    })
}

fn registration(
    cluster: &Cluster,
    member: &Member<'_>,
    node: Node<'_>,
    address: Ipv4Addr,
) -> Value {
    let mut registration = json!({
        "name": member.name(),
        "criSocket": "unix:///run/containerd/containerd.sock",
        "imagePullPolicy": "Never",
        "taints": member.pool.map(|pool| cluster.taints_of(pool)).unwrap_or_default(),
        "kubeletExtraArgs": [{"name": "node-ip", "value": address}],
    });
    // That check reads the kernel's build configuration from the host's /boot.
    let mut waived = Vec::from_iter(node.0.in_container().then_some("SystemVerification"));
    if member.pool.is_some_and(|pool| pool.allow_undersized) {
        waived.extend(["NumCPU", "Mem"]);
    }
    if !waived.is_empty() {
        registration["ignorePreflightErrors"] = json!(waived);
    }
    registration
}

pub fn kubelet_patch(node: Node<'_>) -> String {
    let mut patch = json!({});
    if node.0.in_container() {
        // The swap and the disk are the host's, and evicting pods would not relieve them.
        patch["failSwapOn"] = false.into();
        patch["evictionHard"] =
            json!({"nodefs.available": "0%", "nodefs.inodesFree": "0%", "imagefs.available": "0%"});
    }
    format!("{patch:#}\n")
}

/// Version 2, which containerd 1.7 reads and 2 converts.
pub fn containerd(version: &str, node: Node<'_>, cni_folder: &str) -> String {
    let pause = Image::Pause.reference(version);
    let restrict = if node.may_lower_oom_scores() { "" } else { "restrict_oom_score_adj = true\n" };
    format!(
        r#"version = 2

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
{restrict}
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "{cni_folder}"

[plugins."io.containerd.grpc.v1.cri".registry]
config_path = "/etc/containerd/certs.d"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc]
runtime_type = "io.containerd.runc.v2"

[plugins."io.containerd.grpc.v1.cri".containerd.runtimes.runc.options]
SystemdCgroup = true
"#
    )
}

pub fn documents(documents: &[Value]) -> String {
    documents.iter().map(|document| format!("---\n{document:#}\n")).collect()
}
