"""A program's inputs as text, for checking steps and claims against."""

from collections.abc import Mapping, Set
from datetime import date, time
from enum import Enum
from numbers import Number

import dspy

from sc_modules.core.answers.records import plain
from sc_modules.core.text import as_text

_DEEPEST = 20


def in_words(value: object, depth: int = 0) -> str:
    """Images, audio and other objects with nothing to read give no text."""
    if isinstance(value, str | dspy.Reasoning | dspy.Code):
        return str(value)
    if isinstance(value, Number | Enum | date | time):
        return as_text(value)
    if depth > _DEEPEST or isinstance(value, dspy.Image | dspy.Audio | dspy.File):
        return ""
    if isinstance(value, list | tuple | Set):
        return "\n".join(filter(None, (in_words(item, depth + 1) for item in value)))
    if not isinstance(fields := plain(value), Mapping):
        return ""
    texts = {name: in_words(item, depth + 1) for name, item in fields.items()}
    return "\n".join(f"{name}: {text}" for name, text in texts.items() if text)


def givens(*values: object) -> str:
    return "\n".join(filter(None, map(in_words, values)))


def passages(*sources: object) -> list[str]:
    """Each item of a list is a passage, and so is any other value."""
    items = (item for one in sources for item in (one if isinstance(one, list | tuple) else [one]))
    return [text for text in map(in_words, items) if text.strip()]
