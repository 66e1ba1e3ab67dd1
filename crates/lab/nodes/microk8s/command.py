"""The `microk8s` command: wrappers/microk8s.wrapper, and the checks of the other wrappers."""

import importlib
import os
import sys
from dataclasses import dataclass

from plumbing.system import Failure

from .layout import CLIENT_CONFIG, DROWSY, is_locked, is_worker, use_snap_programs

STOPPED = "microk8s is not running, try microk8s start"
A_NODE = "This MicroK8s deployment is acting as a node in a cluster."


class Exit(Exception):
    """MicroK8s prints most of its refusals on standard output."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass
class Command:
    work: str
    # The exit status, and what follows A_NODE.
    on_worker: tuple[int, str] | None = None
    needs_start: bool = False
    wakes: bool = True


def on_master(status: int, what: str) -> tuple[int, str]:
    return status, f" Please use the microk8s {what} on the master."


LOCKED = (1, "\nPlease use the master node.")
COMMANDS = {
    "add-node": Command("joining.add_node", on_master(1, "add-node"), needs_start=True),
    "config": Command("tools.config", on_master(0, "config")),
    "ctr": Command("tools.ctr", wakes=False),
    "dbctl": Command("dbctl.dbctl", LOCKED),
    "disable": Command("addons.disable", LOCKED, needs_start=True),
    "enable": Command("addons.enable", LOCKED, needs_start=True),
    "images": Command("tools.images"),
    "join": Command("joining.join_through_sudo", wakes=False),
    "kubectl": Command("tools.kubectl", on_master(0, "kubectl"), needs_start=True),
    "leave": Command("leaving.leave", needs_start=True),
    "refresh-certs": Command("renewal.refresh_certs"),
    "remove-node": Command("leaving.remove_node", (1, " Please use microk8s leave.")),
    "start": Command(
        "power.start", (0, "\nUse 'snap start microk8s' to start services on this node.")
    ),
    "status": Command("status.status", (0, "\nPlease use the control plane node.")),
    "stop": Command("power.stop", (0, "\nUse 'snap stop microk8s' to stop services on this node.")),
    "version": Command("tools.version"),
}
# What the wrappers call: each one's path in the snap, and its work.
HELPERS = {
    "dqlite": ("bin/dqlite", "datastore.shell"),
    "join-script": ("scripts/wrappers/join.py", "joining.join"),
}
# etcd and flanneld are for clusters without high availability, and end at once.
DAEMONS = {
    "daemon-apiserver-kicker": "kicker",
    "daemon-apiserver-proxy": "proxy",
    "daemon-cluster-agent": "agent",
    "daemon-containerd": "runtime",
    "daemon-etcd": "",
    "daemon-flanneld": "",
    "daemon-k8s-dqlite": "datastore",
    "daemon-kubelite": "kubelite",
}


def call(work: str, *given: list[str]) -> int:
    """Imports only what is needed, as every command is a new interpreter."""
    module, function = work.split(".")
    return int(getattr(importlib.import_module(f"microk8s.{module}"), function)(*given))


def check(command: Command) -> None:
    if command.on_worker and is_worker():
        raise Exit(command.on_worker[0], A_NODE + command.on_worker[1])
    if not os.access(CLIENT_CONFIG, os.R_OK):
        raise Failure("Insufficient permissions to access MicroK8s.")
    if command.needs_start and is_locked("stopped.lock"):
        raise Failure(STOPPED)
    if command.wakes and DROWSY.exists():
        DROWSY.unlink(missing_ok=True)


def main(words: list[str]) -> int:
    name, *words = words or [""]
    use_snap_programs()
    try:
        if name in DAEMONS:
            return call(f"{DAEMONS[name]}.serve") if DAEMONS[name] else 0
        if name in HELPERS:
            return call(HELPERS[name][1], words)
        if name not in COMMANDS:
            is_help = name in ("help", "--help", "-h")
            if name and not is_help:
                print(f"'{name}' is not a valid MicroK8s subcommand.")
            raise Exit(int(not is_help), "\n\t".join(["Available subcommands are:", *COMMANDS]))
        check(COMMANDS[name])
        return call(COMMANDS[name].work, words)
    except Exit as end:
        print(end)
        return end.status
    except Failure as failure:
        print(failure, file=sys.stderr)
        return 1
