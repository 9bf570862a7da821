"""Check with Z3 that a conclusion follows from the question's premises, and that equivalences hold."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from sc_modules.core.answers.maths import Node, subtrees
from sc_modules.core.steps.exact.assertion import is_plainly_said
from sc_modules.core.steps.exact.findings import DOUBT, overall, refuted, verified
from sc_modules.core.steps.exact.formulas import FORMULA, SYMBOLS, formula
from sc_modules.core.steps.exact.premises import Premises, premises, sentences
from sc_modules.core.steps.exact.propositions import proposition
from sc_modules.core.steps.exact.solver import Solver
from sc_modules.core.steps.verifier import Finding

_MARKER = (
    r"so|therefore|thus|hence|(?:we (?:can )?(?:conclude|deduce|infer|get)|it follows|this means)(?: that)?"
)
_CONCLUSION = re.compile(
    rf"(?:.*(?:\b(?:{_MARKER})\b|∴),?|(?:since|because|by modus \w+)\b.*,) "
    r"(.+?)(?:,? (?:by|because|since) .*| \(.*\))?",
    re.I,
)
_REASONS = re.compile(r"(?:since|because) ([^,]+),", re.I)
_SUPPOSES = re.compile(r"\b(?:suppos|assum|case \w|hypothe|imagine)", re.I)
_ANSWER = re.compile(r"(?:statement|answer|claim)\b.{0,80}?\bfalse", re.I)
_CONDITION = re.compile(r"\b(?:if|when|whenever|unless|provided)\b", re.I)
_MAY_BE_EQUIVALENCE = re.compile(r"[¬∧\u2228→]|\\(?:neg|lnot|land|lor|wedge|vee)\b")


@dataclass(frozen=True)
class Logic:
    """Propositional logic, in symbols or in simple English, with "every", "no" and comparisons."""

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        given, is_supposing = premises(question), False
        findings: list[Finding | None] = []
        for step in steps:
            if not given and not _MAY_BE_EQUIVALENCE.search(step):
                findings.append(None)
                continue
            is_supposing |= bool(_SUPPOSES.search(step))
            said, found = sentences(step), []
            for at, sentence in enumerate(said):
                for finding, lead in _claims(sentence, given):
                    # "The statement is false" is the answer to such a question, and takes nothing back.
                    rest = _ANSWER.sub("", f"{sentence[-1]}\n{' '.join(said[at + 1 : at + 3])}")
                    is_said = not is_supposing and is_plainly_said(lead, rest, "")
                    found.append(finding if finding.verdict != "refuted" or is_said else DOUBT)
            findings.append(overall(found))
        return findings


def _claims(sentence: str, given: Premises | None) -> Iterator[tuple[Finding, str]]:
    """Each finding, and the words that lead up to its claim."""
    text = sentence.rstrip(".?!")
    if "≡" in text:
        yield from _equivalences(text)
        return
    said = _CONCLUSION.fullmatch(text)
    if not given or not said or _CONDITION.search(text, 0, said.start(1)):
        return
    if (claim := proposition(said[1])) and (finding := _inference(claim, said[1], given)):
        is_unsound = finding.verdict == "verified" and _cites_badly(text, claim, given)
        yield DOUBT if is_unsound else finding, text[: said.start(1)].rpartition(",")[2]


def _cites_badly(text: str, claim: Node, given: Premises) -> bool:
    """A true conclusion isn't shown by itself, or by a reason that doesn't hold."""
    cited = _REASONS.match(text)
    reasons = [proposition(part) for part in re.split(r",? and ", cited[1])] if cited else []
    return claim in reasons or any(one and given.can_decide(one) and not given.entail(one) for one in reasons)


def _equivalences(text: str) -> Iterator[tuple[Finding, str]]:
    first, *parts = text.split("≡")
    start = list(FORMULA.finditer(first))[-1:]
    if not start or start[0].end() < len(first):
        return
    for left, right in pairwise([start[0][0], *parts]):
        a, b = formula(left), formula(right)
        if not a or not b or not any(symbol in left + right for symbol in SYMBOLS):
            continue
        is_possible, example = Solver().ask([("not", ("iff", a, b))])
        left, right, lead = left.strip(), right.strip(), first[: start[0].start()]
        if is_possible is False:
            yield verified(f"{left} is equivalent to {right}"), lead
        # "r ≡ p ∧ q" defines r.
        elif is_possible and _atoms(a) == _atoms(b) and "atom" not in (a[0], b[0]):
            case = ", ".join(f"{atom[1]} is {str(truth).lower()}" for atom, truth in sorted(example.items()))
            yield refuted(f"{left} isn't equivalent to {right}: they differ when {case}"), lead


def _atoms(node: Node) -> set[Node]:
    return {part for part in subtrees(node) if part[0] == "atom"}


def _inference(claim: Node, text: str, given: Premises) -> Finding | None:
    if not given.can_decide(claim):
        return None
    if given.entail(claim):
        return verified(f'"{text}" follows from the premises')
    if not given.are_understood:
        return DOUBT
    if given.contradict(claim):
        return refuted(f'"{text}" contradicts the premises')
    if given.entail(claim, backwards=True):
        return refuted(f'"{text}" doesn\'t follow: it needs a rule to hold in reverse')
    return DOUBT
