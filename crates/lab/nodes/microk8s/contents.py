"""What the snap holds: links to the real programs, and the default arguments."""

import shutil
from pathlib import Path

from plumbing import containerd
from plumbing.kit import KUBELET_FLAGS, PROXY_FLAGS, Kit
from plumbing.system import write

from . import calico
from .command import COMMANDS, HELPERS
from .layout import PARTS, STOCK_CNI

CERTS = "${SNAP_DATA}/certs"
CREDENTIALS = "${SNAP_DATA}/credentials"
DATASTORE = "unix://${SNAP_DATA}/var/kubernetes/backend/kine.sock:12379"
RUNTIME = "${SNAP_COMMON}/run/containerd.sock"
ELECTION = ["--leader-elect-lease-duration=60s", "--leader-elect-renew-deadline=30s"]
LABELS = "microk8s.io/cluster=true,node.kubernetes.io/microk8s-{0}=microk8s-{0}"

DEFAULT_LAUNCH = """\
version: 0.1.0
addons: [{name: dns}]
extraKubeletArgs: {--cluster-dns: 10.152.183.10, --cluster-domain: cluster.local}
"""


def default_arguments(kit: Kit) -> dict[str, list[str]]:
    """microk8s-resources/default-args, less ciphers and rate limits, plus a lab node's needs."""
    runtime = containerd.config(
        kit.pause,
        "${SNAP_DATA}/args/cni-network",
        "${SNAP_DATA}/opt/cni/bin",
        "${SNAP_DATA}/args/certs.d",
    )
    gates = (
        "ListFromCacheSnapshot=false,SizeBasedListCostEstimate=false,DetectCacheInconsistency=false"
    )
    return {
        "apiserver-proxy": [
            "--traefik-config ${SNAP_DATA}/args/traefik/traefik.yaml",
            f"--kubeconfig {CREDENTIALS}/kubelet.config",
            "--refresh-interval 30s",
        ],
        "certs.d/docker.io/hosts.toml": ['server = "https://docker.io"'],
        "cluster-agent": [
            "--bind 0.0.0.0:25000",
            f'--keyfile "{CERTS}/server.key"',
            f'--certfile "{CERTS}/server.crt"',
            "--timeout 240",
        ],
        "cni-env": [
            "CNI=calico",
            "IPv4_SUPPORT=true",
            "IPv4_CLUSTER_CIDR=10.1.0.0/16",
            "IPv4_SERVICE_CIDR=10.152.183.0/24",
            "IPv6_SUPPORT=false",
        ],
        "containerd": [
            "--config ${SNAP_DATA}/args/containerd.toml",
            "--root ${SNAP_COMMON}/var/lib/containerd",
            "--state ${SNAP_COMMON}/run/containerd",
            f"--address {RUNTIME}",
        ],
        "containerd-env": ["# The environment of containerd, such as HTTPS_PROXY."],
        "containerd-template.toml": runtime.splitlines(),
        "ctr": [f"--address={RUNTIME}", "--namespace k8s.io"],
        "ha-conf": ["failure-domain=1"],
        "k8s-dqlite": [
            "--storage-dir=${SNAP_DATA}/var/kubernetes/backend/",
            f"--listen={DATASTORE}",
        ],
        "kube-apiserver": [
            f"--cert-dir={CERTS}",
            "--service-cluster-ip-range=10.152.183.0/24",
            "--authorization-mode=AlwaysAllow",
            f"--service-account-key-file={CERTS}/serviceaccount.key",
            f"--client-ca-file={CERTS}/ca.crt",
            f"--tls-cert-file={CERTS}/server.crt",
            f"--tls-private-key-file={CERTS}/server.key",
            f"--kubelet-client-certificate={CERTS}/apiserver-kubelet-client.crt",
            f"--kubelet-client-key={CERTS}/apiserver-kubelet-client.key",
            "--secure-port=16443",
            f'--etcd-servers="{DATASTORE}"',
            "--allow-privileged=true",
            "--service-account-issuer='https://kubernetes.default.svc'",
            f"--service-account-signing-key-file={CERTS}/serviceaccount.key",
            "--event-ttl=5m",
            "--profiling=false",
            f"--feature-gates={'WatchList=false' if kit.version.startswith('1.33.') else gates}",
            "",
            "# The aggregation layer",
            f"--requestheader-client-ca-file={CERTS}/front-proxy-ca.crt",
            "--requestheader-allowed-names=front-proxy-client",
            "--requestheader-extra-headers-prefix=X-Remote-Extra-",
            "--requestheader-group-headers=X-Remote-Group",
            "--requestheader-username-headers=X-Remote-User",
            f"--proxy-client-cert-file={CERTS}/front-proxy-client.crt",
            f"--proxy-client-key-file={CERTS}/front-proxy-client.key",
            f"--kubelet-certificate-authority={CERTS}/ca.crt",
            "--kubelet-preferred-address-types=InternalIP,Hostname,InternalDNS,ExternalDNS,ExternalIP",
        ],
        "kube-controller-manager": [
            f"--kubeconfig={CREDENTIALS}/controller.config",
            f"--service-account-private-key-file={CERTS}/serviceaccount.key",
            f"--root-ca-file={CERTS}/ca.crt",
            f"--cluster-signing-cert-file={CERTS}/ca.crt",
            f"--cluster-signing-key-file={CERTS}/ca.key",
            "--use-service-account-credentials",
            *ELECTION,
            "--profiling=false",
        ],
        "kube-proxy": [
            f"--kubeconfig={CREDENTIALS}/proxy.config",
            "--cluster-cidr=10.1.0.0/16",
            "--healthz-bind-address=127.0.0.1",
            "--profiling=false",
            *PROXY_FLAGS,
        ],
        "kube-scheduler": [
            f"--kubeconfig={CREDENTIALS}/scheduler.config",
            *ELECTION,
            "--profiling=false",
        ],
        "kubectl": [],
        "kubelet": [
            f"--kubeconfig={CREDENTIALS}/kubelet.config",
            f"--cert-dir={CERTS}",
            f"--client-ca-file={CERTS}/ca.crt",
            "--anonymous-auth=false",
            "--root-dir=${SNAP_COMMON}/var/lib/kubelet",
            f"--container-runtime-endpoint={RUNTIME}",
            f"--containerd={RUNTIME}",
            f'--node-labels="{LABELS.format("controlplane")}"',
            "--authentication-token-webhook=true",
            "--read-only-port=0",
            "--serialize-image-pulls=false",
            *KUBELET_FLAGS,
        ],
        "kubelite": [
            "--scheduler-args-file=$SNAP_DATA/args/kube-scheduler",
            "--controller-manager-args-file=$SNAP_DATA/args/kube-controller-manager",
            "--proxy-args-file=$SNAP_DATA/args/kube-proxy",
            "--kubelet-args-file=$SNAP_DATA/args/kubelet",
            "--apiserver-args-file=$SNAP_DATA/args/kube-apiserver",
            "--kubeconfig-file=$SNAP_DATA/credentials/client.config",
            "--start-control-plane=true",
        ],
    }


