"""Answers one request that has passed the login, the version and the role."""

import base64
import json
import re
from collections.abc import Callable
from urllib.parse import urlencode, urlsplit

from standins.azure import compute, kinds, manager, tags
from standins.azure.errors import Json, Refused, reply, require
from standins.azure.login import Login
from standins.azure.routes import Route
from standins.azure.store import Item, Store, dig
from standins.backend import Request, Response

_PAGE = 1000


class Api:
    def __init__(self, store: Store, login: Login, request: Request, route: Route) -> None:
        self._store, self._login, self._request, self._route = store, login, request, route
        self._id = route.subject
        self._endpoint = login.audience

    def _body(self) -> Json:
        media = self._request.headers.get("content-type", "")
        require(media.startswith("application/json"), "UnsupportedMediaType", "Send JSON.", 415)
        try:
            return json.loads(self._request.body)  # type: ignore[no-any-return]
        except ValueError as error:
            raise Refused("InvalidRequestContent", str(error)) from None

    def _checked_body(self) -> Json:
        kind, body = kinds.kind_of(self._id), self._body()
        assert kind
        kind.package.check(kind.model, body)
        return body

    def _check_subscription(self, body: Json) -> None:
        limits, kind = self._store.limits, kinds.kind_of(self._id)
        assert kind
        if limits.second_factor:
            claims = base64.b64encode(b'{"access_token":{"acrs":{"values":["p1"]}}}').decode()
            challenge = f'Bearer realm="", error="insufficient_claims", claims="{claims}"'
            message = "The resource was disallowed by Azure: authenticate through MFA."
            raise Refused("RequestDisallowedByAzure", message, 401, WWW_Authenticate=challenge)
        message = f"The subscription is not registered to use namespace '{kind.provider}'."
        is_registered = kind.provider not in limits.unregistered
        require(is_registered, "MissingSubscriptionRegistration", message, 409)
        is_open = kind is kinds.GROUP or body.get("location") not in limits.closed
        message = "The selected region is currently not accepting new customers."
        require(is_open, "RequestDisallowedByAzure", message, 403)

    def _check_preconditions(self, item: Item | None) -> None:
        headers = self._request.headers
        is_stale = "if-match" in headers and (not item or headers["if-match"] != item.etag)
        # Of the types here, only machines are published to honour If-None-Match.
        is_taken = headers.get("if-none-match") == "*" and item and item.kind is kinds.MACHINE
        require(not is_stale and not is_taken, "PreconditionFailed", "Precondition failed.", 412)

    def _accepted(self, status: int, item: Item, body: Json | None = None) -> Response:
        """Points to the operation. With no slowness, it ends as soon as it has answered."""
        operation, headers = item.operation, {}
        if operation and operation.status == "InProgress":
            base, version = self._endpoint + kinds.ROOT, f"?api-version={self._route.version}"
            if item.kind is kinds.GROUP:
                headers["Location"] = f"{base}/operationresults/{operation.id}{version}"
            else:
                place = f"providers/{item.kind.provider}/locations/{item.body['location']}"
                headers["Azure-AsyncOperation"] = (
                    f"{base}/{place}/operations/{operation.id}{version}"
                )
            if operation.looks_left == 0:
                operation.look()
        return Response(status, headers=headers) if body is None else reply(status, body, headers)

    def get(self) -> Response:
        item = manager.existing(self._store, self._id)
        body = manager.view(self._store, item)
        if item.kind is kinds.MACHINE and self._route.query.get("$expand") == "instanceView":
            body["properties"]["instanceView"] = compute.instance_view(item)
        return reply(200, body)

    def put(self) -> Response:
        body, old = self._checked_body(), manager.find(self._store, self._id)
        self._check_subscription(body)
        self._check_preconditions(old)
        item = manager.put(self._store, self._id, body, self._login.authorize_link)
        return self._accepted(200 if old else 201, item, manager.view(self._store, item))

    def patch(self) -> Response:
        item, patch = manager.existing(self._store, self._id), self._body()
        require(item.kind is kinds.MACHINE, "MethodNotAllowed", "Not served here.", 405)
        # Identities add to those that it has, and null takes one away.
        if changes := patch.get("identity", {}).get("userAssignedIdentities"):
            held = item.body.get("identity", {}).get("userAssignedIdentities", {}) | changes
            kept = {id: each for id, each in held.items() if each is not None}
            patch["identity"]["userAssignedIdentities"] = kept
        item.kind.package.check("VirtualMachineUpdate", patch)
        if disk := dig(patch.pop("properties", {}), "storageProfile", "osDisk"):
            item.properties["storageProfile"]["osDisk"].update(disk)
        require(set(patch) <= {"identity", "tags"}, "MethodNotAllowed", "Not served here.", 405)
        manager.put(self._store, self._id, item.body | patch, self._login.authorize_link)
        return self._accepted(200, item, manager.view(self._store, item))

    def delete(self) -> Response:
        is_group = kinds.kind_of(self._id) is kinds.GROUP
        group = manager.existing_group(self._store, self._id)
        item = group if is_group else manager.find(self._store, self._id)
        if item is None:
            return Response(204)
        manager.delete(self._store, item)
        return self._accepted(202 if item.operation else 200, item)

    def _child(self, parent: Item) -> Json | None:
        children = manager.view(self._store, parent)["properties"][self._id.split("/")[-2]]
        child = next((each for each in children if each["id"].lower() == self._id.lower()), None)
        if child:
            child["properties"]["provisioningState"] = parent.state
        return child

    def get_child(self) -> Response:
        child = self._child(manager.existing(self._store, kinds.top_of(self._id)))
        require(child, "NotFound", f"Resource {self._id} not found.", 404)
        return reply(200, child)

    def put_child(self) -> Response:
        child, parent = self._checked_body(), manager.existing(self._store, kinds.top_of(self._id))
        status = 200 if self._child(parent) else 201
        body = manager.with_child(parent, self._id, child)
        manager.put(self._store, parent.id, body, self._login.authorize_link)
        return self._accepted(status, parent, self._child(parent))

    def delete_child(self) -> Response:
        parent = manager.existing(self._store, kinds.top_of(self._id))
        if not self._child(parent):
            return Response(204)
        manager.put(self._store, parent.id, manager.with_child(parent, self._id, None))
        return self._accepted(202, parent)

    def tag(self) -> Response:
        item = manager.existing(self._store, self._id)
        manager.require_idle(item)
        item.body["tags"] = tags.patched(item.body.get("tags", {}), self._body())
        self._store.save(item)
        id = f"{item.id}/providers/Microsoft.Resources/tags/default"
        return reply(200, {"id": id, "name": "default", "properties": {"tags": item.body["tags"]}})

    def act(self) -> Response:
        machine, verb = manager.existing(self._store, self._id), self._route.action.split("/")[-2]
        if verb == "retrieveBootDiagnosticsData":
            is_on = dig(machine.properties, "diagnosticsProfile", "bootDiagnostics", "enabled")
            require(is_on, "OperationNotAllowed", "Boot diagnostics is not enabled.", 409)
            log = f"{self._endpoint}/blobs/{machine.properties['vmId']}.serialconsole.log?sig=read"
            return reply(200, {"serialConsoleLogBlobUri": log})
        manager.require_idle(machine)

        def finish() -> None:
            if verb == "start":
                compute.power_on(self._store, machine)
            else:
                machine.private["power"] = "stopped" if verb == "powerOff" else "deallocated"

        passing = {"start": "starting", "powerOff": "stopping", "deallocate": "deallocating"}
        machine.private["power"] = passing[verb]
        self._store.begin(machine, "Updating", finish)
        return self._accepted(202, machine)

    def instance_view(self) -> Response:
        return reply(200, compute.instance_view(manager.existing(self._store, self._id)))

    def operation(self) -> Response:
        operation = self._store.operations.get(kinds.name_of(self._id))
        require(operation, "NotFound", "The operation was not found.", 404)
        assert operation
        operation.look()
        # A failure is in the body, under a status of 200.
        error = {"error": operation.error} if operation.error else {}
        return reply(200, {"status": operation.status, **error})

    def operation_result(self) -> Response:
        if json.loads(self.operation().body)["status"] == "InProgress":
            return Response(202, headers={"Location": self._endpoint + self._request.path})
        return Response(200)

    def permissions(self) -> Response:
        manager.existing_group(self._store, self._id)
        return reply(200, {"value": [{"actions": self._login.actions, "notActions": []}]})

    def skus(self) -> Response:
        match = re.fullmatch(r"location eq '(\w+)'", self._route.query.get("$filter", ""))
        places = [place for place in kinds.LOCATIONS if not match or match[1] == place]
        closed = self._store.limits.closed
        return reply(200, {"value": [sku for it in places for sku in compute.skus(it, closed)]})

    def usages(self) -> Response:
        is_shown = "Microsoft.Compute" not in self._store.limits.unregistered
        return reply(200, {"value": compute.usages(self._store) if is_shown else []})

    def network_usages(self) -> Response:
        limits, used = self._store.limits, len(self._store.all(kinds.ADDRESS))
        name = {"value": "PublicIPAddresses", "localizedValue": "Public IP Addresses"}
        usage = {"name": name, "currentValue": used, "limit": limits.addresses, "unit": "Count"}
        return reply(200, {"value": [] if "Microsoft.Network" in limits.unregistered else [usage]})

    def subscription(self) -> Response:
        policies = {"locationPlacementId": "Public_2014-09-01", "quotaId": self._store.limits.offer}
        known = {"id": kinds.ROOT, "subscriptionId": kinds.SUBSCRIPTION, "state": "Enabled"}
        return reply(200, known | {"subscriptionPolicies": policies})

    def provider(self) -> Response:
        name, pending = kinds.name_of(self._id), self._store.limits.unregistered
        state = "NotRegistered" if name in pending else "Registered"
        if (looks := pending.get(name)) is not None:
            state, pending[name] = "Registering", looks - 1
            if looks == 0:
                del pending[name]
        return reply(200, {"id": self._id, "namespace": name, "registrationState": state})

    def register(self) -> Response:
        name, pending = kinds.name_of(self._id), self._store.limits.unregistered
        if name in pending:
            pending[name] = 2
        return self.provider()

    def image_versions(self) -> Response:
        location, publisher, _, offer, sku = self._id.split("/")[6::2]
        is_known = f"{publisher}:{offer}:{sku}".lower() in compute.IMAGES
        require(is_known, "NotFound", "Artifact: VMImage was not found.", 404)
        return reply(
            200,
            [
                {
                    "id": f"{self._id}/versions/{compute.IMAGE_VERSION}",
                    "name": compute.IMAGE_VERSION,
                    "location": location,
                }
            ],
        )

    def groups(self) -> Response:
        wanted = self._tag_filter()[0]
        groups = [each for each in self._store.all(kinds.GROUP) if wanted(each)]
        return self._page(groups, lambda group: manager.view(self._store, group))

    def resources(self) -> Response:
        """Shows only what the caller may read, and no tags when filtered by a tag's value."""
        wanted, is_by_value = self._tag_filter()
        keys = ["id", "name", "type", "location", *([] if is_by_value else ["tags"])]
        items = [
            each
            for each in self._within(self._id)
            if each.kind not in (kinds.GROUP, kinds.ROLE_ASSIGNMENT, kinds.ROLE_DEFINITION)
            and self._login.may(f"{each.kind.type}/read")
            and wanted(each)
        ]
        return self._page(items, lambda item: {k: item.body[k] for k in keys if k in item.body})

    def _tag_filter(self) -> tuple[Callable[[Item], bool], bool]:
        text = self._route.query.get("$filter", "")
        if match := re.fullmatch(r"resourceType eq '([^']+)'", text):
            type = match[1].lower()
            return (lambda item: item.kind.type.lower() == type), False
        match = re.fullmatch(r"(?:tagName eq '([^']+)'(?: and tagValue eq '([^']*)')?)?", text)
        require(match, "InvalidFilterInQueryString", f"Invalid $filter '{text}'.")
        assert match
        name, value = match.groups()

        def wanted(item: Item) -> bool:
            found = {key.lower(): each for key, each in item.body.get("tags", {}).items()}
            return not name or (name.lower() in found and value in (None, found[name.lower()]))

        return wanted, value is not None

    def _within(self, scope: str, kind: kinds.Kind | None = None) -> list[Item]:
        if scope.lower() != kinds.ROOT:
            manager.existing_group(self._store, scope)
        return self._store.all(kind, scope)

    def collection(self) -> Response:
        scope, query = self._id[: self._id.lower().rindex("/providers/")], self._route.query
        items = self._within(scope, kinds.kind_of(self._id))
        require("$expand" not in query, "BadRequest", "$expand needs a scale set's filter.")
        # Only the list of a whole subscription gives the machines' states.
        if query.get("statusOnly") == "true" and scope.lower() == kinds.ROOT:
            return self._page(items, _status)
        return self._page(items, lambda item: manager.view(self._store, item))

    def _page(self, items: list[Item], show: Callable[[Item], Json]) -> Response:
        after, size = self._route.query.get("$skiptoken", ""), self._store.conditions.page_size
        rest = sorted(
            (each for each in items if each.id.lower() > after), key=lambda e: e.id.lower()
        )
        page, shown = rest[: size or _PAGE], []
        for item in page:
            item.is_busy()
            # Lists lag behind creation, so a page may be empty and still not be the last.
            item.unlisted_reads -= 1
            if item.unlisted_reads < 0 and self._store.get(item.id):
                shown.append(show(item))
        body: Json = {"value": shown}
        if len(page) < len(rest):
            query = urlencode(self._route.query | {"$skiptoken": page[-1].id.lower()})
            body["nextLink"] = f"{self._endpoint}{urlsplit(self._request.path).path}?{query}"
        return reply(200, body)


def _status(machine: Item) -> Json:
    known = {key: machine.body[key] for key in ("id", "name", "type", "location")}
    return known | {"properties": {"instanceView": compute.instance_view(machine)}}
