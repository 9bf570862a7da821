"""A program's outputs as JSON and back, in their own types. Restoring one imports nothing."""

import dataclasses
import sys
from collections.abc import Iterator
from datetime import date, datetime, time
from decimal import Decimal
from enum import Enum
from fractions import Fraction
from functools import reduce
from pathlib import Path
from typing import Any
from uuid import UUID

import dspy
from pydantic import BaseModel

_CONTAINERS = {kind.__name__: kind for kind in (list, tuple, set, frozenset)}
_FROM_TEXT: dict[type, Any] = {
    **{kind: kind.fromisoformat for kind in (date, datetime, time)},
    **{kind: kind for kind in (Decimal, Fraction, UUID, type(Path()))},
}


class UnstorableError(ValueError):
    """The value has a type that can't be rebuilt from JSON, or its class is gone."""


def stored(value: Any) -> Any:
    """A scalar as it is, and anything else as [form, ...]."""
    kind = type(value)
    if kind in (str, int, float, bool, type(None)):
        return value
    if kind in _CONTAINERS.values():
        return [kind.__name__, [stored(item) for item in value]]
    if kind is dict:
        return ["dict", [[stored(key), stored(item)] for key, item in value.items()]]
    if kind in _FROM_TEXT:
        return ["text", kind.__name__, str(value)]
    if isinstance(value, Enum):
        parts = value.value
    elif isinstance(value, BaseModel):
        parts = vars(value) | (value.model_extra or {})
    elif isinstance(value, dspy.Example):
        parts = dict(value.items())
    elif dataclasses.is_dataclass(kind):
        parts = {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
    else:
        raise UnstorableError(kind.__name__)
    return ["object", kind.__module__, kind.__qualname__, stored(parts)]


def restored(form: Any) -> Any:
    match form:
        case ["dict", pairs]:
            return {restored(key): restored(item) for key, item in pairs}
        case ["text", name, text]:
            return next(parse for kind, parse in _FROM_TEXT.items() if kind.__name__ == name)(text)
        case ["object", module, name, parts]:
            return _rebuilt(_loaded_class(module, name), restored(parts))
        case [container, items] if container in _CONTAINERS:
            return _CONTAINERS[container](map(restored, items))
    return form


def _rebuilt(kind: Any, parts: Any) -> Any:
    """Validators have run once already, and may not be safe to run on their own results."""
    if issubclass(kind, Enum | dspy.Example):
        return kind(parts)
    if issubclass(kind, BaseModel):
        return kind.model_construct(**parts)
    if not dataclasses.is_dataclass(kind):
        raise UnstorableError(kind.__name__)
    value: Any = object.__new__(kind)  # type: ignore[arg-type]
    for name, part in parts.items():
        object.__setattr__(value, name, part)
    return value


def _loaded_class(module: str, name: str) -> type:
    found = reduce(lambda owner, part: getattr(owner, part, None), name.split("."), sys.modules.get(module))
    if isinstance(found, type):
        return found
    # A class that was defined in a function has no name to be reached by.
    local = [one for one in _subclasses(object) if (one.__qualname__, one.__module__) == (name, module)]
    if not local:
        raise UnstorableError(name)
    return local[-1]


def _subclasses(kind: type) -> Iterator[type]:
    subclasses: list[type] = type.__subclasses__(kind)
    for subclass in subclasses:
        yield subclass
        yield from _subclasses(subclass)
