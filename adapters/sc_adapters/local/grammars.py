"""Grammars that hold a value to its type."""

import json
from collections.abc import Mapping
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


def calls_grammar(
    tools: Mapping[str, Mapping[str, Any]],
    *,
    several: bool,
    none: bool = False,
    or_text: tuple[str, str] | None = None,
) -> str:
    """A JSON list of calls, each held to its tool's schema. With `or_text`, that list in tags, or text."""
    rules = []
    for number, (name, schema) in enumerate(tools.items()):
        arguments = _schema_rule({"additionalProperties": False, **schema, "type": "object"})
        opening = json.dumps(f'{{"name": {json.dumps(name)}, "arguments": ')
        rules += [
            f'call{number}: {opening} arguments{number} "}}"',
            f"arguments{number}: {arguments if _checked(arguments, '') else _json_rule({'type': 'object'})}",
        ]
    listed = 'call (", " call)*' if several else "call"
    calls = f'"[" ({listed}){"?" * none} "]"'
    if or_text:
        calls = rf"{json.dumps(or_text[0])} {calls} {json.dumps(or_text[1])} | /[^<\s](.|\n)*/"
    choices = " | ".join(f"call{number}" for number in range(len(tools)))
    return LLMatcher.grammar_from_lark("\n".join([f"start: {calls}", f"call: {choices}", *rules, ""]))


def _is_free_text(schema: dict[str, Any]) -> bool:
    return not schema or (schema.get("type") == "string" and not schema.keys() & {"const", "enum", "format"})


def _json_rule(schema: dict[str, Any]) -> str:
    has_fields = schema.get("properties") or "$defs" in schema
    return _schema_rule(close_object_schemas(schema) if has_fields else schema)


def _schema_rule(schema: dict[str, Any]) -> str:
    return "%json " + json.dumps({**schema, "x-guidance": _JSON_STYLE})


def _checked(rule: str, terminator: str) -> str | None:
    """A schema that llguidance can't compile leaves the value free, and DSPy's parser judges it."""
    ending = f' "{terminator}"?' if terminator else ""
    grammar = LLMatcher.grammar_from_lark(f"start: value{ending}\nvalue: {rule}\n")
    return None if LLMatcher.validate_grammar(grammar) else grammar
