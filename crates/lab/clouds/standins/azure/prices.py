"""Retail Prices, which Azure serves at another host, to anyone."""

import re
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlsplit

from standins.azure import compute, kinds
from standins.azure.errors import Json, reply, require
from standins.backend import Request, Response

PATH = "/api/retail/prices"


def answer(request: Request) -> Response:
    require("authorization" not in request.headers, "BadRequest", "A token has left its host.")
    wanted = {}
    for term in dict(parse_qsl(urlsplit(request.path).query)).get("$filter", "").split("' and "):
        match = re.fullmatch(r"(\w+) eq '([^']*)'?", term)
        require(match, "BadRequest", "Invalid OData parameters supplied")
        assert match
        wanted[{"priceType": "type"}.get(match[1], match[1])] = match[2]
    items = [it for it in _price_list() if wanted.items() <= it.items()]
    page = {"BillingCurrency": "USD", "CustomerEntityId": "Default", "CustomerEntityType": "Retail"}
    return reply(200, page | {"Items": items, "NextPageLink": None, "Count": len(items)})


def _item(region: str, product: str, meter: str, price: float, **others: str) -> Json:
    return {
        "currencyCode": "USD",
        "tierMinimumUnits": 0.0,
        "retailPrice": price,
        "unitPrice": price,
        "armRegionName": region,
        "meterName": meter,
        "productName": product,
        "skuName": "Standard",
        "serviceName": product,
        "unitOfMeasure": "1 Hour",
        "type": "Consumption",
        "armSkuName": "",
        **others,
    }


def _price_list() -> Iterator[Json]:
    """The prices are made up. Before each product come those that the real list has beside it."""
    yield _item("Global", "NAT Gateway", "Standard Data Processed", 0.04, unitOfMeasure="1 GB")
    yield _item("Global", "NAT Gateway", "Standard Gateway", 0.05)
    yield _item("Global", "Load Balancer", "Standard Included LB Rules and Outbound Rules", 0.02)
    for region in kinds.LOCATIONS:
        address = "Standard IPv4 Static Public IP"
        yield _item(region, "IP Addresses", address, 0.005, serviceName="Virtual Network")
        for name, size in compute.SIZES.items():
            yield from _machine(region, name, size.memory_gb * 0.01)
        for letter, kind, each in (("P", "Premium", 0.2), ("E", "Standard", 0.1)):
            for tier, gigabytes in ((4, 32), (6, 64), (10, 128)):
                sku = f"{letter}{tier} LRS"
                disk = {"skuName": sku, "serviceName": "Storage", "unitOfMeasure": "1/Month"}
                product = f"{kind} SSD Managed Disks"
                yield _item(region, "Premium Page Blob", f"{sku} Disk", 99, **disk)
                yield _item(region, product, f"{sku} Disk Mount", 0.4, **disk)
                yield _item(region, product, f"{sku} Disk", each * gigabytes, **disk)


def _machine(region: str, name: str, hourly: float) -> Iterator[Json]:
    short = name.removeprefix("Standard_").replace("_", " ")
    series = re.sub(r"\d+| ", "", short, count=2) + " Series"
    for product, sku, kind, factor in (
        (f"Virtual Machines {series} Windows", short, "Consumption", 2),
        (f"Virtual Machines {series}", short, "Reservation", 5000),
        (f"{series} Cloud Services", short, "Consumption", 3),
        (f"Virtual Machines {series}", f"{short} Low Priority", "Consumption", 0.2),
        (f"Virtual Machines {series}", f"{short} Spot", "Consumption", 0.25),
        (f"Virtual Machines {series}", short, "Consumption", 1),
    ):
        own = {"skuName": sku, "serviceName": "Virtual Machines", "armSkuName": name, "type": kind}
        yield _item(region, product, sku, hourly * factor, **own)
