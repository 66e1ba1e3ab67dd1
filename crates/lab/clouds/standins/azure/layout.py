"""The subscription as the node harness sees it."""

from standins.azure import firewall, kinds
from standins.azure.errors import Json
from standins.azure.network import range_of
from standins.azure.store import Item, Store, dig
from standins.world import Balancer, Listener, Machine, World


def layout(store: Store) -> World:
    items = [each for each in store.all(kinds.MACHINE) if each.state != "Creating"]
    machines = {_interface(store, each).id: _machine(store, each) for each in items}
    balancers = [
        _balancer(store, item, front_end, machines)
        for item in store.all(kinds.BALANCER)
        for front_end in item.properties["frontendIPConfigurations"]
    ]
    return World(list(machines.values()), balancers)


def _interface(store: Store, machine: Item) -> Item:
    return store[machine.properties["networkProfile"]["networkInterfaces"][0]["id"]]


def _public_address(store: Store, reference: Json | None) -> str | None:
    return store[reference["id"]].properties.get("ipAddress") if reference else None


def _machine(store: Store, item: Item) -> Machine:
    interface, profile = _interface(store, item), item.properties["osProfile"]
    configuration = interface.properties["ipConfigurations"][0]["properties"]
    subnet = store.part(configuration["subnet"]["id"])
    assert subnet
    space = store[kinds.top_of(subnet["id"])].properties["addressSpace"]["addressPrefixes"]
    is_routed = _reaches_internet(store, subnet)
    return Machine(
        id=item.properties["vmId"],
        name=profile["computerName"],
        running=item.private["power"] == "running",
        private_address=configuration["privateIPAddress"],
        public_address=_public_address(store, configuration.get("publicIPAddress")),
        subnet=str(range_of(subnet)),
        network=space[0],
        user=profile["adminUsername"],
        keys=[key["keyData"] for key in profile["linuxConfiguration"]["ssh"]["publicKeys"]],
        user_data=item.private.get("customData", ""),
        gateway_route=is_routed,
        rules=firewall.inbound(store, interface, subnet, space),
        outbound_address=_nat_address(store, subnet) if is_routed else None,
    )


def _reaches_internet(store: Store, subnet: Json) -> bool:
    """Azure's own default route holds unless a route table replaces it."""
    table = dig(subnet, "properties", "routeTable", "id")
    routes = (
        [each["properties"] for each in store[str(table)].properties["routes"]] if table else []
    )
    return all(r["nextHopType"] == "Internet" for r in routes if r["addressPrefix"] == "0.0.0.0/0")


def _nat_address(store: Store, subnet: Json) -> str | None:
    gateway = dig(subnet, "properties", "natGateway", "id")
    addresses = store[str(gateway)].properties.get("publicIpAddresses", []) if gateway else []
    return _public_address(store, addresses[0]) if addresses else None


def _balancer(store: Store, item: Item, front_end: Json, machines: dict[str, Machine]) -> Balancer:
    listeners = []
    for rule in (each["properties"] for each in item.properties.get("loadBalancingRules", [])):
        if rule["frontendIPConfiguration"]["id"].lower() == front_end["id"].lower():
            probe = store.part(rule["probe"]["id"])
            assert probe
            members = store.users(rule["backendAddressPool"]["id"])
            targets = [
                machine.private_address
                for machine in (machines.get(member.id) for member in members)
                # A target whose rules shut the probe out never gets traffic.
                if machine
                and firewall.admits(
                    machine.rules, firewall.PROBE_SOURCE, probe["properties"]["port"]
                )
            ]
            port = rule["frontendPort"]
            listeners.append(Listener(port, rule.get("backendPort", port), targets))
    properties = front_end["properties"]
    public = _public_address(store, properties.get("publicIPAddress"))
    return Balancer(front_end["id"], public or properties["privateIPAddress"], listeners, True)
