"""`add-node` and `join`."""

import argparse
import contextlib
import hashlib
import json
import os
import secrets
import shutil
import time

from plumbing import pki, yaml
from plumbing.api import Object, Refusal
from plumbing.system import Failure, addresses, default_address, wait
from snapd import services

from . import (
    agent,
    arguments,
    calico,
    certificates,
    datastore,
    dqlite,
    peers,
    proxy,
    runtime,
    tokens,
)
from .command import Exit
from .contents import LABELS
from .layout import ARGS, BACKEND, CERTS, COMMON, DROWSY, SNAP, hostname, lock, store, unlock

SHORTEST_CHECK = 12


def add_node(words: list[str]) -> int:
    """scripts/wrappers/add_token.py."""
    parser = argparse.ArgumentParser("microk8s add-node")
    parser.add_argument("--token-ttl", "-l", type=int, default=-1)
    parser.add_argument("--token", "-t", default=secrets.token_hex(16))
    formats = ["pretty", "short", "token", "token-check", "json", "yaml"]
    parser.add_argument("--format", default="pretty", choices=formats)
    given = parser.parse_args(words)
    if len(given.token) < tokens.SHORTEST:
        raise Exit(1, "Invalid token size.  It must be 32 characters long.")
    end = "" if given.token_ttl == -1 else f"|{round(time.time()) + given.token_ttl}"
    tokens.append(tokens.CLUSTER, given.token + end)

    checked = f"{given.token}/{certificates.fingerprint()}"
    urls = {address: f"{address}:{agent.port()}/{checked}" for address in addresses()}
    usual = f"microk8s join {urls[default_address()]}"
    every = [f"microk8s join {url}" for url in urls.values()]
    facts = {"token": checked, "urls": list(urls.values())}
    pretty = [
        f"From the node you wish to join to this cluster, run the following:\n{usual}\n",
        "Use the '--worker' flag to join a node as a worker not running the control plane, eg:",
        f"{usual} --worker\n",
        "If the node you are adding is not reachable through the default interface"
        " you can use one of the following:",
    ]
    outputs = {
        "pretty": "\n".join(pretty + every),
        "short": "\n".join(dict.fromkeys([usual, *every])),
        "token": given.token,
        "token-check": checked,
        "json": json.dumps(facts, indent=2),
        "yaml": yaml.dump(facts),
    }
    print(outputs[given.format])
    return 0


def parse(connection: str) -> tuple[str, str, str]:
    """get_valid_connection_parts in scripts/wrappers/common/cluster/utils.py."""
    server, *rest = connection.split("/")
    address, _, port = server.partition(":")
    if len(rest) not in (1, 2) or server.count(":") != 1:
        fault = "Expected format: <master_IP>:<master_PORT>/<token>[/<fingerprint>]"
    elif not pki.is_address(address):
        fault = "Invalid master IP"
    elif not port.isdigit():
        fault = "Master PORT not a number"
    elif not 0 < int(port) < 65536:
        fault = "Master PORT not in range 1:65535"
    elif len(rest[0]) < tokens.SHORTEST:
        fault = f"Cluster token size should be at least {tokens.SHORTEST} bytes"
    elif rest[1:] and len(rest[1]) < SHORTEST_CHECK:
        fault = f"Fingerprint should be at least {SHORTEST_CHECK} bytes"
    else:
        return server, rest[0], "".join(rest[1:])
    raise Exit(1, f"Invalid connection: {fault}")


def join_through_sudo(words: list[str]) -> int:
    """wrappers/microk8s-join.wrapper. Even root goes through sudo, which logs the token."""
    if (COMMON / "default-storage").exists():
        warning = (
            "WARNING: Hostpath storage is enabled and is not suitable for multi node clusters."
        )
        print(f"{warning}\n", flush=True)
    os.execvp("sudo", ["sudo", "-E", f"{SNAP}/scripts/wrappers/join.py", *words])


