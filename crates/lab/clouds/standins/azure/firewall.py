"""Network security groups: which rules Azure accepts, and what they let in."""

import re
from ipaddress import IPv4Network, ip_network
from itertools import pairwise

from standins.azure import kinds
from standins.azure.errors import Json, Refused, require
from standins.azure.store import Item, Store, Write
from standins.world import Rule

PROBE_SOURCE = "168.63.129.16/32"
_ANYWHERE = "0.0.0.0/0"
_SERVICE_TAGS = ("*", "Internet", "VirtualNetwork", "AzureLoadBalancer")
_MOST_RULES, _MOST_PREFIXES = 1000, 4000


def check_group(write: Write) -> None:
    rules = [
        rule.get("properties", {}) for rule in write.properties.setdefault("securityRules", [])
    ]
    require(len(rules) <= _MOST_RULES, "SecurityRulesLimitReached", "Too many rules.")
    for rule in rules:
        _check_rule(write, rule)
    require(
        len({(rule["direction"], rule["priority"]) for rule in rules}) == len(rules),
        "SecurityRuleConflict",
        "Rules cannot have the same Priority and Direction.",
    )
    sources = sum(len(_either(rule, "sourceAddressPrefix")) for rule in rules)
    require(sources <= _MOST_PREFIXES, "TooManySourceAddressPrefixes", "Too many prefixes.")


def _check_rule(write: Write, rule: Json) -> None:
    require(rule, "SecurityRuleParametersMissing", "A rule has no properties.")
    priority = rule["priority"]
    require(100 <= priority <= 4096, "SecurityRuleInvalidPriority", f"{priority}: use 100-4096.")
    is_short = len(rule.get("description", "")) <= 140
    require(is_short, "SecurityRuleDescriptionTooLong", "At most 140 characters are allowed.")
    for side in ("source", "destination"):
        groups = f"{side}ApplicationSecurityGroups"
        _exactly_one(rule, f"{side}AddressPrefix", f"{side}AddressPrefixes", groups)
        _exactly_one(rule, f"{side}PortRange", f"{side}PortRanges")
        for group in rule.get(groups, []):
            write.link(group, kinds.APPLICATION_GROUP.type, "joinNetworkSecurityRule")
        if rule.get(f"{side}AddressPrefix") not in _SERVICE_TAGS:
            _check_prefixes(_either(rule, f"{side}AddressPrefix"))
        if rule.get(f"{side}PortRange") != "*":
            is_valid = all(map(_port_range, _either(rule, f"{side}PortRange")))
            require(is_valid, "SecurityRuleInvalidPortRange", "A port range is invalid.")


def _exactly_one(rule: Json, *fields: str) -> None:
    given = [field for field in fields if rule.get(field)]
    require(len(given) == 1, "SecurityRuleParametersMissing", f"Give exactly one of {fields}.")


def _check_prefixes(prefixes: list[str]) -> None:
    try:
        ranges = [ip_network(prefix) for prefix in prefixes]
    except ValueError as error:
        raise Refused("SecurityRuleInvalidAddressPrefix", str(error)) from None
    is_one_family = len({each.version for each in ranges}) <= 1
    require(is_one_family, "ResourceCannotContainAddressPrefixesFromDifferentAddressFamilies", "")
    ranges.sort()
    for first, second in pairwise(ranges):
        require(
            not first.overlaps(second),
            "OverlappingSubnetsNotPermittedInSecurityRule",
            f"The prefixes {first} and {second} of a security rule overlap.",
        )


def _either(rule: Json, singular: str) -> list[str]:
    plural = singular + ("es" if singular.endswith("x") else "s")
    return [rule[singular]] if rule.get(singular) else list(rule.get(plural, []))


def _port_range(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"(\d+)(?:-(\d+))?", text)
    ports = (int(match[1]), int(match[2] or match[1])) if match else None
    return ports if ports and ports[0] <= ports[1] <= 65535 else None


