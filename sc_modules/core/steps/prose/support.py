"""Whether passages entail a statement, or contradict it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from sc_modules.core.models import Entailer
from sc_modules.core.steps.prose.facts import absent, name_terms, terms_of
from sc_modules.core.steps.prose.guards import could_contradict, could_entail
from sc_modules.core.steps.prose.passages import REFERS_BACK, Passages, Sentence

_CANDIDATES = 4
_JOINED = 3
_ENTAILED = 0.8
_CONTRADICTED = 0.85

_Window: TypeAlias = tuple[Sentence, ...]


@dataclass(frozen=True)
class Hypothesis:
    text: str
    about: frozenset[str] = frozenset()
    """The terms of what it speaks of, perhaps by a pronoun."""
    fixed: frozenset[str] = frozenset()
    """Names and numbers that pick that out. A passage without them speaks of something else."""
    whole: str | None = None
    """For an item, the statement of its whole list, which models find easier to see in a passage's list."""


class Support(NamedTuple):
    entailed_by: str | None
    contradicted_by: str | None

    @property
    def verdict(self) -> Literal["verified", "refuted", "unchecked"]:
        if bool(self.entailed_by) == bool(self.contradicted_by):
            return "unchecked"
        return "verified" if self.entailed_by else "refuted"


def support_for(claim: Hypothesis, passages: Passages, entailer: Entailer) -> Support:
    """The model sees at most ten short windows, however long the passages are."""
    wanted = terms_of(claim.text) | claim.about
    best = passages.best(wanted, _CANDIDATES)
    narrow = _relevant((_with_what_it_lacks(sentence, wanted) for sentence in best), claim, passages)
    wide = _relevant([_covering(best, wanted, passages), *map(passages.around, best[:1])], claim, passages)
    agreeing = next(
        (
            window
            for text in filter(None, (claim.text, claim.whole))
            for window in dict.fromkeys([*narrow, *wide])
            if could_entail(_text(window), passages.setting(window), text)
            and not _borrows_a_name(window, claim)
            and entailer.entails([(_text(window), text)])[0] >= _ENTAILED
        ),
        (),
    )
    opposing = next(
        (
            window[-1].text
            for window in narrow
            if (not agreeing or _could_conflict(window, agreeing, claim))
            and could_contradict(window[-1].text, passages.setting(window), claim.text)
            and _contradicts(window, claim, entailer)
        ),
        None,
    )
    deciding = max(
        agreeing, key=lambda one: (len(one.terms & wanted - claim.about), one.position), default=None
    )
    return Support(deciding.text if deciding else None, opposing)


def _relevant(windows: Iterable[Iterable[Sentence]], claim: Hypothesis, passages: Passages) -> list[_Window]:
    ordered = (tuple(sorted(set(window), key=lambda one: one.position)) for window in windows)
    referent = passages.known(claim.about) if REFERS_BACK.match(claim.text) else set()
    return [
        window
        for window in filter(None, ordered)
        if not passages.is_about_another(window, claim.about)
        and not absent(claim.fixed, passages.setting(window))
        and 2 * len(referent & passages.setting(window)) >= len(referent)
    ]


def _borrows_a_name(window: _Window, claim: Hypothesis) -> bool:
    """Whether one sentence answers with another name, and the claimed one only comes up later."""
    named, asked = name_terms(claim.text) - claim.about, claim.about - claim.fixed
    naming = [one for one in window if named & one.terms]
    if not (naming and asked) or any(asked & one.terms for one in naming):
        return False
    accounted_for = terms_of(claim.text) | terms_of(_text(naming))
    return any(
        one.position < naming[0].position
        and claim.about <= one.terms
        and name_terms(one.text) - accounted_for
        for one in window
    )


def _with_what_it_lacks(sentence: Sentence, wanted: frozenset[str]) -> _Window:
    """Context that adds nothing only confuses a small model."""
    is_needed = REFERS_BACK.match(sentence.text) or wanted & sentence.with_context[0].terms - sentence.terms
    return sentence.with_context if is_needed else (sentence,)


def _contradicts(window: _Window, claim: Hypothesis, entailer: Entailer) -> bool:
    """A sentence that can be read alone must lean the same way with its context and without."""
    alone = window if REFERS_BACK.match(window[-1].text) else window[-1:]
    chances = entailer.contradicts([(_text(window), claim.text), (_text(alone), claim.text)])
    return max(chances) >= _CONTRADICTED and min(chances) >= 0.5


def _covering(best: Sequence[Sentence], wanted: frozenset[str], passages: Passages) -> list[Sentence]:
    """Sentences that each add a part of the claim."""
    chosen: list[Sentence] = []
    for sentence in best:
        linked = any(passages.are_linked(one, sentence) for one in chosen)
        if not chosen or (linked and wanted & sentence.terms and len(chosen) <= _JOINED):
            chosen += sentence.with_context
            wanted -= sentence.terms
    return chosen


def _could_conflict(window: _Window, agreeing: _Window, claim: Hypothesis) -> bool:
    """Another passage disputes a supported claim only if it speaks of all that the support does."""
    if window[0].passage in {one.passage for one in agreeing}:
        return False
    return terms_of(_text(agreeing)) & claim.about & terms_of(claim.text) <= terms_of(_text(window))


def _text(window: Iterable[Sentence]) -> str:
    return " ".join(one.text if one.text[-1] in ".!?" else f"{one.text}." for one in window)
