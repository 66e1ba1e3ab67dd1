"""A region's machines and balancers, for the node harness."""

import base64
from collections.abc import Iterable, Iterator
from typing import Any

from standins.aws import images
from standins.aws.region import Region
from standins.world import Balancer, Listener, Machine, Rule


def machines(region: Region) -> Iterator[Machine]:
    for instance in region.instances():
        interface = instance.nics[0]
        key = region.public_keys.get(instance.key_name)
        yield Machine(
            id=instance.id,
            name=instance.private_dns_name.partition(".")[0],
            running=instance.state in ("pending", "running"),
            private_address=instance.private_ip,
            public_address=instance.public_ip,
            subnet=interface.subnet.cidr_block,
            network=region.ec2.get_vpc(instance.vpc_id).cidr_block,
            user=images.login_user(region.ec2.amis[instance.image_id]),
            keys=[key] if key else [],
            user_data=base64.b64decode(str(instance.user_data or "")).decode(),
            gateway_route=_reaches_gateway(region, interface.subnet),
            rules=_rules(region, interface.group_set),
            outbound_address=_outbound_address(region, interface.subnet),
        )


def balancers(region: Region) -> Iterator[Balancer]:
    for balancer in region.elbv2.load_balancers.values():
        groups = [region.ec2.get_security_group_from_id(id) for id in balancer.security_groups]
        for leg in balancer.legs:
            pairs = [(it, _target_group(region, it)) for it in balancer.listeners.values()]
            preserves = all(_preserves_client(group) for _, group in pairs)
            yield Balancer(
                id=f"{balancer.arn}/{leg.subnet.id}",
                address=leg.public_address or leg.private_address,
                listeners=[
                    Listener(int(it.port), int(group.port), _targets(region, balancer, leg, group))
                    for it, group in pairs
                ],
                gateway_route=_reaches_gateway(region, leg.subnet),
                rules=_rules(region, groups) if groups else None,
                dns_name=balancer.dns_name,
                source_address=None if preserves else leg.private_address,
            )


def _target_group(region: Region, listener: Any) -> Any:
    (action,) = listener.settings["DefaultActions"]
    arn = (
        action.get("TargetGroupArn") or action["ForwardConfig"]["TargetGroups"][0]["TargetGroupArn"]
    )
    return region.elbv2.target_groups[arn]


def _preserves_client(group: Any) -> bool:
    default = str(group.target_type == "instance")
    return str(group.attributes.get("preserve_client_ip.enabled", default)).lower() == "true"


def _targets(region: Region, balancer: Any, leg: Any, group: Any) -> list[str]:
    """A leg serves its own zone, or with cross-zone balancing every zone that has a leg."""
    crosses = "true" in (
        balancer.attrs.get("load_balancing.cross_zone.enabled"),
        group.attributes.get("load_balancing.cross_zone.enabled"),
    )
    zones = {it.subnet.availability_zone for it in (balancer.legs if crosses else [leg])}
    return [
        it.private_ip
        for it in region.instances()
        if {it.id, it.private_ip} & set(group.targets) and it.availability_zone in zones
    ]


def _default_route(region: Region, subnet: Any) -> Any:
    tables = [it for it in region.ec2.route_tables.values() if it.vpc_id == subnet.vpc_id]
    own = [it for it in tables if subnet.id in it._associations.values()]
    (table,) = own or [it for it in tables if it.main_association_id]
    routes = table._routes.values()
    return next((it for it in routes if it.destination_cidr_block == "0.0.0.0/0"), None)


def _reaches_gateway(region: Region, subnet: Any) -> bool:
    route = _default_route(region, subnet)
    return bool(route and route.gateway and route.gateway is region.gateway(subnet.vpc_id))


def _outbound_address(region: Region, subnet: Any) -> str | None:
    route = _default_route(region, subnet)
    gateway = route.nat_gateway if route else None
    if not gateway or gateway.state != "available":
        return None
    is_public = _reaches_gateway(region, region.ec2.get_subnet(gateway.subnet_id))
    return gateway.address_set[0]["publicIp"] if is_public else None


def _rules(region: Region, groups: Iterable[Any]) -> list[Rule]:
    rules = []
    for rule in (
        rule for group in sorted(groups, key=lambda it: it.id) for rule in group.ingress_rules
    ):
        protocol: Any = "any" if rule.ip_protocol == "-1" else rule.ip_protocol
        ports = (rule.from_port, rule.to_port) if protocol in ("tcp", "udp") else None
        source = rule.source_group.get("GroupId")
        sources = _members(region, source) if source else [rule.cidr_ipv4]
        if protocol in ("tcp", "udp", "icmp", "any") and any(sources):
            rules.append(Rule(True, protocol, sources, ports))
    return rules


def _members(region: Region, id: str) -> list[str]:
    """A group stands for its members' private addresses only."""
    addresses = [
        it.private_ip for it in region.instances() if any(g.id == id for g in it.nics[0].group_set)
    ]
    for balancer in region.balancers():
        if id in balancer.security_groups:
            addresses += [leg.private_address for leg in getattr(balancer, "legs", [])]
    return [f"{address}/32" for address in addresses]
