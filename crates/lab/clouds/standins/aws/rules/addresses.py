"""Elastic IPs, and the NAT gateways that hold them."""

from typing import Any
from xml.etree.ElementTree import Element

from standins.aws.errors import Refused, over_quota
from standins.aws.query import Query
from standins.aws.region import Region


def allocate(region: Region, query: Query) -> Element:
    if len(region.ec2.addresses) >= region.quotas[query.action]:
        raise over_quota(query.action)
    query.form.setdefault("Domain", "vpc")
    return region.forward(query)


def require_gateway(region: Region, vpc_id: str) -> None:
    if not region.gateway(vpc_id):
        message = f"Network {vpc_id} is not attached to any internet gateway"
        raise Refused("Gateway.NotAttached", message)


def unmap(region: Region, interface: Any) -> None:
    for address in region.ec2.addresses:
        if address.eni is interface:
            address.eni = address.instance = address.association_id = None
    interface.public_ip = None


def associate(region: Region, query: Query) -> Element:
    if "InstanceId" in query.params:
        instance = region.ec2.get_instance(query.params["InstanceId"])
        if instance.state not in ("running", "stopped"):
            message = f"The {instance.state} instance '{instance.id}' is not in a valid state."
            raise Refused("InvalidInstanceID", message)
        interface = instance.nics[0]
    else:
        interface = region.ec2.get_network_interface(query.params.get("NetworkInterfaceId"))
    require_gateway(region, interface.vpc_id)
    (address,) = region.ec2.address_by_allocation([query.params.get("AllocationId")])
    if address.association_id and address.eni is not interface:
        if not query.params.get("AllowReassociation", True) or not address.instance:
            raise Refused("Resource.AlreadyAssociated", f"{address.id} is already associated")
        unmap(region, address.eni)
    unmap(region, interface)
    answer = region.forward(query)
    address.instance = interface.instance
    return answer


def release(region: Region, query: Query) -> Element:
    (address,) = region.ec2.address_by_allocation([query.params.get("AllocationId")])
    if address.association_id:
        raise Refused("InvalidIPAddress.InUse", f"Address {address.public_ip} is in use.")
    return region.forward(query)


def create_nat_gateway(region: Region, query: Query) -> Element:
    """AWS accepts one that cannot work, and fails it later."""
    subnet = region.ec2.get_subnet(query.params.get("SubnetId"))
    (address,) = region.ec2.address_by_allocation([query.params.get("AllocationId")])
    if address.association_id:
        raise Refused("Resource.AlreadyAssociated", f"{address.id} is already associated")
    query.form.setdefault("ConnectivityType", "public")
    answer = region.forward(query)
    gateway = region.ec2.nat_gateways[answer.findtext(".//natGatewayId")]
    gateway.state = "pending"
    for state in answer.iter("state"):
        state.text = "pending"

    def finish() -> None:
        gateway.state = "available"
        if not region.gateway(subnet.vpc_id):
            gateway.failure_code = "Gateway.NotAttached"
            gateway.failure_message = f"Network {subnet.vpc_id} has no Internet gateway attached"
            _end(region, gateway, "failed")

    region.later(gateway.id, "DescribeNatGateways", finish)
    return answer


def delete_nat_gateway(region: Region, query: Query) -> Element:
    gateway = region.ec2.nat_gateways.get(query.params["NatGatewayId"])
    if not gateway or gateway.state == "deleted":
        message = f"The Nat Gateway {query.params['NatGatewayId']} was not found"
        raise Refused("NatGatewayNotFound", message)
    answer = region.forward(query)
    gateway.state = "deleting"
    region.later(gateway.id, "DescribeNatGateways", lambda: _end(region, gateway, "deleted"))
    return answer


def _end(region: Region, gateway: Any, state: str) -> None:
    gateway.state = state
    if interface := region.ec2.enis.pop(gateway.address_set[0]["networkInterfaceId"], None):
        unmap(region, interface)
