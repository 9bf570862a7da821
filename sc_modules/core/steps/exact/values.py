"""The values of expressions, and how near two of them are."""

from collections.abc import Mapping
from decimal import Context, Decimal
from fractions import Fraction

from sc_modules.core.answers.maths import Node
from sc_modules.core.answers.maths.arithmetic import ERRORS, Number, as_real, calculating
from sc_modules.core.answers.maths.evaluation import Evaluator

# An irrational value is carried to 70 digits.
_NOISE, _SHORT = Fraction(1, 10**45), 10**20


def value(node: Node | None, given: Mapping[Node, Number] | None = None) -> Fraction | None:
    """None unless it is a real number that can be calculated within bounds."""
    if node is None or node[0] == "number":
        return node[1] if node else None
    try:
        with calculating:
            return as_real(Evaluator().value(node, 0, given))
    except ERRORS:
        return None


def same(a: Fraction, b: Fraction) -> bool:
    if a == b:
        return True
    is_exact = a.denominator < _SHORT and b.denominator < _SHORT
    return not is_exact and abs(a - b) <= _NOISE * max(abs(a), abs(b))


def written(number: Fraction) -> str:
    """A value, as a reason shows it."""
    if number.denominator == 1 and abs(number) < 10**40:
        return str(number)
    near = Context(prec=8).divide(Decimal(number.numerator), Decimal(number.denominator)).normalize()
    if near == number:
        return f"{near:f}" if abs(near.adjusted()) < 20 else f"{near:g}"
    return str(number) if number.denominator <= 100 and abs(number.numerator) < 1000 else f"about {near:g}"
