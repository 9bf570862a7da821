"""Native tool calls for a model that reads and writes only text."""

import json
import uuid
from collections.abc import Sequence
from dataclasses import replace

from dspy.lm15 import FunctionTool, Message, Request, TextPart, ToolCallPart, ToolChoice, ToolResultPart

from sc_adapters.local.forms import Blank
from sc_adapters.local.grammars import calls_grammar

_OPENING, _CLOSING = "<tool_call>", "</tool_call>"
_HOW_TO_CALL = (
    "You have access to the following tools:\n<tools>{tools}</tools>\n\n"
    "To call one, reply in this format, with values taken from the request:\n"
    f'{_OPENING}[{{{{"name": "tool_name", "arguments": {{{{"argument": "value"}}}}}}}}]{_CLOSING}'
)


def offered(request: Request) -> list[FunctionTool]:
    """The tools that the reply may call."""
    choice = request.config.tool_choice or ToolChoice()
    tools = [tool for tool in request.tools if isinstance(tool, FunctionTool) and choice.mode != "none"]
    return [tool for tool in tools if tool.name in (choice.allowed or [tool.name])]


def in_text(request: Request) -> Request:
    """The request with its tools, earlier calls and their results written out."""
    system = request.system
    if tools := [tool for tool in request.tools if isinstance(tool, FunctionTool)]:
        listed = [{"name": t.name, "description": t.description, "parameters": t.parameters} for t in tools]
        if isinstance(system, str | None):
            system = "\n\n".join(filter(None, [system, _HOW_TO_CALL.format(tools=_json(listed))]))
    return replace(
        request,
        system=system,
        messages=tuple(map(_turn_in_text, request.messages)),
        tools=tuple(tool for tool in request.tools if not isinstance(tool, FunctionTool)),
        config=replace(request.config, tool_choice=None),
    )


def with_calls(form: Sequence[Blank], request: Request) -> tuple[Blank, ...]:
    """DSPy's fields come first, and then the calls. With no fields, the reply is either calls or text."""
    if not (schemas := {tool.name: tool.parameters for tool in offered(request)}):
        return tuple(form)
    choice = request.config.tool_choice or ToolChoice()
    several, may_skip = choice.parallel is not False, choice.mode == "auto"
    fields = [blank for blank in form if blank.opening]
    if may_skip and not fields:
        return (Blank(grammar=calls_grammar(schemas, several=several, or_text=(_OPENING, _CLOSING))),)
    grammar = calls_grammar(schemas, several=several, none=may_skip)
    blanks, skipped = [], ""
    for blank in [*fields, Blank("\n\n" * bool(fields) + _OPENING, _CLOSING, grammar)]:
        # Asked for a thought before its call, a small model rambles, or writes the call there.
        if blank.is_thought:
            skipped += blank.opening + blank.closing
        else:
            blanks.append(replace(blank, opening=skipped + blank.opening))
            skipped = ""
    return tuple(blanks)


def reply_of(text: str, last_value: int) -> Message:
    """`last_value` is where in the text the last blank's value starts."""
    said, value = text[:last_value], text[last_value:]
    if not (said.endswith(_OPENING) or value.startswith(_OPENING)):
        return Message.assistant(text)
    try:
        calls = json.loads(value.removeprefix(_OPENING).removesuffix(_CLOSING))
        parts = [ToolCallPart(f"call_{uuid.uuid4().hex[:24]}", c["name"], c["arguments"]) for c in calls]
    except ValueError:
        # A stop sequence cut it short.
        return Message.assistant(text)
    said = said.removesuffix(_OPENING).rstrip()
    return Message.assistant([TextPart(said), *parts] if said or not parts else parts)


def _turn_in_text(turn: Message) -> Message:
    if results := turn.parts_of(ToolResultPart):
        if not all(isinstance(part, TextPart) for result in results for part in result.content):
            return turn
        texts = ("".join(getattr(part, "text", "") for part in result.content) for result in results)
        return Message.user("\n".join(f"<tool_response>{text}</tool_response>" for text in texts))
    if calls := [{"name": call.name, "arguments": call.input} for call in turn.parts_of(ToolCallPart)]:
        said = [part.text for part in turn.parts_of(TextPart)]
        return Message.assistant("\n\n".join([*said, f"{_OPENING}{_json(calls)}{_CLOSING}"]))
    return turn


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)
