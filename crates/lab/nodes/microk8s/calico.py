"""What stands for Calico: its workloads' names, and plumbing.overlay on its port."""

import shutil

from plumbing import overlay, workloads, yaml
from plumbing.kit import Kit
from plumbing.system import Failure, run, succeeds

from . import arguments
from .layout import CLIENT_CONFIG, CNI_CONFIG, CNI_MANIFEST, SNAP, STOCK_CNI, store

LINK = "vxlan.calico"
USUAL_PODS = "10.1.0.0/16"


def stock(kit: Kit) -> str:
    """The snap's manifest. As upstream's does, it names other images in another track."""
    name, namespace = "calico-node", "kube-system"
    objects = workloads.pod_network(
        name, namespace, {"k8s-app": name}, pods=USUAL_PODS, link=LINK, config=str(CNI_CONFIG)
    )
    objects[-1]["spec"]["template"]["spec"]["containers"][0]["env"] += [
        {"name": "CALICO_IPV4POOL_CIDR", "value": USUAL_PODS},
        {"name": "CALICO_IPV4POOL_VXLAN", "value": "Always"},
        {"name": "IP_AUTODETECTION_METHOD", "value": "first-found"},
    ]
    folder = {"name": "cni-net-dir", "hostPath": {"path": str(CNI_CONFIG.parent)}}
    objects[-1]["spec"]["template"]["spec"]["volumes"].append(folder)
    name = "calico-kube-controllers"
    idle = {"containers": [{"name": name, "image": kit.pause}]}
    objects.append(workloads.workload("Deployment", name, namespace, {"k8s-app": name}, idle))
    objects[-1]["spec"]["replicas"] = 1
    return "---\n".join(map(yaml.dump, objects))


def generate() -> None:
    """scripts/generate-cni.sh."""
    pods, services = (
        arguments.value("cni-env", f"IPv4_{kind}_CIDR").strip("\"'")
        for kind in ("CLUSTER", "SERVICE")
    )
    if not pods or not services:
        raise Failure("Failed: IPv4_SUPPORT is true, but a range is not set")
    if arguments.value("cni-env", "CNI") != "calico":
        raise Failure("CNI must be set to 'calico'")
    ranges = {"--service-cluster-ip-range": services}
    arguments.update("kube-apiserver", ranges)
    arguments.update("kube-controller-manager", {**ranges, "--cluster-cidr": pods})
    arguments.update("kube-proxy", {"--cluster-cidr": pods})
    store(CNI_MANIFEST, (SNAP / STOCK_CNI).read_text().replace(USUAL_PODS, pods))


def apply() -> str:
    return run(SNAP / "kubectl", "--kubeconfig", CLIENT_CONFIG, "apply", "--filename", CNI_MANIFEST)


def detect_by(address: str) -> bool:
    """Says whether the manifest changed, as at the first join: agent/pkg/snap/util/calico.go."""
    manifest = CNI_MANIFEST.read_text()
    store(CNI_MANIFEST, manifest.replace("first-found", f"can-reach={address}"))
    return "first-found" in manifest


def forget() -> None:
    """The node's block of addresses is good only in the cluster that gave it."""
    CNI_CONFIG.unlink(missing_ok=True)
    shutil.rmtree(overlay.LEASES, ignore_errors=True)
    succeeds("ip", "link", "delete", LINK)
    for namespace in run("ip", "netns", "list").splitlines():
        if namespace.startswith("cni-"):
            succeeds("ip", "netns", "delete", namespace.split()[0])
