"""Where MicroK8s keeps things."""

import contextlib
import os
import shutil
import socket
from pathlib import Path

from plumbing.kit import ROOT, Kit
from plumbing.system import write

SNAP = Path("/snap/microk8s/current")
DATA = Path("/var/snap/microk8s/current")
COMMON = Path("/var/snap/microk8s/common")
# As crates/lab/src/snap_parts.sh lays them out.
PARTS = ROOT / "parts"

ARGS = DATA / "args"
CERTS = DATA / "certs"
CREDENTIALS = DATA / "credentials"
LOCKS = DATA / "var/lock"
BACKEND = DATA / "var/kubernetes/backend"
CLIENT_CONFIG = CREDENTIALS / "client.config"
CNI_MANIFEST = ARGS / "cni-network/cni.yaml"
# Within the snap.
STOCK_CNI = "upgrade-scripts/000-switch-to-calico/resources/calico.yaml"
CNI_CONFIG = ARGS / "cni-network/10-calico.conflist"
LAUNCHER = COMMON / "etc/launcher"
SIDELOAD = COMMON / "etc/sideload"
# While this exists, kubelite takes its time: see hooks.install.
DROWSY = DATA / "var/drowsy"
GROUP = "microk8s"


def kit() -> Kit:
    return Kit((SNAP / "kubectl").readlink().parents[1].name)


def environment() -> dict[str, str]:
    folders = {"SNAP": SNAP, "SNAP_DATA": DATA, "SNAP_COMMON": COMMON}
    return {name: str(folder.resolve()) for name, folder in folders.items()}


def use_snap_programs() -> None:
    """use_snap_env in actions/common/utils.sh."""
    os.environ["PATH"] = f"{SNAP}/usr/bin:{os.environ.get('PATH', os.defpath)}"


def hostname() -> str:
    return socket.gethostname().lower()


def store(path: Path, text: str) -> None:
    """As try_set_file_permissions in scripts/wrappers/common/cluster/utils.py."""
    write(path, text, 0o660)
    with contextlib.suppress(LookupError):
        shutil.chown(path, group=GROUP)


def is_locked(name: str) -> bool:
    return (LOCKS / name).exists()


def lock(*names: str) -> None:
    for name in names:
        store(LOCKS / name, "")


def unlock(*names: str) -> None:
    for name in names:
        (LOCKS / name).unlink(missing_ok=True)


def is_worker() -> bool:
    return is_locked("clustered.lock")
