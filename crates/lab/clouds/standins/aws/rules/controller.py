"""What only the cloud's controller calls: classic load balancers, and instances' topology."""

from xml.etree.ElementTree import Element, SubElement

from standins.aws.errors import Refused
from standins.aws.query import Query
from standins.aws.region import Region
from standins.aws.rules.balancers import add_legs, check_name, checked_subnets


def create_balancer(region: Region, query: Query) -> Element:
    params, name = query.params, query.params["LoadBalancerName"]
    check_name(name)
    is_public = params.get("Scheme") != "internal"
    subnets = checked_subnets(region, params.get("Subnets", []), is_public)
    answer = region.forward(query)
    balancer = region.elb.load_balancers[name]
    balancer.availability_zones = [it.availability_zone for it in subnets]
    target = f"TCP:{params['Listeners'][0]['InstancePort']}"
    region.elb.configure_health_check(name, 5, 10, 2, 30, target)
    add_legs(region, balancer, answer, [(it, None) for it in subnets], is_public)
    return answer


def register(region: Region, query: Query) -> Element:
    balancer = region.elb.load_balancers.get(query.params["LoadBalancerName"])
    fit = {it.id for it in region.instances() if balancer and it.vpc_id == balancer.vpc_id}
    if balancer and not fit >= {it["InstanceId"] for it in query.params["Instances"]}:
        raise Refused("InvalidInstance", "The specified endpoint is not valid.")
    return region.forward(query)


def describe_topology(region: Region, query: Query) -> Element:
    """Only the largest types have one."""
    answer = Element(f"{query.action}Response")
    SubElement(answer, "instanceSet")
    return answer


RULES = {
    "ec2:DescribeInstanceTopology": describe_topology,
    "elb:CreateLoadBalancer": create_balancer,
    "elb:RegisterInstancesWithLoadBalancer": register,
}
