"""Grammars that hold a value to its type."""

import json
from typing import Any

import dspy
from dspy.clients.requests import close_object_schemas
from llguidance import LLMatcher
from pydantic import PydanticUserError, TypeAdapter
from pydantic.fields import FieldInfo

# With free whitespace, a small model can write nothing else.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


def field_grammar(field: FieldInfo) -> str | None:
    """The grammar of an output field's value, or None for free text."""
    kind = field.annotation
    if isinstance(kind, type) and issubclass(kind, (dspy.Reasoning, dspy.Code)):
        return None
    try:
        schema = TypeAdapter(field.rebuild_annotation()).json_schema()
    except PydanticUserError:
        return None
    branches = schema.get("anyOf", [schema])
    if any(_is_free_text(branch) for branch in branches):
        return None
    choices = [True, False] if kind is bool else schema.get("enum")
    if choices:
        return _checked(" | ".join(json.dumps(str(choice)) for choice in choices), "\\n")
    return _checked(_json_rule(schema), "\\n")


def json_grammar(schema: dict[str, Any]) -> str | None:
    """The grammar of a whole reply in JSON."""
    return _checked(_json_rule(schema), "")


def _is_free_text(schema: dict[str, Any]) -> bool:
    return not schema or (schema.get("type") == "string" and not schema.keys() & {"const", "enum", "format"})


def _json_rule(schema: dict[str, Any]) -> str:
    closed = close_object_schemas(schema) if schema.get("properties") or "$defs" in schema else schema
    return "%json " + json.dumps({**closed, "x-guidance": _JSON_STYLE})


def _checked(rule: str, terminator: str) -> str | None:
    """A schema that llguidance can't compile leaves the value free, and DSPy's parser judges it."""
    ending = f' "{terminator}"?' if terminator else ""
    grammar = LLMatcher.grammar_from_lark(f"start: value{ending}\nvalue: {rule}\n")
    return None if LLMatcher.validate_grammar(grammar) else grammar
