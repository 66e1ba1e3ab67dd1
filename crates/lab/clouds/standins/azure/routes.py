"""Which operation a request is: its API version, the right it needs, and what answers it."""

import re
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from standins.azure import kinds
from standins.backend import Request

_GROUPS = "Microsoft.Resources/subscriptions/resourceGroups"
_VERBS = {"GET": "read", "PUT": "write", "PATCH": "write", "DELETE": "delete"}


@dataclass(frozen=True)
class Route:
    # A method of `api.Api`.
    handler: str
    action: str
    version: str
    # What the request is about: an id, or the scope of a list.
    subject: str
    query: dict[str, str]


# After the subscription. The first group is the subject; `{}` is the second.
_SPECIAL = (
    (
        r"GET (/providers/Microsoft.Compute/locations/[^/]+/publishers/.+)/versions",
        "image_versions",
        "Microsoft.Compute/locations/publishers/artifacttypes/offers/skus/versions/read",
        kinds.COMPUTE_VERSION,
    ),
    (
        r"GET (/providers/Microsoft.Compute/locations/[^/]+)/usages",
        "usages",
        "Microsoft.Compute/locations/usages/read",
        kinds.COMPUTE_VERSION,
    ),
    (
        r"GET (/providers/Microsoft.Network/locations/[^/]+)/usages",
        "network_usages",
        "Microsoft.Network/locations/usages/read",
        kinds.NETWORK_VERSION,
    ),
    (r"GET ()/", "subscription", "Microsoft.Resources/subscriptions/read", "2022-12-01"),
    (
        r"GET (/providers/[^/]+)",
        "provider",
        "Microsoft.Resources/subscriptions/providers/read",
        kinds.RESOURCES_VERSION,
    ),
    (
        r"POST (/providers/([^/]+))/register",
        "register",
        "{}/register/action",
        kinds.RESOURCES_VERSION,
    ),
    (r"GET ()/resourcegroups", "groups", f"{_GROUPS}/read", kinds.RESOURCES_VERSION),
    (r"GET (.*)/resources", "resources", f"{_GROUPS}/resources/read", kinds.RESOURCES_VERSION),
    (
        r"GET (/operationresults/[^/]+)",
        "operation_result",
        "Microsoft.Resources/subscriptions/operationresults/read",
        kinds.RESOURCES_VERSION,
    ),
    (
        r"GET (/providers/([^/]+)/locations/[^/]+/operations/[^/]+)",
        "operation",
        "{}/locations/operations/read",
        "",
    ),
    (
        r"PATCH (.+)/providers/Microsoft.Resources/tags/default",
        "tag",
        "Microsoft.Resources/tags/write",
        kinds.RESOURCES_VERSION,
    ),
    (
        r"GET (.+)/providers/Microsoft.Authorization/permissions",
        "permissions",
        "Microsoft.Authorization/permissions/read",
        kinds.ROLE_ASSIGNMENT.version,
    ),
    (
        r"GET ()/providers/Microsoft.Compute/skus",
        "skus",
        "Microsoft.Compute/skus/read",
        "2021-07-01",
    ),
    (
        r"GET (.+/virtualMachines/[^/]+)/instanceView",
        "instance_view",
        f"{kinds.MACHINE.type}/instanceView/read",
        kinds.COMPUTE_VERSION,
    ),
    (
        r"POST (.+/virtualMachines/[^/]+)/(start|deallocate|powerOff|retrieveBootDiagnosticsData)",
        "act",
        kinds.MACHINE.type + "/{}/action",
        kinds.COMPUTE_VERSION,
    ),
)


def route(request: Request) -> Route | None:
    url = urlsplit(request.path)
    path, query = unquote(url.path), dict(parse_qsl(url.query))
    root, rest = "/".join(path.split("/")[:3]), "/" + "/".join(path.split("/")[3:])
    for pattern, handler, action, version in _SPECIAL:
        if match := re.fullmatch(pattern, f"{request.method} {rest}", re.IGNORECASE):
            return Route(
                handler, action.format(*match.groups()[1:]), version, root + match[1], query
            )

    kind, verb = kinds.kind_of(path), _VERBS.get(request.method)
    if (
        not kind
        or not verb
        or (kind is kinds.GROUP and not re.fullmatch(r"(?i)/resourcegroups/[^/]+", rest))
    ):
        return None
    action = f"{_GROUPS if kind is kinds.GROUP else kind.type}/{verb}"
    is_collection = path.count("/") % 2 == 1
    if is_collection and (request.method != "GET" or kind in kinds.CHILDREN):
        return None
    handler = "collection" if is_collection else request.method.lower()
    return Route(handler + "_child" * (kind in kinds.CHILDREN), action, kind.version, path, query)
