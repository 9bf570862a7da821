"""A solution read once: its claims, what each rests on, and its answer."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache

from sc_modules.core.steps.consensus.claims import claims_in
from sc_modules.core.steps.consensus.derivations import values_of
from sc_modules.core.steps.consensus.endings import Ending, ending_of
from sc_modules.core.steps.consensus.hedges import hedges_in
from sc_modules.core.steps.consensus.questions import read_question
from sc_modules.core.steps.consensus.structure import Link, Structure, structures
from sc_modules.core.steps.mentions import mentions

_ASSUMPTION = re.compile(r"\bassum", re.IGNORECASE)


class Solution:
    """Claims are referred to by their index in `claims`."""

    def __init__(self, question: str, steps: Sequence[str]) -> None:
        self.question, self.steps = read_question(question), steps
        self.claims = tuple(claims_in(self.question, steps))
        self.mentioned = frozenset(v for step in steps for one in mentions(step) for v in values_of(one))
        self.derived: dict[float, list[int]] = {}
        """For each value, the claims that get it."""
        self.uses: dict[float, list[int]] = {}
        """For each value, the claims that have it as an operand."""
        self.parents: list[list[int]] = []
        """For each claim, the earlier ones that are its operands."""
        for at, claim in enumerate(self.claims):
            operands = dict.fromkeys(claim.derivation.operands)
            self.parents.append([self.derived[value][-1] for value in operands if value in self.derived])
            for operand in operands:
                self.uses.setdefault(operand, []).append(at)
            self.derived.setdefault(claim.value, []).append(at)

    @cached_property
    def by_step(self) -> dict[int, list[int]]:
        """Each step's claims, without asides such as "there are 2 cases"."""
        by_step: dict[int, list[int]] = {}
        for at, claim in enumerate(self.claims):
            if not claim.may_be_incidental or claim.value in self.uses or claim.value == self.answer:
                by_step.setdefault(claim.step, []).append(at)
        return by_step

    @cached_property
    def ending(self) -> Ending | None:
        order = {claim.value: at for at, claim in enumerate(self.claims) if claim.is_result}
        return ending_of(self.steps, order)

    @cached_property
    def answer(self) -> float | None:
        return self.ending.value if self.ending else None

    @cached_property
    def is_quantitative(self) -> bool:
        """Whether it works towards a number, unlike prose with dates and figures in it."""
        if self.ending is None:
            return False
        is_calculated = any(
            self.claims[at].basis == "written" for at in self.derived.get(self.ending.value, ())
        )
        is_announced = self.ending.announced and self.ending.numbers == 1
        return is_announced or (is_calculated and self.question.asks_for_a_quantity)

    def knows(self, value: float) -> bool:
        return value in self.mentioned or value in self.question.given

    def agrees_with(self, other: "Solution") -> bool:
        return bool(self.ending and other.ending and self.ending.agrees_with(other.ending))

    def goes_past(self, other: "Solution") -> bool:
        """Whether the other's answer is only an intermediate result here."""
        return other.answer in self.derived and other.answer in self.uses and other.answer != self.answer

    @cached_property
    def structures(self) -> tuple[Structure, ...]:
        return structures(self.claims, self.parents, self.question.given)

    @cached_property
    def links(self) -> frozenset[Link]:
        return frozenset(link for structure in self.structures for link in structure.links)

    @cached_property
    def source_sets(self) -> frozenset[frozenset[float]]:
        return frozenset(structure.sources for structure in self.structures)

    @cached_property
    def sources(self) -> frozenset[float]:
        return frozenset(source for sources in self.source_sets for source in sources)

    @cached_property
    def operations(self) -> int:
        """How many the answer rests on."""
        needed = {at for at, claim in enumerate(self.claims) if claim.value == self.answer}
        for at in reversed(range(len(self.claims))):
            if at in needed:
                needed.update(self.parents[at])
        return sum(len(self.claims[at].derivation.operands[1:]) for at in needed)

    @cached_property
    def unused(self) -> list[frozenset[float]]:
        """The question's figures that are no operand in any of their forms."""
        return [forms for forms in self.question.figures if self.uses.keys().isdisjoint(forms)]

    @cached_property
    def first_hedge(self) -> int | None:
        """The step where it first doubts itself. Repeating the question's words is no doubt."""
        return next(
            (at for at, step in enumerate(self.steps) if hedges_in(step) - self.question.hedges), None
        )

    @cached_property
    def flaws(self) -> dict[str, float]:
        """The signs of a wrong solution that need no sibling."""
        results = {claim.value for claim in self.claims if claim.is_result}
        return {
            "miscalculates": any(claim.derivation.recomputed is not None for claim in self.claims),
            "answer is not whole": self.answer is not None and not self.answer.is_integer(),
            "makes fractions of whole givens": _has_fraction(self.derived)
            and not _has_fraction(self.question.given),
            "never mentions a given": any(map(self.mentioned.isdisjoint, self.question.figures)),
            "never uses a given": bool(self.unused),
            "calculates a given": any(
                claim.basis == "written" and claim.value in self.question.given for claim in self.claims
            ),
            "never derives its answer": self.answer not in results,
            "hedges": self.first_hedge is not None,
            "assumes": any(map(_ASSUMPTION.search, self.steps)),
        }


@lru_cache(maxsize=256)
def read_solution(question: str, steps: tuple[str, ...]) -> Solution:
    return Solution(question, steps)


def _has_fraction(values: Iterable[float]) -> bool:
    return any(value > 1 and not value.is_integer() for value in values)
