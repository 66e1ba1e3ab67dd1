"""Instances, their keys and their consoles."""

import base64
import binascii
import re
from ipaddress import IPv4Address
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from moto.ec2.models.instance_types import INSTANCE_TYPES

from standins.aws import listing
from standins.aws.errors import Refused
from standins.aws.query import Query
from standins.aws.region import Region
from standins.aws.rules.addresses import unmap

_CODES = {
    "pending": 0,
    "running": 16,
    "shutting-down": 32,
    "terminated": 48,
    "stopping": 64,
    "stopped": 80,
}


def run(region: Region, query: Query) -> Element:
    params = query.params
    if (params["MinCount"], params["MaxCount"]) != (1, 1):
        raise NotImplementedError("more than one instance in a call")
    _check_image(region, params)
    _check_user_data(params.get("UserData", ""))
    _check_network(region, params)
    _check_profile(region, params)
    _check_account(region, params)
    spot = params.get("InstanceMarketOptions", {}).get("SpotOptions", {})
    is_persistent = spot.get("SpotInstanceType") == "persistent"
    if is_persistent == (spot.get("InstanceInterruptionBehavior", "terminate") == "terminate"):
        message = "The request type does not go with this interruption behavior."
        raise Refused("InvalidParameterCombination", message)

    query.form.setdefault("HibernationOptions.Configured", "false")
    query.form.setdefault("MetadataOptions.HttpEndpoint", region.standing.metadata)
    answer = region.forward(query)
    instance = region.ec2.get_instance(answer.findtext("instancesSet/item/instanceId"))
    interface = instance.nics[0]
    instance.security_groups = list(interface.group_set)
    for tagged in params.get("TagSpecifications", []):
        if tagged["ResourceType"] == "network-interface":
            interface.add_tags({tag["Key"]: tag["Value"] for tag in tagged["Tags"]})
    asked = (params.get("NetworkInterfaces") or [{}])[0]
    interface.delete_on_termination = asked.get("DeleteOnTermination", True)
    if "AssociatePublicIpAddress" not in asked and interface.subnet.map_public_ip_on_launch:
        interface.public_ip_auto_assign = True
        interface.start()
    for mapping in params.get("BlockDeviceMappings", []):
        disk = instance.block_device_mapping[mapping["DeviceName"]]
        disk.delete_on_termination = mapping["Ebs"].get("DeleteOnTermination", True)
    if instance.lifecycle:
        instance.spot_instance_request_id = instance.id.replace("i-", "sir-")
    if is_persistent:
        region.spot_requests[instance.spot_instance_request_id] = instance.id
    _pass_through(region, instance, "pending", "running")
    return answer


def _check_account(region: Region, params: dict[str, Any]) -> None:
    account, name = region.standing, params.get("InstanceType", "")
    if account.unverified:
        account.unverified = False
        message = "Your request for accessing resources in this region is being validated."
        raise Refused("PendingVerification", message)
    if account.free_plan and not INSTANCE_TYPES.get(name, {}).get("FreeTierEligible"):
        message = "The specified instance type is not eligible for Free Tier."
        raise Refused("InvalidParameterCombination", message)
    _check_vcpus(region, name, "InstanceMarketOptions" in params)
    default = "enabled" if account.tags_in_metadata else "disabled"
    if params.get("MetadataOptions", {}).get("InstanceMetadataTags", default) == "enabled":
        for tag in (tag for it in params.get("TagSpecifications", []) for tag in it["Tags"]):
            if "/" in tag["Key"]:
                raise Refused("InvalidParameterValue", f"'{tag['Key']}' is not a valid tag key.")


def _check_vcpus(region: Region, name: str, is_spot: bool) -> None:
    def is_standard(name: str) -> bool:
        return bool(re.match(r"([acdhimrtz]|i[ms])\d", name))

    running = [
        it.instance_type
        for it in region.instances()
        if it.state in ("pending", "running")
        and (bool(it.lifecycle), is_standard(it.instance_type)) == (is_spot, is_standard(name))
    ]
    limit = region.standing.vcpus if is_standard(name) else region.standing.other_vcpus
    known = (INSTANCE_TYPES[it] for it in (*running, name) if it in INSTANCE_TYPES)
    if sum(it["VCpuInfo"]["DefaultVCpus"] for it in known) > limit:
        if is_spot:
            raise Refused("MaxSpotInstanceCountExceeded", "Max spot instance count exceeded")
        message = f"You have requested more vCPU capacity than your limit of {limit}."
        raise Refused("VcpuLimitExceeded", message)


