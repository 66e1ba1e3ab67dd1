"""What Resource Manager does for every type: replace, remove, and show a resource."""

import copy
import re
from collections.abc import Callable

from standins.azure import compute, firewall, identity, kinds, network, tags
from standins.azure.errors import Json, Refused, require
from standins.azure.kinds import Kind
from standins.azure.store import Item, Store, Write, dig, parts_of

_RULES: dict[Kind, Callable[[Write], None]] = {
    kinds.VIRTUAL_NETWORK: network.check_network,
    kinds.SECURITY_GROUP: firewall.check_group,
    kinds.ADDRESS: network.check_address,
    kinds.NAT_GATEWAY: network.check_nat_gateway,
    kinds.INTERFACE: network.check_interface,
    kinds.BALANCER: network.check_balancer,
    kinds.MACHINE: compute.check_machine,
    kinds.MANAGED_IDENTITY: identity.check_identity,
    kinds.ROLE_ASSIGNMENT: identity.check_assignment,
    kinds.ROLE_DEFINITION: identity.check_definition,
}
_NAMES = {
    kinds.GROUP: r"[\w().-]{0,89}[\w()-]",
    kinds.VIRTUAL_NETWORK: r"\w[\w.-]{0,62}\w",
    kinds.MACHINE: r"\w([\w.-]{0,62}\w)?",
    kinds.MANAGED_IDENTITY: r"\w[\w-]{2,127}",
}
LinkCheck = Callable[[str, str], None]


def find(store: Store, id: str) -> Item | None:
    """Counts as a look at the resource's operation, which may remove it."""
    if item := store.get(id):
        item.is_busy()
    return store.get(id)


def existing(store: Store, id: str) -> Item:
    existing_group(store, id)
    item = find(store, id)
    if item is None:
        code = "RoleAssignmentNotFound" if "/roleassignments/" in id.lower() else "ResourceNotFound"
        raise Refused(code, f"The Resource '{id}' was not found.", 404)
    return item


def existing_group(store: Store, id: str) -> Item:
    group = find(store, kinds.group_of(id))
    if group is None:
        name = kinds.name_of(kinds.group_of(id))
        raise Refused("ResourceGroupNotFound", f"Resource group '{name}' could not be found.", 404)
    return group


def require_idle(item: Item | None) -> None:
    if item and item.operation and item.operation.status == "InProgress":
        if item.kind is kinds.GROUP:
            raise Refused("ResourceGroupBeingDeleted", "The group is being deleted.", 409)
        message = f"Another operation on {item.id} or a dependent resource is in progress."
        raise Refused("AnotherOperationInProgress", message, 409)


def put(store: Store, id: str, body: Json, authorize: LinkCheck = lambda *_: None) -> Item:
    """Replaces the whole resource: what the body leaves out is gone, tags too."""
    kind, old = kinds.kind_of(id), find(store, id)
    assert kind
    if kind is not kinds.GROUP:
        require_idle(existing_group(store, id))
    require_idle(old)
    write = Write(store, _named(kind, old.id if old else id, body), old)
    _check_envelope(kind, write)
    _RULES.get(kind, lambda _: None)(write)
    for action, scope in write.joins:
        authorize(action, scope)

    item = old or Item(kind, write.body, store.conditions.stale_reads)
    item.body, item.private = write.body, write.private
    store.save(item, write.references)
    if old:
        store.release(item.id)
    for subnet, address in write.leases:
        store.leases[subnet][address] = item.id.lower()
    write.on_accept()
    if kind.is_slow:
        state = "Creating" if kind is kinds.MACHINE and not old else "Updating"
        store.begin(item, state, lambda: write.on_finish(item))
    return item


def _named(kind: Kind, id: str, body: Json) -> Json:
    body = {**copy.deepcopy(body), "id": id, "name": kinds.name_of(id), "type": kind.type}
    body.pop("etag", None)
    # What a client read and sends back, Azure ignores.
    for key in ("provisioningState", "virtualMachine", "networkInterfaces"):
        body.get("properties", {}).pop(key, None)
    if kind is not kinds.VIRTUAL_NETWORK:
        body.get("properties", {}).pop("subnets", None)
    for subnet in body.get("properties", {}).get("subnets", []):
        for key in ("provisioningState", "ipConfigurations"):
            subnet.get("properties", {}).pop(key, None)
    for key, parts in body.get("properties", {}).items():
        for part in parts if isinstance(parts, list) else ():
            if isinstance(part, dict) and "name" in part:
                part["id"] = f"{id}/{key}/{part['name']}"
    return body


