"""Describe values and code so that the description is the same in any process, and after saving as JSON."""

import hashlib
import inspect
import json
from collections.abc import Iterator, Mapping, Set
from datetime import datetime
from functools import lru_cache, partial
from types import CodeType
from typing import Any
from urllib.parse import urlsplit

import dspy
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from sc_modules.core.answers.records import plain

_DEEPEST = 30
_DEEPEST_OBJECT = 8
_SCALARS = (str, int, float, bool, type(None))
# These say who asks or how patiently, and not what is asked.
_INCIDENTAL = (
    *("key", "key_id", "token", "secret", "password", "authorization", "credentials", "headers"),
    *("timeout", "retries", "rollout_id", "metadata", "user", "cache", "callbacks", "device", "client"),
)


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(data(value), sort_keys=True).encode()).hexdigest()[:32]


def data(value: object, depth: int = 0) -> Any:
    """A value as JSON would give it back."""
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if type(value) in _SCALARS:
        return value
    if isinstance(value, datetime):
        # DSPy saves UTC as +00:00, and pydantic as Z.
        return value.isoformat()
    if depth > _DEEPEST or callable(value):
        return behaviour(value)
    value = value.model_dump(mode="json", fallback=_parts) if isinstance(value, BaseModel) else plain(value)
    if isinstance(value, Mapping):
        return {str(name): data(item, depth + 1) for name, item in value.items()}
    if isinstance(value, list | tuple | Set):
        items = [data(item, depth + 1) for item in value]
        return sorted(items, key=repr) if isinstance(value, Set) else items
    return data(to_jsonable_python(value, fallback=_parts, bytes_mode="base64"), depth + 1)


def behaviour(thing: Any, depth: int = 0) -> Any:
    """A voter, an adapter or the like: its class, and the attributes that its constructor takes."""
    if type(thing) in _SCALARS:
        return thing
    if isinstance(thing, dspy.BaseLM):
        # A subclass that saves itself may have settings that no request shows, such as quantization.
        saves_itself = not thing.dump_state.__module__.startswith("dspy.")
        own = thing.dump_state() if saves_itself else {}
        return [thing.model, thing.model_type, behaviour(settings(own)), settings(thing.kwargs)]
    if isinstance(thing, type):
        return thing.__name__
    if inspect.isroutine(thing):
        return code_of(thing) or thing.__name__
    if depth > _DEEPEST_OBJECT:
        return type(thing).__name__
    if isinstance(thing, partial):
        thing = [thing.func, thing.args, thing.keywords]
    if isinstance(thing, Mapping):
        return {str(name): behaviour(item, depth + 1) for name, item in thing.items()}
    if isinstance(thing, list | tuple | Set):
        items = [behaviour(item, depth + 1) for item in thing]
        return sorted(items, key=repr) if isinstance(thing, Set) else items
    return [type(thing).__name__, behaviour(arguments(thing), depth + 1)]


def arguments(thing: Any) -> dict[str, Any]:
    """Other attributes are state, such as a cache or a count of calls."""
    return {name: getattr(thing, name) for name in _parameters(thing.__class__) if hasattr(thing, name)}


def settings(given: Mapping[str, Any]) -> dict[str, Any]:
    """A request's settings, without any secret."""
    kept = {name: one for name, one in given.items() if one is not None and not is_incidental(name)}
    for name in kept.keys() & {"api_base", "base_url"}:
        address = urlsplit(str(kept[name]))
        kept[name] = address.netloc.rpartition("@")[2] + address.path.rstrip("/")
    return {name: settings(one) if isinstance(one, Mapping) else one for name, one in kept.items()}


def code_of(function: Any) -> tuple[str, ...]:
    """The names and constants that it uses, which comments and layout don't change."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return _vocabulary(code) if code else ()


@lru_cache(1024)
def _vocabulary(code: CodeType) -> tuple[str, ...]:
    def words(code: CodeType) -> Iterator[str]:
        yield from code.co_names
        for constant in code.co_consts:
            yield from words(constant) if isinstance(constant, CodeType) else [repr(behaviour(constant))]

    return tuple(sorted(set(words(code))))


@lru_cache(1024)
def _parameters(kind: type) -> tuple[str, ...]:
    constructors = (getattr(vars(one).get("__init__"), "__code__", None) for one in kind.__mro__)
    names = [
        name
        for code in filter(None, constructors)
        for name in code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
    ]
    names += kind.model_fields if issubclass(kind, BaseModel) else ()
    return tuple(name for name in names if not name.startswith("_") and not is_incidental(name))


def is_incidental(name: object) -> bool:
    # A comparer's `key` is its whole behaviour.
    return name != "key" and str(name).lower().endswith(_INCIDENTAL)


def _parts(value: object) -> object:
    return getattr(value, "__dict__", None) or repr(value)
