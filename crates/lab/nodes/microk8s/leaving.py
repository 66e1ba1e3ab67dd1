"""`leave` and `remove-node`."""

import contextlib
import shutil
import time

from plumbing import pki
from plumbing.system import Failure, addresses, wait
from snapd import services

from . import calico, certificates, datastore, dqlite, joining, peers, power
from .command import Exit
from .layout import ARGS, SNAP, is_locked, is_worker, lock, store, unlock


def is_own(member: dqlite.Member) -> bool:
    return member.Address.split(":")[0] in ["127.0.0.1", *addresses()]


def leave(_: list[str]) -> int:
    """scripts/wrappers/leave.py. The node ends as a cluster of its own, and its Node stays."""
    if not is_locked("no-cert-reissue"):
        raise Exit(1, "This MicroK8s deployment is not acting as a node in a cluster.")
    if is_worker():
        print("Configuring services.")
        certificates.REMOTE_CA.unlink()
        for name in ("kubelet", "kube-proxy"):
            shutil.copyfile(SNAP / "default-args" / name, ARGS / name)
    else:
        leave_datastore()
    joining.end_own_cluster()
    print("Generating new cluster certificates.")
    certificates.issue_clients()
    datastore.reset(datastore.ALONE, [])
    lock("no-apiserver-proxy")
    unlock("no-cert-reissue", "clustered.lock", "no-k8s-dqlite")
    power.stop([])
    services.control("enable", *services.DAEMONS)
    services.control("start", *services.DAEMONS)
    print("Waiting for node to start. .  ", flush=True)
    with contextlib.suppress(Failure):
        wait("the CNI is applied", lambda: certificates.admin().is_ready() and calico.apply(), 60)
    return 0


def leave_datastore() -> None:
    members = dqlite.members()
    own = next(filter(is_own, members))
    if len(members) == 1:
        return
    if [it for it in members if it.Role == dqlite.VOTER] == [own]:
        raise Exit(
            3,
            "This node currently holds the only copy of the Kubernetes database so it cannot"
            " leave the cluster.\nTo remove this node you can either first remove all other nodes"
            " with 'microk8s remove-node' or\nform a highly available cluster by adding at least"
            " three nodes.",
        )
    store(datastore.DEPARTS, "")
    services.control("stop", "kubelite")
    services.control("stop", "k8s-dqlite")
    time.sleep(10)
    remove(own.Address)


def remove(address: str) -> None:
    """delete_dqlite_node."""
    try:
        dqlite.ask(f".remove {address}")
    except Failure as failure:
        raise Exit(2, f"Contacting node failed. Error:\n{failure}") from None


def remove_other(address: str) -> None:
    remove(address)
    datastore.drop_keys_of(address)


def remove_node(words: list[str]) -> int:
    """scripts/wrappers/remove_node.py and its wrapper."""
    if not words:
        raise Exit(1, "Please provide the node you want to remove.")
    if words[1:] not in ([], ["--force"]):
        raise Exit(1, "Please provide the node and the optional --force flag.")
    name, is_forced, api = words[0], bool(words[1:]), certificates.admin()
    nodes = {}
    with contextlib.suppress(Failure):
        listed = api.get("/api/v1/nodes")["items"]
        nodes = {node["metadata"]["name"]: peers.internal_address(node) for node in listed}
    if pki.is_address(name):
        name = next((node for node, address in nodes.items() if address == name), name)
    if name not in nodes:
        print(f"Node {name} does not exist in Kubernetes.")
        if is_forced:
            print(f"Attempting to remove {name} from dqlite.")
            if member := other_member(name):
                print("Removing node entry found in dqlite.")
                remove_other(member)
        return 1
    if member := other_member(nodes[name]):
        if not is_forced:
            raise Exit(
                1,
                f"Removal failed. Node {name} is registered with dqlite. Please, run first"
                " 'microk8s leave' on the departing node. \nIf the node is not available anymore"
                " and will never attempt to join the cluster in the future use the '--force'"
                " flag \nto unregister the node while removing it.",
            )
        remove_other(member)
    api.send("DELETE", f"/api/v1/nodes/{name}")
    return 0


def other_member(address: str) -> str | None:
    others = (it.Address for it in dqlite.members() if not is_own(it))
    return next((it for it in others if it.startswith(f"{address}:")), None)
