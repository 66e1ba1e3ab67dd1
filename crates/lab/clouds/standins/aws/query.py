"""Reads a request strictly, by botocore's description of the API."""

import functools
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl

import botocore.session
from botocore.validate import ParamValidator

from standins.aws.errors import Refused
from standins.backend import Request

SERVICES = {
    "2016-11-15": "ec2",
    "2015-12-01": "elbv2",
    "2012-06-01": "elb",
    "2010-05-08": "iam",
    "2011-06-15": "sts",
}
# Each with what its X-Amz-Target starts with.
JSON_SERVICES = {
    "freetier": "AWSFreeTierService",
    "pricing": "AWSPriceListService",
    "service-quotas": "ServiceQuotasV20190624",
}


@dataclass
class Query:
    service: str
    action: str
    # As sent, and as passed on to moto.
    form: dict[str, str]
    # Nested, under the names that boto3 uses.
    params: dict[str, Any]

    @property
    def operation(self) -> Any:
        return _model(self.service).operation_model(self.action)

    @property
    def mutates(self) -> bool:
        return not self.action.startswith(("Describe", "Get", "List"))

    def words(self) -> Iterator[str]:
        """The values that may name a resource."""
        unnamed = ("Filter.", "Tag.", "Tags.", "TagSpecification.")
        return (value for name, value in self.form.items() if not name.startswith(unnamed))


def signing_name(service: str) -> str:
    return "elasticloadbalancing" if service.startswith("elb") else service.replace("-", "")


def skim(request: Request) -> Query:
    """Checks nothing, and leaves `params` empty."""
    target, _, action = request.headers.get("x-amz-target", "").partition(".")
    for service, prefix in JSON_SERVICES.items():
        if prefix == target:
            return Query(service, action, {}, {})
    text = request.body.decode() if request.method == "POST" else request.path.partition("?")[2]
    form = dict(parse_qsl(text, keep_blank_values=True))
    return Query(SERVICES.get(form.get("Version", ""), "ec2"), form.get("Action", ""), form, {})


def read(request: Request) -> Query:
    query = skim(request)
    if query.service in JSON_SERVICES:
        return _read_json(request, query)
    is_form = request.headers.get("content-type", "").startswith("application/x-www-form-urlenc")
    if request.method == "POST" and not is_form:
        raise Refused("MissingAction", "The body is not a form.")
    if query.form.get("Version") not in SERVICES:
        raise Refused("NoSuchVersion", "The requested version of the service does not exist.")
    if query.action not in _model(query.service).operation_names:
        raise Refused("InvalidAction", f"The action {query.action} is not valid for this service.")
    tree: dict[str, Any] = {}
    for name, value in query.form.items():
        if name not in ("Action", "Version"):
            branch = tree
            for part in name.split("."):
                branch = branch.setdefault(part, {})
            branch[""] = value
    reader, shape = _Reader(query.service == "ec2"), query.operation.input_shape
    query.params = reader.structure(shape, tree, "")
    return query


def _read_json(request: Request, query: Query) -> Query:
    model = _model(query.service)
    media_type = f"application/x-amz-json-{model.metadata['jsonVersion']}"
    if (
        request.headers.get("content-type") != media_type
        or query.action not in model.operation_names
    ):
        raise Refused("UnknownOperationException", f"There is no such {query.action}.", 404)
    query.params = json.loads(request.body)
    if complaint := misfit(query.params, query.operation.input_shape):
        raise Refused("ValidationException", complaint)
    return query


def misfit(document: dict[str, Any], shape: Any) -> str:
    """How a JSON document differs from its shape, if it does."""
    return str(ParamValidator().validate(document, shape).generate_report())


@functools.cache
def _model(service: str) -> Any:
    return botocore.session.get_session().get_service_model(service)


@dataclass
class _Reader:
    is_ec2: bool

    def refusal(self, code: str, message: str) -> Refused:
        return Refused(code if self.is_ec2 else "ValidationError", message)

    def unknown(self, path: str) -> Refused:
        return self.refusal("UnknownParameter", f"The parameter {path} is not recognized")

    def wire_name(self, name: str, shape: Any) -> str:
        given: str = shape.serialization.get("name", name)
        if not self.is_ec2:
            return given
        return str(shape.serialization.get("queryName", given[0].upper() + given[1:]))

    def structure(self, shape: Any, tree: dict[str, Any], path: str) -> dict[str, Any]:
        members = shape.members if shape else {}
        names = {self.wire_name(name, member): name for name, member in members.items()}
        result = {}
        for wire, branch in tree.items():
            if wire not in names:
                raise self.unknown(path + wire)
            result[names[wire]] = self.value(members[names[wire]], branch, path + wire)
        for name in shape.required_members if shape else []:
            if name not in result:
                message = f"The request must contain the parameter {path}{name}"
                raise self.refusal("MissingParameter", message)
        return result

    def value(self, shape: Any, tree: dict[str, Any], path: str) -> Any:
        if shape.type_name == "structure":
            return self.structure(shape, tree, f"{path}.")
        if shape.type_name == "list":
            return self.items(shape, tree, path)
        if set(tree) != {""}:
            raise self.unknown(f"{path}.{max(tree)}")
        return self.scalar(shape, tree[""], path)

    def items(self, shape: Any, tree: dict[str, Any], path: str) -> list[Any]:
        if not self.is_ec2:
            if tree == {"": ""}:
                return []
            if set(tree) != {"member"}:
                raise self.unknown(f"{path}.{min(tree)}")
            tree, path = tree["member"], f"{path}.member"
        numbers = [str(number + 1) for number in range(len(tree))]
        if strays := set(tree) - set(numbers):
            raise self.unknown(f"{path}.{min(strays)}")
        return [self.value(shape.member, tree[number], f"{path}.{number}") for number in numbers]

    def scalar(self, shape: Any, text: str, path: str) -> Any:
        value: Any = text
        size, is_valid = len(text), True
        if shape.type_name == "boolean":
            value, is_valid = text == "true", text in ("true", "false")
        elif shape.type_name in ("integer", "long"):
            is_valid = re.fullmatch(r"-?\d+", text) is not None
            value = size = int(text) if is_valid else 0
        elif shape.type_name == "string":
            is_valid = (not shape.enum or text in shape.enum) and _fits(shape, text)
        if is_valid and shape.metadata.get("min", size) <= size <= shape.metadata.get("max", size):
            return value
        message = f"Value ({text}) for parameter {path} is invalid."
        raise self.refusal("InvalidParameterValue", message)


def _fits(shape: Any, text: str) -> bool:
    # Patterns are Java's. For ASCII text, these classes mean the same as its Unicode ones.
    pattern = shape.metadata.get("pattern", "(?s).*")
    for theirs, ours in ((r"\p{L}", r"\w"), (r"\p{N}", r"\d"), (r"\p{Z}", " ")):
        pattern = pattern.replace(theirs, ours)
    return r"\p" in pattern or re.fullmatch(pattern, text) is not None
