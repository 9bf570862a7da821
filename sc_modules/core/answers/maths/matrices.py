"""Sums, products and multiples of matrices, rewritten as one matrix of expressions."""

from functools import reduce

from sc_modules.core.answers.maths.arithmetic import IncalculableError
from sc_modules.core.answers.maths.trees import MINUS_ONE, Node, subtrees

# A product repeats its factors' entries, so a long chain would grow exponentially.
_MOST_MATRICES = 3


def count_matrices(node: Node) -> int:
    return sum(part[0] == "matrix" for part in subtrees(node))


def entries(node: Node) -> list[list[Node]]:
    if count_matrices(node) > _MOST_MATRICES:
        raise IncalculableError
    match node:
        case ("matrix", *rows) if len({len(row) for row in rows}) == 1:
            return [list(row[1:]) for row in rows]
        case ("group", inner) | ("sign", "+", inner):
            return entries(inner)
        case ("sign", "-", inner):
            return entries(("*", MINUS_ONE, inner))
        case ("+" | "-" as operator, left, right):
            pairs = zip(entries(left), entries(right), strict=True)
            return [[(operator, a, b) for a, b in zip(one, other, strict=True)] for one, other in pairs]
        case ("*" | "factors", *factors):
            scalars = [factor for factor in factors if not count_matrices(factor)]
            product = reduce(_times, (entries(factor) for factor in factors if count_matrices(factor)))
            return [[("factors", *scalars, entry) for entry in row] for row in product]
    raise IncalculableError


def _times(left: list[list[Node]], right: list[list[Node]]) -> list[list[Node]]:
    if len(left) * len(right) * len(right[0]) > 125:
        raise IncalculableError

    def dot(row: list[Node], column: tuple[Node, ...]) -> Node:
        terms: list[Node] = [("*", a, b) for a, b in zip(row, column, strict=True)]
        return reduce(lambda total, term: ("+", total, term), terms)

    return [[dot(row, column) for column in zip(*right, strict=True)] for row in left]
