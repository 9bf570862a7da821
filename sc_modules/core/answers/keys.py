"""Canonical keys. A false merge invents confidence, so only differences of spelling are ignored."""

import dataclasses
import re
import unicodedata
from collections.abc import Callable, Hashable, Mapping, Set
from decimal import Decimal
from enum import Enum

from pydantic import BaseModel

AnswerKey = Callable[[object], Hashable]
"""Maps an output to a key. Outputs with equal keys are the same answer."""

# A leading zero marks an identifier, such as a postcode.
_NUMBER = re.compile(r"[+-]?(?:(?:0|[1-9][0-9]{0,2}(?:,[0-9]{3})+|[1-9][0-9]*)(?:\.[0-9]+)?|\.[0-9]+)")
_WORDS = re.compile(r"(?:[^\W\d_]|[ ,'-])+")


def equivalent(a: str, b: str) -> bool:
    """Whether two answers differ only in spacing, a full stop, the case of words or a number's format."""
    return answer_key(a) == answer_key(b)


def answer_key(value: object) -> Hashable:
    """The default `AnswerKey`: text by its spelling, and records and collections part by part."""
    if isinstance(value, Enum):
        return type(value), value.name
    if isinstance(value, str):
        return _text_key(value)
    if isinstance(value, bool):
        return bool, value
    if isinstance(value, int | float | Decimal):
        number = Decimal(str(value) if isinstance(value, float) else value)
        return (Decimal, "nan") if number.is_nan() else number
    if isinstance(value, BaseModel):
        return type(value), answer_key(dict(value))
    if dataclasses.is_dataclass(value):
        parts = {part.name: getattr(value, part.name) for part in dataclasses.fields(value)}
        return type(value).__qualname__, answer_key(parts)
    if isinstance(value, Mapping):
        return dict, frozenset((name, answer_key(item)) for name, item in value.items())
    if isinstance(value, Set):
        return set, frozenset(map(answer_key, value))
    if isinstance(value, list | tuple):
        return list, tuple(map(answer_key, value))
    if hasattr(value, "tolist"):
        return answer_key(value.tolist())
    if hasattr(value, "toDict"):
        return answer_key(value.toDict())
    return value if isinstance(value, Hashable) else _Unhashable(value)


def _text_key(text: str) -> Hashable:
    text = unicodedata.normalize("NFC", text).strip()
    if "\n" in text:
        # Spacing can be meaning here, as in code.
        return text.replace("\r\n", "\n")
    if not text.endswith(".."):
        text = text.removesuffix(".")
    if len(text) > 4 and text.startswith("**") and text.endswith("**"):
        text = text[2:-2].removesuffix(".")
    if _NUMBER.fullmatch(number := text.replace("\N{MINUS SIGN}", "-")):
        return Decimal(number.replace(",", ""))
    words = " ".join(text.split())
    return words.casefold() if _WORDS.fullmatch(words) else text


@dataclasses.dataclass(frozen=True)
class _Unhashable:
    """Leaves the comparison to the value's own `==`."""

    value: object = dataclasses.field(hash=False)
