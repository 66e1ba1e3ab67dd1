"""What people and programs other than the client do to the subscription."""

import copy
import dataclasses
import uuid

from standins.azure import kinds, login, manager
from standins.azure.errors import Json
from standins.azure.kinds import Kind
from standins.azure.store import Item, Limits, Store, free_trial


def seed(store: Store, access: login.Login, order: Json) -> Json:
    conditions = store.conditions
    store.conditions = dataclasses.replace(conditions, stale_reads=0, slowness=0)
    try:
        return _obey(store, access, order)
    finally:
        store.conditions = conditions


def _obey(store: Store, access: login.Login, order: Json) -> Json:
    match order["what"]:
        case "network":
            return _network(store, order)
        case "foreign-disk":
            return _disk(store, _group_of(store, order), "someones-data", {"owner": "someone"})
        case "cluster-volume":
            name = f"pvc-{uuid.uuid4()}"
            tags = {"k8s-azure-created-by": "kubernetes-azure-dd", **_controller_tags(order)}
            tags["kubernetes.io-created-for-pv-name"] = name
            return _disk(store, _group_of(store, order), name, tags)
        case "service-balancer":
            return _service_balancer(store, order)
        # Any resource, of a type that is served or not. `id` follows the subscription's.
        case "resource":
            return {"id": _any_resource(store, kinds.ROOT + order["id"], order["body"]).id}
        case "limits" | "grown-account":
            store.limits = Limits(**order.get("limits", {}))
        case "new-account":
            store.limits = free_trial()
        case "restored-disk":
            return _restore_disk(store, store[kinds.ROOT + order["machine"]], order["name"])
        case "first-release":
            for item in store.all():
                item.body.get("tags", {}).pop("hullwright:seal", None)
        case "roles":
            access.actions = order.get("actions") or login.documented_actions(*order["roles"])
        case "expired-tokens":
            access.expire_tokens()
        case "token":
            return {"token": access.new_token()}
        case "removal":
            item = store[kinds.ROOT + order["id"]]
            manager.delete(store, item)
            item.is_busy()
        case "read":
            return manager.view(store, store[kinds.ROOT + order["id"]])
        case other:
            raise ValueError(f"cannot seed {other}")
    return {}


def _make(store: Store, id: str, body: Json) -> Item:
    place = {} if "/Microsoft.Authorization/" in id else {"location": kinds.LOCATIONS[0]}
    item = manager.put(store, id, place | body)
    item.is_busy()
    return item


def _any_resource(store: Store, id: str, body: Json) -> Item:
    if kinds.kind_of(id):
        return _make(store, id, body)
    kind = dataclasses.replace(kinds.DISK, type=kinds.type_of(id))
    item = Item(kind, {"id": id, "name": kinds.name_of(id), "type": kind.type, **body})
    store.save(item)
    return item


def _make_in(store: Store, group: Item, kind: Kind, name: str, body: Json) -> Item:
    return _make(
        store, kinds.id_in(group.id, kind, name), {"location": group.body["location"], **body}
    )


def _address(store: Store, group: Item, name: str, tags: Json) -> Json:
    body = {"sku": {"name": "Standard"}, "properties": {"publicIPAllocationMethod": "Static"}}
    return {"id": _make_in(store, group, kinds.ADDRESS, name, {**body, "tags": tags}).id}


def _network(store: Store, order: Json) -> Json:
    """A group to borrow, and a subnet in another group. `subnet` adds to its properties."""
    place = {"location": order.get("location", kinds.LOCATIONS[0])}
    _make(store, f"{kinds.ROOT}/resourceGroups/Shared-Machines", place)
    group = _make(store, f"{kinds.ROOT}/resourceGroups/Shared-Network", place)
    subnet: Json = {"addressPrefix": "10.50.1.0/24"}
    if order.get("natGateway", True):
        properties = {"publicIpAddresses": [_address(store, group, "way-out", {})]}
        body = {"sku": {"name": "Standard"}, "properties": properties}
        subnet["natGateway"] = {"id": _make_in(store, group, kinds.NAT_GATEWAY, "way-out", body).id}
    if "rules" in order:
        rules = {"properties": {"securityRules": order["rules"]}}
        guard = _make_in(store, group, kinds.SECURITY_GROUP, "guard", rules)
        subnet["networkSecurityGroup"] = {"id": guard.id}
    if "routes" in order:
        routes = {"properties": {"routes": order["routes"]}}
        subnet["routeTable"] = {"id": _make_in(store, group, kinds.ROUTE_TABLE, "way", routes).id}
    layout = {
        "addressSpace": {"addressPrefixes": ["10.50.0.0/16"]},
        "subnets": [{"name": "apps", "properties": subnet | order.get("subnet", {})}],
    }
    network = _make_in(store, group, kinds.VIRTUAL_NETWORK, "company", {"properties": layout})
    return {"resourceGroup": "Shared-Machines", "subnetId": f"{network.id}/subnets/apps"}


