"""The account's plan, its quotas and the price list: the services that speak JSON."""

import json
from collections.abc import Iterator
from typing import Any

from moto.ec2.models.instance_types import INSTANCE_TYPES

from standins.aws.answers import Misshapen
from standins.aws.errors import Refused
from standins.aws.query import Query, misfit
from standins.aws.region import ACCOUNT, Region
from standins.backend import Response, digest

Json = dict[str, Any]

_STANDARD = "Standard (A, C, D, H, I, M, R, T, Z)"
# How usage types start in each region that has prices.
_PREFIXES = {"us-east-1": "", "us-east-2": "USE2-", "eu-west-1": "EU-", "ap-south-1": "APS3-"}


def answer(region: Region, query: Query) -> Response:
    document = _ACTIONS[query.action](region, query.params)
    if complaint := misfit(document, query.operation.output_shape):
        raise Misshapen(complaint)
    media_type = f"application/x-amz-json-{query.operation.metadata['jsonVersion']}"
    return Response(200, json.dumps(document).encode(), {"Content-Type": media_type})


def _plan(region: Region, _: Json) -> Json:
    kind = "FREE" if region.standing.free_plan else "PAID"
    return {"accountId": ACCOUNT, "accountPlanType": kind, "accountPlanStatus": "ACTIVE"}


def _quota(region: Region, params: Json) -> Json:
    standing, service, code = region.standing, params["ServiceCode"], params["QuotaCode"]
    quotas = {
        "ec2/L-1216C47A": (f"Running On-Demand {_STANDARD} instances", standing.vcpus),
        "ec2/L-34B43A08": (f"All {_STANDARD} Spot Instance Requests", standing.vcpus),
        "ec2/L-DB2E81BA": ("Running On-Demand G and VT instances", standing.other_vcpus),
        "ec2/L-0263D0A3": ("EC2-VPC Elastic IPs", region.quotas["AllocateAddress"]),
        "vpc/L-F678F1CE": ("VPCs per Region", region.quotas["CreateVpc"]),
    }
    if f"{service}/{code}" not in quotas:
        raise Refused("NoSuchResourceException", "The specified quota does not exist.")
    name, value = quotas[f"{service}/{code}"]
    return {
        "Quota": {
            "ServiceCode": service,
            "QuotaArn": f"arn:aws:servicequotas:{region.name}:{ACCOUNT}:{service}/{code}",
            "QuotaCode": code,
            "QuotaName": name,
            "Value": float(value),
            "Unit": "None",
            "Adjustable": True,
            "GlobalQuota": False,
        }
    }


def _products(region: Region, params: Json) -> Json:
    if any(it["Type"] != "TERM_MATCH" for it in params.get("Filters", [])):
        raise NotImplementedError("a filter other than TERM_MATCH")
    wanted = {it["Field"]: it["Value"] for it in params.get("Filters", [])}
    wanted["servicecode"] = params["ServiceCode"]
    offers = [
        json.dumps(_offer(attributes, unit, price))
        for code, prefix in _PREFIXES.items()
        for usage, unit, price, own in _price_list(wanted.get("instanceType", "t3.micro"))
        for attributes in [own | {"regionCode": code, "usagetype": prefix + usage}]
        if wanted.items() <= attributes.items()
    ]
    start = int(params.get("NextToken", 0))
    end = start + (region.conditions.page_size or 100)
    page = {"FormatVersion": "aws_v1", "PriceList": offers[start:end]}
    return page | ({"NextToken": str(end)} if end < len(offers) else {})


def _price_list(machine_type: str) -> Iterator[tuple[str, str, float, Json]]:
    """The prices are made up. Before each product come those that the real list has beside it."""
    ec2, vpc, elb = ({"servicecode": it} for it in ("AmazonEC2", "AmazonVPC", "AWSELB"))
    if machine_type in INSTANCE_TYPES:
        hourly = INSTANCE_TYPES[machine_type]["MemoryInfo"]["SizeInMiB"] / 1024 * 0.01
        plain = ec2 | {"productFamily": "Compute Instance", "instanceType": machine_type}
        plain |= {"operatingSystem": "Linux", "tenancy": "Shared", "preInstalledSw": "NA"}
        plain |= {"capacitystatus": "Used"}
        for usage, factor, change in (
            ("BoxUsage", 2, {"operatingSystem": "Windows"}),
            ("BoxUsage", 3, {"preInstalledSw": "SQL Web"}),
            ("DedicatedUsage", 4, {"tenancy": "Dedicated"}),
            ("Reservation", 0, {"capacitystatus": "AllocatedCapacityReservation"}),
            ("BoxUsage", 1, {}),
        ):
            yield f"{usage}:{machine_type}", "Hrs", hourly * factor, plain | change
    for name, price in (("gp2", 0.1), ("gp3", 0.08)):
        disk = ec2 | {"productFamily": "Storage", "volumeApiName": name}
        yield f"EBS:VolumeUsage.{name}", "GB-Mo", price, disk
    gateway = ec2 | {"productFamily": "NAT Gateway"}
    yield "NatGateway-Bytes", "GB", 0.04, gateway
    yield "RegionalNatGateway-Hours", "Hrs", 0.06, gateway
    yield "NatGateway-Hours", "Hrs", 0.05, gateway
    yield "VpcEndpoint-Hours", "Hrs", 0.01, vpc | {"productFamily": "VpcEndpoint"}
    yield "PublicIPv4:InUseAddress", "Hrs", 0.005, vpc
    balancer = elb | {"productFamily": "Load Balancer-Network", "locationType": "AWS Region"}
    yield "LoadBalancerUsage", "Hrs", 0.03, balancer | {"productFamily": "Load Balancer"}
    yield "LCUUsage", "LCU-Hrs", 0.006, balancer
    yield "LoadBalancerUsage", "Hrs", 0.02, balancer


def _offer(attributes: Json, unit: str, price: float) -> Json:
    sku = digest(attributes).upper()
    family = {key: attributes.pop(key) for key in ["productFamily"] if key in attributes}
    term, rate = f"{sku}.JRTCKXETXF", f"{sku}.JRTCKXETXF.6YS6EN2CT7"
    tier = {"unit": unit, "beginRange": "0", "endRange": "Inf", "rateCode": rate}
    tiers = {rate: tier | {"pricePerUnit": {"USD": f"{price:.10f}"}}}
    return {
        "product": family | {"attributes": attributes, "sku": sku},
        "serviceCode": attributes["servicecode"],
        "terms": {"OnDemand": {term: {"priceDimensions": tiers, "sku": sku}}},
    }


_ACTIONS = {"GetAccountPlanState": _plan, "GetServiceQuota": _quota, "GetProducts": _products}
