"""Show a model's values as text, and as nothing but text."""

import json

from pydantic_core import to_jsonable_python


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    if not isinstance(value, str):
        try:
            value = to_jsonable_python(value, fallback=str, bytes_mode="base64")
        except ValueError:
            value = repr(value)
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Escape what a terminal would obey, except new lines and tabs."""
    return "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)


def one_line(text: str, width: int) -> str:
    line = printable(" ".join(text[: width * 8].split()))
    return line if len(line) <= width and len(text) <= width * 8 else f"{line[: width - 3]}..."
