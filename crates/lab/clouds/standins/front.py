"""Serves a backend on loopback: the cloud's API on one port, and the tests' orders on another."""

import contextlib
import json
import ssl
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from standins.account import Account
from standins.backend import Backend, Request, Response
from standins.faults import Kind

Answerer = Callable[[Request], tuple[Response, Kind | None]]


def serve(backend: Backend, tls: ssl.SSLContext | None = None) -> None:
    """Prints one line of JSON that says where it listens, and returns when stdin closes.

    A parent in another network namespace gives its orders there, as `[method, path, order]`.
    """
    account = Account(backend)
    with _listening(backend, account, tls) as greeting:
        print(json.dumps(greeting), flush=True)
        for line in sys.stdin:
            print(json.dumps(account.control(*json.loads(line))), flush=True)


def listening(
    backend: Backend, tls: ssl.SSLContext | None = None
) -> contextlib.AbstractContextManager[dict[str, Any]]:
    return _listening(backend, Account(backend), tls)


@contextlib.contextmanager
def _listening(
    backend: Backend, account: Account, tls: ssl.SSLContext | None
) -> Iterator[dict[str, Any]]:
    def control(request: Request) -> tuple[Response, None]:
        result = account.control(request.method, request.path, json.loads(request.body or "{}"))
        return Response(200, json.dumps(result).encode()), None

    with _Server(account.call, tls) as api, _Server(control, None) as orders:
        yield {"endpoint": api.url, "control": orders.url, "env": backend.environment(api.url)}
        api.shutdown()
        orders.shutdown()


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 1024

    def __init__(self, answer: Answerer, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.answer = answer
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=[0.1], daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def handle(self) -> None:
        # Tests kill clients in the middle of a call.
        with contextlib.suppress(OSError):
            super().handle()

    def _serve(self) -> None:
        headers = {name.lower(): value for name, value in self.headers.items()}
        length = int(headers.get("content-length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            self.close_connection = True
            return
        try:
            response, fault = self.server.answer(Request(self.command, self.path, headers, body))
        except Exception:
            # No client retries this status, so the stand-in's own bug fails the test.
            traceback.print_exc()
            response, fault = Response(418, traceback.format_exc().encode()), None
        if fault == "hang":
            self.rfile.read()
        if fault in ("lose", "hang"):
            self.close_connection = True
            return
        self.send_response(response.status)
        for name, value in response.headers.items():
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(response.body)))
        self.end_headers()
        self.wfile.write(response.body)

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = _serve

    def log_message(self, format: str, *args: object) -> None:
        pass
