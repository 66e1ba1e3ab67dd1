"""MicroK8s's daemons as systemd units."""

from pathlib import Path

from plumbing.system import Failure, run, write

UNITS = Path("/etc/systemd/system")
SIMPLE = "Restart=on-failure\nType=simple"
# From the apps of MicroK8s's snap/snapcraft.yaml.
DAEMONS = {
    "apiserver-kicker": SIMPLE,
    "apiserver-proxy": SIMPLE,
    "cluster-agent": SIMPLE,
    "containerd": "Restart=always\nType=notify\nTimeoutStartSec=300\nKillMode=process",
    "etcd": SIMPLE,
    "flanneld": SIMPLE,
    # Mixed, as the etcd of a node that leaves must still run to give up its place.
    "k8s-dqlite": f"{SIMPLE}\nKillMode=mixed",
    "kubelite": SIMPLE,
}


def unit(daemon: str) -> str:
    return f"snap.microk8s.daemon-{daemon}.service"


def named(names: list[str]) -> list[str]:
    """The daemons that words such as microk8s and microk8s.daemon-kubelite stand for."""
    daemons: list[str] = []
    for name in names:
        snap, _, app = name.partition(".")
        if snap != "microk8s" or not (UNITS / unit("kubelite")).exists():
            raise Failure(f'snap "{snap}" not found')
        if app and (not app.startswith("daemon-") or app.removeprefix("daemon-") not in DAEMONS):
            raise Failure(f'snap "{snap}" has no service "{app}"')
        daemons += [app.removeprefix("daemon-")] if app else DAEMONS
    return daemons


def control(verb: str, *daemons: str) -> None:
    if daemons:
        run("systemctl", verb, *map(unit, daemons))


def states(*daemons: str) -> dict[str, tuple[bool, bool]]:
    """Whether each is enabled, and whether it is active."""
    shown = run("systemctl", "show", "--property=UnitFileState,ActiveState", *map(unit, daemons))
    return {
        daemon: ("UnitFileState=enabled" in text, "ActiveState=active" in text)
        for daemon, text in zip(daemons, shown.split("\n\n"), strict=True)
    }


def enabled() -> list[str]:
    return [daemon for daemon, (is_enabled, _) in states(*DAEMONS).items() if is_enabled]


def restart(*daemons: str) -> None:
    """wrappers/services.go: a stop, and then a start."""
    control("stop", *daemons)
    control("start", *daemons)


def add(revision: str) -> None:
    """wrappers/internal/service_unit_gen.go."""
    for daemon, kind in DAEMONS.items():
        after = f" {unit('containerd')}" if daemon == "kubelite" else ""
        text = f"""\
[Unit]
Description=Service for snap application microk8s.daemon-{daemon}
Wants=network.target
After=network.target{after}
X-Snappy=yes

[Service]
EnvironmentFile=-/etc/environment
ExecStart=/usr/bin/snap run microk8s.daemon-{daemon}
SyslogIdentifier=microk8s.daemon-{daemon}
WorkingDirectory=/var/snap/microk8s/{revision}
TimeoutStopSec=30
{kind}

[Install]
WantedBy=multi-user.target
"""
        write(UNITS / unit(daemon), text)


def remove() -> None:
    control("stop", *DAEMONS)
    control("disable", *DAEMONS)
    for daemon in DAEMONS:
        (UNITS / unit(daemon)).unlink()
    run("systemctl", "daemon-reload")
    run("systemctl", "reset-failed", "snap.microk8s.*")
