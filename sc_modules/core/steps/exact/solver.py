"""Ask Z3 whether formulas can hold together.

A formula is a tree as the maths grammar makes them, with these kinds added: ("atom", name), "not", "and",
"or", "implies", "iff", and each of = ≠ < > ≤ ≥.
"""

import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, NamedTuple

from sc_modules.core.answers.maths import Node
from sc_modules.core.answers.maths.evaluation import is_variable
from sc_modules.core.answers.maths.trees import children

RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    ">": operator.gt,
    "≤": operator.le,
    "≥": operator.ge,
    "=": operator.eq,
    "≠": operator.ne,
}
_OPERATIONS = RELATIONS | {"+": operator.add, "-": operator.sub, "iff": operator.eq}
_ARITHMETIC = {*_OPERATIONS, "and", "number", "group", "sign", "*", "factors", "/", "fraction"}
# The resource limit gives one answer on any machine. The clock is a backstop for work that it doesn't count.
_RESOURCES, _MILLISECONDS = 200_000, 2000
_HIGHEST_POWER, _LARGEST = 4, 10**12


class Answer(NamedTuple):
    is_possible: bool | None
    """None if Z3 gave up, or a formula is beyond it."""
    example: dict[Node, Fraction | bool]


class Solver:
    """Has a Z3 context of its own, so it is safe in any one thread."""

    def __init__(self, *, whole_numbers: bool = False) -> None:
        import z3

        self._z3, self._context, self._whole_numbers = z3, z3.Context(), whole_numbers
        self._unknowns: dict[Node, Any] = {}
        self._terms: dict[Node, Any] = {}
        self._defined: dict[Node, Any] = {}

    def ask(self, formulas: Sequence[Node]) -> Answer:
        z3 = self._z3
        solver = z3.SimpleSolver(ctx=self._context)
        solver.set(rlimit=_RESOURCES, timeout=_MILLISECONDS, ctrl_c=False)
        try:
            solver.add(*map(self._term, formulas), *self._defined.values())
            outcome = solver.check()
        except (ValueError, z3.Z3Exception):
            return Answer(None, {})
        if outcome != z3.sat:
            return Answer(False if outcome == z3.unsat else None, {})
        model = solver.model()
        found = {name: model.eval(unknown, model_completion=True) for name, unknown in self._unknowns.items()}
        return Answer(True, {name: self._plain(number) for name, number in found.items()})

    def entails(self, premises: Sequence[Node], conclusion: Node) -> bool:
        return self.ask([*premises, ("not", conclusion)]).is_possible is False

    def _plain(self, result: Any) -> Fraction | bool:
        if self._z3.is_bool(result):
            return bool(self._z3.is_true(result))
        near = result.approx(8) if self._z3.is_algebraic_value(result) else result
        return Fraction(near.numerator_as_long(), near.denominator_as_long())

    def _term(self, node: Node) -> Any:
        if node not in self._terms:
            self._terms[node] = (
                self._unknown(node) if node[0] == "atom" or is_variable(node) else self._built(node)
            )
        return self._terms[node]

    def _unknown(self, node: Node) -> Any:
        z3, name = self._z3, f"v{len(self._unknowns)}"
        if node[0] == "atom":
            self._unknowns[node] = z3.Bool(name, self._context)
        else:
            number = (z3.Int if self._whole_numbers else z3.Real)(name, self._context)
            self._unknowns[node] = z3.ToReal(number) if self._whole_numbers else number
        return self._unknowns[node]

    def _built(self, node: Node) -> Any:
        z3 = self._z3
        match node[0], [self._term(part) for part in children(node)]:
            case "number", _ if max(node[1].as_integer_ratio()) <= _LARGEST:
                return z3.Q(*node[1].as_integer_ratio(), self._context)
            case "group", [inner]:
                return inner
            case "sign", [inner] if node[1] in "+-":
                return inner if node[1] == "+" else -inner
            case "*" | "factors", parts:
                return reduce(operator.mul, parts)
            case "/" | "fraction", [a, b]:
                self._defined[node] = b != 0
                return a / b
            case "^", [a, _] if _is_low_power(node):
                return reduce(operator.mul, [a] * int(node[2][1]))
            case "call", [inner] if node[1] == "abs":
                return z3.If(inner < 0, -inner, inner)
            case "not", [inner]:
                return z3.Not(inner)
            case "and" | "or" | "implies", parts if parts:
                return {"and": z3.And, "or": z3.Or, "implies": z3.Implies}[node[0]](*parts)
            case kind, [a, b] if kind in _OPERATIONS:
                return _OPERATIONS[kind](a, b)
        raise ValueError(f"no formula of the kind {node[0]}")


def degree(node: Node) -> int:
    """Of the numerator and the denominator together."""
    if is_variable(node):
        return 1
    degrees = [degree(child) for child in children(node)]
    if node[0] == "^":
        return degrees[0] * int(node[2][1]) if node[2][0] == "number" else _HIGHEST_POWER + 1
    if node[0] in ("/", "fraction"):
        return degrees[0] + 2 * degrees[1]
    return sum(degrees) if node[0] in ("*", "factors") else max(degrees, default=0)


def is_expressible(node: Node) -> bool:
    """Whether it is arithmetic that Z3 has, which is known without loading Z3."""
    if is_variable(node):
        return True
    is_known = (
        node[0] in _ARITHMETIC or node[:2] == ("call", "abs") or (node[0] == "^" and _is_low_power(node))
    )
    return is_known and all(map(is_expressible, children(node)))


def _is_low_power(node: Node) -> bool:
    is_nested = "'^'" in repr(node[1])
    return node[2][0] == "number" and node[2][1] in range(1, _HIGHEST_POWER + 1) and not is_nested
