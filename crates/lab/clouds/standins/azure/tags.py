"""Azure's rules for tags, and the call that changes them alone."""

from standins.azure.errors import Json, require
from standins.azure.published import RESOURCES


def check(tags: dict[str, str]) -> None:
    require(len(tags) <= 50, "TooManyTags", "A resource can have at most 50 tags.")
    is_distinct = len({name.lower() for name in tags}) == len(tags)
    require(is_distinct, "DuplicateTagName", "Tag names are not case-sensitive.")
    for name, value in tags.items():
        require(
            name and not set(name) & set("<>%&\\?/"),
            "InvalidTagNameCharacters",
            f"The tag name '{name}' has reserved characters '<,>,%,&,\\,?,/'.",
        )
        require(len(name) <= 512, "InvalidTagNameLength", f"The tag name '{name}' is too long.")
        require(
            len(value) <= 256,
            "InvalidTagValueLength",
            f"The value of tag '{name}' is longer than the 256 characters allowed.",
        )


def patched(tags: dict[str, str], patch: Json) -> dict[str, str]:
    RESOURCES.check("TagsPatchResource", patch)
    require("operation" in patch, "InvalidRequestContent", "The operation is missing.")
    given: dict[str, str] = patch.get("properties", {}).get("tags", {})
    named = {name.lower(): value for name, value in given.items()}
    match patch["operation"]:
        case "Merge":
            result = {n: v for n, v in tags.items() if n.lower() not in named} | given
        case "Delete":
            # A value, if given, must match too.
            result = {n: v for n, v in tags.items() if named.get(n.lower()) not in (v, "")}
        case _:
            result = given
    check(result)
    return result
