"""Holds each of the stand-in's own answers to the type that Azure publishes for it."""

import json

from standins.azure import kinds
from standins.azure.errors import Refused
from standins.azure.published import AUTHORIZATION, COMPUTE, NETWORK, RESOURCES, Package
from standins.azure.routes import Route
from standins.backend import Response

# The packages' `types.py` has only what is sent.
_COMPUTE = Package("compute", "models/_models.py", "models/_enums.py")
_NETWORK = Package("network", "models/_models.py", "models/_enums.py")
_READ_AS = {COMPUTE: _COMPUTE, NETWORK: _NETWORK}
# By handler. The others answer with resources of the kind that the request names.
_TYPES = {
    "act": (_COMPUTE, "RetrieveBootDiagnosticsDataResult"),
    "groups": (RESOURCES, "ResourceGroup"),
    "image_versions": (_COMPUTE, "VirtualMachineImageResource"),
    "instance_view": (_COMPUTE, "VirtualMachineInstanceView"),
    "network_usages": (_NETWORK, "Usage"),
    "permissions": (AUTHORIZATION, "Permission"),
    "provider": (RESOURCES, "Provider"),
    "register": (RESOURCES, "Provider"),
    "resources": (RESOURCES, "GenericResourceExpanded"),
    "skus": (_COMPUTE, "ResourceSku"),
    "tag": (RESOURCES, "TagsResource"),
    "usages": (_COMPUTE, "Usage"),
}
# None of these packages has their types.
_UNPUBLISHED = ("operation", "subscription")


class Misshapen(Exception):
    """A bug in the stand-in: Azure would not answer so."""


def check(route: Route, response: Response) -> None:
    if not response.body or route.handler in _UNPUBLISHED:
        return
    package, name = _TYPES.get(route.handler) or _type_of(route.subject)
    body = json.loads(response.body)
    for item in body if isinstance(body, list) else body.get("value", [body]):
        try:
            package.check(name, item)
        except Refused as refusal:
            raise Misshapen(f"{route.action}: {refusal}") from None


def _type_of(path: str) -> tuple[Package, str]:
    kind = kinds.kind_of(path)
    assert kind
    return _READ_AS.get(kind.package, kind.package), kind.model.removesuffix("CreateParameters")
