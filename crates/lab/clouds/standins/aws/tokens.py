"""Client tokens, which moto ignores."""

import copy
from collections.abc import Callable
from xml.etree.ElementTree import Element

from standins.aws.errors import Refused
from standins.aws.query import Query
from standins.aws.region import Region


def once(region: Region, query: Query, perform: Callable[[], Element]) -> Element:
    token = query.params.get("ClientToken")
    if token is None:
        return perform()
    if len(token) > 64 or not token.isascii():
        raise Refused("InvalidParameterValue", "A client token has up to 64 ASCII characters.")
    key = (query.action, token)
    if key not in region.tokens:
        region.tokens[key] = (query.params, perform())
    params, answer = region.tokens[key]
    if params != query.params:
        message = f"Arguments on this idempotent request are inconsistent with those of {token}."
        raise Refused("IdempotentParameterMismatch", message)
    instance = answer.findtext("instancesSet/item/instanceId")
    if instance and region.ec2.get_instance(instance).state in ("shutting-down", "terminated"):
        message = "The client token you have provided is associated with a terminated instance."
        raise Refused("IdempotentInstanceTerminated", message)
    return copy.deepcopy(answer)
