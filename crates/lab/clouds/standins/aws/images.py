"""The public images, under their owners' real ids and name patterns."""

import hashlib
from collections.abc import Iterator
from datetime import datetime
from typing import Any

CANONICAL = "099720109477"
AMAZON = "137112412989"
_STRANGER = "111122223333"
_UBUNTU = [
    "hvm-ssd/ubuntu-jammy-22.04",
    "hvm-ssd-gp3/ubuntu-noble-24.04",
    "hvm-ssd-gp3/ubuntu-resolute-26.04",
]


def _names(day: str) -> Iterator[tuple[str, str, str]]:
    for debian_name, architecture in (("amd64", "x86_64"), ("arm64", "arm64")):
        for release in _UBUNTU:
            yield CANONICAL, f"ubuntu/images/{release}-{debian_name}-server-{day}", architecture
        for edition in ("", "minimal-"):
            name = f"al2023-ami-{edition}2023.9.{day}.0-kernel-6.1-{architecture}"
            yield AMAZON, name, architecture


def catalogue() -> Iterator[dict[str, Any]]:
    """Two builds of each, and a newer look-alike, as anyone may publish under any name."""
    builds = [(day, *image) for day in ("20261101", "20260901") for image in _names(day)]
    builds += [("20261201", _STRANGER, name, kind) for _, name, kind in _names("20261201")]
    for day, owner, name, architecture in builds:
        yield {
            "ami_id": "ami-" + hashlib.sha256(name.encode()).hexdigest()[:17],
            "name": name,
            "owner_id": owner,
            "owner_alias": None if owner == _STRANGER else "amazon",
            "architecture": architecture,
            "creation_date": datetime.fromisoformat(day),
            "public": True,
            "virtualization_type": "hvm",
            "root_device_type": "ebs",
            "root_device_name": "/dev/xvda" if owner == AMAZON else "/dev/sda1",
        }


def login_user(image: Any) -> str:
    return "ec2-user" if image.owner_id == AMAZON else "ubuntu"
