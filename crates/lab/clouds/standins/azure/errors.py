"""Azure's way of saying no."""

import json
from typing import Any

from standins.backend import Response

Json = dict[str, Any]


def reply(status: int, body: object, headers: dict[str, str] | None = None) -> Response:
    headers = {"Content-Type": "application/json; charset=utf-8", **(headers or {})}
    return Response(status, json.dumps(body).encode(), headers)


class Refused(Exception):
    def __init__(self, code: str, message: str, status: int = 400, **headers: str) -> None:
        super().__init__(f"{code}: {message}")
        self.error = {"code": code, "message": message}
        self.status = status
        self.headers = {name.replace("_", "-"): value for name, value in headers.items()}

    def response(self) -> Response:
        return reply(self.status, {"error": self.error}, self.headers)


def require(holds: object, code: str, message: str, status: int = 400) -> None:
    if not holds:
        raise Refused(code, message, status)
