"""Networks, and what must be gone before their parts can go."""

from collections.abc import Iterable
from ipaddress import ip_network
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from standins.aws import listing
from standins.aws.errors import Refused, over_quota
from standins.aws.query import Query
from standins.aws.region import Region, kind_of


def _refuse_if_used(id: str, users: Iterable[object]) -> None:
    if any(users):
        raise Refused("DependencyViolation", f"'{id}' has dependencies and cannot be deleted.")


def _interfaces(region: Region) -> list[Any]:
    """moto drops that of an instance as soon as it is told to terminate."""
    return [*region.ec2.enis.values(), *(it.nics[0] for it in region.instances())]


def create_vpc(region: Region, query: Query) -> Element:
    if len(region.ec2.vpcs) >= region.quotas[query.action]:
        raise over_quota(query.action)
    return region.forward(query)


def public_access(region: Region, query: Query) -> Element:
    answer = Element(f"{query.action}Response")
    options = SubElement(answer, "vpcBlockPublicAccessOptions")
    SubElement(options, "internetGatewayBlockMode").text = region.standing.public_access_block
    return answer


def delete_vpc(region: Region, query: Query) -> Element:
    id = region.ec2.get_vpc(query.params["VpcId"]).id
    groups = [it for it in region.groups() if it.vpc_id == id and it.name != "default"]
    _refuse_if_used(id, [region.gateway(id), *groups])
    return region.forward(query)


def delete_subnet(region: Region, query: Query) -> Element:
    id = region.ec2.get_subnet(query.params["SubnetId"]).id
    _refuse_if_used(id, (it.subnet_id == id for it in _interfaces(region)))
    subnets = (subnet for balancer in region.balancers() for subnet in balancer.subnets)
    _refuse_if_used(id, (getattr(it, "id", it) == id for it in subnets))
    answer = region.forward(query)
    for table in region.ec2.route_tables.values():
        table._associations = {key: it for key, it in table._associations.items() if it != id}
    return answer


def delete_group(region: Region, query: Query) -> Element:
    id = query.params.get("GroupId", "")
    _refuse_if_used(id, (group.id == id for it in _interfaces(region) for group in it.group_set))
    _refuse_if_used(id, (id in it.security_groups for it in region.balancers()))
    rules = (rule for it in region.groups() if it.id != id for rule in it.ingress_rules)
    _refuse_if_used(id, (rule.source_group.get("GroupId") == id for rule in rules))
    return region.forward(query)


def authorize(region: Region, query: Query) -> Element:
    for permission in query.params.get("IpPermissions", []):
        has_ports = {"FromPort", "ToPort"} <= set(permission)
        if permission.get("IpProtocol") in ("tcp", "udp", "icmp") and not has_ports:
            raise Refused("InvalidParameterValue", "Must specify both from and to ports.")
        for source in permission.get("IpRanges", []):
            if ip_network(source["CidrIp"], strict=False).version != 4:
                raise Refused(
                    "InvalidParameterValue", f"CIDR block {source['CidrIp']} is malformed"
                )
    return region.forward(query)


def create_gateway(region: Region, query: Query) -> Element:
    if len(region.ec2.internet_gateways) >= region.quotas[query.action]:
        raise over_quota(query.action)
    return region.forward(query)


def attach_gateway(region: Region, query: Query) -> Element:
    vpc_id, id = query.params["VpcId"], query.params["InternetGatewayId"]
    if (attached := region.gateway(vpc_id)) and attached.id != id:
        message = f"Network {vpc_id} already has an internet gateway attached"
        raise Refused("InvalidParameterValue", message)
    return region.forward(query)


def detach_gateway(region: Region, query: Query) -> Element:
    id = query.params["VpcId"]
    mapped = [it for it in _interfaces(region) if it.public_ip]
    mapped += [it for it in region.balancers() if it.scheme != "internal"]
    if any(it.vpc_id == id for it in mapped):
        message = f"Network {id} has some mapped public address(es). Please unmap them first."
        raise Refused("DependencyViolation", message)
    return region.forward(query)


def route(region: Region, query: Query) -> Element:
    table = region.ec2.get_route_table(query.params["RouteTableId"])
    if id := query.params.get("GatewayId"):
        if region.ec2.get_internet_gateway(id) is not region.gateway(table.vpc_id):
            message = f"route table {table.id} and gateway {id} belong to different networks"
            raise Refused("InvalidParameterValue", message)
    elif (id := query.params.get("NatGatewayId")) and not any(
        it.id == id and it.state in ("pending", "available") for it in region.nat_gateways()
    ):
        raise listing.not_found(id)
    return region.forward(query)


def associate_route_table(region: Region, query: Query) -> Element:
    id, subnet = query.params["RouteTableId"], query.params.get("SubnetId")
    others = (it for it in region.ec2.route_tables.values() if it.id != id)
    if any(subnet in it._associations.values() for it in others):
        message = f"the association for route table {id} conflicts with an existing association"
        raise Refused("Resource.AlreadyAssociated", message)
    return region.forward(query)


def tag(region: Region, query: Query) -> Element:
    """moto tags some things that do not exist."""
    ec2 = region.ec2
    known = {it.id for it in [*ec2.key_pairs.values(), *ec2.addresses, *region.nat_gateways()]}
    for id in query.params["Resources"]:
        if kind_of(id) in ("key-pair", "elastic-ip", "natgateway") and id not in known:
            raise listing.not_found(id)
    return region.forward(query)


def check_tags(query: Query) -> None:
    lists = [query.params, *query.params.get("TagSpecifications", [])]
    for tags in (it.get("Tags", []) for it in lists):
        keys = [tag.get("Key", "") for tag in tags]
        if len(set(keys)) < len(keys):
            raise Refused("InvalidParameterValue", "Duplicate tag key specified.")
        if any(not 0 < len(key) <= 128 or key.startswith("aws:") for key in keys):
            raise Refused("InvalidParameterValue", "A tag key is empty, reserved or too long.")
        if any(len(tag.get("Value", "")) > 256 for tag in tags):
            message = "Tag value exceeds the maximum length of 256 characters"
            raise Refused("InvalidParameterValue", message)
