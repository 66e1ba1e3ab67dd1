"""daemon-k8s-dqlite, after canonical/k8s-dqlite.

The real dqlite decides who is a member. It lacks that daemon's etcd interface, so the keys are in
an etcd beside it, whose members follow dqlite's and all vote.
"""

import contextlib
import json
import os
import re
import secrets
import shutil
import subprocess
import time
from pathlib import Path

from plumbing import etcd, pki, yaml
from plumbing.system import Failure, wait

from . import dqlite, peers
from .layout import BACKEND, SNAP, hostname, is_locked, kit, store
from .supervisor import Supervisor

ALONE = "127.0.0.1:19001"
SOCKET = BACKEND / "kine.sock:12379"
ETCD = etcd.Etcd(SOCKET)
# This member's address and first peers, and the name by which etcd knows it.
MEMBER = BACKEND / "member.json"
# Has etcd give up its place as it stops, as two of its members cannot outvote one that is down.
DEPARTS = BACKEND / "departs"


def reset(address: str, cluster: list[str]) -> None:
    """Empties the store, whose next start joins `cluster` if that names anyone."""
    shutil.rmtree(BACKEND, ignore_errors=True)
    BACKEND.mkdir(0o770, parents=True)
    identity = pki.Authority(dqlite.CERTIFICATE, dqlite.KEY)
    identity.create("/CN=k8s", "-addext", f"subjectAltName=DNS:{hostname()},IP:127.0.0.1")
    init = {"Address": address, "Cluster": cluster} if cluster else {"Address": address}
    store(BACKEND / "init.yaml", yaml.dump(init))


def addresses_in(name: str) -> list[str]:
    path = BACKEND / name
    return re.findall(r"[\d.]+:\d+", path.read_text()) if path.exists() else []


def url_of(address: str) -> str:
    """Of the etcd beside the dqlite at this address."""
    return f"http://{address.split(':')[0]}:19002"


def answers() -> bool:
    try:
        ETCD.call("cluster/member/list", linearizable=True)
        return bool(dqlite.members())
    except Failure:
        return False


def drop_keys_of(address: str) -> None:
    for it in ETCD.call("cluster/member/list")["members"]:
        if url_of(address) in it["peerURLs"]:
            ETCD.call("cluster/member/remove", ID=it["ID"])


def shell(words: list[str]) -> int:
    """bin/dqlite."""
    status = subprocess.call([dqlite.SHELL, *words], env=os.environ | dqlite.LIBRARIES)
    if status == 0 and words and words[-1].startswith(".remove "):
        drop_keys_of(words[-1].split()[1])
    return status


def admit(address: str) -> dict[str, str]:
    """Adds a learner to etcd, which costs no quorum, and gives the others' URLs by name."""
    url = url_of(address)
    listed = ETCD.call("cluster/member/list")["members"]
    if any(url_of(ALONE) in it["peerURLs"] for it in listed):
        raise Failure("etcd has yet to take its new address")
    if not any(url in it["peerURLs"] for it in listed):
        listed = ETCD.call("cluster/member/add", peerURLs=[url], isLearner=True)["members"]
    return {
        it.get("name", it["ID"]): it["peerURLs"][0] for it in listed if url not in it["peerURLs"]
    }


def enrol() -> None:
    expected = {"cluster.crt", "cluster.key", "init.yaml", "failure-domain", "tuning.yaml"}
    for name in {path.name for path in BACKEND.iterdir()} - expected:
        raise Failure(f"data directory seems to have existing state '{name}'")
    address, *cluster = addresses_in("init.yaml")
    others = {}
    if cluster:
        agent = f"{cluster[0].split(':')[0]}:25000"
        others = wait("it is admitted", lambda: peers.call(agent, peers.ADMIT, address=address))
    name = f"{int(time.time())}-{hostname()}-{secrets.token_hex(2)}"
    own = {"name": name, "address": address, "cluster": cluster, "others": others}
    store(MEMBER, json.dumps(own))
    (BACKEND / "init.yaml").unlink()


def settle_etcd(url: str) -> bool:
    """Says whether it had this URL, and no learner."""
    listed, is_settled = ETCD.call("cluster/member/list"), True
    for it in listed["members"]:
        if it["ID"] == listed["header"]["member_id"] and it["peerURLs"] != [url]:
            ETCD.call("cluster/member/update", ID=it["ID"], peerURLs=[url])
            is_settled = False
        if it.get("isLearner"):
            ETCD.call("cluster/member/promote", ID=it["ID"])
            is_settled = False
    return is_settled


def serve() -> int:
    if is_locked("no-k8s-dqlite"):
        return 0
    if (BACKEND / "init.yaml").exists():
        enrol()
    own = json.loads(MEMBER.read_text())
    if update := addresses_in("update.yaml"):
        dqlite.stand_alone(update[0])
        own |= {"address": update[0], "cluster": [], "others": {}}
        store(MEMBER, json.dumps(own))
        (BACKEND / "update.yaml").unlink()
    address, url = own["address"], url_of(own["address"])
    flags = etcd.flags(own["name"], Path("etcd"), f"unix://{SOCKET.name}", url, own["others"])
    flags += ["--force-new-cluster"] if update else []
    with Supervisor(SNAP.resolve() / "bin/k8s-dqlite") as supervisor:
        words = dqlite.server_flags(address, own["cluster"])
        # It hands its vote over as it stops.
        supervisor.start(dqlite.SERVER, words, settings=dqlite.LIBRARIES, grace=15)
        supervisor.start(kit().program("etcd"), flags, BACKEND)
        try:
            while True:
                is_settled = False
                with contextlib.suppress(Failure):
                    is_settled = settle_etcd(url)
                supervisor.pause(1 if is_settled else 0.3)
        finally:
            if DEPARTS.exists():
                # etcd may stop before it has answered.
                with contextlib.suppress(Failure):
                    drop_keys_of(address)
