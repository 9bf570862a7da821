"""Check with Z3 that an inequality follows from the constraints before it."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from sc_modules.core.answers.maths import Node
from sc_modules.core.steps.exact.algebra import described
from sc_modules.core.steps.exact.assertion import as_asserted
from sc_modules.core.steps.exact.chains import ORDERS, Chain, chains
from sc_modules.core.steps.exact.derivations import Derivation, derivations
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.questions import asked_relation
from sc_modules.core.steps.exact.solver import RELATIONS, Solver, degree, is_expressible
from sc_modules.core.steps.verifier import Finding

_REMEMBERED, _MOST_NAMES, _HIGHEST_DEGREE = 12, 4, 4
_ALTERNATIVE = re.compile(r"\W*(?:or|for|if|when|since|because|as)\b|[ \x03]*[,;] ?\x02?[-\d\w]{1,3} ?[<>≤≥]")


class _Constraint(NamedTuple):
    formula: Node
    names: frozenset[Node]


@dataclass(frozen=True)
class Inequalities:
    """Polynomials of low degree, their quotients and absolute values. A refutation gives a counterexample."""

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        found: list[list[Finding | None]] = [[] for _ in steps]
        earlier: deque[Chain] = deque(maxlen=_REMEMBERED)
        for derivation in derivations(question, tuple(steps)):
            premise, conclusion, at, bond, _ = derivation
            if bond != "loose" and ORDERS & {*premise.relations} and ORDERS & {*conclusion.relations}:
                finding = _checked(derivation, [*chains(question)[:_REMEMBERED], *earlier], question)
                found[at].append(as_asserted(finding, conclusion, steps, at))
            earlier.append(premise)
        return list(map(overall, found))


def _checked(derivation: Derivation, earlier: Iterable[Chain], question: str) -> Finding | None:
    premise, conclusion = _constraint(derivation.premise), _constraint(derivation.conclusion)
    if not premise or not conclusion or premise.names != conclusion.names or premise == conclusion:
        return None
    solver, before, after = Solver(), derivation.premise.text, derivation.conclusion.text
    outcome = solver.ask([premise.formula, ("not", conclusion.formula)])
    if outcome.is_possible is False:
        says_something = solver.ask([premise.formula]).is_possible
        return verified(f"{after} follows from {before}") if says_something else None
    is_plain = len(premise.names) == 1 and max(degree(premise.formula), degree(conclusion.formula)) == 1
    if outcome.is_possible is None or not _is_meant_to_follow(derivation, is_plain):
        return None
    sides = (*derivation.premise.sides, *derivation.conclusion.sides)
    if not all(side.whole for side in sides) or _ALTERNATIVE.match(derivation.conclusion.after(20)):
        return DOUBT
    known = [one.formula for one in map(_constraint, earlier) if one and one.names & premise.names]
    # A condition given in words, such as "a positive integer", may rule out any other counterexample.
    is_free = asked_relation(question) is not None
    positive = [] if is_free or is_plain else [(">", name, ("number", Fraction(1))) for name in premise.names]
    doubter = solver if is_free and "." not in derivation.conclusion.text else Solver(whole_numbers=True)
    example = doubter.ask([premise.formula, ("not", conclusion.formula), *known, *sorted(positive)]).example
    if not example:
        return DOUBT
    place = described({name: Fraction(example[name]) for name in premise.names})
    return refuted(f"{after} doesn't follow from {before}: try {place}")


def _is_meant_to_follow(derivation: Derivation, is_plain: bool) -> bool:
    premise, conclusion, _, bond, _ = derivation
    # What comes after "x > 3" has another source, and so has a second bound.
    if _is_solved(premise) or len(conclusion.sides) > max(2, len(premise.sides)):
        return False
    if bond in ("worked", "implied"):
        return True
    # "So n ≥ 1" may only recall that n is a count.
    is_sign = any(side.is_number and side.value in (0, 1) for side in conclusion.sides)
    return is_plain and _is_solved(conclusion) and not is_sign


def _is_solved(chain: Chain) -> bool:
    return all(side.is_name or side.is_number for side in chain.sides)


def _constraint(chain: Chain) -> _Constraint | None:
    is_read = all(side.node and not side.units for side in chain.sides)
    if not is_read or not {*chain.relations} <= RELATIONS.keys():
        return None
    formula = ("and", *((link.relation, link.left.node, link.right.node) for link in chain.links))
    names = frozenset(name for side in chain.sides for name in side.variables)
    is_small = 0 < len(names) <= _MOST_NAMES and degree(formula) <= _HIGHEST_DEGREE
    return _Constraint(formula, names) if is_small and is_expressible(formula) else None
