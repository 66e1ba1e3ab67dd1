"""Copies that bear their originals' tags, as a restore or a script that clones an account makes."""

from typing import Any

from standins.aws import holdings
from standins.aws.permissions import iam_tags
from standins.aws.query import Query
from standins.aws.region import Region
from standins.aws.rules import balancers


def of_all(region: Region) -> list[str]:
    """One of each tagged resource but the machines, in a network of their own. Gives their ids."""
    ec2, before = region.ec2, _ids(region)
    originals = [it for it in holdings.of_region(region) if it.tags]
    vpc, gateway = ec2.create_vpc("10.30.0.0/16"), ec2.create_internet_gateway()
    ec2.attach_internet_gateway(gateway.id, vpc.id)
    subnet = ec2.create_subnet(vpc.id, "10.30.0.0/20", availability_zone=f"{region.name}a")
    shared = {"vpc": vpc, "internet-gateway": gateway, "subnet": subnet}
    for it in originals:
        if it.kind in ("load-balancer", "target-group"):
            _balancing(region, it.id, subnet)
        elif it.kind == "classic-load-balancer":
            listener = {"Protocol": "TCP", "LoadBalancerPort": 80, "InstancePort": 30080}
            made = region.elb.create_load_balancer("copy", [], [listener], subnets=[subnet.id])
            made.tags.update(it.tags)
        elif made := shared.get(it.kind) or _ec2(region, it.kind, it.id, subnet):
            made.add_tags(it.tags)
    for role in list(region.iam.roles.values()):
        tags = [{"Key": key, "Value": value} for key, value in iam_tags(role).items()]
        trust = role.assume_role_policy_document
        region.iam.create_role(f"{role.name}-copy", trust, role.path, None, "", tags, None)
    return sorted(_ids(region) - before)


def _ids(region: Region) -> set[str]:
    return {it.id for it in (*holdings.of_region(region), *holdings.of_iam(region.iam))}


def _ec2(region: Region, kind: str, id: str, subnet: Any) -> Any:
    ec2 = region.ec2
    match kind:
        case "elastic-ip":
            return ec2.allocate_address("vpc")
        case "key-pair":
            return ec2.create_key_pair(f"copy-of-{id}", "ed25519", {})
        case "natgateway":
            return ec2.create_nat_gateway(subnet.id, ec2.allocate_address("vpc").id)
        case "route-table":
            return ec2.create_route_table(subnet.vpc_id)
        case "security-group":
            name = ec2.get_security_group_from_id(id).name
            # One of ours may keep its name in another network, and a controller's gets a new one.
            name += "-copy" * name.startswith("k8s")
            return ec2.create_security_group(name, "A copy", subnet.vpc_id)
        case "volume":
            snapshot = ec2.create_snapshot(id, "A backup")
            return ec2.create_volume(None, f"{region.name}a", snapshot_id=snapshot.id)
    return None


def _balancing(region: Region, arn: str, subnet: Any) -> None:
    form = {"Version": "2015-12-01", "Name": arn.split("/")[-2][:27] + "-copy"}
    for number, (key, value) in enumerate(region.tags(arn).items(), 1):
        form |= {f"Tags.member.{number}.Key": key, f"Tags.member.{number}.Value": value}
    params = {"Name": form["Name"], "Subnets": [subnet.id]}
    if ":targetgroup/" in arn:
        form |= {"Action": "CreateTargetGroup", "Protocol": "TCP", "Port": "80"}
        form["VpcId"] = subnet.vpc_id
        balancers.create_target_group(region, Query("elbv2", form["Action"], form, params))
    else:
        form |= {"Action": "CreateLoadBalancer", "Type": "network", "Subnets.member.1": subnet.id}
        balancers.create(region, Query("elbv2", form["Action"], form, params))
