"""The AWS stand-in, driven by boto3."""

import json
from collections.abc import Callable, Iterator
from ipaddress import IPv4Address
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener
from xml.etree.ElementTree import fromstring

import boto3
import pytest
from botocore.config import Config
from botocore.exceptions import ClientError, ConnectionClosedError, ReadTimeoutError

from standins.aws import answers
from standins.aws.backend import Aws
from standins.aws.images import CANONICAL
from standins.aws.query import Query
from standins.front import listening
from standins.world import PUBLIC_RANGE

REGION = "eu-west-1"
TRUST = {
    "Effect": "Allow",
    "Principal": {"Service": "ec2.amazonaws.com"},
    "Action": "sts:AssumeRole",
}
KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIOMqqnkVzrm0SdG6UOoqKLsabgH5C9okWi0dh2l9GKJl"


class Cloud:
    def __init__(self, greeting: dict[str, Any], policies: list[dict[str, Any]]) -> None:
        self.greeting, self.policies = greeting, policies
        self.ec2, self.elb = self.client("ec2"), self.client("elbv2")
        self.iam = self.client("iam", region_name="us-east-1")

    def client(self, service: str, timeout: float = 60, **settings: str) -> Any:
        env = self.greeting["env"]
        usual = {
            "region_name": REGION,
            "aws_access_key_id": env["AWS_ACCESS_KEY_ID"],
            "aws_secret_access_key": env["AWS_SECRET_ACCESS_KEY"],
        }
        config = Config(
            retries={"total_max_attempts": 1},
            parameter_validation=False,
            proxies={},
            read_timeout=timeout,
        )
        url = self.greeting["endpoint"]
        return boto3.client(service, endpoint_url=url, config=config, **usual | settings)

    def control(self, path: str, order: dict[str, Any] | None = None) -> Any:
        body = None if order is None else json.dumps(order).encode()
        with build_opener(ProxyHandler({})).open(
            Request(self.greeting["control"] + path, body)
        ) as reply:
            return json.load(reply)

    def kinds(self) -> list[str]:
        return sorted(it["kind"] for it in self.control("/resources"))

    def seed(self, what: str, **order: Any) -> Any:
        return self.control("/seed", {"what": what, "region": REGION, **order})

    def allow(self, *statements: dict[str, Any]) -> None:
        usual = {"Effect": "Allow", "Resource": "*"}
        self.policies.append({"Statement": [usual | it for it in statements]})

    def network(self) -> None:
        network = self.seed("network")
        self.vpc, (self.subnet,) = network["vpcId"], network["subnetIds"]
        group = self.ec2.create_security_group(GroupName="g", Description="g", VpcId=self.vpc)
        self.group = group["GroupId"]
        name = {"Name": "name", "Values": ["ubuntu/images/*-24.04-amd64-server-*"]}
        self.image = self.ec2.describe_images(Owners=[CANONICAL], Filters=[name])["Images"][0]

    def launch(self, interface: dict[str, Any] | None = None, **params: Any) -> str:
        usual = {"DeviceIndex": 0, "SubnetId": self.subnet, "Groups": [self.group]}
        answer = self.ec2.run_instances(
            **{"ImageId": self.image["ImageId"], "InstanceType": "t3.medium"} | params,
            MinCount=1,
            MaxCount=1,
            NetworkInterfaces=[usual | (interface or {})],
        )
        return str(answer["Instances"][0]["InstanceId"])

    def instance(self, id: str) -> Any:
        return self.ec2.describe_instances(InstanceIds=[id])["Reservations"][0]["Instances"][0]


def tagged(kind: str, value: str = "a") -> list[dict[str, Any]]:
    return [{"ResourceType": kind, "Tags": [{"Key": "owner", "Value": value}]}]


def refusal(call: Callable[..., object], *arguments: Any, **params: Any) -> str:
    with pytest.raises(ClientError) as caught:
        call(*arguments, **params)
    return str(caught.value.response["Error"]["Code"])


