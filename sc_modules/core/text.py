"""Show a model's values as text, and as nothing but text."""

import json
from collections.abc import Mapping

from pydantic_core import to_jsonable_python

_CHARACTERS_A_TOKEN = 3.5


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    if _is_huge(value):
        return f"{value:#x}"
    if isinstance(value, Mapping):
        value = {name: as_text(item) if _is_huge(item) else item for name, item in value.items()}
    if not isinstance(value, str):
        try:
            value = to_jsonable_python(value, fallback=str, bytes_mode="base64")
        except ValueError:
            value = repr(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def _is_huge(value: object) -> bool:
    """Python refuses to print so many decimal digits."""
    return isinstance(value, int) and value.bit_length() > 14_000


def printable(text: str) -> str:
    """Escape what a terminal would obey, except new lines and tabs."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def one_line(text: str, width: int) -> str:
    line = printable(" ".join(text[: width * 8].split()))
    return line if len(line) <= width and len(text) <= width * 8 else f"{line[: width - 3]}..."


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def estimate_tokens(text: str) -> int:
    """A typical length in tokens, for a text whose tokens weren't counted."""
    return round(len(text) / _CHARACTERS_A_TOKEN)
