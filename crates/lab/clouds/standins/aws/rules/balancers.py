"""Network load balancers."""

import re
import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from standins.aws import emulator
from standins.aws.errors import Refused
from standins.aws.query import Query
from standins.aws.region import Region


@dataclass
class Leg:
    """A balancer's interface in one subnet."""

    subnet: Any
    private_address: str
    public_address: str | None
    elastic_ip: Any


def check_name(name: str) -> None:
    if not re.fullmatch(r"(?!-|internal-)[A-Za-z0-9-]{1,32}(?<!-)", name):
        message = f"The name '{name}' must have up to 32 letters, digits and inner hyphens"
        raise Refused("ValidationError", message)


def _repeat(
    region: Region, query: Query, twins: Iterable[Any], duplicate: str, described: str
) -> Element | None:
    """A create succeeds again if its settings are the same."""
    for twin in twins:
        if twin.settings != query.params:
            raise Refused(duplicate, "One with the same name but other settings exists")
        action = f"Describe{described}s"
        form = {"Action": action, "Version": "2015-12-01", f"{described}Arns.member.1": twin.arn}
        answer = region.forward(Query("elbv2", action, form, {}))
        for element in answer.iter():
            element.tag = element.tag.replace(action, query.action)
        return answer
    return None


def create(region: Region, query: Query) -> Element:
    params, balancers = query.params, region.elbv2.load_balancers
    check_name(params["Name"])
    twins = (it for it in balancers.values() if it.name == params["Name"])
    if (
        again := _repeat(region, query, twins, "DuplicateLoadBalancerName", "LoadBalancer")
    ) is not None:
        return again
    is_public = params.get("Scheme") != "internal"
    mappings = params.get("SubnetMappings") or [
        {"SubnetId": it} for it in params.get("Subnets", [])
    ]
    subnets = checked_subnets(region, [it["SubnetId"] for it in mappings], is_public)
    if not all(map(region.ec2.get_security_group_from_id, params.get("SecurityGroups", []))):
        raise Refused("InvalidSecurityGroup", "One or more security groups are invalid")
    elastic_ips = [_elastic_ip(region, it.get("AllocationId")) for it in mappings]

    query.form.setdefault("Scheme", "internet-facing")
    answer = region.forward(query)
    balancer = balancers[answer.findtext(".//LoadBalancerArn")]
    balancer.settings = params
    add_legs(region, balancer, answer, zip(subnets, elastic_ips, strict=True), is_public)
    return answer


def checked_subnets(region: Region, ids: list[str], is_public: bool) -> list[Any]:
    known = {subnet.id: subnet for subnet in region.subnets()}
    if not ids or any(id not in known for id in ids):
        raise Refused("SubnetNotFound", "One or more subnets are not valid")
    subnets = [known[id] for id in ids]
    if len({it.availability_zone for it in subnets}) < len(subnets):
        message = "A load balancer cannot be attached to multiple subnets in the same zone"
        raise Refused("InvalidConfigurationRequest", message)
    if is_public and not region.gateway(subnets[0].vpc_id):
        raise Refused("InvalidSubnet", f"VPC {subnets[0].vpc_id} has no internet gateway")
    return subnets


def add_legs(
    region: Region,
    balancer: Any,
    answer: Element,
    places: Iterable[tuple[Any, Any]],
    is_public: bool,
) -> None:
    """`places` are subnets, each with its elastic address or None."""
    balancer.legs = []
    for subnet, elastic_ip in places:
        address = emulator.next_public_address() if is_public else None
        if elastic_ip:
            address = elastic_ip.public_ip
            elastic_ip.association_id = elastic_ip.id.replace("eipalloc", "eipassoc")
        private = subnet.get_available_subnet_ip(balancer)
        balancer.legs.append(Leg(subnet, private, address, elastic_ip))
    # A name that no resolver but the harness's knows.
    balancer.dns_name = f"{balancer.name}-{secrets.token_hex(8)}.elb.{region.name}.invalid"
    for name in answer.iter("DNSName"):
        name.text = balancer.dns_name


def _elastic_ip(region: Region, id: str | None) -> Any:
    found = next((it for it in region.ec2.addresses if it.id == id), None)
    if id and not found:
        raise Refused("AllocationIdNotFound", f"The allocation ID '{id}' does not exist")
    if found and found.association_id:
        raise Refused("ResourceInUse", "The allocation IDs are not available for use")
    return found


def delete(region: Region, query: Query) -> Element:
    balancer = region.elbv2.load_balancers.get(query.params["LoadBalancerArn"])
    answer = region.forward(query)

    def finish() -> None:
        region.fading_balancers.remove(balancer)
        for leg in balancer.legs:
            if leg.elastic_ip:
                leg.elastic_ip.association_id = None

    if balancer:
        for group in region.elbv2.target_groups.values():
            group.load_balancer_arns = [it for it in group.load_balancer_arns if it != balancer.arn]
        region.fading_balancers.append(balancer)
        region.later(balancer.arn, "DescribeNetworkInterfaces", finish)
    return answer


def set_groups(region: Region, query: Query) -> Element:
    balancer = region.elbv2.load_balancers.get(query.params["LoadBalancerArn"])
    if balancer and balancer.type == "network" and not balancer.security_groups:
        message = "A Network Load Balancer that was created with no security group cannot get one"
        raise Refused("InvalidConfigurationRequest", message)
    return region.forward(query)


def create_target_group(region: Region, query: Query) -> Element:
    groups = region.elbv2.target_groups
    check_name(query.params["Name"])
    twins = (it for it in groups.values() if it.name == query.params["Name"])
    answer = _repeat(region, query, twins, "DuplicateTargetGroupName", "TargetGroup")
    if answer is None:
        answer = region.forward(query)
        groups[answer.findtext(".//TargetGroupArn")].settings = query.params
    return answer


def create_listener(region: Region, query: Query) -> Element:
    balancer = region.elbv2.load_balancers.get(query.params["LoadBalancerArn"])
    listeners = balancer.listeners if balancer else {}
    twins = (it for it in listeners.values() if it.settings["Port"] == query.params.get("Port"))
    answer = _repeat(region, query, twins, "DuplicateListener", "Listener")
    if answer is None:
        answer = region.forward(query)
        listeners[answer.findtext(".//ListenerArn")].settings = query.params
    return answer


def register(region: Region, query: Query) -> Element:
    group = region.elbv2.target_groups.get(query.params["TargetGroupArn"])
    if group and group.target_type == "instance":
        fit = {
            it.id for it in region.instances() if (it.state, it.vpc_id) == ("running", group.vpc_id)
        }
        if strays := [it["Id"] for it in query.params["Targets"] if it["Id"] not in fit]:
            message = f"The following targets are not in a running state: {strays}"
            raise Refused("InvalidTarget", message)
    return region.forward(query)


def describe_tags(region: Region, query: Query) -> Element:
    if len(query.params["ResourceArns"]) > 20:
        raise Refused("ValidationError", "No more than 20 resources can be described at a time")
    while region.listed_once_more:
        region.elbv2.delete_load_balancer(region.listed_once_more.pop().arn)
    return region.forward(query)
