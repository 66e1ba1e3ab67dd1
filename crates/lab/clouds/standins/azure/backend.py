"""One subscription behind the shared front."""

from pathlib import Path
from typing import Any

from standins.azure import answers, kinds, login, prices, seeds
from standins.azure.api import Api
from standins.azure.errors import Refused, require
from standins.azure.layout import layout
from standins.azure.routes import route
from standins.azure.store import Store
from standins.backend import Bucket, Call, Conditions, Refusal, Request, Resource, Response, digest
from standins.world import World

# Resource Manager's limits for one principal, and the network provider's for five minutes.
_READS = Bucket("reads", 250, 25)
_WRITES = Bucket("writes", 200, 10)
_DELETES = Bucket("deletes", 200, 10)
_NETWORK_READS = Bucket("network reads", 10000, 10000 / 300)
_NETWORK_WRITES = Bucket("network writes", 1000, 1000 / 300)


class Azure:
    def __init__(self, authorities: Path) -> None:
        self._authorities = authorities
        self._login = login.Login()
        self._store = Store()

    def environment(self, endpoint: str) -> dict[str, str]:
        self._login.audience = endpoint
        return {
            "AZURE_AUTHORITY_HOST": endpoint,
            "AZURE_TENANT_ID": login.TENANT,
            "AZURE_CLIENT_ID": login.CLIENT,
            "AZURE_CLIENT_SECRET": self._login.secret,
            "AZURE_SUBSCRIPTION_ID": kinds.SUBSCRIPTION,
            "SSL_CERT_FILE": str(self._authorities),
        }

    def classify(self, request: Request) -> Call | None:
        """A call is named as the right that it needs, such as `Microsoft.Compute/disks/read`."""
        if request.path.startswith(prices.PATH):
            return Call("prices", False)
        if not request.path.startswith("/subscriptions/"):
            return None
        found = route(request)
        action = found.action if found else "unknown"
        is_read = request.method == "GET"
        buckets = [_READS if is_read else _DELETES if request.method == "DELETE" else _WRITES]
        if action.startswith("Microsoft.Network/"):
            buckets.append(_NETWORK_READS if is_read else _NETWORK_WRITES)
        return Call(action, not is_read and "/retrieve" not in action, tuple(buckets))

    def answer(self, request: Request, conditions: Conditions) -> Response:
        self._store.conditions = conditions
        try:
            if request.path.startswith("/blobs/"):
                return self._serial_log(request)
            if request.path.startswith(prices.PATH):
                return prices.answer(request)
            if request.path.endswith("/oauth2/v2.0/token"):
                return self._login.issue(request)
            return self._manage(request)
        except Refused as refusal:
            return refusal.response()

    def _manage(self, request: Request) -> Response:
        self._login.authenticate(request)
        is_ours = request.path.lower().startswith((kinds.ROOT + "/", kinds.ROOT + "?"))
        require(is_ours, "SubscriptionNotFound", "The subscription could not be found.", 404)
        found = route(request)
        require(found, "InvalidResourceType", f"{request.method} {request.path} is not served.")
        assert found
        version = found.query.get("api-version")
        require(version, "MissingApiVersionParameter", "The api-version parameter is required.")
        message = f"The api-version '{version}' is invalid. Use '{found.version}'."
        require(found.version in ("", version), "InvalidApiVersionParameter", message)
        # Anyone may ask what they are allowed.
        if found.handler != "permissions":
            self._login.authorize(found.action, found.subject)
        response: Response = getattr(Api(self._store, self._login, request, found), found.handler)()
        answers.check(found, response)
        return response

    def _serial_log(self, request: Request) -> Response:
        """Storage takes the signature in the address, and must never be shown a token."""
        is_signed = request.path.endswith("?sig=read") and "authorization" not in request.headers
        require(is_signed, "AuthenticationFailed", "Send the signature and no token.", 403)
        for machine in self._store.all(kinds.MACHINE):
            if machine.properties["vmId"] in request.path and "console" in machine.private:
                return Response(200, machine.private["console"].encode())
        raise Refused("BlobNotFound", "The specified blob does not exist.", 404)

    def refuse(self, request: Request, why: Refusal) -> Response:
        call = self.classify(request)
        quota = "Operation could not be completed as it results in exceeding approved Cores quota."
        capacity = "The requested VM size is currently not available in this location."
        return {
            "internal": Refused("InternalServerError", "An error occurred.", 500),
            "unavailable": Refused("ServiceUnavailable", "The service is unavailable.", 503),
            "throttled": Refused(
                "TooManyRequests", "The request is throttled.", 429, Retry_After="1"
            ),
            "quota": Refused("OperationNotAllowed", quota, 409),
            "capacity": Refused("SkuNotAvailable", capacity, 409),
            "permission": login.forbidden(call.action if call else "", request.path.split("?")[0]),
            "expired": login.expired(),
        }[why].response()

    def reset(self) -> None:
        self._store = Store()
        self._login.actions = login.documented_actions()

    def resources(self) -> list[Resource]:
        return [
            Resource(
                kinds.name_of(item.kind.type),
                item.id,
                item.body.get("tags", {}),
                digest([item.body, item.private.get("power")]),
            )
            for item in self._store.all()
        ]

    def seed(self, order: dict[str, Any]) -> dict[str, Any]:
        return seeds.seed(self._store, self._login, order)

    def world(self) -> World:
        return layout(self._store)

    def set_console(self, machine: str, text: str) -> None:
        for item in self._store.all(kinds.MACHINE):
            if item.properties["vmId"] == machine:
                item.private["console"] = text
