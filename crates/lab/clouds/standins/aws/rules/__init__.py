"""Where AWS differs from moto. A rule takes a call's place, and forwards it when it is fit."""

from collections.abc import Callable
from xml.etree.ElementTree import Element

from standins.aws.query import Query
from standins.aws.region import Region
from standins.aws.rules import addresses, balancers, controller, instances, networks, roles

Rule = Callable[[Region, Query], Element]

RULES: dict[str, Rule] = {
    **controller.RULES,
    "ec2:AllocateAddress": addresses.allocate,
    "ec2:AssociateAddress": addresses.associate,
    "ec2:AssociateRouteTable": networks.associate_route_table,
    "ec2:AttachInternetGateway": networks.attach_gateway,
    "ec2:AuthorizeSecurityGroupIngress": networks.authorize,
    "ec2:CancelSpotInstanceRequests": instances.cancel_spot_requests,
    "ec2:CreateInternetGateway": networks.create_gateway,
    "ec2:CreateNatGateway": addresses.create_nat_gateway,
    "ec2:CreateRoute": networks.route,
    "ec2:CreateTags": networks.tag,
    "ec2:CreateVpc": networks.create_vpc,
    "ec2:DeleteKeyPair": instances.delete_key,
    "ec2:DeleteNatGateway": addresses.delete_nat_gateway,
    "ec2:DeleteSecurityGroup": networks.delete_group,
    "ec2:DeleteSubnet": networks.delete_subnet,
    "ec2:DeleteVpc": networks.delete_vpc,
    "ec2:DescribeSpotInstanceRequests": instances.describe_spot_requests,
    "ec2:DescribeVpcBlockPublicAccessOptions": networks.public_access,
    "ec2:DetachInternetGateway": networks.detach_gateway,
    "ec2:GetConsoleOutput": instances.console,
    "ec2:ImportKeyPair": instances.import_key,
    "ec2:ModifyInstanceMetadataOptions": instances.modify_metadata_options,
    "ec2:ReleaseAddress": addresses.release,
    "ec2:ReplaceRoute": networks.route,
    "ec2:RunInstances": instances.run,
    "ec2:StartInstances": instances.start,
    "ec2:StopInstances": instances.stop,
    "ec2:TerminateInstances": instances.terminate,
    "elbv2:CreateListener": balancers.create_listener,
    "elbv2:CreateLoadBalancer": balancers.create,
    "elbv2:CreateTargetGroup": balancers.create_target_group,
    "elbv2:DeleteLoadBalancer": balancers.delete,
    "elbv2:DescribeTags": balancers.describe_tags,
    "elbv2:RegisterTargets": balancers.register,
    "elbv2:SetSecurityGroups": balancers.set_groups,
    "iam:AttachRolePolicy": roles.attach_policy,
    "iam:CreateRole": roles.create,
}
