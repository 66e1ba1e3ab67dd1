"""One region of the account: moto's state, and what moto does not keep."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element

from moto.ec2.models import ec2_backends
from moto.ec2.models.amis import Ami
from moto.elb.models import elb_backends
from moto.elbv2.models import elbv2_backends
from moto.iam.models import iam_backends

from standins.aws import emulator, images
from standins.aws.query import Query
from standins.backend import Conditions

# moto's own.
ACCOUNT = "123456789012"
# By the prefix of an id.
KINDS = {
    "ami": "image",
    "eipalloc": "elastic-ip",
    "eni": "network-interface",
    "i": "instance",
    "igw": "internet-gateway",
    "key": "key-pair",
    "nat": "natgateway",
    "rtb": "route-table",
    "sg": "security-group",
    "sir": "spot-instances-request",
    "subnet": "subnet",
    "vol": "volume",
    "vpc": "vpc",
}


def kind_of(word: str) -> str | None:
    id = re.fullmatch(r"([a-z]+)-[0-9a-f]{8,17}", word)
    return KINDS.get(id[1]) if id else None


@dataclass
class Change:
    """A change of state that is under way."""

    # Asking this, or being refused anything, lets time pass.
    poll: str
    polls_left: int
    finish: Callable[[], None]


@dataclass
class Standing:
    """What the account may have in each region, and its defaults. These are a new account's."""

    free_plan: bool = True
    # Of the standard families, on demand and again as spot machines. A new account has no other.
    vcpus: int = 5
    other_vcpus: int = 0
    tags_in_metadata: bool = True
    # What a launch gets that does not ask for the metadata service, and what gateways let through.
    metadata: str = "enabled"
    public_access_block: str = "off"
    # Whether the first launch has yet to be verified.
    unverified: bool = False
    # Whether a search of the public images that asks for no pages takes too long.
    searches_time_out: bool = False


GROWN = Standing(free_plan=False, vcpus=100000, other_vcpus=100000, tags_in_metadata=False)


class Region:
    def __init__(self, name: str, standing: Standing) -> None:
        self.name = name
        self.ec2: Any = ec2_backends[ACCOUNT][name]
        self.elb: Any = elb_backends[ACCOUNT][name]
        self.elbv2: Any = elbv2_backends[ACCOUNT][name]
        self.iam: Any = iam_backends[ACCOUNT]["aws"]
        for image in images.catalogue():
            self.ec2.amis[image["ami_id"]] = Ami(self.ec2, **image)
        self.ec2.volumes.clear()

        self.conditions = Conditions()
        self.changes: dict[str, Change] = {}
        # Reads left that do not show it, by id.
        self.unseen: dict[str, int] = {}
        # The rest of each list that was cut into pages.
        self.pages: dict[str, list[Element]] = {}
        # The first request with each client token, and its answer.
        self.tokens: dict[tuple[str, str], tuple[dict[str, Any], Element]] = {}
        self.consoles: dict[str, str] = {}
        self.public_keys: dict[str, str] = {}
        # The open ones that are persistent, and their instances.
        self.spot_requests: dict[str, str] = {}
        # Those that were deleted keep their interfaces for a while.
        self.fading_balancers: list[Any] = []
        self.standing = standing
        # The balancers that one more list still shows, though they are gone.
        self.listed_once_more: list[Any] = []
        self.quotas = {"AllocateAddress": 5, "CreateInternetGateway": 5, "CreateVpc": 5}

    def forward(self, query: Query) -> Element:
        return emulator.ask(self.name, query)

    def later(self, id: str, poll: str, finish: Callable[[], None]) -> None:
        self.changes.pop(id, None)
        if self.conditions.slowness:
            self.changes[id] = Change(poll, self.conditions.slowness, finish)
        else:
            finish()

    def pass_time(self, poll: str | None) -> None:
        for id, change in list(self.changes.items()):
            change.polls_left -= poll in (None, change.poll)
            if change.polls_left <= 0:
                self.changes.pop(id).finish()

    def tags(self, id: str) -> dict[str, str]:
        if id.startswith("arn:"):
            return dict(self.elbv2.tagging_service.get_tag_dict_for_resource(id))
        return dict(self.ec2.tags.get(id, {}))

    def instances(self) -> Iterator[Any]:
        """All but the terminated."""
        for reservation in self.ec2.reservations.values():
            yield from (it for it in reservation.instances if it.state != "terminated")

    def nat_gateways(self) -> Iterator[Any]:
        return (it for it in self.ec2.nat_gateways.values() if it.state != "deleted")

    def groups(self) -> Iterator[Any]:
        return (group for groups in self.ec2.groups.values() for group in groups.values())

    def subnets(self) -> Iterator[Any]:
        return (subnet for subnets in self.ec2.subnets.values() for subnet in subnets.values())

    def balancers(self) -> list[Any]:
        """Of both generations, while they have interfaces."""
        current = [*self.elbv2.load_balancers.values(), *self.elb.load_balancers.values()]
        return current + self.fading_balancers

    def gateway(self, vpc_id: str) -> Any:
        gateways = self.ec2.internet_gateways.values()
        return next((it for it in gateways if it.vpc and it.vpc.id == vpc_id), None)

    def role(self, name: str | None) -> Any:
        return next((role for role in self.iam.roles.values() if role.name == name), None)

    def profile(self, named: dict[str, str]) -> Any:
        profiles = self.iam.instance_profiles.values()
        return next((it for it in profiles if {it.name, it.arn} & set(named.values())), None)