@pytest.fixture(scope="module")
def server() -> Iterator[Cloud]:
    policies: list[dict[str, Any]] = []
    with listening(Aws(policies)) as greeting:
        yield Cloud(greeting, policies)


@pytest.fixture
def cloud(server: Cloud) -> Cloud:
    server.policies.clear()
    server.control("/reset", {})
    server.seed("grown-account")
    server.network()
    return server


def test_a_request_must_be_signed_with_the_key_and_for_the_service(cloud: Cloud) -> None:
    assert cloud.client("sts").get_caller_identity()["Account"] == "123456789012"
    assert refusal(cloud.client("ec2", aws_secret_access_key="x").describe_vpcs) == "AuthFailure"
    stranger = cloud.client("sts", aws_access_key_id="x")
    assert refusal(stranger.get_caller_identity) == "InvalidClientTokenId"
    assert refusal(cloud.client("iam").list_roles) == "SignatureDoesNotMatch"


def test_parameters_must_fit_the_api_description(cloud: Cloud) -> None:
    assert refusal(cloud.ec2.create_subnet, CidrBlock="10.20.16.0/24") == "MissingParameter"
    assert refusal(cloud.launch, MetadataOptions={"HttpTokens": "yes"}) == "InvalidParameterValue"
    assert refusal(cloud.ec2.describe_vpcs, MaxResults=1) == "InvalidParameterValue"
    assert refusal(cloud.iam.get_role, RoleName="a b") == "ValidationError"
    for stray in ("Filters.1.Name", "Filter.2.Name", "Filter.1.Values.1"):
        client = cloud.client("ec2")
        client.meta.events.register(
            "before-call", lambda params, name=stray, **_: params["body"].update({name: "x"})
        )
        assert refusal(client.describe_vpcs) == "UnknownParameter"


@pytest.mark.parametrize(
    "content",
    [
        "<Vpcs/>",
        "<vpcSet><member/></vpcSet>",
        "<vpcSet><item><isDefault>True</isDefault></item></vpcSet>",
        "<vpcSet><item><state>ready</state></item></vpcSet>",
    ],
)
def test_an_answer_in_another_shape_is_a_bug(content: str) -> None:
    answer = fromstring(f"<DescribeVpcsResponse>{content}</DescribeVpcsResponse>")
    with pytest.raises(answers.Misshapen):
        answers.check(Query("ec2", "DescribeVpcs", {}, {}), answer)


def test_an_account_starts_new_and_says_so(cloud: Cloud) -> None:
    cloud.control("/reset", {})
    cloud.network()
    plan = cloud.client("freetier", region_name="us-east-1").get_account_plan_state()
    quotas = cloud.client("service-quotas")
    quota = quotas.get_service_quota(ServiceCode="ec2", QuotaCode="L-1216C47A")["Quota"]
    assert (plan["accountPlanType"], quota["Value"]) == ("FREE", 5)
    assert refusal(cloud.launch) == "InvalidParameterCombination"
    for _ in range(2):
        cloud.launch(InstanceType="t3.small")
    assert refusal(cloud.launch, InstanceType="t3.small") == "VcpuLimitExceeded"


def test_a_client_token_launches_once(cloud: Cloud) -> None:
    id = cloud.launch(ClientToken="t")
    assert cloud.launch(ClientToken="t") == id
    mismatch = refusal(cloud.launch, ClientToken="t", InstanceType="t3.large")
    assert mismatch == "IdempotentParameterMismatch"
    cloud.ec2.terminate_instances(InstanceIds=[id])
    assert refusal(cloud.launch, ClientToken="t") == "IdempotentInstanceTerminated"


def test_launches_that_aws_refuses(cloud: Cloud) -> None:
    for params in (
        {"UserData": "x" * 16385},
        {"InstanceType": "t4g.medium"},
        {"Placement": {"AvailabilityZone": f"{REGION}b"}},
        {"IamInstanceProfile": {"Name": "none"}},
        {"interface": {"PrivateIpAddress": "10.20.0.1"}},
        {"TagSpecifications": tagged("instance", "x" * 257)},
    ):
        assert refusal(cloud.launch, **params) == "InvalidParameterValue", params
    assert refusal(cloud.launch, {"Groups": ["sg-0123456789abcdef0"]}) == "InvalidGroup.NotFound"
    assert refusal(cloud.launch, KeyName="none") == "InvalidKeyPair.NotFound"
    assert "instance" not in cloud.kinds()