def openssl(kit: Kit) -> str:
    """3.0 since 1.34. Debian 13's stands for the 1.1.1 before it, as both write only version 3."""
    if kit.version.startswith("1.33."):
        return '#!/bin/sh\nexec /usr/bin/openssl "$@"\n'
    root = PARTS / "openssl-3.0"
    return f"""\
#!/bin/sh
export LD_LIBRARY_PATH={root}/usr/lib/x86_64-linux-gnu OPENSSL_CONF={root}/etc/ssl/openssl.cnf
exec {root}/usr/bin/openssl "$@"
"""


def unpack(folder: Path, version: str) -> None:
    kit = Kit(version.removeprefix("v"))
    shutil.rmtree(folder, ignore_errors=True)
    for name, lines in default_arguments(kit).items():
        write(folder / "default-args" / name, "".join(f"{line}\n" for line in lines))
    write(folder / "microk8s.default.yaml", DEFAULT_LAUNCH)
    facts = f"name: microk8s\nversion: {version}\nbase: core22\nconfinement: classic\n"
    write(folder / "meta/snap.yaml", facts)
    apps = {f"microk8s-{command}.wrapper": command for command in COMMANDS}
    apps |= {path: app for app, (path, _) in HELPERS.items()}
    for path, app in apps.items():
        write(folder / path, f'#!/bin/sh\nexec /usr/bin/snap run microk8s.{app} "$@"\n', 0o755)
    write(folder / "usr/bin/openssl", openssl(kit), 0o755)
    write(folder / STOCK_CNI, calico.stock(kit))
    for path, program in {
        "kubectl": kit.program("kubectl"),
        "bin/containerd": containerd.PROGRAM,
        "bin/ctr": containerd.CTR,
        "openssl.wrapper": Path("usr/bin/openssl"),
    }.items():
        (folder / path).symlink_to(program)
