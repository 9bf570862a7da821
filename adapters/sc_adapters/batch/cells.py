"""What a cell holds: nothing, or a list or a record written as text."""

import ast
import json
from contextlib import suppress
from decimal import Decimal
from typing import Any


def is_blank(value: object) -> bool:
    """Pandas writes a missing value as NaN."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or (isinstance(value, Decimal) and value.is_nan())


def unpacked(cell: Any) -> Any:
    """The value that a text spells in JSON, or as pandas writes a list or a record. Otherwise the cell."""
    if not isinstance(cell, str):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
        # NumPy writes ['a' 'b'], which Python would read as ['ab'].
        if cell.startswith(("[", "{")) and repr(value := ast.literal_eval(cell)) == cell:
            return value
    return cell
