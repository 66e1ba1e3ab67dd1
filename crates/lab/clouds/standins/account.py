"""A backend with faults, conditions and a call log, and the orders that tests give it."""

import re
import threading
import time
from dataclasses import asdict, dataclass
from typing import Any

from standins.backend import Backend, Call, Conditions, Request, Response
from standins.faults import Fault, Kind, RateLimits


@dataclass
class Entry:
    action: str
    mutates: bool
    # In seconds since the reset.
    start: float
    end: float
    # 0 if the client got no answer.
    status: int
    fault: Kind | None


class Account:
    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._lock = threading.Lock()
        self._forget()

    def _forget(self) -> None:
        self._faults: list[Fault] = []
        self._conditions = Conditions()
        self._limits = RateLimits()
        self._calls: list[Entry] = []
        self._epoch = time.monotonic()

    def call(self, request: Request) -> tuple[Response, Kind | None]:
        """The answer, and the fault that befalls it."""
        start = time.monotonic()
        with self._lock:
            call = self._backend.classify(request)
            if call is None:
                return self._backend.answer(request, self._conditions), None
        time.sleep(self._conditions.latency_ms / 1000)
        with self._lock:
            hits = [fault for fault in self._faults if fault.hits(call)]
            response = self._answer(request, call, hits[0] if hits else None)
            kind = hits[0].kind if hits else None
            status = 0 if kind in ("lose", "hang") else response.status
            start, end = start - self._epoch, time.monotonic() - self._epoch
            self._calls.append(Entry(call.action, call.mutates, start, end, status, kind))
        return response, kind

    def _answer(self, request: Request, call: Call, fault: Fault | None) -> Response:
        if fault and fault.kind in ("fail", "refuse"):
            return self._backend.refuse(request, fault.code)
        if self._conditions.rate_limits and not self._limits.admits(call):
            return self._backend.refuse(request, "throttled")
        return self._backend.answer(request, self._conditions)

    def control(self, method: str, path: str, order: dict[str, Any]) -> object:
        with self._lock:
            match method, path:
                case "POST", "/reset":
                    self._backend.reset()
                    self._forget()
                case "POST", "/faults":
                    self._faults.append(Fault(**order))
                case "DELETE", "/faults":
                    self._faults.clear()
                case "POST", "/conditions":
                    self._conditions = Conditions(**{_snake(k): v for k, v in order.items()})
                case "POST", "/seed":
                    return self._backend.seed(order)
                case "POST", "/console":
                    self._backend.set_console(order["id"], order["text"])
                case "GET", "/calls":
                    return [vars(entry) for entry in self._calls]
                case "DELETE", "/calls":
                    self._calls.clear()
                case "GET", "/resources":
                    return [vars(resource) for resource in self._backend.resources()]
                case "GET", "/world":
                    return asdict(self._backend.world())
                case _:
                    raise ValueError(f"no such order: {method} {path}")
        return {}


def _snake(name: str) -> str:
    return re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), name)
