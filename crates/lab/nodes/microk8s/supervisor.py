"""Runs several real programs as one of MicroK8s's daemons."""

import os
import select
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path


class Supervisor:
    """The daemon ends when any of its programs does. Each goes by the daemon's name."""

    def __init__(self, daemon: Path) -> None:
        self.daemon = daemon
        self.children: list[subprocess.Popen[bytes]] = []
        self.ends: list[int] = []
        self.graces: list[float] = []
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))

    def __enter__(self) -> "Supervisor":
        return self

    def __exit__(self, *_: object) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        for child in self.children:
            child.terminate()
        told = time.monotonic()
        for end, grace in zip(self.ends, self.graces, strict=True):
            select.select([end], [], [], max(told + grace - time.monotonic(), 0))
        for child in self.children:
            child.kill()
            child.wait()

    def start(
        self,
        program: Path,
        words: list[str],
        folder: Path | None = None,
        settings: dict[str, str] | None = None,
        grace: float = 1,
    ) -> None:
        """It gets `grace` seconds to stop: an API server would wait a minute for its watchers."""
        alias = Path("/run/stand-in", program.name, self.daemon.name)
        alias.parent.mkdir(parents=True, exist_ok=True)
        alias.unlink(missing_ok=True)
        alias.symlink_to(program)
        env = os.environ | (settings or {})
        child = subprocess.Popen([self.daemon, *words], executable=alias, cwd=folder, env=env)
        self.graces.append(grace)
        self.children.append(child)
        self.ends.append(os.pidfd_open(child.pid))

    def pause(self, seconds: float | None) -> None:
        if select.select(self.ends, [], [], seconds)[0]:
            sys.exit(255)

    def until(self, is_so: Callable[[], bool]) -> None:
        while not is_so():
            self.pause(0.3)