def test_what_is_in_use_stays_and_nothing_leaks(cloud: Cloud) -> None:
    ec2, before = cloud.ec2, cloud.control("/resources")
    id = cloud.launch(BlockDeviceMappings=[{"DeviceName": "/dev/sda1", "Ebs": {"VolumeSize": 20}}])
    address = ec2.allocate_address()["AllocationId"]
    ec2.associate_address(AllocationId=address, InstanceId=id)
    gateway = next(it["id"] for it in before if it["kind"] == "internet-gateway")
    detach = {"InternetGatewayId": gateway, "VpcId": cloud.vpc}
    assert refusal(ec2.delete_subnet, SubnetId=cloud.subnet) == "DependencyViolation"
    assert refusal(ec2.delete_security_group, GroupId=cloud.group) == "DependencyViolation"
    assert refusal(ec2.detach_internet_gateway, **detach) == "DependencyViolation"
    assert refusal(ec2.release_address, AllocationId=address) == "InvalidIPAddress.InUse"

    ec2.terminate_instances(InstanceIds=[id])
    assert refusal(ec2.start_instances, InstanceIds=[id]) == "IncorrectInstanceState"
    ec2.release_address(AllocationId=address)
    assert cloud.control("/resources") == before
    ec2.delete_subnet(SubnetId=cloud.subnet)
    assert refusal(ec2.delete_vpc, VpcId=cloud.vpc) == "DependencyViolation"
    ec2.detach_internet_gateway(**detach)
    ec2.delete_internet_gateway(InternetGatewayId=gateway)
    ec2.delete_security_group(GroupId=cloud.group)
    ec2.delete_route_table(
        RouteTableId=next(it["id"] for it in before if it["kind"] == "route-table")
    )
    ec2.delete_vpc(VpcId=cloud.vpc)
    assert cloud.kinds() == []


def test_an_interface_that_outlives_its_instance_is_a_leak(cloud: Cloud) -> None:
    id = cloud.launch({"DeleteOnTermination": False})
    cloud.ec2.terminate_instances(InstanceIds=[id])
    assert cloud.instance(id)["State"]["Name"] == "terminated"
    assert "network-interface" in cloud.kinds()


def test_only_an_elastic_ip_outlasts_a_stop(cloud: Cloud) -> None:
    ids = [cloud.launch({"AssociatePublicIpAddress": True}) for _ in range(2)]
    address = cloud.ec2.allocate_address()["AllocationId"]
    cloud.ec2.associate_address(AllocationId=address, InstanceId=ids[0])
    before = [cloud.instance(id)["PublicIpAddress"] for id in ids]
    cloud.ec2.stop_instances(InstanceIds=ids)
    cloud.ec2.start_instances(InstanceIds=ids)
    after = [cloud.instance(id)["PublicIpAddress"] for id in ids]
    assert before[0] == after[0] and before[1] != after[1]
    assert all(IPv4Address(it) in PUBLIC_RANGE for it in before + after)


def test_the_sixth_address_is_over_the_quota(cloud: Cloud) -> None:
    for _ in range(5):
        cloud.ec2.allocate_address()
    assert refusal(cloud.ec2.allocate_address) == "AddressLimitExceeded"


