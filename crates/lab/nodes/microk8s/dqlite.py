"""The real dqlite: go-dqlite's shell, and its demo server, which has the same app.App at its core
as canonical/k8s-dqlite. Members, roles, elections, cluster.yaml and info.yaml are its work.
"""

import json
import re
from dataclasses import asdict, dataclass
from pathlib import Path

from plumbing import yaml
from plumbing.system import Word, run

from .layout import BACKEND, PARTS, store

SERVER = PARTS / "dqlite/usr/bin/dqlite-demo"
SHELL = PARTS / "dqlite/usr/bin/dqlite"
LIBRARIES = {"LD_LIBRARY_PATH": str(PARTS / "dqlite/usr/lib/x86_64-linux-gnu")}
CERTIFICATE, KEY = BACKEND / "cluster.crt", BACKEND / "cluster.key"
VOTER = 0


@dataclass
class Member:
    ID: int
    Address: str
    Role: int


def ask(command: str) -> str:
    """As scripts/wrappers call the shell. Fails if it finds no leader within two seconds."""
    words: list[Word] = ["-s", f"file://{BACKEND}/cluster.yaml", "-c", CERTIFICATE, "-k", KEY]
    settings = (f"{name}={value}" for name, value in LIBRARIES.items())
    return run("env", *settings, SHELL, *words, "-f", "json", "k8s", command)


def members() -> list[Member]:
    return [Member(**it) for it in json.loads(ask(".cluster"))]


def stand_alone(address: str) -> None:
    """What pkg/server/server.go does for update.yaml, while the server is not running."""
    own = re.findall(r"(?m)^ID: (\d+)", (BACKEND / "info.yaml").read_text())
    info = asdict(Member(int(own[0]), address, VOTER))
    wanted = Path("/run/stand-in/reconfigured.yaml")
    store(wanted, yaml.dump([info]))
    ask(f".reconfigure {BACKEND} {wanted}")
    store(BACKEND / "info.yaml", yaml.dump(info))
    store(BACKEND / "cluster.yaml", yaml.dump([info]))


def server_flags(address: str, cluster: list[str]) -> list[str]:
    # The demo keeps its files in a folder that is named after its address.
    folder = Path("/run/stand-in/dqlite", address)
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.unlink(missing_ok=True)
    folder.symlink_to(BACKEND)
    flags = [f"--db={address}", f"--dir={folder.parent}", "--api=127.0.0.1:19003"]
    return [*flags, f"--cert={CERTIFICATE}", f"--key={KEY}", *(f"--join={it}" for it in cluster)]
