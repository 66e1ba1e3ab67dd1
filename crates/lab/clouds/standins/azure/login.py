"""Tokens, and what the one client may do with them."""

import json
import secrets
from fnmatch import fnmatchcase
from pathlib import Path
from urllib.parse import parse_qsl

from standins.azure.errors import Refused, reply, require
from standins.backend import Request, Response

TENANT = "7e4a0000-0000-4000-8000-00000000c0de"
CLIENT = "c11e0000-0000-4000-8000-00000000c0de"
TOKEN_PATH = f"/{TENANT}/oauth2/v2.0/token"
_ASSERTION_TYPE = "urn:ietf:params:oauth:client-assertion-type:jwt-bearer"
_POLICIES = Path(__file__).parents[5] / "docs/policies"


def documented_actions(*roles: str) -> list[str]:
    """Those of the named role definitions that the docs publish, or of them all."""
    paths = [path for role in roles or ["*"] for path in _POLICIES.glob(f"azure-{role}.json")]
    return [action for path in paths for action in json.loads(path.read_text())["Actions"]]


class Login:
    def __init__(self) -> None:
        # Serves as the client secret, and as the federated token.
        self.secret = secrets.token_urlsafe()
        self.audience = ""
        self._is_live: dict[str, bool] = {}
        self.actions = documented_actions()

    def issue(self, request: Request) -> Response:
        form = dict(parse_qsl(request.body.decode()))
        is_federated = form.get("client_assertion_type") == _ASSERTION_TYPE
        proof = form.get("client_assertion" if is_federated else "client_secret")
        for holds, status, code, complaint in (
            (request.path == TOKEN_PATH, 400, 90002, "Tenant not found."),
            (form.get("grant_type") == "client_credentials", 400, 70003, "Unsupported grant."),
            (form.get("client_id") == CLIENT, 400, 700016, "Application was not found."),
            (proof == self.secret, 401, 7000215, "Invalid client secret provided."),
            (form.get("scope") == f"{self.audience}/.default", 400, 500011, "Unknown resource."),
        ):
            if not holds:
                error = {"error_description": f"AADSTS{code}: {complaint}", "error_codes": [code]}
                return reply(status, {"error": "invalid_request", **error})
        token = self.new_token()
        return reply(200, {"token_type": "Bearer", "expires_in": 3599, "access_token": token})

    def new_token(self) -> str:
        token = secrets.token_urlsafe()
        self._is_live[token] = True
        return token

    def expire_tokens(self) -> None:
        self._is_live = dict.fromkeys(self._is_live, False)

    def authenticate(self, request: Request) -> None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        require(scheme == "Bearer", "AuthenticationFailed", "The header is missing.", 401)
        is_known = token in self._is_live
        require(is_known, "InvalidAuthenticationToken", "The access token is invalid.", 401)
        if not self._is_live[token]:
            raise expired()

    def may(self, action: str) -> bool:
        return any(fnmatchcase(action.lower(), allowed.lower()) for allowed in self.actions)

    def authorize(self, action: str, scope: str) -> None:
        if not self.may(action):
            raise forbidden(action, scope)

    def authorize_link(self, action: str, scope: str) -> None:
        require(
            self.may(action),
            "LinkedAuthorizationFailed",
            f"The client '{CLIENT}' has permission to write the resource; however, it does not "
            f"have permission to perform action(s) '{action}' on the linked scope(s) '{scope}'.",
            403,
        )


def expired() -> Refused:
    message = "The access token expiry UTC time is earlier than current UTC time."
    return Refused("ExpiredAuthenticationToken", message, 401)


def forbidden(action: str, scope: str) -> Refused:
    message = (
        f"The client '{CLIENT}' does not have authorization to perform action '{action}' over "
        f"scope '{scope}' or the scope is invalid."
    )
    return Refused("AuthorizationFailed", message, 403)
