"""A `dspy.Tool`'s schema, with all the defaults that an omitted argument takes."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

from pydantic import PydanticUserError, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from sc_modules.core.gating.arguments import Schema


def schema_of(tool: Any) -> Schema:
    args = dict(tool.args)
    for name, declared in args.items():
        if name in tool.arg_types and "properties" in str(declared):
            # A type may be unhashable, or have no schema but the one that the user gave.
            with suppress(TypeError, PydanticUserError):
                args[name] = {**declared, **_with_empty_defaults(tool.arg_types[name])}
    schema: Schema = tool.model_copy(update={"args": args}).as_function_tool().parameters
    return schema


class _EmptyDefaults(GenerateJsonSchema):
    """Pydantic leaves out any default that a factory makes."""

    def get_default_value(self, schema: Any) -> Any:
        factory = schema.get("default_factory")
        return factory() if factory in (list, dict, set, tuple) else super().get_default_value(schema)


@lru_cache(1024)
def _with_empty_defaults(kind: Any) -> Schema:
    return TypeAdapter(kind).json_schema(schema_generator=_EmptyDefaults)
