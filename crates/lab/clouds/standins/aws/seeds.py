"""What others than the client put in the account."""

import json
import uuid
from pathlib import Path
from typing import Any
from unittest.mock import patch

from standins.aws import copies, inside, outline, policy
from standins.aws.permissions import iam_tags
from standins.aws.query import Query
from standins.aws.region import GROWN, Region, Standing
from standins.aws.rules import balancers

_BOUNDARY = Path(__file__).parents[5] / "docs/policies/aws-boundary.json"


def seed(region: Region, order: dict[str, Any]) -> dict[str, Any]:
    match order["what"]:
        case "network":
            return _network(region, order.get("gatewayRoute", True))
        case "foreign-disk":
            return _volume(region, {"Name": "someone else's"})
        case "cluster-volume":
            tags = {"ebs.csi.aws.com/cluster": "true", "CSIVolumeName": f"pvc-{uuid.uuid4()}"}
            return _volume(region, _owned_by(order["id"]) | tags)
        case "service-balancer":
            return _service_balancers(region, order["id"])
        case "quotas":
            region.quotas.update(order["limits"])
            return {}
        case "new-account" | "grown-account":
            usual = Standing() if order["what"] == "new-account" else GROWN
            vars(region.standing).update(vars(Standing(**vars(usual) | order.get("but", {}))))
            return {}
        case "copy":
            return _copy(region, order["of"], order["id"])
        case "copies":
            return {"ids": copies.of_all(region)}
        case "first-release":
            for tags in region.ec2.tags.values():
                tags.pop("hullwright:seal", None)
            return {}
        case "outline":
            return {"lines": outline.of(region)}
        case "vanishing-balancer":
            subnet = next(region.subnets())
            made = region.elbv2.create_load_balancer("theirs", [], [subnet.id])
            region.listed_once_more.append(made)
            return {}
        case "boundary":
            region.iam.create_policy("", "/", _BOUNDARY.read_text(), "hullwright-nodes", [])
            return {}
        case "inline-policy":
            for role in region.iam.roles.values():
                role.put_policy(order["name"], _BOUNDARY.read_text())
            return {}
        case "inside":
            return inside.serve(region, order["address"], order["endpoint"])
        case "may":
            return {"may": _may(region, order)}
    raise ValueError(f"no such seed: {order}")


def _copy(region: Region, of: str, id: str) -> dict[str, Any]:
    """As "Launch more like this": the same place and tags, under an id that the test chooses."""
    original = region.ec2.get_instance(of)
    form = {"Action": "RunInstances", "Version": "2016-11-15", "MinCount": "1", "MaxCount": "1"}
    form |= {"ImageId": original.image_id, "InstanceType": original.instance_type}
    form |= {"SubnetId": original.subnet_id, "ClientToken": str(uuid.uuid4())}
    with patch("moto.ec2.models.instances.random_instance_id", return_value=id):
        region.forward(Query("ec2", "RunInstances", form, {}))
    copy = region.ec2.get_instance(id)
    for tagged in (copy, copy.nics[0]):
        tagged.add_tags(region.tags(of))
    return {}


def _may(region: Region, order: dict[str, Any]) -> bool:
    """Whether the control planes' role has a permission, by its own policy and its boundary."""
    roles = region.iam.roles.values()
    role = next(it for it in roles if iam_tags(it)["hullwright:resource"] == "control-plane")
    limits = [list(role.policies.values())]
    if role.permissions_boundary_arn:
        limits.append([_BOUNDARY.read_text()])
    need = policy.Need(order["permission"], context={k: [v] for k, v in order["when"].items()})
    return all(policy.allows(list(map(json.loads, texts)), need) for texts in limits)


def _owned_by(cluster_id: str) -> dict[str, str]:
    return {f"kubernetes.io/cluster/{cluster_id}": "owned"}


def _network(region: Region, has_route: bool) -> dict[str, Any]:
    ec2 = region.ec2
    vpc = ec2.create_vpc("10.20.0.0/16")
    subnet = ec2.create_subnet(vpc.id, "10.20.0.0/20", availability_zone=f"{region.name}a")
    gateway, table = ec2.create_internet_gateway(), ec2.create_route_table(vpc.id)
    ec2.attach_internet_gateway(gateway.id, vpc.id)
    ec2.associate_route_table(table.id, subnet_id=subnet.id)
    if has_route:
        ec2.create_route(table.id, "0.0.0.0/0", gateway_id=gateway.id)
    return {"vpcId": vpc.id, "subnetIds": [subnet.id]}


def _volume(region: Region, tags: dict[str, str]) -> dict[str, Any]:
    volume = region.ec2.create_volume(size=1, zone_name=f"{region.name}a")
    volume.add_tags(tags)
    return {"id": volume.id}


def _service_balancers(region: Region, cluster_id: str) -> dict[str, Any]:
    """What cloud-provider-aws makes for two Services: a classic balancer, and a network one."""
    ec2, tags = region.ec2, _owned_by(cluster_id)
    node = next(it for it in region.instances() if cluster_id in region.tags(it.id).values())
    name, other = (f"a{uuid.uuid4().hex}"[:32] for _ in range(2))
    group = ec2.create_security_group(f"k8s-elb-{name}", "For a Service", node.vpc_id)
    group.add_tags(tags)
    for own in node.security_groups:
        sources = [{"GroupId": group.id}]
        ec2.authorize_security_group_ingress(own.id, "-1", None, None, [], source_groups=sources)
    listener = {"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 30080}
    classic = region.elb.create_load_balancer(
        name, [], [listener], subnets=[node.subnet_id], security_groups=[group.id]
    )
    classic.tags.update(tags)

    def create(action: str, called: str, **params: Any) -> Query:
        ((key, value),) = tags.items()
        form = {"Action": action, "Version": "2015-12-01", "Name": called}
        form |= {"Tags.member.1.Key": key, "Tags.member.1.Value": value}
        for field, given in params.items():
            form |= {f"{field}.member.1": given[0]} if isinstance(given, list) else {field: given}
        return Query("elbv2", action, form, {"Name": form["Name"], **params})

    network = create("CreateLoadBalancer", other, Type="network", Subnets=[node.subnet_id])
    balancers.create(region, network)
    hashed = f"k8s-default-web-{other[-10:]}"
    targets = create("CreateTargetGroup", hashed, Protocol="TCP", Port="30081", VpcId=node.vpc_id)
    balancers.create_target_group(region, targets)
    return {"id": name}