def test_a_nat_gateway_is_found_by_tag_and_holds_its_address(cloud: Cloud) -> None:
    ec2, address = cloud.ec2, cloud.ec2.allocate_address()["AllocationId"]
    made = ec2.create_nat_gateway(
        SubnetId=cloud.subnet, AllocationId=address, TagSpecifications=tagged("natgateway")
    )
    for owner, count in (("a", 1), ("b", 0)):
        found = ec2.describe_nat_gateways(Filter=[{"Name": "tag:owner", "Values": [owner]}])
        assert len(found["NatGateways"]) == count
    assert refusal(ec2.release_address, AllocationId=address) == "InvalidIPAddress.InUse"
    ec2.delete_nat_gateway(NatGatewayId=made["NatGateway"]["NatGatewayId"])
    ec2.release_address(AllocationId=address)
    ec2.delete_subnet(SubnetId=cloud.subnet)


def test_conditions_bring_pages_stale_reads_and_slow_changes(cloud: Cloud) -> None:
    cloud.control("/conditions", {"pageSize": 3, "staleReads": 1, "slowness": 2})
    pages = list(cloud.ec2.get_paginator("describe_subnets").paginate())
    assert [len(page["Subnets"]) for page in pages] == [3, 1]
    id = cloud.launch()
    assert refusal(cloud.instance, id) == "InvalidInstanceID.NotFound"
    assert [cloud.instance(id)["State"]["Name"] for _ in range(2)] == ["pending", "running"]
    cloud.ec2.terminate_instances(InstanceIds=[id])
    for _ in range(2):
        assert refusal(cloud.ec2.delete_subnet, SubnetId=cloud.subnet) == "DependencyViolation"
    cloud.ec2.delete_subnet(SubnetId=cloud.subnet)


def test_faults_strike_the_chosen_call(cloud: Cloud) -> None:
    for at, kind in enumerate(["fail", "lose", "hang"], 1):
        cloud.control("/faults", {"at": at, "kind": kind})
    cloud.control("/faults", {"action": "CreateVpc", "kind": "refuse", "code": "quota"})
    assert refusal(cloud.ec2.allocate_address) == "InternalError"
    with pytest.raises(ConnectionClosedError):
        cloud.ec2.allocate_address()
    with pytest.raises(ReadTimeoutError):
        cloud.client("ec2", timeout=1).allocate_address()
    assert refusal(cloud.ec2.create_vpc, CidrBlock="10.0.0.0/16") == "VpcLimitExceeded"
    assert cloud.kinds().count("elastic-ip") == 2
    assert [call["status"] for call in cloud.control("/calls")[-4:]] == [500, 0, 0, 400]


def test_policies_cover_tags_on_creation_and_passing_a_role(cloud: Cloud) -> None:
    cloud.iam.create_role(RoleName="r", AssumeRolePolicyDocument=json.dumps({"Statement": [TRUST]}))
    cloud.iam.create_instance_profile(InstanceProfileName="p", Tags=[{"Key": "a", "Value": "b"}])
    cloud.iam.add_role_to_instance_profile(InstanceProfileName="p", RoleName="r")
    managed = "arn:aws:iam::aws:policy/service-role/AmazonEBSCSIDriverPolicy"
    cloud.iam.attach_role_policy(RoleName="r", PolicyArn=managed)
    assert {"role", "instance-profile"} <= set(cloud.kinds()) and "policy" not in cloud.kinds()

    ours = {"StringEquals": {"aws:ResourceTag/owner": "a"}}
    cloud.allow({"Action": "ec2:Run*"}, {"Action": "ec2:TerminateInstances", "Condition": ours})
    theirs = cloud.launch()
    assert refusal(cloud.iam.list_roles) == "AccessDenied"
    assert refusal(cloud.launch, TagSpecifications=tagged("instance")) == "UnauthorizedOperation"
    at_launch = {"StringEquals": {"ec2:CreateAction": "RunInstances"}}
    cloud.allow({"Action": "ec2:CreateTags", "Condition": at_launch})
    cloud.ec2.terminate_instances(InstanceIds=[cloud.launch(TagSpecifications=tagged("instance"))])
    assert refusal(cloud.ec2.terminate_instances, InstanceIds=[theirs]) == "UnauthorizedOperation"
    tags = [{"Key": "owner", "Value": "a"}]
    assert refusal(cloud.ec2.create_tags, Resources=[theirs], Tags=tags) == "UnauthorizedOperation"

    cloud.allow({"Action": "iam:PassRole", "Resource": "arn:aws:iam::*:role/other"})
    assert refusal(cloud.launch, IamInstanceProfile={"Name": "p"}) == "UnauthorizedOperation"
    cloud.allow({"Action": "iam:PassRole", "Resource": "arn:aws:iam::*:role/r"})
    cloud.launch(IamInstanceProfile={"Name": "p"})


