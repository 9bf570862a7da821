"""How a solution combines its givens, whatever values result.

Two solutions that part at their first step can still agree that the price is multiplied by the count.
"""

from collections.abc import Sequence, Set
from itertools import combinations
from typing import NamedTuple, TypeAlias

from sc_modules.core.steps.consensus.claims import Claim

Link: TypeAlias = tuple[float, float, str]
"""Two givens, the smaller first, and the operation at which they meet."""

_MOST_OPERANDS = _MOST_SOURCES = 8
# Multiplying by 1, or by 100 for a percentage, is a matter of style.
_IDLE = (1, 100)


class Structure(NamedTuple):
    sources: frozenset[float]
    """The givens and constants that a claim descends from."""
    links: frozenset[Link]
    """Those that meet in it for the first time."""


def structures(
    claims: Sequence[Claim], parents: Sequence[Sequence[int]], given: Set[float]
) -> tuple[Structure, ...]:
    found: list[Structure] = []
    for claim, earlier in zip(claims, parents, strict=True):
        inherited = {claims[at].value: found[at].sources for at in earlier if claims[at].value not in given}
        sides = [
            (inherited[operand], role) if inherited.get(operand) else _leaf(operand, role)
            for operand, role in zip(
                claim.derivation.operands[:_MOST_OPERANDS], claim.derivation.roles, strict=False
            )
            if inherited.get(operand) or operand not in _IDLE
        ]
        links = frozenset(
            (min(a, b), max(a, b), _operation(one_role + other_role))
            for (one, one_role), (other, other_role) in combinations(sides, 2)
            for a in one - other
            for b in other - one
        )
        sources = sorted({source for side, _ in sides for source in side})
        found.append(Structure(frozenset(sources[-_MOST_SOURCES:]), links))
    return tuple(found)


def _leaf(operand: float, role: str) -> tuple[frozenset[float], str]:
    """Multiplying by a third is dividing by 3."""
    if 0 < operand < 1 and role in "*/" and abs(1 / operand - round(1 / operand)) < 0.02:
        return frozenset({float(round(1 / operand))}), "/" if role == "*" else "*"
    return frozenset({operand}), role


def _operation(roles: str) -> str:
    if roles == "--":
        return "+"
    return next((operation for operation in "-+/*" if operation in roles), "?")