def _check_image(region: Region, params: dict[str, Any]) -> None:
    image = region.ec2.amis.get(params.get("ImageId"))
    if not image:
        raise Refused("InvalidAMIID.NotFound", f"The image {params.get('ImageId')} does not exist")
    kind = INSTANCE_TYPES.get(params.get("InstanceType", ""))
    if kind and image.architecture not in kind["ProcessorInfo"]["SupportedArchitectures"]:
        message = f"The instance type does not match the AMI's architecture {image.architecture}."
        raise Refused("InvalidParameterValue", message)
    for mapping in params.get("BlockDeviceMappings", []):
        if mapping.get("DeviceName") != image.root_device_name:
            raise NotImplementedError("a disk other than the image's root device")
        if mapping.get("Ebs", {}).get("VolumeSize", 8) < 8:
            raise Refused("InvalidBlockDeviceMapping", "The volume is smaller than its snapshot.")


def _check_user_data(encoded: str) -> None:
    try:
        size = len(base64.b64decode(encoded, validate=True))
    except binascii.Error:
        raise Refused(
            "InvalidUserData.Malformed", "Invalid BASE64 encoding of user data."
        ) from None
    if size > 16384:
        raise Refused("InvalidParameterValue", "User data is limited to 16384 bytes")


def _check_network(region: Region, params: dict[str, Any]) -> None:
    interface = (params.get("NetworkInterfaces") or [params])[0]
    if interface is not params and {"SecurityGroupIds", "PrivateIpAddress"} & set(params):
        message = "Network interfaces and instance-level settings may not be specified together"
        raise Refused("InvalidParameterCombination", message)
    if "SubnetId" not in interface:
        return
    subnet = region.ec2.get_subnet(interface["SubnetId"])
    zone = params.get("Placement", {}).get("AvailabilityZone") or subnet.availability_zone
    if zone != subnet.availability_zone:
        raise Refused("InvalidParameterValue", f"Subnet '{subnet.id}' is not in the zone {zone}")
    for id in interface.get("Groups", []) + interface.get("SecurityGroupIds", []):
        group = region.ec2.get_security_group_from_id(id)
        if not group:
            raise listing.not_found(id)
        if group.vpc_id != subnet.vpc_id:
            raise Refused("InvalidParameter", f"{id} and {subnet.id} belong to different networks.")

    taken = {it.private_ip for it in region.instances() if it.subnet_id == subnet.id}
    if len(taken) >= subnet.cidr.num_addresses - 5:
        raise Refused("InsufficientFreeAddressesInSubnet", f"{subnet.id} has no free address.")
    address = interface.get("PrivateIpAddress")
    if address in taken:
        raise Refused("InvalidIPAddress.InUse", f"Address {address} is in use.")
    if address and not subnet.cidr[3] < IPv4Address(address) < subnet.cidr[-1]:
        raise Refused("InvalidParameterValue", f"Address {address} is reserved, or out of range.")


def _check_profile(region: Region, params: dict[str, Any]) -> None:
    if "IamInstanceProfile" not in params:
        return
    profile = region.profile(params["IamInstanceProfile"])
    if not profile or listing.is_unseen(region, profile.name):
        (field, name), *_ = params["IamInstanceProfile"].items()
        message = (
            f"Value ({name}) for parameter iamInstanceProfile.{field.lower()} is invalid. "
            f"Invalid IAM Instance Profile {'name' if field == 'Name' else 'ARN'}"
        )
        raise Refused("InvalidParameterValue", message)


def _set_state(instance: Any, state: str) -> None:
    instance.instance_state.name, instance.instance_state.code = state, _CODES[state]


def _pass_through(region: Region, instance: Any, first: str, last: str) -> None:
    def finish() -> None:
        _set_state(instance, last)
        if last == "terminated":
            unmap(region, instance.nics[0])

    # moto forgets an Elastic IP on an interface that had an automatic address.
    for address in region.ec2.addresses:
        if address.eni is instance.nics[0]:
            address.eni.public_ip = address.public_ip
    _set_state(instance, first)
    region.later(instance.id, "DescribeInstances", finish)


