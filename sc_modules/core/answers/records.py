"""See any value as a plain record, a sequence or a single thing."""

import dataclasses
from collections.abc import Callable, Hashable, Mapping, Set
from decimal import Decimal
from typing import Any

from pydantic import BaseModel


def plain(value: Any) -> object:
    """Models, dataclasses and `dspy.Example`s as dicts, and arrays as lists."""
    if isinstance(value, str):
        return value
    if isinstance(value, BaseModel):
        # Some of DSPy's types iterate over their text.
        return dict(BaseModel.__iter__(value))
    if dataclasses.is_dataclass(value):
        return {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    converter = getattr(value, "tolist", None) or getattr(value, "toDict", None)
    return converter() if converter else value


def containers_copied(value: Any, other: Callable[[Any], Any] = lambda value: value) -> Any:
    """Lists and dicts only. Anything else may be a lock or a connection, and is left to `other`."""
    if type(value) is dict:
        return {name: containers_copied(item, other) for name, item in value.items()}
    if type(value) is list:
        return [containers_copied(item, other) for item in value]
    return other(value)


def exact_key(value: object) -> Hashable:
    """Equal only for equal values, and hashable even if they aren't."""
    kind, value = type(value).__qualname__, plain(value)
    if isinstance(value, bool):
        return bool, value
    if isinstance(value, float | Decimal) and value != value:
        return float, "nan"
    if isinstance(value, Mapping):
        return kind, frozenset((name, exact_key(item)) for name, item in value.items())
    if isinstance(value, Set):
        return set, frozenset(map(exact_key, value))
    if isinstance(value, list | tuple):
        return list, tuple(map(exact_key, value))
    return value if isinstance(value, Hashable) else _Unhashable(value)


@dataclasses.dataclass(frozen=True)
class _Unhashable:
    """Leaves the comparison to the value's own `==`."""

    value: object = dataclasses.field(hash=False)
