"""The structure that a DSPy adapter expects of a reply, as a form for the model to fill in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import dspy
from dspy.adapters.utils import annotation_allows_none
from dspy.lm15 import Request

from sc_adapters.local.grammars import field_grammar, json_grammar

_XML_TEMPLATE = "Output format (replace placeholders):\n"
_XML_FIELD = re.compile(r"^<([\w.-]+)>\n.*?^</\1>$(?=\n\n|\Z)", re.MULTILINE | re.DOTALL)
_CHAT_TEMPLATE = "Respond with the corresponding output fields, starting with the field "
_CHAT_FIELD = re.compile(r"`\[\[ ## (\w+) ## \]\]`")
_OPEN_TAG = re.compile(r"<[A-Za-z][^<>\n]*>")


@dataclass(frozen=True)
class Blank:
    """One value for the model to write."""

    opening: str = ""
    closing: str = ""
    grammar: str | None = None
    """What the value must match. None is free text."""
    markers: tuple[str, ...] = ()
    """Text that shows that the model has left the value."""
    required: bool = False
    """Whether free text must not be empty."""
    is_thought: bool = False

    def end_of(self, text: str) -> int | None:
        """Where the value ends in what the model has written so far, if it has ended."""
        markers = self.markers
        # A small model misnames closing tags, so any that starts a line ends a value with no markup.
        if self.closing.startswith("\n</") and not _OPEN_TAG.search(text):
            markers += ("\n</",)
        return min((text.index(marker) for marker in markers if marker in text), default=None)


def form_for(request: Request) -> tuple[Blank, ...]:
    """Read the fields from the reminder that DSPy's adapters put at the end of the prompt."""
    if response_format := request.config.response_format:
        schema = response_format.get("schema")
        return (Blank(grammar=json_grammar(schema if isinstance(schema, dict) else {"type": "object"})),)
    asked = next((turn.text or "" for turn in reversed(request.messages) if turn.role == "user"), "")
    xml, chat = asked.rfind(_XML_TEMPLATE), asked.rfind(_CHAT_TEMPLATE)
    if xml > chat and (names := _XML_FIELD.findall(asked, xml)):
        tags = tuple(f"<{name}>" for name in names)
        return tuple(
            _blank(name, opening, f"\n</{name}>", (f"</{name}>", *tags))
            for name, opening in zip(names, _openings(tags), strict=True)
        )
    if chat > xml and (names := _CHAT_FIELD.findall(asked, chat)[:-1]):
        headers = [f"[[ ## {name} ## ]]" for name in names]
        closings = [""] * (len(names) - 1) + ["\n\n[[ ## completed ## ]]"]
        return tuple(
            _blank(name, opening, closing, ("[[ #",))
            for name, opening, closing in zip(names, _openings(headers), closings, strict=True)
        )
    return (Blank(),)


def after_prefix(form: tuple[Blank, ...], prefix: str) -> tuple[Blank, ...]:
    """What is left of a form that `prefix` has begun to fill."""
    if not prefix:
        return form
    starts = [prefix.rfind(blank.opening.strip()) if blank.opening else 0 for blank in form]
    current = max(range(len(form)), key=starts.__getitem__)
    if starts[current] < 0:
        return form
    blank, rest = form[current], form[current + 1 :]
    if blank.closing and blank.closing.strip() in prefix[starts[current] :]:
        return rest or (Blank(),)
    return (Blank("", blank.closing, None, blank.markers), *rest)


def _openings(labels: Sequence[str]) -> list[str]:
    return [f"{labels[0]}\n", *(f"\n\n{label}\n" for label in labels[1:])]


def _blank(name: str, opening: str, closing: str, markers: tuple[str, ...]) -> Blank:
    """A request carries no types, so they come from the predictor that is making it."""
    signature = getattr((dspy.settings.caller_modules or [None])[-1], "signature", None)
    field = getattr(signature, "output_fields", {}).get(name)
    grammar = field_grammar(field) if field else None
    required = field is None or not annotation_allows_none(field.annotation)
    return Blank(
        opening, closing, grammar, markers, required, bool(field and field.annotation is dspy.Reasoning)
    )