def test_the_world_shows_machines_rules_and_balancers(cloud: Cloud) -> None:
    ec2, elb = cloud.ec2, cloud.elb
    ec2.import_key_pair(KeyName="k", PublicKeyMaterial=KEY)
    id = cloud.launch(KeyName="k", UserData="#cloud-config")
    rule = {"IpProtocol": "udp", "FromPort": 0, "ToPort": 65535}
    rule["UserIdGroupPairs"] = [{"GroupId": cloud.group}]
    ec2.authorize_security_group_ingress(GroupId=cloud.group, IpPermissions=[rule])
    assert refusal(elb.create_load_balancer, Name="x" * 33) == "ValidationError"
    for _ in range(2):
        made = elb.create_load_balancer(Name="b", Type="network", Subnets=[cloud.subnet])
        balancer = made["LoadBalancers"][0]["LoadBalancerArn"]
        made = elb.create_target_group(Name="t", Protocol="TCP", Port=6443, VpcId=cloud.vpc)
        targets = made["TargetGroups"][0]["TargetGroupArn"]
        actions = [{"Type": "forward", "TargetGroupArn": targets}]
        elb.create_listener(
            LoadBalancerArn=balancer, Protocol="TCP", Port=443, DefaultActions=actions
        )
    stray = [{"Id": "i-0123456789abcdef0"}]
    assert refusal(elb.register_targets, TargetGroupArn=targets, Targets=stray) == "InvalidTarget"
    elb.register_targets(TargetGroupArn=targets, Targets=[{"Id": id}])

    world = cloud.control("/world")
    (machine,), (balancer,) = world["machines"], world["balancers"]
    assert (machine["user"], machine["keys"]) == ("ubuntu", [KEY])
    assert (machine["user_data"], machine["gateway_route"]) == ("#cloud-config", True)
    assert machine["rules"] == [
        {"allow": True, "protocol": "udp", "sources": ["10.20.0.4/32"], "ports": [0, 65535]}
    ]
    assert balancer["listeners"] == [{"port": 443, "target_port": 6443, "targets": ["10.20.0.4"]}]

    assert "Output" not in ec2.get_console_output(InstanceId=id)
    cloud.control("/console", {"id": id, "text": "booted"})
    assert ec2.get_console_output(InstanceId=id, Latest=True)["Output"] == "booted"


def test_a_services_balancers_hold_on_to_the_network(cloud: Cloud) -> None:
    id = cloud.launch(TagSpecifications=tagged("instance", "c1"))
    name = cloud.seed("service-balancer", id="c1")["id"]
    cloud.seed("cluster-volume", id="c1")
    owned = [it for it in cloud.control("/resources") if "kubernetes.io/cluster/c1" in it["tags"]]
    assert len(owned) == 5
    cloud.ec2.terminate_instances(InstanceIds=[id])
    assert refusal(cloud.ec2.delete_subnet, SubnetId=cloud.subnet) == "DependencyViolation"
    classic = cloud.client("elb")
    assert len(classic.describe_load_balancers()["LoadBalancerDescriptions"]) == 1
    classic.delete_load_balancer(LoadBalancerName=name)
    (balancer,) = cloud.elb.describe_load_balancers()["LoadBalancers"]
    cloud.elb.delete_load_balancer(LoadBalancerArn=balancer["LoadBalancerArn"])
    cloud.ec2.delete_subnet(SubnetId=cloud.subnet)
    group = next(it["id"] for it in owned if it["kind"] == "security-group")
    assert refusal(cloud.ec2.delete_security_group, GroupId=group) == "DependencyViolation"