def _check_envelope(kind: Kind, write: Write) -> None:
    body = write.body
    for named in (body, *parts_of(body)):
        pattern = _NAMES.get(kind, r"\w([\w.-]{0,78}\w)?")
        is_valid = re.fullmatch(pattern, named["name"])
        require(is_valid, "InvalidResourceName", f"The name '{named['name']}' is invalid.")
    ids = [part["id"].lower() for part in parts_of(body)]
    require(len(set(ids)) == len(ids), "DuplicateResourceName", "Two children have one name.")
    if kind in (kinds.ROLE_ASSIGNMENT, kinds.ROLE_DEFINITION):
        return
    require("location" in body, "LocationRequired", "The location property is required.")
    location = body["location"] = body["location"].lower().replace(" ", "")
    message = f"The provided location '{location}' is not available for '{kind.type}'."
    require(location in kinds.LOCATIONS, "LocationNotAvailableForResourceType", message)
    is_in_place = not write.old or write.old.body["location"] == location
    require(is_in_place, "InvalidResourceLocation", "It exists in another location.", 409)
    for zone in body.get("zones", []):
        message = f"The zone '{zone}' is not supported in location '{location}'."
        require(zone in compute.zones_of(location), "InvalidAvailabilityZone", message)
    tags.check(body.get("tags", {}))


def with_child(parent: Item, id: str, child: Json | None) -> Json:
    """The parent's body with a subnet or rule replaced, added or taken out."""
    key, name = id.split("/")[-2:]
    body = copy.deepcopy(parent.body)
    others = [each for each in body["properties"][key] if each["name"].lower() != name.lower()]
    body["properties"][key] = others + ([] if child is None else [{**child, "name": name}])
    return body


def delete(store: Store, item: Item) -> None:
    require_idle(item)
    network.check_removal(store, item)
    if item.kind is kinds.ROLE_DEFINITION:
        is_unused = not store.users(item.id)
        require(is_unused, "RoleDefinitionHasAssignments", "The role is still assigned.", 409)
    if item.kind is kinds.DISK:
        compute.check_disk_removal(store, item)
    if item.kind.is_slow or item.kind is kinds.GROUP:
        store.begin(item, "Deleting", lambda: _remove(store, item))
    else:
        _remove(store, item)


def _remove(store: Store, item: Item) -> None:
    if store.get(item.id) is not item:
        return
    # A group takes all that it holds, whoever made it, and a scope takes its role assignments.
    for held in store.all(within=item.id):
        store.remove(held)
    if item.kind is kinds.BALANCER:
        network.empty_pools(store, item)
    if item.kind is kinds.MACHINE:
        compute.remove_machine(store, item)
    else:
        store.remove(item)


def view(store: Store, item: Item) -> Json:
    """The body, with the state and the references that others hold to it."""
    body = copy.deepcopy(item.body)
    properties = body.setdefault("properties", {})
    if item.kind not in (kinds.MANAGED_IDENTITY, kinds.ROLE_ASSIGNMENT, kinds.ROLE_DEFINITION):
        properties["provisioningState"] = item.state
    if item.kind.provider == "Microsoft.Network" or item.kind is kinds.MACHINE:
        body["etag"] = item.etag
    for subnet in properties.get("subnets", []):
        if users := store.users(subnet["id"]):
            subnet["properties"]["ipConfigurations"] = [_configuration(each) for each in users]
    if item.kind in (kinds.SECURITY_GROUP, kinds.NAT_GATEWAY):
        properties.update(_holders(store, item))
    if item.kind is kinds.DISK:
        properties["diskState"] = "Attached" if store.users(item.id) else "Unattached"
    if item.kind in (kinds.DISK, kinds.INTERFACE, kinds.ADDRESS):
        for user in store.users(item.id):
            if item.kind is kinds.DISK:
                # Compute spells group names in capitals, and ids ignore case.
                group = kinds.name_of(kinds.group_of(user.id))
                body["managedBy"] = user.id.replace(f"/{group}/", f"/{group.upper()}/", 1)
            elif item.kind is kinds.INTERFACE:
                properties["virtualMachine"] = {"id": user.id}
            elif user.kind is kinds.NAT_GATEWAY:
                properties["natGateway"] = {"id": user.id}
            else:
                properties["ipConfiguration"] = _configuration(user)
    return body


def _holders(store: Store, item: Item) -> Json:
    key = "natGateway" if item.kind is kinds.NAT_GATEWAY else "networkSecurityGroup"
    subnets = [
        {"id": subnet["id"]}
        for network in store.users(item.id, kinds.VIRTUAL_NETWORK)
        for subnet in network.properties["subnets"]
        if str(dig(subnet, "properties", key, "id")).lower() == item.id.lower()
    ]
    interfaces = [{"id": each.id} for each in store.users(item.id, kinds.INTERFACE)]
    return {k: v for k, v in (("subnets", subnets), ("networkInterfaces", interfaces)) if v}


def _configuration(user: Item) -> Json:
    key = "ipConfigurations" if user.kind is kinds.INTERFACE else "frontendIPConfigurations"
    return {"id": user.properties[key][0]["id"]}
