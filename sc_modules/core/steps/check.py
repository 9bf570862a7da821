"""Check one rationale: first alone, and then among others."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

from sc_modules.core.models import Embedder
from sc_modules.core.steps.alignment import aligned
from sc_modules.core.steps.circles import circles
from sc_modules.core.steps.consensus import standings
from sc_modules.core.steps.consensus.model import Model
from sc_modules.core.steps.endings import lone_number, strays
from sc_modules.core.steps.exact import EXACT_VERIFIERS
from sc_modules.core.steps.exact.calculations import calculations
from sc_modules.core.steps.graph import dependency_graph
from sc_modules.core.steps.needs import needed_steps
from sc_modules.core.steps.results import Step, StepCheck
from sc_modules.core.steps.verifier import Finding, Verdict, Verifier
from sc_modules.core.text import as_text

LONGEST_STEP, LONGEST_RATIONALE, LONGEST_QUESTION = 20_000, 400_000, 100_000
"""In characters. A step past a limit is unchecked, and a longer question is read from its end."""
MOST_OTHERS = 16

_PRECEDENCE: Sequence[Verdict] = ("refuted", "disputed", "verified", "supported", "unchecked")
_UNCHECKED = Finding("unchecked", "Nothing in it could be checked")
_TOO_LONG = Finding(
    "unchecked",
    f"It is past the limit of {LONGEST_STEP:,} characters a step, or {LONGEST_RATIONALE:,} in all",
)


@dataclass(frozen=True)
class Checker:
    verifiers: Sequence[Verifier] = EXACT_VERIFIERS
    embedder: Embedder | None = None
    """With one, paraphrased prose is aligned too."""
    consensus: Model | None = None
    """In place of the weights that are shipped."""


class Path:
    """A rationale's steps, with all that can be found out without another."""

    def __init__(
        self, checker: Checker, question: str, steps: Sequence[str], answer: str | None = None
    ) -> None:
        self._checker, self._question, self._answer = checker, question[-LONGEST_QUESTION:], answer
        self.steps = tuple(steps)
        self.readable = within_limits(steps)
        self._graph = dependency_graph(self._question, self.readable)
        self._circles = circles(self._question, self.readable, self._graph)
        self._strays = strays(self._question, self.readable, self._graph, answer)
        self._alignments: dict[tuple[str, ...], list[bool | None]] = {}
        self._findings: list[Finding | None] = [None] * len(steps)
        for verifier in checker.verifiers:
            self.add(verifier.verify(self._question, self.readable), type(verifier).__name__)

    def add(self, findings: Sequence[Finding | None], source: str) -> None:
        findings = list(findings)
        if len(findings) != len(self.steps) or not all(map(_is_finding, findings)):
            raise ValueError(
                f"{source}.verify must return one Finding or None for each step. "
                f"The verdicts are: {', '.join(get_args(Verdict))}."
            )
        self._findings = [_strongest(pair) for pair in zip(self._findings, findings, strict=True)]

    def among(self, others: Sequence[tuple[str, ...]], is_backed: bool = False) -> StepCheck:
        """`others` are within the limits. If most give this path's answer, they dispute nothing in it."""
        others = [other for other in others if any(other)][:MOST_OTHERS]
        consensus = standings(
            self._question, self.readable, others, self._findings, model=self._checker.consensus
        )
        for at, one in enumerate(consensus):
            if one.finding and one.finding.verdict == "disputed" and (is_backed or self._outdoes(at, others)):
                consensus[at] = one._replace(finding=None, doubt=0.0)
        matches = list(zip(*map(self._aligned, others), strict=True)) or [()] * len(self.steps)
        supports = list(map(_support, matches))
        findings = [
            _TOO_LONG
            if self.steps[at] != self.readable[at]
            else _strongest([own, self._circles.get(at), consensus[at].finding, supports[at]]) or _UNCHECKED
            for at, own in enumerate(self._findings)
        ]
        refuted = {at for at, finding in enumerate(findings) if finding.verdict == "refuted"}
        needed = needed_steps(self.readable, self._graph, refuted, self._answer)
        steps: list[Step] = []
        for at, (node, finding) in enumerate(zip(self._graph, findings, strict=True)):
            faults = [used for used in node.uses if steps[used].is_faulty]
            faults += [first for used in node.uses if (first := steps[used].inherits) is not None]
            # Right arithmetic says nothing of where its numbers came from.
            is_proved = finding.verdict == "verified" and not node.results
            steps.append(
                Step(
                    text=as_text(self.steps[at]),
                    verdict=finding.verdict,
                    reason=as_text(finding.reason),
                    agreement=_share(matches[at]),
                    doubt=consensus[at].doubt,
                    uses=tuple(sorted(node.uses)),
                    needed=at in needed,
                    circular=at in self._circles,
                    leap=node.leap and not (is_proved or supports[at]),
                    inherits=min(faults, default=None),
                )
            )
        first_error = next((at for at, step in enumerate(steps) if step.is_faulty), None)
        number = lone_number(self._answer)
        ends = (at for at, node in enumerate(self._graph) if number in node.results)
        return StepCheck(
            steps=tuple(steps),
            first_error=first_error,
            objection=self._objection(needed),
            derives_answer=any(steps[at].verdict == "verified" for at in ends)
            and not any(self._graph[at].leap for at in needed),
        )

    def _outdoes(self, at: int, others: Sequence[Sequence[str]]) -> bool:
        """Whether most of the others do this very calculation, and get it wrong."""
        own = {
            (one.operands, one.operators)
            for one in calculations(self.readable[at])
            if one.stated == one.computed
        }
        slips = (
            {
                (one.operands, one.operators)
                for step in other
                for one in calculations(step)
                if one.stated != one.computed
            }
            for other in others
        )
        return 2 * sum(not own.isdisjoint(slipped) for slipped in slips) > len(others)

    def _objection(self, needed: Set[int]) -> str | None:
        """The others' disputes aren't objections: the vote already counts them."""
        for at in sorted(needed):
            for finding in (self._findings[at], self._circles.get(at)):
                if finding and finding.verdict == "disputed":
                    return f"Step {at + 1}: {as_text(finding.reason)}"
        return "The answer isn't what its steps arrive at" if self._strays else None

    def _aligned(self, other: tuple[str, ...]) -> list[bool | None]:
        if other not in self._alignments:
            self._alignments[other] = aligned(self._question, self.readable, other, self._checker.embedder)
        return self._alignments[other]


def within_limits(steps: Sequence[str]) -> tuple[str, ...]:
    """The steps, with those past a limit left blank."""
    totals = accumulate(len(step) if len(step) <= LONGEST_STEP else 0 for step in steps)
    return tuple(
        step if len(step) <= LONGEST_STEP and total <= LONGEST_RATIONALE else ""
        for step, total in zip(steps, totals, strict=True)
    )


def _is_finding(found: object) -> bool:
    return found is None or (isinstance(found, Finding) and found.verdict in _PRECEDENCE)


def _strongest(findings: Iterable[Finding | None]) -> Finding | None:
    return min(filter(None, findings), key=lambda one: _PRECEDENCE.index(one.verdict), default=None)


def _share(matches: Sequence[bool | None]) -> float | None:
    return matches.count(True) / len(matches) if any(one is not None for one in matches) else None


def _support(matches: Sequence[bool | None]) -> Finding | None:
    if 2 * matches.count(True) < max(1, len(matches)):
        return None
    return Finding("supported", f"The same claim is in {matches.count(True)} of {len(matches)} others")
