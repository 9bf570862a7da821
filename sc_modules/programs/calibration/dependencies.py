"""What a module's own code reads besides its predictors: a prompt kept in a constant, say, or a model."""

import dis
import inspect
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from sc_modules.programs.calibration.digests import arguments, is_incidental


class _Names(NamedTuple):
    attributes: frozenset[str]
    variables: frozenset[str]
    """The globals that it reads."""
    assigned: frozenset[str]


def own_methods(kind: type) -> list[FunctionType]:
    """`forward`, `aforward` and the methods that they reach, apart from DSPy's."""
    methods, reached = _methods(kind), ["aforward", "forward"]
    for name in reached:
        if name in methods:
            reached += sorted(_names(methods[name].__code__).attributes - set(reached))
    return [methods[name] for name in reached if name in methods]


def values_read(module: Any) -> dict[str, Any]:
    """Its constructor's arguments, and the attributes, globals and closed-over values that its methods read.

    One that a method assigns is state, such as a count of calls, and is left out.
    """
    found, state = arguments(module), _state(module.__class__)
    for method in own_methods(module.__class__):
        names, scope = _names(method.__code__), method.__globals__
        found |= {name: inspect.getattr_static(module, name, None) for name in names.attributes}
        found |= {f"global {name}": scope.get(name) for name in names.variables - state}
        found |= {f"variable {name}": one for name, one in closed_over(method).items() if name not in state}
    return {
        name: value
        for name, value in found.items()
        if name not in state and not is_incidental(name) and not name.endswith("__")
    }


def closed_over(function: FunctionType) -> dict[str, Any]:
    values = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # A cell is empty until its variable is assigned.
        with suppress(ValueError):
            values[name] = cell.cell_contents
    return values


@lru_cache(1024)
def _methods(kind: type) -> dict[str, FunctionType]:
    owners = [one for one in reversed(kind.__mro__) if not one.__module__.startswith("dspy.")]
    return {name: function for owner in owners for name, function in _functions(owner)}


@lru_cache(1024)
def _state(kind: type) -> frozenset[str]:
    functions = [
        function for owner in kind.__mro__ for name, function in _functions(owner) if name[:2] != "__"
    ]
    return frozenset().union(*(_names(function.__code__).assigned for function in functions))


def _functions(owner: type) -> Iterator[tuple[str, FunctionType]]:
    for name, member in vars(owner).items():
        member = member.fget if isinstance(member, property) else member
        member = member.__func__ if isinstance(member, staticmethod | classmethod) else member
        if inspect.isfunction(member) and inspect.isfunction(function := inspect.unwrap(member)):
            yield name, function


@lru_cache(1024)
def _names(code: CodeType) -> _Names:
    instructions = list(_instructions(code))

    def used_by(*operations: str) -> frozenset[str]:
        return frozenset(one.argval for one in instructions if one.opname in operations)

    assigned = used_by("STORE_ATTR", "STORE_GLOBAL") | (used_by("STORE_DEREF") & set(code.co_freevars))
    return _Names(used_by("LOAD_ATTR", "LOAD_METHOD"), used_by("LOAD_GLOBAL"), assigned)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
