"""All that the API says of a region's resources, less what differs each time that they are made.

Two ways of making one cluster can be compared by it, line by line.
"""

import base64
import json
import re
from collections.abc import Iterator
from urllib.parse import unquote
from xml.etree.ElementTree import Element

import yaml

from standins.aws import holdings
from standins.aws.query import SERVICES, Query
from standins.aws.region import Region

_VERSIONS = {service: version for version, service in SERVICES.items()}
_EC2 = {
    "elastic-ip": ("DescribeAddresses", "AllocationId.1"),
    "instance": ("DescribeInstances", "InstanceId.1"),
    "internet-gateway": ("DescribeInternetGateways", "InternetGatewayId.1"),
    "natgateway": ("DescribeNatGateways", "NatGatewayId.1"),
    "route-table": ("DescribeRouteTables", "RouteTableId.1"),
    "security-group": ("DescribeSecurityGroups", "GroupId.1"),
    "subnet": ("DescribeSubnets", "SubnetId.1"),
    "volume": ("DescribeVolumes", "VolumeId.1"),
    "vpc": ("DescribeVpcs", "VpcId.1"),
}
# What AWS chooses, or must be unique in an account. Tags are listed apart.
_LEFT_OUT = re.compile(
    r"(?i)tags|tagSet|id|order|kmsKeyId|clientToken|.*(time|date|dnsname|ip|(ip|mac)address|IpAddressCount)"
    r"|(group|role|instanceProfile|loadBalancer|targetGroup)Name"
    r"|.*(association|attachment|request|reservation|networkInterface|role|profile)Id"
    r"|(listener|securityGroup|subnet|volume)Arn"
)
# A balancer's defaults, which moto shows only once they have been set.
_DEFAULTS = {
    ("access_logs.s3.enabled", "false"),
    ("dns_record.client_routing_policy", "any_availability_zone"),
    ("secondary_ips.auto_assigned.per_subnet", "0"),
    ("zonal_shift.config.enabled", "false"),
}


def of(region: Region) -> list[str]:
    held = [*holdings.of_region(region), *holdings.of_iam(region.iam)]
    names = {it.id: f"{it.kind} {it.tags.get('Name', 'with no name')}" for it in held}
    lines = []
    for it in held:
        for answer in _descriptions(region, it.kind, it.id):
            lines += [f"{names[it.id]}: {line}" for line in _lines(answer, "", names)]
        lines += [f"{names[it.id]}: tag {key} = {value}" for key, value in it.tags.items()]
    return sorted(set(lines))


def _descriptions(region: Region, kind: str, id: str) -> Iterator[Element]:
    def ask(service: str, action: str, form: dict[str, str]) -> Element:
        form = {"Action": action, "Version": _VERSIONS[service], **form}
        return region.forward(Query(service, action, form, {}))

    name = id.rpartition("/")[2]
    if kind in _EC2:
        yield ask("ec2", _EC2[kind][0], {_EC2[kind][1]: id})
    match kind:
        case "instance":
            for attribute in ("userData", "sourceDestCheck"):
                yield ask(
                    "ec2", "DescribeInstanceAttribute", {"InstanceId": id, "Attribute": attribute}
                )
        case "vpc":
            for attribute in ("enableDnsHostnames", "enableDnsSupport"):
                yield ask("ec2", "DescribeVpcAttribute", {"VpcId": id, "Attribute": attribute})
        case "load-balancer":
            yield ask("elbv2", "DescribeLoadBalancers", {"LoadBalancerArns.member.1": id})
            for action in ("DescribeListeners", "DescribeLoadBalancerAttributes"):
                yield ask("elbv2", action, {"LoadBalancerArn": id})
        case "target-group":
            yield ask("elbv2", "DescribeTargetGroups", {"TargetGroupArns.member.1": id})
            for action in ("DescribeTargetHealth", "DescribeTargetGroupAttributes"):
                yield ask("elbv2", action, {"TargetGroupArn": id})
        case "role":
            yield ask("iam", "GetRole", {"RoleName": name})
            for policy in region.role(name).policies:
                yield ask("iam", "GetRolePolicy", {"RoleName": name, "PolicyName": policy})
        case "instance-profile":
            yield ask("iam", "GetInstanceProfile", {"InstanceProfileName": name})


def _lines(element: Element, path: str, names: dict[str, str]) -> Iterator[str]:
    """A list's item that is told from the others by some of its fields has those in its path."""
    if (element.findtext("Key"), element.findtext("Value")) in _DEFAULTS:
        return
    labels = ("Key", "ipProtocol", "fromPort", "toPort", "destinationCidrBlock")
    path += "".join(f"[{it.text}]" for it in element if it.tag in labels)
    for child in element:
        at = path if child.tag in ("item", "member") else f"{path}/{child.tag}"
        if len(child) and child.tag not in ("tagSet", "Tags"):
            yield from _lines(child, at, names)
        elif child.text in names or (child.text and not _LEFT_OUT.fullmatch(child.tag)):
            yield f"{at} = {_meaning(at, names.get(child.text, child.text))}"


def _meaning(path: str, text: str) -> str:
    """A document is the same however it is laid out."""
    if path.endswith("PolicyDocument"):
        return json.dumps(json.loads(unquote(text)), sort_keys=True)
    if path.endswith("/userData/value"):
        heading, _, body = base64.b64decode(text).decode().partition("\n")
        return f"{heading} {json.dumps(yaml.safe_load(body), sort_keys=True)}"
    return text