def _cluster_firewall(store: Store, order: Json) -> Item:
    wanted = {"hullwright:cluster": order["cluster"]}
    wanted |= {"hullwright:id": order["id"]} if "id" in order else {}
    groups = store.all(kinds.SECURITY_GROUP)
    return next(each for each in groups if wanted.items() <= each.body.get("tags", {}).items())


def _group_of(store: Store, order: Json) -> Item:
    return store[kinds.group_of(_cluster_firewall(store, order).id)]


def _controller_tags(order: Json) -> Json:
    return {"hullwright:cluster": order["cluster"], "hullwright:id": order["id"]}


def _disk(store: Store, group: Item, name: str, tags: Json) -> Json:
    properties = {"creationData": {"createOption": "Empty"}, "diskSizeGB": 8}
    body = {"tags": tags, "sku": {"name": "StandardSSD_LRS"}, "properties": properties}
    return {"id": _make_in(store, group, kinds.DISK, name, body).id}


def _restore_disk(store: Store, machine: Item, name: str) -> Json:
    """As a backup does: a disk with the old one's tags takes its place in the machine."""
    attached = machine.properties["storageProfile"]["osDisk"]
    old = store[attached["managedDisk"]["id"]]
    body = copy.deepcopy(old.body)
    body.update(id=old.id.rpartition("/")[0] + f"/{name}", name=name)
    body["properties"]["creationData"] = {"createOption": "Restore"}
    store.save(Item(kinds.DISK, body))
    attached["name"], attached["managedDisk"]["id"] = name, body["id"]
    store.save(machine, machine.references - {old.id.lower()} | {body["id"]})
    return {"id": body["id"]}


def _service_balancer(store: Store, order: Json) -> Json:
    """As the cloud controller does: an address, a balancer, a rule, and the workers in its pool."""
    group, name, tags = _group_of(store, order), order["id"], _controller_tags(order)
    marks = {"k8s-azure-cluster-name": name, "k8s-azure-service": "default/web"}
    address = _address(store, group, f"{name}-a{uuid.uuid4().hex[:31]}", tags | marks)
    properties = {
        "frontendIPConfigurations": [{"name": "web", "properties": {"publicIPAddress": address}}],
        "backendAddressPools": [{"name": name}],
    }
    body = {"tags": tags, "sku": {"name": "Standard"}, "properties": properties}
    balancer = _make_in(store, group, kinds.BALANCER, name, body)

    firewall = _cluster_firewall(store, order)
    rule = {
        "priority": 500,
        "direction": "Inbound",
        "access": "Allow",
        "protocol": "Tcp",
        "sourceAddressPrefix": "Internet",
        "sourcePortRange": "*",
        "destinationAddressPrefix": store[address["id"]].properties["ipAddress"],
        "destinationPortRange": "80",
    }
    id = f"{firewall.id}/securityRules/k8s-azure-lb_allow_IPv4_web"
    _make(store, firewall.id, manager.with_child(firewall, id, {"properties": rule}))

    for interface in store.users(firewall.id, kinds.INTERFACE):
        joined = copy.deepcopy(interface.body)
        configuration = joined["properties"]["ipConfigurations"][0]["properties"]
        if not configuration.get("loadBalancerBackendAddressPools"):
            pool = {"id": f"{balancer.id}/backendAddressPools/{name}"}
            configuration["loadBalancerBackendAddressPools"] = [pool]
            _make(store, interface.id, joined)
    return {"id": balancer.id}
