"""What a cloud's stand-in gives the shared front. See `front.serve`."""

import hashlib
import json
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from standins.world import World

Refusal = Literal[
    "internal", "unavailable", "throttled", "quota", "capacity", "permission", "expired"
]


@dataclass(frozen=True)
class Request:
    method: str
    # With its query, as sent.
    path: str
    # Names are in lower case.
    headers: dict[str, str]
    body: bytes


@dataclass(frozen=True)
class Response:
    status: int
    body: bytes = b""
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Bucket:
    """A rate limit. Calls that name the same bucket share it."""

    name: str
    size: float
    per_second: float


@dataclass(frozen=True)
class Call:
    # As faults and the call log name it.
    action: str
    mutates: bool
    buckets: tuple[Bucket, ...] = ()


@dataclass(frozen=True)
class Conditions:
    """The front applies the first two, and the backend the rest. Zero is off."""

    latency_ms: int = 0
    rate_limits: bool = False
    # Reads that do not yet show a new resource.
    stale_reads: int = 0
    page_size: int = 0
    # Polls before a long operation or a change of state ends.
    slowness: int = 0


@dataclass(frozen=True)
class Resource:
    kind: str
    id: str
    tags: dict[str, str]
    # Changes if the resource does.
    digest: str


def digest(state: object) -> str:
    text = json.dumps(state, sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


class Backend(Protocol):
    """The front calls one method at a time, so a backend needs no lock."""

    def environment(self, endpoint: str) -> dict[str, str]:
        """The variables that a client needs. Called once, before any request."""

    def classify(self, request: Request) -> Call | None:
        """None for what is no API call, such as a login: no fault, delay or log applies."""

    def answer(self, request: Request, conditions: Conditions) -> Response: ...

    def refuse(self, request: Request, why: Refusal) -> Response:
        """The cloud's own answer for this reason. It has no effect on the account."""

    def reset(self) -> None: ...

    def resources(self) -> list[Resource]:
        """All that the account holds beyond what it began with."""

    def seed(self, order: dict[str, Any]) -> dict[str, Any]:
        """Creates or changes `order["what"]` as someone other than the client would."""

    def world(self) -> World: ...

    def set_console(self, machine: str, text: str) -> None:
        """`machine` is an id from `world`."""
