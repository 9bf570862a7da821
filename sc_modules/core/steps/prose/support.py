"""Whether passages entail a statement or contradict it. The model's word counts only where the text agrees."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from sc_modules.core.models import Entailer
from sc_modules.core.steps.prose.clauses import clauses_of
from sc_modules.core.steps.prose.comparison import swaps_roles
from sc_modules.core.steps.prose.facts import (
    absent,
    has_numbers_of,
    name_terms,
    names_in,
    numbers_in,
    terms_of,
)
from sc_modules.core.steps.prose.passages import Passages, Sentence
from sc_modules.core.steps.prose.words import content_words, has_opposites

_CANDIDATES = 4
_JOINED = 3
_ENTAILED = 0.8
_CONTRADICTED = 0.85
_MEASURES = content_words("many much long tall high big old year date number amount name time")

_Window: TypeAlias = tuple[Sentence, ...]


@dataclass(frozen=True)
class Hypothesis:
    text: str
    about: frozenset[str] = frozenset()
    """The terms of what it speaks of, perhaps by a pronoun."""
    fixed: frozenset[str] = frozenset()
    """Names and numbers that pick that out. A passage without them speaks of something else."""


class Support(NamedTuple):
    entailed_by: str | None
    contradicted_by: str | None

    @property
    def verdict(self) -> Literal["verified", "refuted", "unchecked"]:
        if bool(self.entailed_by) == bool(self.contradicted_by):
            return "unchecked"
        return "verified" if self.entailed_by else "refuted"


def support_for(claim: Hypothesis, passages: Passages, entailer: Entailer) -> Support:
    """The model sees at most ten short pairs, however long the passages are."""
    wanted = terms_of(claim.text) | claim.about
    best = passages.best(wanted, _CANDIDATES)

    def relevant(windows: Iterable[Iterable[Sentence]]) -> list[_Window]:
        distinct = dict.fromkeys(tuple(sorted(set(one), key=lambda s: s.position)) for one in windows)
        return [
            window
            for window in distinct
            if not passages.is_about_another(window, claim.about)
            and not absent(claim.fixed, passages.setting(window))
        ]

    def entailing(windows: Sequence[_Window]) -> _Window | None:
        able = (window for window in windows if _could_entail(window, claim, passages))
        return next(
            (one for one in able if entailer.entails([(_text(one), claim.text)])[0] >= _ENTAILED), None
        )

    narrow = relevant(sentence.with_context for sentence in best)
    wide = relevant([_covering(best, wanted), *(passages.around(sentence) for sentence in best[:1])])
    agreeing = entailing([*narrow, *(window for window in wide if window not in narrow)])
    disputing = (
        window
        for window in narrow
        if not (agreeing and window[-1] in agreeing)
        and _could_contradict(window, claim, passages, agreeing)
        and entailer.contradicts([(_text(window), claim.text)])[0] >= _CONTRADICTED
    )
    opposing = next(disputing, None)
    return Support(
        _text([one for one in best if one in agreeing][:1] or agreeing) if agreeing else None,
        opposing[-1].text if opposing else None,
    )


def _text(window: Iterable[Sentence]) -> str:
    return " ".join(one.text if one.text[-1] in ".!?" else f"{one.text}." for one in window)


def _covering(best: Sequence[Sentence], wanted: frozenset[str]) -> list[Sentence]:
    """Sentences that each add a part of the claim. Two passages are joined only by a name that both have."""
    chosen: list[Sentence] = []
    for sentence in best:
        names = {name for one in sentence.with_context for name in names_in(one.text)}
        linked = any(one.passage == sentence.passage or names & set(names_in(one.text)) for one in chosen)
        if not chosen or (linked and wanted & sentence.terms and len(chosen) <= _JOINED):
            chosen += sentence.with_context
            wanted -= sentence.terms
    return chosen


def _could_entail(window: _Window, claim: Hypothesis, passages: Passages) -> bool:
    return not absent(name_terms(claim.text), passages.setting(window)) and has_numbers_of(
        claim.text, _text(window)
    )


def _could_contradict(
    window: _Window, claim: Hypothesis, passages: Passages, agreeing: _Window | None
) -> bool:
    """Models call unrelated sentences contradictions, so a clause may differ from the window in one way only."""
    known, sentence = passages.setting(window), window[-1]
    facts = name_terms(claim.text) | numbers_in(claim.text)
    if agreeing and len((terms_of(claim.text) & terms_of(_text(agreeing))) - known - facts):
        return False
    for clause in clauses_of(claim.text):
        terms = terms_of(clause.text)
        rival = max(clauses_of(sentence.text), key=lambda one: len(one.terms & clause.terms), default=None)
        if not (rival and terms & sentence.terms):
            continue
        missing = absent(terms, known) - _MEASURES
        words = missing - facts
        ways = [bool(missing & facts), len(words), clause.negated != rival.negated]
        if sum(ways) <= 1:
            return True
    return False
