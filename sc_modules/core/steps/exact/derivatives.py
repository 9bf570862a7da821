"""Whether one expression is the derivative of another, with SymPy."""

import math
from fractions import Fraction

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.answers.maths.arithmetic import ERRORS, calculating
from sc_modules.core.steps.exact.values import value

_PLACES = [Fraction(hundredths, 100) for hundredths in (37, 83, 161, 293, 1117, -59, -241)]
_MOST_NODES = 80


def compared(function: Node, claimed: Node, variable: Node) -> tuple[bool, str] | None:
    """Whether `claimed` is the derivative, and the true one. None if it is right only in places."""
    if len(list(subtrees(function))) > _MOST_NODES:
        return None
    from sc_modules.core.answers.maths.symbolic import derivative, printed, value_at

    # The bounded evaluator goes first, so that SymPy meets no huge value.
    stated = {
        place: number
        for place in _PLACES
        if value(function, {variable: place}) is not None
        and (number := value(claimed, {variable: place})) is not None
    }
    try:
        with calculating:
            actual = derivative(function, variable)
            found = {place: value_at(actual, variable, place) for place in stated}
        agreements = [
            math.isclose(a, stated[place], rel_tol=1e-9) for place, a in found.items() if a is not None
        ]
    except ERRORS:
        return None
    return (agreements[0], printed(actual)) if len(agreements) > 1 and len(set(agreements)) == 1 else None