def _change(region: Region, query: Query, before: set[str], first: str, last: str) -> Element:
    """Those that are already on their way are left alone."""
    instances = [region.ec2.get_instance(id) for id in query.params["InstanceIds"]]
    for instance in instances:
        if instance.state not in {*before, first, last}:
            message = f"The instance '{instance.id}' is {instance.state}, so it cannot be {last}."
            raise Refused("IncorrectInstanceState", message)
    answer = Element(f"{query.action}Response")
    changed = SubElement(answer, "instancesSet")
    for instance in instances:
        if instance.state in before:
            form = {"Action": query.action, "Version": "2016-11-15", "InstanceId.1": instance.id}
            changed.extend(region.forward(Query("ec2", query.action, form, {})).iter("item"))
            _pass_through(region, instance, first, last)
    return answer


def start(region: Region, query: Query) -> Element:
    return _change(region, query, {"stopped"}, "pending", "running")


def stop(region: Region, query: Query) -> Element:
    for id in query.params["InstanceIds"]:
        if region.ec2.get_instance(id).lifecycle and id not in region.spot_requests.values():
            message = f"You can't stop the Spot Instance '{id}': its request is not persistent."
            raise Refused("UnsupportedOperation", message)
    return _change(region, query, {"running"}, "stopping", "stopped")


def terminate(region: Region, query: Query) -> Element:
    before = {"pending", "running", "stopping", "stopped"}
    return _change(region, query, before, "shutting-down", "terminated")


def describe_spot_requests(region: Region, query: Query) -> Element:
    answer = Element(f"{query.action}Response")
    listed = SubElement(answer, "spotInstanceRequestSet")
    for id in query.params["SpotInstanceRequestIds"]:
        is_persistent, item = id in region.spot_requests, SubElement(listed, "item")
        for name, text in {
            "spotInstanceRequestId": id,
            "instanceId": region.ec2.get_instance(id.replace("sir-", "i-")).id,
            "state": "active",
            "type": "persistent" if is_persistent else "one-time",
            "instanceInterruptionBehavior": "stop" if is_persistent else "terminate",
        }.items():
            SubElement(item, name).text = text
        SubElement(SubElement(item, "status"), "code").text = "fulfilled"
    return answer


def cancel_spot_requests(region: Region, query: Query) -> Element:
    for id in query.params["SpotInstanceRequestIds"]:
        region.spot_requests.pop(id, None)
    return Element("CancelSpotInstanceRequestsResponse")


def modify_metadata_options(region: Region, query: Query) -> Element:
    """moto forgets the options that are not sent."""
    options = region.ec2.get_instance(query.params["InstanceId"]).metadata_options
    query.form.setdefault("HttpTokens", options.http_tokens)
    query.form.setdefault("HttpEndpoint", options.http_endpoint)
    query.form.setdefault("HttpPutResponseHopLimit", str(options.http_put_response_hop_limit))
    return region.forward(query)


def console(region: Region, query: Query) -> Element:
    instance = region.ec2.get_instance(query.params["InstanceId"])
    is_xen = INSTANCE_TYPES.get(instance.instance_type, {}).get("Hypervisor") == "xen"
    if query.params.get("Latest") and is_xen:
        raise Refused("UnsupportedOperation", "The instance type does not support 'latest'.")
    answer = Element("GetConsoleOutputResponse")
    SubElement(answer, "instanceId").text = instance.id
    if text := region.consoles.get(instance.id):
        SubElement(answer, "output").text = base64.b64encode(text.encode()[-65536:]).decode()
    return answer


def import_key(region: Region, query: Query) -> Element:
    answer = region.forward(query)
    key = base64.b64decode(query.params["PublicKeyMaterial"]).decode()
    region.public_keys[query.params["KeyName"]] = key.strip()
    return answer


def delete_key(region: Region, query: Query) -> Element:
    """moto knows it by name only."""
    for key in region.ec2.key_pairs.values():
        if key.id == query.params.get("KeyPairId"):
            query.form["KeyName"] = key.key_name
    return region.forward(query)
