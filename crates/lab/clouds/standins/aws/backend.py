"""The checks that a call passes, in AWS's order, on its way to moto."""

from typing import Any
from xml.etree.ElementTree import Element, tostring

from moto.ec2.exceptions import EC2ClientError

from standins.aws import (
    answers,
    billing,
    classic_topology,
    emulator,
    errors,
    holdings,
    inside,
    listing,
    policy,
    seeds,
    tokens,
    topology,
)
from standins.aws import query as queries
from standins.aws.errors import Refused
from standins.aws.permissions import needs
from standins.aws.query import Query
from standins.aws.region import ACCOUNT, Region, Standing
from standins.aws.rules import RULES
from standins.aws.rules.networks import check_tags
from standins.aws.signature import KEY_ID, SECRET, signed_region
from standins.backend import Bucket, Call, Conditions, Refusal, Request, Resource, Response
from standins.world import World

_USER = f"arn:aws:iam::{ACCOUNT}:user/moto"
# Size and refill, from "Request throttling for the Amazon EC2 API".
_BUCKETS = {
    "CreateNatGateway": (10, 1),
    "CreateTags": (100, 10),
    "DeleteNatGateway": (10, 1),
    "RunInstances": (5, 2),
    "StartInstances": (5, 2),
    "TerminateInstances": (100, 5),
}


class Aws:
    def __init__(self, policies: list[dict[str, Any]]) -> None:
        emulator.install()
        self._policies = policies
        self._regions: dict[str, Region] = {}
        self._standing = Standing()

    def environment(self, endpoint: str) -> dict[str, str]:
        return {
            "AWS_ACCESS_KEY_ID": KEY_ID,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": "/dev/null",
            "AWS_SHARED_CREDENTIALS_FILE": "/dev/null",
        }

    def classify(self, request: Request) -> Call:
        query = queries.skim(request)
        if query.service == "ec2":
            limit = _BUCKETS.get(query.action, (50, 5) if query.mutates else (100, 20))
            return Call(query.action, query.mutates, (Bucket(query.action, *limit),))
        return Call(query.action, query.mutates, (Bucket(query.service, 40, 10),))

    def answer(self, request: Request, conditions: Conditions) -> Response:
        service = queries.skim(request).service
        try:
            region = self._region(signed_region(request, service))
            region.conditions = conditions
            query = queries.read(request)
            if not inside.authorize(region, request, query):
                self._authorize(region, query)
            if service in queries.JSON_SERVICES:
                return billing.answer(region, query)
            answer = _perform(region, query)
        except Refused as refused:
            return refused.response(service)
        answers.check(query, answer)
        answer.set("xmlns", _namespace(query))
        return Response(200, tostring(answer, "utf-8"), {"Content-Type": "text/xml"})

    def _region(self, name: str) -> Region:
        if name not in self._regions:
            try:
                self._regions[name] = Region(name, self._standing)
            except KeyError:
                raise Refused("AuthFailure", f"There is no region {name}.", 401) from None
        return self._regions[name]

    def _authorize(self, region: Region, query: Query) -> None:
        for need in needs(region, query) if self._policies else []:
            if not policy.allows(self._policies, need):
                raise errors.denied(query.service, _USER, need.permission, need.resource)

    def refuse(self, request: Request, why: Refusal) -> Response:
        query = queries.skim(request)
        if why == "permission":
            permission = f"{queries.signing_name(query.service)}:{query.action}"
            return errors.denied(query.service, _USER, permission, "*").response(query.service)
        return errors.injected(query.service, query.action, why).response(query.service)

    def reset(self) -> None:
        self._regions.clear()
        self._standing = Standing()
        emulator.reset()

    def resources(self) -> list[Resource]:
        regions = list(self._regions.values())
        found = [it for region in regions for it in holdings.of_region(region)]
        return found + (list(holdings.of_iam(regions[0].iam)) if regions else [])

    def seed(self, order: dict[str, Any]) -> dict[str, Any]:
        return seeds.seed(self._region(order["region"]), order)

    def world(self) -> World:
        regions = self._regions.values()
        return World(
            [it for region in regions for it in topology.machines(region)],
            [it for region in regions for it in topology.balancers(region)]
            + [it for region in regions for it in classic_topology.balancers(region)],
        )

    def set_console(self, machine: str, text: str) -> None:
        for region in self._regions.values():
            region.consoles[machine] = text


def _perform(region: Region, query: Query) -> Element:
    if query.params.get("DryRun"):
        raise Refused("DryRunOperation", "Request would have succeeded.", 412)
    rule = RULES.get(f"{query.service}:{query.action}", Region.forward)

    def change() -> Element:
        answer = rule(region, query)
        listing.hide_new(region, query, answer)
        return answer

    try:
        check_tags(query)
        listing.refuse_unseen(region, query)
        if not listing.is_list(query):
            return tokens.once(region, query, change)
        answer = listing.page(region, query)
        region.pass_time(query.action)
        return answer
    except (Refused, EC2ClientError) as error:
        region.pass_time(None)
        raise Refused(error.code, error.message, getattr(error, "status", 400)) from None


def _namespace(query: Query) -> str:
    return str(query.operation.metadata["xmlNamespace"])
