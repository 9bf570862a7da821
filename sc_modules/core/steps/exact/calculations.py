"""The numeric calculations that a step states."""

from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.answers.maths import Node
from sc_modules.core.answers.maths.trees import children
from sc_modules.core.steps.exact.chains import Chain, Link, chains
from sc_modules.core.steps.exact.notes import notes
from sc_modules.core.steps.exact.sides import Side
from sc_modules.core.steps.exact.values import value

EQUALITIES = ("=", "≈", "is")
_OPERATORS = {"fraction": "/", "factors": "*"} | {
    same: same for same in ("+", "-", "*", "/", "^", "root", "!")
}


class Calculation(NamedTuple):
    """Of "2 * 3 + 4 = 6 + 4 = 10", the first expression and the last result."""

    operands: tuple[Fraction, ...]
    """In the order written. 20% is 1/5."""
    operators: tuple[str, ...]
    """In the order written: + - * / ^ root !, or a function's name."""
    stated: Fraction
    computed: Fraction | None
    """With units ignored, so it may differ from `stated` in a sound step."""
    text: str


@lru_cache(maxsize=4096)
def calculations(step: str) -> tuple[Calculation, ...]:
    found = [one for chain in chains(step) for one in _stated_by(chain)]
    results = {one.stated for one in found}
    noted = [one for chain in notes(step) for one in _stated_by(chain) if one.stated not in results]
    return (*found, *noted)


def is_numeric(side: Side) -> bool:
    return not side.letters and side.node is not None and not side.variables


def running_total(link: Link) -> Fraction | None:
    """The 5 of "2 + 3 = 5 * 2", where a result goes straight on into the next calculation."""
    node = link.right.node
    while node and node[0] in "+-*/":
        node = node[1]
        if (result := value(node)) is not None and result == link.left.value:
            return result
    return None


def _stated_by(chain: Chain) -> Iterator[Calculation]:
    first = None
    for at, link in enumerate(chain.links, 1):
        if link.relation not in EQUALITIES or not (is_numeric(link.left) and is_numeric(link.right)):
            first = None
            continue
        first = first or (None if link.left.is_number else link.left)
        stated = link.right.value
        carried = None if stated == link.left.value else running_total(link)
        goes_on = at < len(chain.relations) and is_numeric(chain.sides[at + 1]) and not link.right.is_number
        if first and first.node and stated is not None and (carried is not None or not goes_on):
            parts = list(_parts(first.node))
            yield Calculation(
                operands=tuple(part for part in parts if isinstance(part, Fraction)),
                operators=tuple(part for part in parts if isinstance(part, str)),
                stated=stated if carried is None else carried,
                computed=first.value,
                text=f"{first.text} = {link.right.text if carried is None else carried}",
            )
            first = None


def _parts(node: Node) -> Iterator[Fraction | str]:
    below = children(node)
    is_literal = node[0] == "number" or (node[0] in ("%", "sign") and below[0][0] == "number")
    if is_literal and (number := value(node)) is not None:
        yield number
        return
    if node[0] == "call":
        yield node[1]
    for at, child in enumerate(below):
        yield from _parts(child)
        if node[0] in _OPERATORS and (at < len(below) - 1 or node[0] == "!"):
            yield _OPERATORS[node[0]]
