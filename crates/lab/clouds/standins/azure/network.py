"""Azure's rules for networks, addresses, interfaces, gateways and load balancers."""

from ipaddress import IPv4Address, IPv4Network
from itertools import combinations

from standins.azure import kinds
from standins.azure.errors import Json, Refused, require
from standins.azure.store import Item, Store, Write, dig, parts_of
from standins.world import public_address

_POOL = "Microsoft.Network/loadBalancers/backendAddressPools"


def check_network(write: Write) -> None:
    prefixes = write.properties.get("addressSpace", {}).get("addressPrefixes", [])
    require(prefixes, "VirtualNetworkMustHaveAddressSpace", "The address space is empty.")
    space = [_range(prefix) for prefix in prefixes]
    # A PUT replaces, so one without subnets drops them all.
    subnets = write.properties.setdefault("subnets", [])
    for subnet in subnets:
        _check_subnet(write, subnet, space)
    for first, second in combinations(subnets, 2):
        require(
            not range_of(first).overlaps(range_of(second)),
            "NetcfgSubnetRangesOverlap",
            f"Subnet '{first['name']}' overlaps subnet '{second['name']}'.",
        )
    _keep_used_parts(write, "InUseSubnetCannotBeDeleted")


def _check_subnet(write: Write, subnet: Json, space: list[IPv4Network]) -> None:
    properties, own = subnet.setdefault("properties", {}), range_of(subnet)
    require(own.prefixlen <= 29, "NetcfgInvalidSubnet", f"{own} is smaller than a /29.")
    require(
        any(own.subnet_of(each) for each in space),
        "NetcfgSubnetRangeOutsideVnet",
        f"Subnet '{subnet['name']}' is outside the range of its virtual network.",
    )
    old = write.store.part(subnet["id"])
    is_moved = old and range_of(old) != own and write.store.users(subnet["id"])
    require(not is_moved, "InUseSubnetCannotBeUpdated", f"Subnet {subnet['name']} is in use.")
    properties.setdefault("defaultOutboundAccess", False)
    for key, kind in (
        ("networkSecurityGroup", kinds.SECURITY_GROUP),
        ("natGateway", kinds.NAT_GATEWAY),
        ("routeTable", kinds.ROUTE_TABLE),
    ):
        if key in properties:
            write.link(properties[key], kind.type)


def range_of(subnet: Json) -> IPv4Network:
    properties = subnet.get("properties", {})
    return _range(properties.get("addressPrefix") or properties.get("addressPrefixes", [""])[0])


def _range(text: str) -> IPv4Network:
    try:
        return IPv4Network(text)
    except ValueError as error:
        raise Refused("InvalidCIDRNotation", f"The address prefix is invalid: {error}") from None


def _keep_used_parts(write: Write, code: str) -> None:
    kept = {part["id"].lower() for part in parts_of(write.body)}
    for part in parts_of(write.old.body) if write.old else ():
        if part["id"].lower() not in kept and (users := write.store.users(part["id"])):
            raise Refused(code, f"{part['name']} is in use by {users[0].id}.")


def check_address(write: Write) -> None:
    store = write.store
    require(
        dig(write.body, "sku", "name") in ("Standard", "StandardV2"),
        "IPv4BasicSkuPublicIpCountLimitReached",
        "Cannot create more than 0 IPv4 Basic SKU public IP addresses in this region.",
    )
    require(
        write.properties.get("publicIPAllocationMethod") == "Static",
        "StandardSkuPublicIPAddressesMustBeStatic",
        "Standard sku public IP addresses must have AllocationMethod set to Static.",
    )
    write.keeps("zones")
    if write.old:
        write.properties["ipAddress"] = write.old.properties.get("ipAddress")
        return
    require(
        len(store.all(kinds.ADDRESS)) < store.limits.addresses,
        "PublicIPCountLimitReached",
        f"Cannot create more than {store.limits.addresses} public IP addresses for this "
        "subscription in this region.",
    )

    def assign(item: Item) -> None:
        item.properties["ipAddress"] = public_address(store.addresses_given)
        store.addresses_given += 1

    write.on_finish = assign


def _take_address(write: Write, reference: Json) -> None:
    write.link(reference, kinds.ADDRESS.type)
    for user in write.store.users(reference["id"]):
        message = f"Public IP address {reference['id']} is already allocated to {user.id}."
        require(user is write.old, "PublicIPAddressInUse", message)


def check_nat_gateway(write: Write) -> None:
    is_standard = dig(write.body, "sku", "name") == "Standard"
    require(is_standard, "NatGatewaySkuNotSupported", "Standard addresses need the Standard SKU.")
    for reference in write.properties.get("publicIpAddresses", []):
        _take_address(write, reference)


def check_interface(write: Write) -> None:
    configurations = write.properties.get("ipConfigurations", [])
    require(configurations, "NetworkInterfaceMustHaveIpConfiguration", "No IP configuration.")
    if "networkSecurityGroup" in write.properties:
        write.link(write.properties["networkSecurityGroup"], kinds.SECURITY_GROUP.type)
    for configuration in configurations:
        properties = configuration.get("properties", {})
        require("subnet" in properties, "SubnetIsRequired", "An IP configuration needs a subnet.")
        _place(write, configuration)
        if "publicIPAddress" in properties:
            _take_address(write, properties["publicIPAddress"])
        for group in properties.get("applicationSecurityGroups", []):
            write.link(group, kinds.APPLICATION_GROUP.type, "joinIpConfiguration")
        pools = properties.get("loadBalancerBackendAddressPools", [])
        for pool in pools:
            write.link(pool, _POOL)
        balancers = {kinds.top_of(pool["id"]).lower() for pool in pools}
        require(
            len({_is_public(write.store[id].body) for id in balancers}) == len(balancers),
            "NetworkInterfaceUsesMultipleLoadBalancersOfSameType",
            f"{write.id} references more than one load balancer of the same type.",
        )


