"""Checks JSON against the types that Azure publishes in its azure-mgmt packages.

The packages' own classes accept anything, and importing them takes seconds, so their source is
read instead, one class at a time. They describe a type in one of three ways: a TypedDict, a model
with `rest_field`s, or an older model with an `_attribute_map`.
"""

import ast
import functools
import re
import sysconfig
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from standins.azure.errors import Refused

_PACKAGES = Path(sysconfig.get_paths()["purelib"], "azure/mgmt")
_PLAIN: dict[str, tuple[type, ...]] = {
    "str": (str,),
    "int": (int,),
    "float": (int, float),
    "bool": (bool,),
    "Any": (object,),
}


@dataclass(frozen=True)
class Field:
    annotation: ast.expr
    required: bool


class Package:
    def __init__(self, folder: str, *modules: str) -> None:
        self._folder = _PACKAGES / folder
        self._modules = modules

    def check(self, type_name: str, value: object) -> None:
        """Raises what Azure answers to a body that is not of this type."""
        self._check(ast.Name(type_name), value, type_name)

    @functools.cached_property
    def _sources(self) -> dict[str, str]:
        paths = [path for module in self._modules for path in self._folder.glob(module)]
        text = "\n".join(path.read_text() for path in paths)
        return {re.split(r"\W", part, maxsplit=1)[0]: part for part in text.split("\nclass ")[1:]}

    def _check(self, annotation: ast.expr, value: Any, at: str) -> None:
        match annotation:
            case ast.Constant(str(name)):
                self._check(ast.Name(name.rpartition(".")[2]), value, at)
            case ast.Subscript(ast.Name("Required" | "Optional"), inner):
                self._check(inner, value, at)
            # Azure has stopped adding to this enumeration, and lists sizes by a call.
            case ast.Name("VirtualMachineSizeTypes"):
                self._check(ast.Name("str"), value, at)
            # The SDK allows any string beside an enumeration; the service does not.
            case ast.Subscript(ast.Name("Union"), ast.Tuple([ast.Name("str"), enumeration])):
                self._check(enumeration, value, at)
            case ast.Subscript(ast.Name("Literal"), only):
                _expect(value == ast.literal_eval(only), at, f"is not {ast.unparse(only)}")
            case ast.Attribute(ast.Name("datetime"), "datetime"):
                _expect(re.match(r"\d{4}-\d\d-\d\dT", str(value)), at, "is not a time")
            case ast.Subscript(ast.Name("list"), inner) | ast.List([inner]):
                _expect(isinstance(value, list), at, "is not a list")
                for index, item in enumerate(value):
                    self._check(inner, item, f"{at}[{index}]")
            case ast.Subscript(ast.Name("dict"), ast.Tuple([_, inner])):
                _expect(isinstance(value, dict), at, "is not an object")
                for key, item in value.items():
                    self._check(inner, item, f"{at}.{key}")
            case ast.Name(name) if name in _PLAIN:
                is_mistaken_flag = isinstance(value, bool) and name in ("int", "float")
                fits = isinstance(value, _PLAIN[name]) and not is_mistaken_flag
                _expect(fits, at, f"is not of type {name}")
            case ast.Name(name):
                self._check_class(name, value, at)
            case _:
                raise NotImplementedError(f"{at}: {ast.unparse(annotation)}")

    def _check_class(self, name: str, value: Any, at: str) -> None:
        shape = _shape(self, name)
        if isinstance(shape, list):
            _expect(value in shape, at, f"is {value!r}, not one of {shape}")
        else:
            self._check_fields(shape, value, at)

    def _check_fields(self, fields: dict[str, Field], value: Any, at: str) -> None:
        _expect(isinstance(value, dict), at, "is not an object")
        for key, field in fields.items():
            _expect(not field.required or key.split(".")[0] in value, at, f"lacks '{key}'")
        for key, item in value.items():
            # Older models flatten `properties` into dotted keys.
            within = {k[len(key) + 1 :]: f for k, f in fields.items() if k.startswith(key + ".")}
            if within:
                self._check_fields(within, item, f"{at}.{key}")
            else:
                _expect(key in fields, at, f"has no member '{key}'")
                self._check(fields[key].annotation, item, f"{at}.{key}")


@functools.cache
def _shape(package: Package, name: str) -> dict[str, Field] | list[str]:
    """A class's fields by their names on the wire, or an enumeration's values."""
    node = ast.parse("class " + package._sources[name]).body[0]
    assert isinstance(node, ast.ClassDef)
    bases = [ast.unparse(base) for base in node.bases]
    constants = {
        ast.unparse(line.targets[0]): line.value
        for line in node.body
        if isinstance(line, ast.Assign)
    }
    if "Enum" in bases:
        return [ast.literal_eval(value) for value in constants.values()]
    if "_attribute_map" in constants:
        return _mapped_fields(constants)
    fields: dict[str, Field] = {}
    for base in bases:
        if base in package._sources:
            fields.update(_shape(package, base))  # type: ignore[arg-type]
    for line in node.body:
        if isinstance(line, ast.AnnAssign):
            fields.update(_annotated_field(line))
    return fields


def _annotated_field(line: ast.AnnAssign) -> dict[str, Field]:
    name, written = ast.unparse(line.target), ast.unparse(line.annotation)
    if not isinstance(line.value, ast.Call):
        return {name: Field(line.annotation, written.startswith("Required["))}
    options = {option.arg: ast.literal_eval(option.value) for option in line.value.keywords}
    return {options.get("name", name): Field(line.annotation, not written.startswith("Optional["))}


def _mapped_fields(constants: dict[str, ast.expr]) -> dict[str, Field]:
    rules = ast.literal_eval(constants["_validation"]) if "_validation" in constants else {}
    fields = {}
    for name, wire in ast.literal_eval(constants["_attribute_map"]).items():
        written = {"{str}": "dict[str, str]", "iso-8601": "str"}.get(wire["type"], wire["type"])
        required = rules.get(name, {}).get("required", False)
        fields[wire["key"]] = Field(ast.parse(written, mode="eval").body, required)
    return fields


def _expect(holds: object, at: str, complaint: str) -> None:
    if not holds:
        raise Refused("InvalidRequestContent", f"The request is invalid: {at} {complaint}.")


NETWORK = Package("network", "types.py", "models/_enums.py")
COMPUTE = Package("compute", "types.py", "models/_enums.py")
RESOURCES = Package("resource/resources", "models/_models.py", "models/_enums.py")
AUTHORIZATION = Package("authorization/v2022_04_01", "models/_models_py3.py")
IDENTITY = Package("msi/v2024_11_30", "models/_models_py3.py")
