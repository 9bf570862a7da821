"""Check solving: each equation must follow from the one before, and a root must satisfy its equation."""

import re
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from sc_modules.core.steps.exact.algebra import described
from sc_modules.core.steps.exact.assertion import as_asserted
from sc_modules.core.steps.exact.chains import Chain, chains
from sc_modules.core.steps.exact.conventions import Setting
from sc_modules.core.steps.exact.derivations import Derivation, derivations
from sc_modules.core.steps.exact.equation import Equation, equation
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.roots import final_roots
from sc_modules.core.steps.exact.solver import degree
from sc_modules.core.steps.verifier import Finding

_REMEMBERED = 12


@dataclass(frozen=True)
class Solving:
    """Equations in up to five unknowns, between quotients of polynomials."""

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        found: list[list[Finding | None]] = [[] for _ in steps]
        setting = Setting(question, steps)
        earlier: deque[Chain] = deque(chains(question), maxlen=_REMEMBERED)
        finding = None
        for derivation in derivations(question, tuple(steps)):
            finding = _checked(derivation, earlier, setting, continues=finding is not None)
            found[derivation.at].append(as_asserted(finding, derivation.conclusion, steps, derivation.at))
            earlier.append(derivation.premise)
        if steps:
            found[-1].append(final_roots(question, steps[-1]))
        return list(map(overall, found))


def _checked(
    derivation: Derivation, earlier: Iterable[Chain], setting: Setting, continues: bool
) -> Finding | None:
    """`continues` is whether the premise was itself derived."""
    if derivation.bond == "loose":
        return None
    premise, conclusion = equation(derivation.premise), equation(derivation.conclusion)
    if not premise or not conclusion:
        return None
    if premise.names != conclusion.names or premise.sides == conclusion.sides:
        return None
    follows = conclusion.follows_from(premise)
    if follows:
        return verified(f"{conclusion.text} follows from {premise.text}")
    if conclusion.is_value and conclusion.narrows(premise):
        return verified(f"{conclusion.text} satisfies {premise.text}")
    if follows is None or not _is_meant_to_follow(premise, conclusion, derivation, continues):
        return None
    if conclusion.narrows(premise) is not False:
        return None
    others = [one for one in map(equation, earlier) if one and one.names & premise.names]
    if not (premise.is_whole and conclusion.is_whole) or _may_draw_on(conclusion, premise, others):
        return DOUBT
    if setting.is_unusual or setting.is_modular(derivation.conclusion) or _is_rounded(premise, conclusion):
        return DOUBT
    return refuted(_reason(premise, conclusion))


def _is_meant_to_follow(
    premise: Equation, conclusion: Equation, derivation: Derivation, continues: bool
) -> bool:
    has_same_left = premise.sides[0] == conclusion.sides[0]
    if len(premise.names) == 1:
        # Lines with nothing between them may be cases, unless they are closing in on the unknown.
        is_closing_in = (continues or conclusion.is_value) and not has_same_left
        return not premise.is_value and (derivation.bond != "adjacent" or is_closing_in)
    if has_same_left and premise.sides[0] in premise.names and not derivation.is_tidying:
        # "y = 2x. Adding 3 gives y = 2x + 3" defines y anew.
        return False
    # "pq = 15 ⇒ p + q = 8" rests on what is said in words.
    is_simpler = degree(("-", *conclusion.sides)) < degree(("-", *premise.sides))
    return derivation.bond == "worked" or (derivation.bond == "implied" and not is_simpler)


def _may_draw_on(conclusion: Equation, premise: Equation, others: Sequence[Equation]) -> bool:
    """Whether the conclusion may come from another equation: a second factor, or the rest of a system."""
    alike = [one for one in others if one.names <= premise.names]
    if len(premise.names) > 1:
        return any(not one.follows_from(premise) for one in alike)
    return any(conclusion.narrows(one) is not False for one in alike if not one.is_value)


def _is_rounded(premise: Equation, conclusion: Equation) -> bool:
    has_decimals = bool(re.search(r"\.\d", premise.text + conclusion.text))
    for place in conclusion.solutions[:1]:
        for name, root in place.items():
            reach = abs(root) / 50 if has_decimals else Fraction(0)
            if conclusion.is_value and root.denominator == 1:
                reach = max(reach, Fraction(999, 1000))
            low, high = (premise.gap(place | {name: root + step}) for step in (-reach, reach))
            if reach and low is not None and high is not None and low * high <= 0:
                return True
    return False


def _reason(premise: Equation, conclusion: Equation) -> str:
    claim = f"{conclusion.text} doesn't follow from {premise.text}"
    if premise.solutions and len(premise.names) == 1:
        return f"{claim}, which gives {described(premise.solutions[0])}"
    return f"{conclusion.text} doesn't satisfy {premise.text}" if conclusion.is_value else claim
