"""`status`, after scripts/wrappers/status.py."""

import argparse
import contextlib
import math
import time

from plumbing.system import Failure, wait

from . import certificates, dqlite
from .addons import ADDONS
from .command import STOPPED, Exit
from .layout import is_locked

DOWN = "microk8s is not running. Use microk8s inspect for a deeper inspection."
ROLES = ("voter", "standby", "spare")


def is_ready() -> bool:
    """Some node is, which need not be this one. A cordoned one does not count."""
    try:
        nodes = certificates.admin().get("/api/v1/nodes")["items"]
    except Failure:
        return False
    return any(
        (condition["type"], condition["status"]) == ("Ready", "True")
        for node in nodes
        if not node["spec"].get("unschedulable")
        for condition in node["status"].get("conditions", [])
    )


def members() -> list[dqlite.Member]:
    """get_dqlite_info in scripts/wrappers/common/utils.py."""
    for _ in range(10):
        with contextlib.suppress(Failure):
            return dqlite.members()
        time.sleep(2)
    return []


def status(words: list[str]) -> int:
    if is_locked("stopped.lock"):
        raise Exit(0, STOPPED)
    parser = argparse.ArgumentParser("microk8s status")
    parser.add_argument("--format", default="pretty", choices=["pretty", "yaml", "short"])
    parser.add_argument("-w", "--wait-ready", action="store_true")
    parser.add_argument("-t", "--timeout", type=int, default=0)
    parser.add_argument("-a", "--addon", default="all")
    given = parser.parse_args(words)
    if given.wait_ready:
        with contextlib.suppress(Failure):
            wait("a node is ready", is_ready, given.timeout or math.inf)
    is_up = is_ready()
    states = {
        name: "enabled" if is_up and it.is_on() else "disabled" for name, it in ADDONS.items()
    }
    states = dict(sorted(states.items(), key=lambda it: it[1] != "enabled"))
    if given.addon != "all":
        print(states.get(given.addon.removeprefix("core/"), "disabled"))
    elif given.format == "yaml":
        print_yaml(is_up, states)
    elif not is_up:
        print(DOWN)
    elif given.format == "short":
        print("microk8s is running\naddons:")
        for name, state in states.items():
            print(f"core/{name}: {state}")
    else:
        print_pretty(states)
    return 0 if is_up else 1


def print_yaml(is_up: bool, states: dict[str, str]) -> None:
    print(f"microk8s:\n  running: {is_up}\nhigh-availability:\n  enabled: True\n  nodes:")
    for member in members():
        print(f"    - address: {member.Address}\n      role: {ROLES[member.Role]}")
    if not is_up:
        print(f"  message: {DOWN}")
        return
    print("addons:")
    for name, state in states.items():
        print(f"  - name: {name}\n    repository: core\n    description: {ADDONS[name].purpose}")
        print(f"    version: {ADDONS[name].version}\n    status: {state}")


def print_pretty(states: dict[str, str]) -> None:
    known = members()
    voters, standby = ([it.Address for it in known if it.Role == role] for role in range(2))
    print(f"microk8s is running\nhigh-availability: {'yes' if len(voters) > 2 else 'no'}")
    print(f"  datastore master nodes: {' '.join(voters) or 'none'}")
    print(f"  datastore standby nodes: {' '.join(standby) or 'none'}\naddons:")
    for heading in dict.fromkeys(states.values()):
        print(f"  {heading}:")
        for name in (name for name, state in states.items() if state == heading):
            print(f"    {name:<20} # (core) {ADDONS[name].purpose}")
