"""A program's inputs and outputs, and a cell's text as the type that an input declares."""

import inspect
from collections.abc import Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple, get_type_hints

import dspy
from dspy.adapters.utils import annotation_allows_none
from pydantic import PydanticSchemaGenerationError, TypeAdapter, ValidationError

from sc_adapters.batch.cells import unpacked
from sc_adapters.batch.lines import as_written, with_floats
from sc_adapters.batch.tasks import BadRowError
from sc_modules.core.text import one_line


class Parameter(NamedTuple):
    kind: TypeAdapter[Any] | None
    """None for text, which may also be given as a list or an object."""
    default: Any
    """`inspect.Parameter.empty` if it has none."""

    @property
    def is_required(self) -> bool:
        return self.default is inspect.Parameter.empty


def predictors_of(program: dspy.Module) -> list[Any]:
    """DSPy's own `predictors` passes over the parts that are compiled."""
    return [one for _, one in program.named_sub_modules(type_=dspy.Predict)]


def signatures_of(program: dspy.Module) -> list[Any]:
    """Its own, as an agent has, or else those of its predictors."""
    own = getattr(program, "signature", None)
    return [own] if hasattr(own, "input_fields") else [one.signature for one in predictors_of(program)]


def parameters_of(program: dspy.Module) -> dict[str, Parameter]:
    """Those that its `forward` names, or else those of its signature or its first part."""
    forward: Any = getattr(type(program), "forward", None) or getattr(type(program), "aforward", None)
    declared = list(inspect.signature(forward).parameters.values())[1:]
    if named := [one for one in declared if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]:
        hints = {}
        with suppress(NameError):
            hints = get_type_hints(forward)
        return {one.name: _parameter(hints.get(one.name, Any), one.default) for one in named}
    inner = [one for one in vars(program).values() if isinstance(one, dspy.Module)]
    if inner and not hasattr(program, "signature"):
        return parameters_of(inner[0])
    if not (signatures := signatures_of(program)):
        raise ValueError("The program doesn't show what it takes. Name its inputs in its forward method.")
    return {
        name: _parameter(one.annotation, inspect.Parameter.empty if one.is_required() else one.get_default())
        for name, one in signatures[0].input_fields.items()
    }


def arguments(parameters: Mapping[str, Parameter], given: Mapping[str, Any]) -> dict[str, Any]:
    """Samples can agree on a question that they were never asked, so a blank one is an error."""
    given = {name: value for name, value in given.items() if parameters[name].kind or value not in ([], {})}
    if blank := [
        name for name, one in parameters.items() if (one.is_required or not given) and name not in given
    ]:
        raise BadRowError(f"The row has no value for {blank[0]!r}.")
    absent = {name: None for name, one in parameters.items() if one.default is None}
    return absent | {name: _converted(name, value, parameters[name].kind) for name, value in given.items()}


def _parameter(annotation: Any, default: Any) -> Parameter:
    # As text, the cell FALSE would be true.
    if annotation is Any and isinstance(default, int | float):
        annotation = bool if isinstance(default, bool) else int | float
    if default is inspect.Parameter.empty and annotation is not Any and annotation_allows_none(annotation):
        default = None
    with suppress(PydanticSchemaGenerationError):
        return Parameter(None if annotation in (str, str | None) else TypeAdapter(annotation), default)
    return Parameter(TypeAdapter(Any), default)


def _converted(name: str, value: Any, kind: TypeAdapter[Any] | None) -> Any:
    if kind is None:
        return as_written(value) if isinstance(value, int | Decimal) else with_floats(value)
    try:
        return kind.validate_python(with_floats(value))
    except ValidationError as error:
        problem = error.errors()[0]["msg"]
    with suppress(ValidationError):
        return kind.validate_python(unpacked(value))
    raise BadRowError(f"{name!r} can't be {one_line(as_written(value), 60)}. {problem}.")
