"""Grade a proof with Z3, a step at a time.

The step checker that the methods use asks only whether a claim follows from all the premises, which the goal
itself does. This asks whether it follows from the two facts that its step cites.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.steps.exact.formulas import formula, in_symbols
from sc_modules.core.steps.exact.solver import Solver
from sc_modules.core.steps.results import Step, StepCheck
from sc_modules.core.steps.verifier import Verdict

_MOST_CITED = 2
_LONGEST_PROOF, _MOST_LINES = 20_000, 100
# Logical flow gives an "unchecked" step the benefit of the doubt, which a grader mustn't.
_UNDECIDED: Verdict = "disputed"

_THEOREM = re.compile(r"Premises: (.+)\. Prove (.+)\.")
_SPELLINGS = {"¬": r"\bnot\b|~", "∧": r"&&?", "\u2228": r"\|\|?|\bor\b", "→": r"\bimplies\b"}
_TAG = re.compile(r"</?[a-z]+>")
_LABEL = re.compile(r"^(?:[-*] |(?:step )?\d+[.:)] ?)", re.I)
_RULE = r"(?:modus \w+|\w+ syllogism|conjunction|simplification|contraposition|double negation|premise|given)"
_ASIDE = re.compile(
    rf"\((?:by )?{_RULE}\)|\bby {_RULE}\b|\b(?:is|are(?: both)?) true\b|\bQ\.?E\.?D\b|[∎□]", re.I
)
_CONCLUDES = re.compile(
    r"\b(?:(?:so|therefore|thus|hence|then|we (?:can )?(?:get|have|conclude|deduce|infer|obtain)(?: that)?|"
    r"it follows that)\b[, ]*)+",
    re.I,
)
_CITES = re.compile(r"^(?:since|from|because)\b", re.I)


class Line(NamedTuple):
    text: str
    cited: tuple[Node, ...] = ()
    conclusion: Node | None = None
    """None if the line can't be read."""


class ProofGrade(NamedTuple):
    check: StepCheck
    is_valid: bool
    """Whether every step is verified (7), and one of them reaches the goal."""
    agreement: float
    """With the reference: 2 * the results in common / the results of both."""


def grade_proof(question: str, proof: str, reference: str) -> ProofGrade:
    premises, goal = _theorem(question)
    prover = _Prover(premises)
    for line in _lines(proof):
        prover.take(line)
    check = StepCheck(
        steps=tuple(prover.steps),
        first_error=next((at for at, step in enumerate(prover.steps) if step.is_faulty), None),
    )
    wanted = conclusions(reference)
    shared = sum(prover.position(one) is not None for one in wanted)
    is_valid = check.validity is True and prover.position(goal) is not None
    return ProofGrade(check, is_valid, min(1, 2 * shared / (len(wanted) + len(check.steps))))


def conclusions(proof: str) -> frozenset[Node]:
    return frozenset(line.conclusion for line in _lines(proof) if line.conclusion)


class _Prover:
    def __init__(self, premises: Sequence[Node]) -> None:
        self.steps: list[Step] = []
        self._premises, self._solver = premises, Solver()
        self._results: dict[Node, int] = {}
        """What has been claimed, rightly or not, and by which step."""

    def position(self, claim: Node) -> int | None:
        """Of the first step whose result is equivalent to the claim."""
        if claim in self._results:
            return self._results[claim]
        return next((at for result, at in self._results.items() if self._is_same(result, claim)), None)

    def take(self, line: Line) -> None:
        claim = line.conclusion
        if claim is None:
            self.steps.append(Step(text=line.text, verdict=_UNDECIDED, reason="It can't be read."))
            return
        # To repeat what is known is no step.
        if not line.cited and (self._is_premise(claim) or self.position(claim) is not None):
            return
        sources = [self.position(fact) for fact in line.cited if not self._is_premise(fact)]
        uses = tuple(at for at in sources if at is not None)
        verdict, reason = self._judged(line.cited, claim, are_known=None not in sources)
        self._results.setdefault(claim, len(self.steps))
        self.steps.append(Step(text=line.text, verdict=verdict, reason=reason, uses=uses))

    def _judged(self, cited: Sequence[Node], claim: Node, *, are_known: bool) -> tuple[Verdict, str]:
        if not are_known:
            return "refuted", "It cites what is neither a premise nor an earlier result."
        if len(set(cited)) > _MOST_CITED:
            return "refuted", f"It cites more than {_MOST_CITED} facts."
        match self._solver.ask([*cited, ("not", claim)]).is_possible:
            case False:
                return "verified", "It follows from what it cites."
            case True:
                return "refuted", "It doesn't follow from what it cites."
        return _UNDECIDED, "Z3 couldn't decide."

    def _is_premise(self, claim: Node) -> bool:
        return claim in self._premises or any(self._is_same(claim, one) for one in self._premises)

    def _is_same(self, a: Node, b: Node) -> bool:
        return _letters(a) == _letters(b) and self._solver.entails([], ("iff", a, b))


def _letters(claim: Node) -> set[Node]:
    return {part for part in subtrees(claim) if part[0] == "atom"}


def _theorem(question: str) -> tuple[list[Node], Node]:
    found = _THEOREM.fullmatch(question)
    *premises, goal = map(_formula, [*found[1].split("; "), found[2]]) if found else [None]
    if not (goal and all(premises)):
        raise ValueError(f"{question!r} isn't a theorem that evaluate made.")
    return list(filter(None, premises)), goal


def _lines(proof: str) -> Iterator[Line]:
    parts = re.split(r"\n|(?<=[^\d.]\.) (?=[A-Z][a-z])", _TAG.sub("\n", proof[:_LONGEST_PROOF]))
    written = [part.strip() for part in parts if part.strip()]
    for text in written[:_MOST_LINES]:
        if bare := _ASIDE.sub("", _LABEL.sub("", " ".join(in_symbols(text).split()))).strip(" .,`"):
            yield _read(text, bare)
    if len(written) > _MOST_LINES or len(proof) > _LONGEST_PROOF:
        yield Line("The rest, which is past the limit.")


def _read(text: str, bare: str) -> Line:
    *before, after = _CONCLUDES.split(bare)
    grounds = " ".join(before)
    if not before and _CITES.match(bare):
        grounds, _, after = bare.rpartition(",")
    parts = re.split(r"[,;]|\band\b", _CITES.sub("", grounds.strip()))
    cited = [_formula(part) for part in parts if part.strip()]
    return Line(text, tuple(filter(None, cited)), _formula(after) if all(cited) else None)


def _formula(text: str) -> Node | None:
    for symbol, spelling in _SPELLINGS.items():
        text = re.sub(spelling, symbol, text)
    return formula(in_symbols(text).strip(" ,"))
