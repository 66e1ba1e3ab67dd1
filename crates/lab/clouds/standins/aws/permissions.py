"""What a call needs, after the Service Authorization Reference."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from standins.aws.policy import Need
from standins.aws.query import JSON_SERVICES, Query, signing_name
from standins.aws.region import ACCOUNT, KINDS, Region, kind_of

Context = dict[str, list[str]]

_CREATES = {
    "AllocateAddress": ["elastic-ip"],
    "CreateInternetGateway": ["internet-gateway"],
    "CreateNatGateway": ["natgateway"],
    "CreateRouteTable": ["route-table"],
    "CreateSecurityGroup": ["security-group"],
    "CreateSubnet": ["subnet"],
    "CreateVolume": ["volume"],
    "CreateVpc": ["vpc"],
    "ImportKeyPair": ["key-pair"],
    "RunInstances": ["instance", "volume", "network-interface"],
}


def needs(region: Region, query: Query) -> Iterator[Need]:
    permission = f"{signing_name(query.service)}:{query.action}"
    if query.service == "iam":
        found = _of_iam(region, query, permission)
    elif query.action.startswith("Describe") or query.service in JSON_SERVICES:
        found = iter([Need(permission)])
    elif query.service == "ec2":
        found = _of_ec2(region, query, permission)
    elif query.service == "sts":
        return
    else:
        found = _of_balancers(region, query, permission)
    for need in found:
        yield replace(need, context={"aws:RequestedRegion": [region.name], **need.context})


def _requested(tags: list[dict[str, str]]) -> Context:
    context = {f"aws:RequestTag/{tag['Key']}": [tag.get("Value", "")] for tag in tags}
    return context | {"aws:TagKeys": [tag["Key"] for tag in tags]}


def _held(tags: dict[str, str]) -> Context:
    return {f"aws:ResourceTag/{key}": [value] for key, value in tags.items()}


def _of_ec2(region: Region, query: Query, permission: str) -> Iterator[Need]:
    params, prefix = query.params, f"arn:aws:ec2:{region.name}:{ACCOUNT}"
    named = {word: word for word in query.words() if kind_of(word)}
    if key := region.ec2.key_pairs.get(params.get("KeyName")):
        named[key.id] = key.id
    named |= {key.id: key.key_name for key in region.ec2.key_pairs.values() if key.id in named}
    for id, name in named.items():
        kind = kind_of(id)
        owner = f"arn:aws:ec2:{region.name}:" if kind == KINDS["ami"] else prefix
        context = _held(region.tags(id)) | _requested(params.get("Tags", []))
        yield Need(permission, f"{owner}:{kind}/{name}", context)

    tagged = {it["ResourceType"]: it.get("Tags", []) for it in params.get("TagSpecifications", [])}
    created = _CREATES.get(query.action, [])
    for kind in [*created, *(set(tagged) - set(created))]:
        arn = f"{prefix}:{kind}/{params['KeyName'] if kind == 'key-pair' else '*'}"
        context = _requested(tagged.get(kind, []))
        yield Need(permission, arn, context)
        if kind in tagged:
            yield Need("ec2:CreateTags", arn, context | {"ec2:CreateAction": [query.action]})
    if not named and not created:
        yield Need(permission, f"{prefix}:*")

    if "InstanceMarketOptions" in params:
        yield _linked_role("spot.amazonaws.com", "AWSServiceRoleForEC2Spot")
    if profile := region.profile(params.get("IamInstanceProfile", {})):
        yield from map(_passing, profile.roles)


def _of_balancers(region: Region, query: Query, permission: str) -> Iterator[Need]:
    params = query.params
    prefix = f"arn:aws:elasticloadbalancing:{region.name}:{ACCOUNT}"
    requested = _requested(params.get("Tags", []))
    if classic := region.elb.load_balancers.get(params.get("LoadBalancerName")):
        yield Need(permission, f"{prefix}:loadbalancer/{classic.name}", _held(classic.tags))
        return
    arns = [params.get(f"{kind}Arn") for kind in ("LoadBalancer", "TargetGroup", "Listener")]
    targets = [arn for arn in arns + params.get("ResourceArns", []) if arn]
    if "Name" in params:
        kind = "targetgroup" if query.action == "CreateTargetGroup" else "loadbalancer/net"
        targets = [f"{prefix}:{kind}/{params['Name']}/*"]
    for arn in targets or ["*"]:
        yield Need(permission, arn, _held(region.tags(arn)) | requested)
        if query.action.startswith("Create") and "Tags" in params:
            new = re.sub(":loadbalancer/", ":listener/", arn) if "Name" not in params else arn
            context = requested | {"elasticloadbalancing:CreateAction": [query.action]}
            yield Need("elasticloadbalancing:AddTags", new, context)
    if query.action == "CreateLoadBalancer":
        service = "elasticloadbalancing.amazonaws.com"
        yield _linked_role(service, "AWSServiceRoleForElasticLoadBalancing")
        # The service looks at the network with its caller's rights.
        yield Need("ec2:DescribeAccountAttributes")
        yield Need("ec2:DescribeInternetGateways")
        if params.get("SecurityGroups"):
            yield Need("ec2:GetSecurityGroupsForVpc")


def _of_iam(region: Region, query: Query, permission: str) -> Iterator[Need]:
    params = query.params
    role = region.role(params.get("RoleName"))
    if "InstanceProfileName" in params:
        kind, name = "instance-profile", params["InstanceProfileName"]
        subject = region.profile({"Name": name})
    elif "RoleName" in params:
        kind, name, subject = "role", params["RoleName"], role
    else:
        yield Need(permission, params.get("PolicyArn", "*"))
        return
    path = subject.path if subject else params.get("Path", "/")
    arn = f"arn:aws:iam::{ACCOUNT}:{kind}{path}{name}"
    context = _requested(params.get("Tags", [])) | _held(iam_tags(subject) if subject else {})
    if "PolicyArn" in params:
        context["iam:PolicyARN"] = [params["PolicyArn"]]
    if boundary := params.get("PermissionsBoundary", role and role.permissions_boundary_arn):
        context["iam:PermissionsBoundary"] = [boundary]
    yield Need(permission, arn, context)
    if query.action.startswith("Create") and "Tags" in params:
        yield Need(permission.replace("Create", "Tag"), arn, context)
    if query.action == "AddRoleToInstanceProfile" and role:
        yield _passing(role)


def iam_tags(subject: Any) -> dict[str, str]:
    tags = subject.tags if isinstance(subject.tags, list) else subject.tags.values()
    return {tag["Key"]: tag["Value"] for tag in tags}


def _passing(role: Any) -> Need:
    return Need("iam:PassRole", role.arn, {"iam:PassedToService": ["ec2.amazonaws.com"]})


def _linked_role(service: str, name: str) -> Need:
    """A new account has none, and the first use creates it."""
    arn = f"arn:aws:iam::{ACCOUNT}:role/aws-service-role/{service}/{name}"
    return Need("iam:CreateServiceLinkedRole", arn, {"iam:AWSServiceName": [service]})
