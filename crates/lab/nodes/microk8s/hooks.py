"""snap/hooks."""

import shutil
from pathlib import Path

from plumbing import containerd
from plumbing.kit import CNI_PLUGINS
from plumbing.system import run, succeeds
from snapd import services

from . import calico, certificates, datastore, launch, runtime
from .layout import (
    ARGS,
    BACKEND,
    CERTS,
    COMMON,
    CREDENTIALS,
    DATA,
    DROWSY,
    GROUP,
    LAUNCHER,
    LOCKS,
    SIDELOAD,
    SNAP,
    lock,
    store,
    use_snap_programs,
)

USER_COMMON = Path("/root/snap/microk8s/common")
LINKS = {
    Path("/var/lib/kubelet"): COMMON / "var/lib/kubelet",
    Path("/var/lib/calico"): DATA / "var/lib/calico",
    Path("/etc/cni/net.d"): ARGS / "cni-network",
    Path("/opt/cni/bin"): DATA / "opt/cni/bin",
}


def install() -> None:
    use_snap_programs()
    shutil.copytree(SNAP / "default-args", ARGS)
    for folder in (LAUNCHER, SIDELOAD, DATA / "opt/cni/bin", COMMON / "run"):
        folder.mkdir(parents=True, exist_ok=True)
    for plugin in CNI_PLUGINS.iterdir():
        (DATA / "opt/cni/bin" / plugin.name).symlink_to(plugin)
    certificates.write_template(None)
    places = [Path("/etc/microk8s.yaml"), *(it / ".microk8s.yaml" for it in (USER_COMMON, COMMON))]
    config = next(filter(Path.is_file, places), SNAP / "microk8s.default.yaml")
    parts = launch.read(Path(shutil.copy(config, LAUNCHER / "install.yaml")))
    launch.apply(parts, is_running=False)
    # A real node takes a while to start. One with no add-on to enable takes until it is asked
    # something, which spares the lab an API server for each node that only joins.
    if not any(part.get("addons") for part in parts):
        store(DROWSY, "")
    for folder in (USER_COMMON, COMMON):
        for archive in folder.glob("sideload/*.tar"):
            shutil.copy(archive, SIDELOAD)
    certificates.produce()
    certificates.issue_clients()
    datastore.reset(datastore.ALONE, [])
    calico.generate()
    for path, target in LINKS.items():
        if not path.exists() and not path.is_symlink():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(target)
    lock(
        "no-etcd", "no-flanneld", "no-apiserver-proxy", "ha-cluster", "lite.lock", "installed.lock"
    )


def configure(config: str) -> None:
    """`config` is from `snap set microk8s config=…`."""
    applied = LAUNCHER / "snap-set.yaml.applied"
    if config and not (applied.exists() and applied.read_text() == config):
        store(LAUNCHER / "snap-set.yaml", config)
    lock("snapdata-mounts-need-reload")
    succeeds("groupadd", GROUP)
    folders = (ARGS, CERTS, CREDENTIALS, LOCKS, BACKEND)
    succeeds("chmod", "-R", "ug+rwX,o-rwX", *folders)
    succeeds("chgrp", "-R", GROUP, *folders)


def remove() -> None:
    """It leaves kube-proxy's rules, the group and /etc/microk8s.yaml."""
    services.control("stop", *(daemon for daemon in services.DAEMONS if daemon != "containerd"))
    succeeds("systemctl", "start", services.unit("containerd"))
    runtime.remove_containers()
    services.control("stop", "containerd")
    runtime.kill_shims()
    calico.forget()
    succeeds("nft", "delete", "table", "ip", "pod-network")
    for path in filter(Path.is_symlink, LINKS):
        path.unlink()
    mounts = [line.split()[1] for line in Path("/proc/mounts").read_text().splitlines()]
    for mount in reversed(mounts):
        if mount.startswith(f"{COMMON}/"):
            succeeds("umount", "--lazy", mount)
    run("rm", "-rf", containerd.DISK / "stand-in")
