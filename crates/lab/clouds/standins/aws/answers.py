"""Holds each of the stand-in's own answers to botocore's description of the API."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from standins.aws.query import Query

_FORMS = {
    "boolean": "true|false",
    "integer": r"-?\d+",
    "long": r"-?\d+",
    "timestamp": r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|\+00:00)",
}
# AWS itself answers these with values that their enumerations lack.
_WIDER = ("internetGatewaySet/attachmentSet/state", "processorInfo/supportedFeatures")


class Misshapen(Exception):
    """A bug in the stand-in: AWS would not answer so."""


def check(query: Query, answer: Element) -> None:
    shape, at = query.operation.output_shape, f"{query.service}:{query.action}"
    _expect(answer.tag == f"{query.action}Response", at, f"is named {answer.tag}")
    fields = [it for it in answer if it.tag not in ("requestId", "ResponseMetadata")]
    if shape is None:
        _expect(all(it.tag == "return" for it in fields), at, "should be empty")
    elif query.service == "ec2":
        _structure(shape, fields, at)
    else:
        wrapper = shape.serialization["resultWrapper"]
        _expect([it.tag for it in fields] == [wrapper], at, f"is not in one {wrapper}")
        _structure(shape, list(fields[0]), at)


def _structure(shape: Any, fields: list[Element], at: str) -> None:
    names = {it.serialization.get("name", name): name for name, it in shape.members.items()}
    for field in fields:
        _expect(field.tag in names, at, f"has no member {field.tag}")
        _value(shape.members[names[field.tag]], field, f"{at}/{field.tag}")
    missing = set(shape.required_members) - {names[field.tag] for field in fields}
    _expect(not missing, at, f"lacks {missing}")


def _value(shape: Any, element: Element, at: str) -> None:
    text = element.text or ""
    if shape.type_name == "structure":
        _structure(shape, list(element), at)
    elif shape.type_name == "list":
        for item in element:
            _expect(item.tag == shape.member.serialization.get("name", "member"), at, item.tag)
            _value(shape.member, item, at)
    elif shape.type_name != "map":
        choices = None if at.endswith(_WIDER) else getattr(shape, "enum", None)
        fits = re.fullmatch(_FORMS.get(shape.type_name, "(?s).*"), text)
        _expect(fits and not len(element) and (not choices or text in choices), at, f"is {text!r}")


def _expect(holds: object, at: str, complaint: str) -> None:
    if not holds:
        raise Misshapen(f"{at} {complaint}")
