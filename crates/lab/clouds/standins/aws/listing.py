"""Lists as AWS gives them: in pages, and for a while without what is new."""

import uuid
from typing import Any
from xml.etree.ElementTree import Element, SubElement

from standins.aws.errors import Refused
from standins.aws.query import Query
from standins.aws.region import Region, kind_of

# The list's element, and where each item has its id.
_LISTS = {
    "ec2:DescribeAddresses": ("addressesSet", "allocationId"),
    "ec2:DescribeImages": ("imagesSet", "imageId"),
    "ec2:DescribeInstances": ("reservationSet", "instancesSet/item/instanceId"),
    "ec2:DescribeInternetGateways": ("internetGatewaySet", "internetGatewayId"),
    "ec2:DescribeKeyPairs": ("keySet", "keyPairId"),
    "ec2:DescribeNatGateways": ("natGatewaySet", "natGatewayId"),
    "ec2:DescribeNetworkInterfaces": ("networkInterfaceSet", "networkInterfaceId"),
    "ec2:DescribeRouteTables": ("routeTableSet", "routeTableId"),
    "ec2:DescribeSecurityGroupRules": ("securityGroupRuleSet", "securityGroupRuleId"),
    "ec2:DescribeSecurityGroups": ("securityGroupInfo", "groupId"),
    "ec2:DescribeSubnets": ("subnetSet", "subnetId"),
    "ec2:DescribeTags": ("tagSet", "resourceId"),
    "ec2:DescribeVolumes": ("volumeSet", "volumeId"),
    "ec2:DescribeVpcs": ("vpcSet", "vpcId"),
    "elb:DescribeLoadBalancers": ("LoadBalancerDescriptions", "LoadBalancerName"),
    "elbv2:DescribeListeners": ("Listeners", "ListenerArn"),
    "elbv2:DescribeLoadBalancers": ("LoadBalancers", "LoadBalancerArn"),
    "elbv2:DescribeTargetGroups": ("TargetGroups", "TargetGroupArn"),
    "iam:ListInstanceProfiles": ("InstanceProfiles", "InstanceProfileName"),
    "iam:ListRoles": ("Roles", "RoleName"),
}
# The parameters for a page's size and its token, and the element with the next token.
_PAGING = {
    "ec2": ("MaxResults", "NextToken", "nextToken"),
    "elb": ("PageSize", "Marker", "NextMarker"),
    "elbv2": ("PageSize", "Marker", "NextMarker"),
    "iam": ("MaxItems", "Marker", "Marker"),
}
_CREATED = {
    "AllocateAddress": "allocationId",
    "CreateInstanceProfile": "InstanceProfileName",
    "CreateInternetGateway": "internetGatewayId",
    "CreateNatGateway": "natGatewayId",
    "CreateRouteTable": "routeTableId",
    "CreateSecurityGroup": "groupId",
    "CreateSubnet": "subnetId",
    "CreateVpc": "vpcId",
    "ImportKeyPair": "keyPairId",
    "RunInstances": "instanceId",
}
_NOT_FOUND = {
    "elastic-ip": "InvalidAllocationID.NotFound",
    "instance": "InvalidInstanceID.NotFound",
    "internet-gateway": "InvalidInternetGatewayID.NotFound",
    "key-pair": "InvalidKeyPair.NotFound",
    "natgateway": "InvalidNatGatewayID.NotFound",
    "route-table": "InvalidRouteTableID.NotFound",
    "security-group": "InvalidGroup.NotFound",
    "subnet": "InvalidSubnetID.NotFound",
    "vpc": "InvalidVpcID.NotFound",
}


def not_found(id: str) -> Refused:
    return Refused(_NOT_FOUND[kind_of(id) or ""], f"The ID '{id}' does not exist")


def is_unseen(region: Region, id: str) -> bool:
    """Counts as a read."""
    if not region.unseen.get(id):
        return False
    region.unseen[id] -= 1
    return True


def hide_new(region: Region, query: Query, answer: Element) -> None:
    if query.action in _CREATED and region.conditions.stale_reads:
        id = answer.findtext(f".//{_CREATED[query.action]}", "")
        region.unseen[id] = region.conditions.stale_reads


def refuse_unseen(region: Region, query: Query) -> None:
    if query.service != "ec2" or not region.unseen:
        return
    keys = region.ec2.key_pairs
    for word in query.words():
        id = keys[word].id if word in keys and query.action != "ImportKeyPair" else word
        if kind_of(id) and is_unseen(region, id):
            raise not_found(id)


def is_list(query: Query) -> bool:
    return f"{query.service}:{query.action}" in _LISTS


def page(region: Region, query: Query) -> Element:
    list_name, id_path = _LISTS[f"{query.service}:{query.action}"]
    size_name, token_name, next_name = _PAGING[query.service]
    asked, token = query.form.pop(size_name, None), query.form.pop(token_name, None)
    if asked and any(name.endswith("Ids") for name in query.params):
        raise Refused("InvalidParameterCombination", f"Ids cannot be used with {size_name}")

    is_search = query.action == "DescribeImages" and "ImageIds" not in query.params
    if is_search and not asked and region.standing.searches_time_out:
        raise Refused("InternalError", "The request has timed out.", 500)

    if token is None:
        items = _whole(region, query, list_name)
        if query.service == "ec2":
            items = [it for it in items if not is_unseen(region, it.findtext(id_path, ""))]
    elif token in region.pages:
        items = region.pages[token]
    else:
        raise Refused("InvalidPaginationToken", "The token is not valid.")

    size = len(items)
    if token_name in query.operation.input_shape.members:
        size = min(int(asked or 1000), region.conditions.page_size or 1000)
    answer = holder = Element(f"{query.action}Response")
    if query.service != "ec2":
        holder = SubElement(answer, f"{query.action}Result")
    SubElement(holder, list_name).extend(items[:size])
    if query.service == "iam":
        SubElement(holder, "IsTruncated").text = str(len(items) > size).lower()
    if len(items) > size:
        # Real ones have characters that a form must escape.
        SubElement(holder, next_name).text = token = f"{uuid.uuid4().hex}+/="
        region.pages[token] = items[size:]
    return answer


def _whole(region: Region, query: Query, list_name: str) -> list[Element]:
    filters = query.params.get("Filters") or query.params.get("Filter") or []
    if query.action == "DescribeInstances" and "InstanceIds" not in query.params:
        # Or moto stops at 100.
        query.form["MaxResults"] = "1000000"
    path = list_name if query.service == "ec2" else f"*/{list_name}"
    items = region.forward(query).findall(f"{path}/*")
    if query.action == "DescribeNatGateways":
        # moto ignores their tag filters.
        items = [
            it for it in items if _has_tags(region.tags(it.findtext("natGatewayId", "")), filters)
        ]
    return items


def _has_tags(tags: dict[str, str], filters: list[dict[str, Any]]) -> bool:
    def passes(name: str, values: list[str]) -> bool:
        if name == "tag-key":
            return any(key in values for key in tags)
        return not name.startswith("tag:") or tags.get(name[4:]) in values

    return all(passes(it["Name"], it["Values"]) for it in filters)