def _place(write: Write, configuration: Json) -> None:
    """Gives an interface or a front end its address in a subnet."""
    properties = configuration["properties"]
    subnet = write.link(properties["subnet"], kinds.SUBNET.type)
    require(
        not subnet["properties"].get("delegations"),
        "SubnetIsDelegated",
        f"Subnet {subnet['id']} is delegated to a service, so it cannot hold {write.id}.",
    )
    own, leases = range_of(subnet), write.store.leases[subnet["id"].lower()]
    if properties.setdefault("privateIPAllocationMethod", "Dynamic") == "Static":
        address = _static_address(properties.get("privateIPAddress", ""), own)
        is_free = leases.get(address) in (None, write.id.lower())
        require(is_free, "PrivateIPAddressInUse", f"{address} is already allocated.")
    else:
        before = dig(write.store.part(configuration["id"]), "properties", "privateIPAddress")
        usable = (str(own[index]) for index in range(4, own.num_addresses - 1))
        address = str(before or next((each for each in usable if each not in leases), ""))
        require(address, "SubnetIsFull", f"Subnet {subnet['name']} ({own}) has no free address.")
    properties["privateIPAddress"] = address
    write.leases.append((subnet["id"].lower(), address))


def _static_address(text: str, own: IPv4Network) -> str:
    try:
        address = IPv4Address(text)
    except ValueError as error:
        raise Refused("PrivateIPAddressMissing", str(error)) from None
    require(address in own, "PrivateIPAddressNotInSubnet", f"{address} is not in {own}.")
    is_usable = own[3] < address < own[-1]
    require(is_usable, "PrivateIPAddressInReservedRange", f"{address} is reserved in {own}.")
    return text


def _is_public(balancer: Json) -> bool:
    front_ends = balancer["properties"]["frontendIPConfigurations"]
    return any("publicIPAddress" in each["properties"] for each in front_ends)


def check_balancer(write: Write) -> None:
    is_standard = dig(write.body, "sku", "name") == "Standard"
    require(is_standard, "BasicSkuLoadBalancerRetired", "Basic load balancers are retired.")
    for front_end in write.properties.setdefault("frontendIPConfigurations", []):
        properties = front_end.setdefault("properties", {})
        require(
            ("publicIPAddress" in properties) != ("subnet" in properties),
            "FrontendIPConfigurationHasNoSubnetOrPublicIP",
            "A front end needs either a subnet or a public address.",
        )
        if "subnet" in properties:
            _place(write, front_end)
        else:
            _take_address(write, properties["publicIPAddress"])
    own = {part["id"].lower() for part in parts_of(write.body)}
    for rule in write.properties.get("loadBalancingRules", []):
        for key in ("frontendIPConfiguration", "backendAddressPool", "probe"):
            id = str(dig(rule, "properties", key, "id"))
            message = f"The {key} {id} of rule {rule['name']} was not found."
            require(id.lower() in own, "InvalidResourceReference", message)
    for probe in write.properties.get("probes", []):
        properties = probe["properties"]
        require(
            (properties["protocol"] == "Tcp") != ("requestPath" in properties),
            "ProbeRequestPathIsInvalid",
            "An HTTP probe needs a request path, and a TCP probe must have none.",
        )
        is_slow_enough = properties.get("intervalInSeconds", 15) >= 5
        require(is_slow_enough, "ProbeIntervalIsOutOfRange", "The least interval is 5 seconds.")
    _keep_used_parts(write, "LoadBalancerBackendAddressPoolInUse")


_IN_USE = {
    kinds.VIRTUAL_NETWORK: "InUseSubnetCannotBeDeleted",
    kinds.SECURITY_GROUP: "InUseNetworkSecurityGroupCannotBeDeleted",
    kinds.APPLICATION_GROUP: "ApplicationSecurityGroupInUseCannotBeDeleted",
    kinds.ADDRESS: "PublicIPAddressCannotBeDeleted",
    kinds.NAT_GATEWAY: "CannotDeleteNatGatewayAssociatedToSubnet",
    kinds.ROUTE_TABLE: "InUseRouteTableCannotBeDeleted",
    kinds.INTERFACE: "NicInUse",
}


def check_removal(store: Store, item: Item) -> None:
    if item.kind in _IN_USE and (users := store.users(item.id)):
        users[0].is_busy()
        raise Refused(_IN_USE[item.kind], f"{item.id} is in use by {users[0].id}.")
    if item.private.get("reserved", 0) > 0:
        item.private["reserved"] -= 1
        message = "Nic(s) in request is reserved for another Virtual Machine for 180 seconds."
        raise Refused("NicReservedForAnotherVm", message)


def empty_pools(store: Store, balancer: Item) -> None:
    """Interfaces do not hold a load balancer back: they leave its pools when it goes."""
    prefix = balancer.id.lower() + "/"
    for interface in store.users(balancer.id, kinds.INTERFACE):
        for configuration in interface.properties["ipConfigurations"]:
            pools = configuration["properties"].get("loadBalancerBackendAddressPools", [])
            pools[:] = [pool for pool in pools if not pool["id"].lower().startswith(prefix)]
        store.save(
            interface, {id for id in interface.references if not f"{id}/".startswith(prefix)}
        )