def join(words: list[str]) -> int:
    """scripts/wrappers/join.py. A server that cannot be reached ends it with a traceback."""
    parser = argparse.ArgumentParser("microk8s join", allow_abbrev=False)
    parser.add_argument("connection")
    for flag in ("worker", "controlplane", "skip-verify", "disable-low-memory-guard"):
        parser.add_argument(f"--{flag}", action="store_true")
    given = parser.parse_args(words)
    server, token, check = parse(given.connection)
    address = server.split(":")[0]
    # A failed join leaves this behind.
    lock("join-in-progress")
    print(f"Contacting cluster at {address}", flush=True)
    connection = peers.connect(server)
    shown = hashlib.sha256(connection.sock.getpeercert(True) or b"").hexdigest()
    if not given.skip_verify and not shown.startswith(check):
        hint = "Use '--skip-verify' to skip server certificate check."
        raise Exit(4, f"Joining cluster failed. Could not verify the identity of {address}. {hint}")
    request = {"token": token, "hostname": hostname(), "port": agent.port(), "worker": given.worker}
    try:
        info = peers.post(connection, peers.JOIN, json.dumps(request).encode())
    except Refusal as refusal:
        raise Exit(6, f"Connection failed. {refusal}.") from None

    take_settings(info)
    if given.worker:
        become_worker(info, server, token)
    else:
        become_control_plane(info)
        calico.detect_by(address)
    lock("no-cert-reissue")
    unlock("join-in-progress")
    print("Successfully joined the cluster.")
    return 0


def take_settings(info: Object) -> None:
    """The kubelet's file is replaced. Of the API server's flags, only two come along."""
    if info["cluster_cidr"] != arguments.value("kube-proxy", "--cluster-cidr"):
        print("WARNING: Joining a cluster that has a different CIDR.", end=" ")
        print("The kube-proxy CIDR configuration will be overwritten.")
        arguments.update("kube-proxy", {"--cluster-cidr": info["cluster_cidr"]})
    flags = {"--authorization-mode": info["api_authz_mode"], "--secure-port": info["apiport"]}
    arguments.update("kube-apiserver", flags)
    store(ARGS / "kubelet", info["kubelet_args"])
    own = info["hostname_override"] if "--node-ip" in info["kubelet_args"] else None
    arguments.update("kubelet", {"--node-ip": own, "--hostname-override": None})
    store(tokens.CALLBACK, info["callback_token"])


def end_own_cluster() -> None:
    services.control("stop", "kubelite", "k8s-dqlite")
    DROWSY.unlink(missing_ok=True)
    if runtime.remove_containers():
        services.restart("containerd")
    calico.forget()


def become_worker(info: Object, server: str, token: str) -> None:
    end_own_cluster()
    store(certificates.REMOTE_CA, info["ca"])
    for name in ("proxy", "kubelet"):
        request = json.dumps({"token": f"{token}-{name}", "request": certificates.request(name)})
        try:
            signed = peers.post(peers.connect(server), peers.SIGN, request.encode())
        except Refusal as refusal:
            raise Exit(1, f"Failed to sign {name} certificate ({refusal.status}).") from None
        store(certificates.pair(name)[0], signed["certificate"])
        certificates.write_kubeconfig(name, certificates.REMOTE_CA, f"127.0.0.1:{proxy.PORT}")
    arguments.update("kube-proxy", {"--master": None, "--hostname-override": None})
    remote_ca = "${SNAP_DATA}/certs/ca.remote.crt"
    arguments.update(
        "kubelet", {"--client-ca-file": remote_ca, "--node-labels": LABELS.format("worker")}
    )
    proxy.point_at([f"{server.split(':')[0]}:{info['apiport']}"])
    unlock("no-apiserver-proxy")
    lock("clustered.lock", "no-k8s-dqlite")
    services.restart("apiserver-proxy", "apiserver-kicker", "kubelite")
    print("\nThe node has joined the cluster and will appear in the nodes list in a few seconds.\n")


def become_control_plane(info: Object) -> None:
    """Upstream sleeps while the kicker signs server.crt anew. The agent keeps the old one."""
    end_own_cluster()
    files = {"ca.crt": "ca", "ca.key": "ca_key", "serviceaccount.key": "service_account_key"}
    for name, field in files.items():
        store(CERTS / name, info[field])
    certificates.issue_clients()
    certificates.follow_ca()
    old = BACKEND.with_name("backend.backup")
    shutil.rmtree(old, ignore_errors=True)
    BACKEND.rename(old)
    datastore.reset(f"{info['hostname_override']}:19001", info["voters"])
    store(dqlite.CERTIFICATE, info["cluster_cert"])
    store(dqlite.KEY, info["cluster_key"])
    services.control("start", "k8s-dqlite")
    print("Waiting for this node to finish joining the cluster. ..  ", flush=True)
    # It reports success even if this runs out.
    with contextlib.suppress(Failure):
        wait("the datastore answers", datastore.answers, 60)
    services.control("start", "kubelite")