def inbound(store: Store, interface: Item, subnet: Json, space: list[str]) -> list[Rule]:
    """What both the subnet's group and the interface's let in."""
    holders = (subnet["properties"], interface.properties)
    groups = [
        store[h["networkSecurityGroup"]["id"]] for h in holders if "networkSecurityGroup" in h
    ]
    lists = [_rules(store, group, interface, space) for group in groups]
    if len(lists) == 2:
        return [rule for outer in lists[0] for rule in _then(outer, lists[1])]
    # With no group at all, a Standard public address is closed and the network is open.
    return lists[0] if lists else [Rule(True, "any", [*space, PROBE_SOURCE])]


def _rules(store: Store, group: Item, interface: Item, space: list[str]) -> list[Rule]:
    own = IPv4Network(_configuration(interface)["privateIPAddress"])
    given = (rule["properties"] for rule in group.properties["securityRules"])
    rules = []
    for rule in sorted(given, key=lambda rule: rule["priority"]):
        protocol = {"*": "any"}.get(rule["protocol"], rule["protocol"].lower())
        destinations = _ranges(store, rule, "destination", space)
        # Clients pick their own port, so a rule for certain source ports admits nobody.
        if (
            rule["direction"] == "Inbound"
            and rule.get("sourcePortRange") == "*"
            and protocol in ("tcp", "udp", "icmp", "any")
            and any(own.subnet_of(IPv4Network(each)) for each in destinations)
            and (sources := _ranges(store, rule, "source", space))
        ):
            for ports in _either(rule, "destinationPortRange"):
                allow = rule["access"] == "Allow"
                rules.append(Rule(allow, protocol, sources, _port_range(ports)))  # type: ignore[arg-type]
    return [*rules, Rule(True, "any", [*space, PROBE_SOURCE]), Rule(False, "any", [_ANYWHERE])]


def _configuration(interface: Item) -> Json:
    return interface.properties["ipConfigurations"][0]["properties"]  # type: ignore[no-any-return]


def _ranges(store: Store, rule: Json, side: str, space: list[str]) -> list[str]:
    if groups := rule.get(f"{side}ApplicationSecurityGroups"):
        members = (each for group in groups for each in store.users(group["id"], kinds.INTERFACE))
        return [_configuration(member)["privateIPAddress"] + "/32" for member in members]
    match _either(rule, f"{side}AddressPrefix"):
        case ["*"]:
            return [_ANYWHERE]
        case ["VirtualNetwork"]:
            return [*space, PROBE_SOURCE]
        case ["AzureLoadBalancer"]:
            return [PROBE_SOURCE]
        case ["Internet"]:
            outside = [IPv4Network(_ANYWHERE)]
            for inside in map(IPv4Network, space):
                (around,) = (each for each in outside if inside.subnet_of(each))
                outside.remove(around)
                outside += around.address_exclude(inside)
            return [str(each) for each in sorted(outside)]
        case prefixes:
            return [str(each) for each in map(ip_network, prefixes) if each.version == 4]


def _then(outer: Rule, inner_rules: list[Rule]) -> list[Rule]:
    """What `outer` allows must still pass the inner rules."""
    if not outer.allow:
        return [outer]
    rules = []
    for inner in inner_rules:
        protocols = {outer.protocol, inner.protocol} - {"any"}
        pairs = ((IPv4Network(a), IPv4Network(b)) for a in outer.sources for b in inner.sources)
        sources = [str(a if a.subnet_of(b) else b) for a, b in pairs if a.overlaps(b)]
        limits = [ports for ports in (outer.ports, inner.ports) if ports]
        ports = (max(p[0] for p in limits), min(p[1] for p in limits)) if limits else None
        if sources and len(protocols) <= 1 and (ports is None or ports[0] <= ports[1]):
            rules.append(Rule(inner.allow, protocols.pop() if protocols else "any", sources, ports))
    return rules


def admits(rules: list[Rule], source: str, port: int) -> bool:
    for rule in rules:
        if (
            rule.protocol in ("tcp", "any")
            and (rule.ports is None or rule.ports[0] <= port <= rule.ports[1])
            and any(IPv4Network(source).subnet_of(IPv4Network(each)) for each in rule.sources)
        ):
            return rule.allow
    return False
