"""AWS as a program on a machine meets it: the metadata service, and the API with its role's rights.

Both are served at an address that a test names, and that the program must be told of.
"""

import http.client
import json
import secrets
import threading
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from standins.aws import errors, policy
from standins.aws.permissions import needs
from standins.aws.query import Query
from standins.aws.region import ACCOUNT, Region
from standins.aws.signature import KEY_ID, SECRET
from standins.backend import Request

_CREDENTIALS = "/latest/meta-data/iam/security-credentials/"
_METADATA_TOKEN = secrets.token_hex()
# Each session token's instance and role.
_sessions: dict[str, tuple[str, str]] = {}


def authorize(region: Region, request: Request, query: Query) -> bool:
    """Says whether a machine made the call, and refuses one that its role does not allow."""
    token = request.headers.get("x-amz-security-token")
    if token not in _sessions:
        return False
    instance, name = _sessions[token]
    role = region.role(name)
    limits = [list(role.policies.values()) if role else []]
    if role and role.permissions_boundary_arn:
        boundary = region.iam.managed_policies[role.permissions_boundary_arn]
        limits.append([it.document for it in boundary.versions if it.is_default])
    for need in needs(region, query):
        if not all(policy.allows(list(map(json.loads, texts)), need) for texts in limits):
            caller = f"arn:aws:sts::{ACCOUNT}:assumed-role/{name}/{instance}"
            raise errors.denied(query.service, caller, need.permission, need.resource)
    return True


def _session(instance: str, role: str) -> str:
    token = secrets.token_hex()
    _sessions[token] = instance, role
    end = f"{datetime.now(UTC) + timedelta(hours=6):%Y-%m-%dT%H:%M:%SZ}"
    keys = {"AccessKeyId": KEY_ID, "SecretAccessKey": SECRET, "Token": token}
    return json.dumps({"Code": "Success", "Type": "AWS-HMAC", "Expiration": end, **keys})


def _metadata(region: Region, instance: Any) -> dict[str, Callable[[], str]]:
    identity = {
        "accountId": ACCOUNT,
        "availabilityZone": instance.availability_zone,
        "instanceId": instance.id,
        "instanceType": instance.instance_type,
        "privateIp": instance.private_ip,
        "region": region.name,
    }
    paths: dict[str, Callable[[], str]] = {
        "/latest/dynamic/instance-identity/document": lambda: json.dumps(identity),
        "/latest/meta-data/instance-id": lambda: str(instance.id),
    }
    association = region.ec2.iam_instance_profile_associations.get(instance.id)
    if association and association.iam_instance_profile.roles:
        role: str = association.iam_instance_profile.roles[0].name
        paths[_CREDENTIALS] = lambda: role
        paths[_CREDENTIALS + role] = lambda: _session(instance.id, role)
    return paths


def serve(region: Region, address: str, endpoint: str) -> dict[str, Any]:
    """Calls are passed on to `endpoint`, so that they meet its faults and are in its log."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self) -> None:
            lifetime = "X-aws-ec2-metadata-token-ttl-seconds"
            if self.path == "/latest/api/token" and lifetime in self.headers:
                self.reply(200, _METADATA_TOKEN.encode(), {lifetime: self.headers[lifetime]})
            else:
                self.reply(400)

        def do_GET(self) -> None:
            asker = self.client_address[0]
            instance = next(it for it in list(region.instances()) if it.private_ip == asker)
            has_token = self.headers["X-aws-ec2-metadata-token"] == _METADATA_TOKEN
            if instance.metadata_options.http_tokens == "required" and not has_token:
                self.reply(401)
            elif answer := _metadata(region, instance).get(self.path):
                self.reply(200, answer().encode())
            else:
                self.reply(404)

        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["Content-Length"]))
            if self.headers["X-Amz-Security-Token"] not in _sessions:
                # Or it would pass for the user's.
                self.reply(401)
                return
            with closing(http.client.HTTPConnection(endpoint.removeprefix("http://"))) as api:
                api.request("POST", self.path, body, dict(self.headers))
                answer = api.getresponse()
                self.reply(answer.status, answer.read(), {"Content-Type": "text/xml"})

        def reply(self, status: int, body: bytes = b"", more: dict[str, str] | None = None) -> None:
            self.send_response(status)
            for name, value in {"Content-Length": str(len(body)), **(more or {})}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            pass

    server = ThreadingTCPServer((address, 80), Handler)
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return {}
