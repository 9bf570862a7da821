"""Take a call's arguments apart by their JSON Schema, so that they can be compared value by value."""

from collections.abc import Iterator, Mapping
from functools import reduce
from typing import Any, TypeAlias

Schema: TypeAlias = Mapping[str, Any]
Place: TypeAlias = tuple[str | int, ...]
"""The keys and indexes that lead to a value."""


def leaves(arguments: Mapping[str, Any], schema: Schema) -> dict[Place, object]:
    """Every value, with omitted ones at their defaults. A list or an object is there as its type."""
    return {place: value for place, value in _walk((), arguments, schema, schema) if place}


def name_of(place: Place) -> str:
    """The items of a list go by the list's name."""
    return ".".join(part for part in place if isinstance(part, str))


def is_within(place: Place, name: str) -> bool:
    return any(name_of(place[:end]) == name for end in range(1, len(place) + 1))


def has_argument(schema: Schema, name: str) -> bool:
    part = schema
    for key in [name] if name in schema.get("properties", ()) else name.split("."):
        part = _resolved(part, schema)
        part = _resolved(part.get("items", part), schema)
        if "properties" not in part or part.get("additionalProperties"):
            return part.get("type") in (None, "object")
        if key not in part["properties"]:
            return False
        part = part["properties"][key]
    return True


def _walk(place: Place, value: object, part: object, root: Schema) -> Iterator[tuple[Place, object]]:
    schema = _resolved(part, root)
    if isinstance(value, Mapping):
        yield place, dict
        declared = schema.get("properties", {})
        defaults = {
            name: one["default"]
            for name, one in declared.items()
            if isinstance(one, Mapping) and "default" in one
        }
        for name, item in {**defaults, **value}.items():
            own = declared.get(name, schema.get("additionalProperties"))
            yield from _walk((*place, name), item, own, root)
    elif isinstance(value, list | tuple):
        yield place, list
        for at, item in enumerate(value):
            yield from _walk((*place, at), item, schema.get("items"), root)
    else:
        yield place, value


def _resolved(part: object, root: Schema) -> Schema:
    """Follows a reference or an optional type. A true union has no defaults that we could be sure of."""
    if not isinstance(part, Mapping):
        return {}
    if isinstance(reference := part.get("$ref"), str) and reference.startswith("#"):
        return _resolved(reduce(_child, reference.split("/")[1:], root), root)
    branches = part.get("anyOf") or part.get("oneOf") or part.get("allOf") or ()
    given = [one for one in branches if not isinstance(one, Mapping) or one.get("type") != "null"]
    return _resolved(given[0], root) if len(given) == 1 else part


def _child(part: Any, step: str) -> Any:
    """One step of a JSON Pointer."""
    return part.get(step.replace("~1", "/").replace("~0", "~")) if isinstance(part, Mapping) else None
