"""Grade an answer on its value and on its form. It is read by our grammar, and never run."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sc_adapters.evaluation.forms import collected_terms, factor_count, literal
from sc_adapters.evaluation.problems import Problem
from sc_modules.core.answers.maths import Node
from sc_modules.core.answers.maths.arithmetic import ERRORS, calculating
from sc_modules.core.answers.maths.evaluation import Evaluator
from sc_modules.core.answers.maths.polynomials import Polynomials
from sc_modules.core.answers.sentences import stated_values
from sc_modules.core.answers.texts import LONGEST_VALUE, syntax_tree
from sc_modules.core.scores.symbolic import tree_similarity

_NUMBERED_ROOT = re.compile(r"\bx\d(?= ?=)")
_NEXT_ROOT = re.compile(r",?\s*\n\s*(?=x ?=)")


class SymbolicGrade(NamedTuple):
    is_right: bool
    is_equivalent: bool
    """As the question itself is, though it is no answer."""
    similarity: float


_UNREADABLE = SymbolicGrade(False, False, 0.0)


def grade_symbolic(problem: Problem, answer: str) -> SymbolicGrade:
    given, wanted = _tree(answer), _tree(problem.reference)
    if not (given and wanted):
        return _UNREADABLE
    if problem.task == "solving":
        return _solved(given, wanted)
    given = _last_side(given)
    is_equivalent = _are_equal(given, wanted)
    if problem.task == "factoring":
        # Equal polynomials with as many factors as the full factoring are that factoring.
        has_form = factor_count(given) == factor_count(wanted)
    else:
        has_form = collected_terms(given) is not None
    return SymbolicGrade(is_equivalent and has_form, is_equivalent, tree_similarity(given, wanted))


def number_in(answer: str) -> Fraction | None:
    """None for a calculation that is left undone, such as the question itself."""
    tree = _tree(answer)
    return literal(_last_side(tree)) if tree else None


def _solved(given: Node, wanted: Node) -> SymbolicGrade:
    roots, right = list(_roots(given)), list(_roots(wanted))
    is_equivalent = all(any(_are_equal(a, b) for b in right) for a in roots) and all(
        any(_are_equal(a, b) for a in roots) for b in right
    )
    is_right = is_equivalent and None not in map(literal, roots)
    return SymbolicGrade(is_right, is_equivalent, tree_similarity(_as_set(roots), _as_set(right)))


def _as_set(roots: list[Node]) -> Node:
    """The order and the spelling of solutions are no part of their structure."""
    plain = {root if (value := literal(root)) is None else ("number", value) for root in roots}
    return ("set", *sorted(plain, key=repr))


def _roots(node: Node) -> Iterator[Node]:
    match node:
        case ("items" | "sequence", _, *parts) | ("set", *parts):
            for part in parts:
                yield from _roots(part)
        case ("relation", signs, ("symbol", "x") | ("subscript", ("symbol", "x"), _), *_, last) if set(
            signs
        ) <= set("=∈"):
            yield from _roots(last)
        case ("relation", signs, first, ("symbol", "x")) if set(signs) == {"="}:
            yield from _roots(first)
        case ("sign", "±", size):
            yield from (size, ("sign", "-", size))
        case _:
            yield node


def _tree(answer: str) -> Node | None:
    """The answer itself, or else what its last sentence asserts."""
    answer = _NEXT_ROOT.sub(", ", _NUMBERED_ROOT.sub("x", answer)) if len(answer) <= LONGEST_VALUE else answer
    stated = stated_values(answer) if len(answer) <= LONGEST_VALUE else []
    return next(filter(None, map(syntax_tree, [answer, *stated])), None)


def _last_side(node: Node) -> Node:
    last: Node = node[-1] if node[0] == "relation" and set(node[1]) == {"="} else node
    return last


def _are_equal(a: Node, b: Node) -> bool:
    """As quotients of polynomials in x. One that is too large to work out equals nothing."""
    try:
        with calculating:
            polynomials = Polynomials(Evaluator(), [("symbol", "x")])
            (top, bottom), (other_top, other_bottom) = polynomials.quotient(a), polynomials.quotient(b)
            return bool((top * other_bottom - other_top * bottom).is_zero)
    except ERRORS:
        return False
