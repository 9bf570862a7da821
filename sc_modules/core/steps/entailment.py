"""Check steps in prose by whether what came before entails them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile

from sc_modules.core.answers.markup import normalized
from sc_modules.core.models import Entailer
from sc_modules.core.steps.prose.clauses import clauses_of, unlabelled
from sc_modules.core.steps.prose.facts import name_terms, terms_of
from sc_modules.core.steps.prose.passages import Passages, sentences_of, subject_of
from sc_modules.core.steps.prose.support import Hypothesis, Support, support_for
from sc_modules.core.steps.verifier import Finding
from sc_modules.core.text import one_line

MOST_SENTENCES = 200
"""A step after this many isn't checked."""

_MOST_CLAUSES = 2
_QUOTED = 160
_POSES = re.compile(r"options\b|\(?A[.)] |.*\b(?:true or false|(?:prove|show) that)\b", re.IGNORECASE)
_ENTERTAINS = re.compile(r"\b(?:whether|would|says|claims|option)\b|\?", re.IGNORECASE)
_SUPPOSES = re.compile(r"\b(?:suppose|assume|assuming|case \w+:|otherwise)", re.IGNORECASE)
_CHANGES = re.compile(r"\b(?:now|after|later|initially|at the start|originally|swaps?|trades?)\b", re.I)


@dataclass(frozen=True)
class Entailment:
    """Verifies a step that the question and earlier steps entail, and refutes one that they contradict."""

    entailer: Entailer

    def verify(self, question: str, steps: Sequence[str]) -> list[Finding | None]:
        givens = list(takewhile(lambda one: not _POSES.match(one), sentences_of(normalized(question))))
        known = Passages(filter(_is_asserted, givens), on_one_subject=True)
        # Under a supposition, or once things have changed, a contradiction may be sound reasoning.
        is_settled = not any(map(_CHANGES.search, givens))
        findings: list[Finding | None] = []
        room = MOST_SENTENCES
        for step in steps:
            sentences = [one for one in sentences_of(unlabelled(step)) if clauses_of(one)]
            is_settled = is_settled and not (_SUPPOSES.search(step) or _CHANGES.search(step))
            room -= len(sentences)
            findings.append(self._check(sentences, known, is_settled) if room >= 0 else None)
        return findings

    def _check(self, sentences: Sequence[str], known: Passages, is_settled: bool) -> Finding | None:
        """Each sentence that isn't refuted is added to what is known."""
        supports = []
        for sentence in sentences:
            support = Support(None, None)
            if _is_asserted(sentence) and _is_simple_prose(sentence):
                claim = Hypothesis(sentence, fixed=name_terms(subject_of(sentence)))
                support = support_for(claim, known, self.entailer)
            rival = support.contradicted_by
            if is_settled and rival and not support.entailed_by and _share_a_subject(sentence, rival):
                return Finding("refuted", f'It contradicts "{one_line(rival, _QUOTED)}"')
            if _is_asserted(sentence):
                known.add(sentence)
            supports.append(support)
        if supports and all(support.verdict == "verified" for support in supports):
            return Finding(
                "verified", f'It follows from "{one_line(supports[-1].entailed_by or "", _QUOTED)}"'
            )
        return None


def _is_asserted(sentence: str) -> bool:
    return not (_ENTERTAINS.search(sentence) or _SUPPOSES.search(sentence))


def _is_simple_prose(sentence: str) -> bool:
    """Small models can't calculate, and lose track of which thing has which property in a list."""
    clauses = clauses_of(sentence)
    return len(clauses) <= _MOST_CLAUSES and not any(clause.asserted for clause in clauses)


def _share_a_subject(a: str, b: str) -> bool:
    return terms_of(subject_of(a)) == terms_of(subject_of(b))
