"""A region's classic balancers, for the node harness."""

from collections.abc import Iterator

from standins.aws.region import Region
from standins.aws.topology import _reaches_gateway, _rules
from standins.world import Balancer, Listener


def balancers(region: Region) -> Iterator[Balancer]:
    """Each is a proxy, so its targets never see the client."""
    for balancer in region.elb.load_balancers.values():
        groups = [region.ec2.get_security_group_from_id(id) for id in balancer.security_groups]
        # moto spells its one key in two ways.
        crosses = True in balancer.attributes["cross_zone_load_balancing"].values()
        # One that was seeded has none.
        for leg in getattr(balancer, "legs", []):
            zones = balancer.availability_zones if crosses else [leg.subnet.availability_zone]
            targets = [
                it.private_ip
                for it in region.instances()
                if it.id in balancer.instance_ids and it.availability_zone in zones
            ]
            yield Balancer(
                id=f"{balancer.name}/{leg.subnet.id}",
                address=leg.public_address or leg.private_address,
                listeners=[
                    Listener(int(it.load_balancer_port), int(it.instance_port), targets)
                    for it in balancer.listeners
                ],
                gateway_route=_reaches_gateway(region, leg.subnet),
                rules=_rules(region, groups),
                dns_name=balancer.dns_name,
                source_address=leg.private_address,
            )
