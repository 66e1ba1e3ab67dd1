"""The tasks of a change to MicroK8s, in the order of overlord/snapstate/snapstate.go."""

import shutil
from pathlib import Path

from microk8s import contents, hooks, runtime
from microk8s.command import COMMANDS
from microk8s.layout import COMMON, DATA, SNAP
from plumbing.system import Failure, run

from . import services
from .store import Snap

BIN = Path("/snap/bin")


def link(snap: Snap) -> None:
    contents.unpack(SNAP.with_name(snap.revision), snap.version)
    for folder in (DATA.with_name(snap.revision), COMMON, BIN):
        folder.mkdir(parents=True, exist_ok=True)
    targets = {SNAP: snap.revision, DATA: snap.revision, BIN / "microk8s": "/usr/bin/snap"}
    targets |= {BIN / f"microk8s.{command}": "/usr/bin/snap" for command in COMMANDS}
    for path, target in targets.items():
        path.unlink(missing_ok=True)
        path.symlink_to(target)
    services.add(snap.revision)


def install(snap: Snap) -> None:
    # What a power cut left of an earlier attempt.
    shutil.rmtree(DATA.with_name(snap.revision), ignore_errors=True)
    link(snap)
    try:
        hooks.install()
    except Failure as failure:
        discard()
        task = 'Run install hook of "microk8s" snap if present'
        said = f'run hook "install": {failure}'
        raise Failure(f"cannot perform the following tasks:\n- {task} ({said})") from None
    hooks.configure("")
    services.control("enable", *services.DAEMONS)
    services.control("start", *services.DAEMONS)


def refresh(old: Snap, new: Snap, config: str) -> None:
    """Each revision has a copy of the data. Pods keep running."""
    enabled = services.enabled()
    services.control("stop", *services.DAEMONS)
    shutil.rmtree(DATA.with_name(new.revision), ignore_errors=True)
    run("cp", "--archive", DATA.with_name(old.revision), DATA.with_name(new.revision))
    link(new)
    # So that it gets the images that a real node would pull for the new track.
    runtime.STOCKED.unlink(missing_ok=True)
    run("systemctl", "daemon-reload")
    hooks.configure(config)
    services.control("start", *enabled)


def remove() -> None:
    hooks.remove()
    discard()


def discard() -> None:
    services.remove()
    for path in BIN.glob("microk8s*"):
        path.unlink()
    run("rm", "-rf", "--one-file-system", SNAP.parent, DATA.parent, "/root/snap/microk8s")
