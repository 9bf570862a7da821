"""The ways to read the two sides of an equality: with their units or without, in degrees or in radians."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sc_modules.core.answers.maths import Node
from sc_modules.core.steps.exact.chains import Link
from sc_modules.core.steps.exact.measures import measure, size
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.values import value

_LOGARITHMS = [dict.fromkeys(("\\log", "log"), meant) for meant in ("\\lg", "\\ln", "\\log_{2}")]
_BARE_LOG = re.compile(r"log(?! ?_)")
_TRIGONOMETRY = ("sin", "cos", "tan", "cot", "sec", "csc")
_ONE = Fraction(1)


class Values(NamedTuple):
    computed: Fraction
    stated: Fraction
    scale: Fraction = _ONE
    """What the right side's own value was multiplied by."""


def readings(link: Link) -> list[Values]:
    """The likeliest comes first."""
    return [
        Values(a, b, scale)
        for a, b, scale in _candidates(link.left, link.right)
        if a is not None and b is not None
    ]


def _candidates(left: Side, right: Side) -> Iterator[tuple[Fraction | None, Fraction | None, Fraction]]:
    text = f"{left.text} {right.text}"
    if _BARE_LOG.search(text):
        for base in _LOGARITHMS:
            yield value(left.respelled(base)), value(right.respelled(base)), _ONE
        return
    has_functions = any(name in text for name in _TRIGONOMETRY)
    if "°" in text and not has_functions:
        yield value(left.respelled({"°": ""})), value(right.respelled({"°": ""})), _ONE
        if "pi" not in text:
            return
    computed, stated = left.value, right.value
    if "pi" in text and right.node and right.unit.startswith("deg"):
        yield computed, value(("°", right.node)), _ONE
    units = [unit for unit in map(measure, left.units) if unit]
    is_mixed_sum = (
        len({unit.size for unit in units}) > 1
        and len({unit.dimension for unit in units}) == 1
        and len(units) == left.kinds.count("n")
        and not re.search("[*/÷]", left.text)
    )
    target = size(right.unit)
    if not (is_mixed_sum and target):
        yield computed, stated, _ONE
    if (units or right.units) and stated is not None:
        if right.is_number or not right.units:
            yield value(left.read(size)), stated * (target or 1), target or _ONE
        else:
            yield value(left.read(size)), value(right.read(size)), _ONE
    if computed and "%" in right.text and right.is_number and re.search(r"\* ?100\b(?!%)|100 ?\*", left.text):
        yield computed / 100, stated, _ONE
    if has_functions and left.node and right.node and "°" not in text and "pi" not in text:
        yield value(_in_degrees(left.node)), value(_in_degrees(right.node)), _ONE


def _in_degrees(node: Node) -> Node:
    if node[0] == "call" and node[1] in _TRIGONOMETRY:
        return ("call", node[1], ("°", node[2]))
    return tuple(_in_degrees(part) if isinstance(part, tuple) else part for part in node)
