"""Signature Version 4, checked as the IAM user guide describes it."""

import hashlib
import hmac
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qsl, quote

from standins.aws.errors import Refused
from standins.aws.query import signing_name
from standins.backend import Request

KEY_ID = "stand-in"
SECRET = "not-a-secret"
_HEADER = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>[^/]+)/(?P<scope>[^,]+), ?"
    r"SignedHeaders=(?P<headers>[^,]+), ?Signature=(?P<signature>\w+)"
)


def signed_region(request: Request, service: str) -> str:
    def refusal(code: str, message: str) -> Refused:
        if service == "ec2":
            return Refused("AuthFailure", message, 401)
        return Refused(code, message, 403)

    claim = _HEADER.fullmatch(request.headers.get("authorization", ""))
    moment = request.headers.get("x-amz-date", "")
    if not claim or not re.fullmatch(r"\d{8}T\d{6}Z", moment):
        raise refusal("MissingAuthenticationToken", "The request is not signed.")
    if claim["key"] != KEY_ID:
        raise refusal("InvalidClientTokenId", "The security token in the request is invalid.")
    if abs(datetime.now(UTC) - datetime.fromisoformat(moment)) > timedelta(minutes=15):
        raise Refused("RequestExpired", "Request has expired.")

    region = claim["scope"].partition("/")[2].partition("/")[0]
    # These have one endpoint for all regions, or no more than a few.
    home = "us-east-1" if service in ("iam", "freetier", "pricing") else region
    scope = [moment[:8], home, signing_name(service), "aws4_request"]
    names = claim["headers"].split(";")
    canonical = hashlib.sha256(_canonical(request, names).encode()).hexdigest()
    key = f"AWS4{SECRET}".encode()
    for part in [*scope, "\n".join(["AWS4-HMAC-SHA256", moment, "/".join(scope), canonical])]:
        key = hmac.digest(key, part.encode(), "sha256")
    if "host" not in names or key.hex() != claim["signature"]:
        message = f"The signature does not match the one calculated for {'/'.join(scope)}."
        raise refusal("SignatureDoesNotMatch", message)
    return region


def _canonical(request: Request, names: list[str]) -> str:
    path, _, query = request.path.partition("?")
    pairs = sorted((quote(k, ""), quote(v, "")) for k, v in parse_qsl(query, True))
    headers = [f"{name}:{' '.join(request.headers.get(name, '').split())}\n" for name in names]
    return "\n".join(
        [
            request.method,
            quote(path),
            "&".join(map("=".join, pairs)),
            "".join(headers),
            ";".join(names),
            hashlib.sha256(request.body).hexdigest(),
        ]
    )
