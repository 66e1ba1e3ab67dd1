"""moto's own server application, called without a socket in between."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any
from unittest.mock import patch
from urllib.parse import urlencode
from xml.etree.ElementTree import Element, fromstring

from moto.core.base_backend import BackendDict
from moto.core.model_instances import reset_model_data
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.test import EnvironBuilder, run_wsgi_app

from standins.aws.errors import Refused
from standins.aws.query import Query, signing_name
from standins.world import public_address

_numbers: Iterator[int] = itertools.count()


def next_public_address() -> str:
    return public_address(next(_numbers))


def _tags_of(resource: Any) -> list[dict[str, str]]:
    tags = resource.ec2_backend.tags.get(resource.id, {})
    return [{"key": key, "value": value} for key, value in tags.items()]


def install() -> None:
    for target, replacement in {
        # moto's addresses are other people's, or this machine's.
        "elastic_network_interfaces.random_public_ip": next_public_address,
        "elastic_ip_addresses.random_ip": next_public_address,
        # moto reads every tag in the account to find those of one resource.
        "core.TaggedEC2Resource.get_tags": _tags_of,
        # moto shows none for a rule that names a group.
        "security_groups.SecurityGroupRule.description": property(
            lambda rule: (rule.ip_range or rule.source_group).get("Description")
        ),
    }.items():
        patch(f"moto.ec2.models.{target}", replacement).start()


def reset() -> None:
    global _numbers
    _numbers = itertools.count()
    BackendDict.reset()
    reset_model_data()


@functools.cache
def _application(service: Any) -> Any:
    return create_backend_app(service)


def ask(region: str, query: Query) -> Element:
    """The answer's elements have no namespace, so that they are easy to find."""
    scope = f"key/20000101/{region}/{signing_name(query.service)}/aws4_request"
    request = EnvironBuilder(
        method="POST",
        data=urlencode(query.form),
        content_type="application/x-www-form-urlencoded",
        headers=[("Authorization", f"AWS4-HMAC-SHA256 Credential={scope}, Signature=0")],
    )
    chunks, status, _ = run_wsgi_app(_application(query.service), request.get_environ())
    answer = fromstring(re.sub(rb' xmlns="[^"]*"', b"", b"".join(chunks), count=1).strip())
    if not status.startswith("200"):
        code, message = answer.findtext(".//Code", ""), answer.findtext(".//Message", "")
        # EC2 has no 404.
        raise Refused(code, message, 400 if query.service == "ec2" else int(status[:3]))
    # moto gives an empty one to an interface with no public address.
    for holder in answer.findall(".//association/.."):
        holder[:] = [it for it in holder if it.tag != "association" or len(it)]
    return answer
