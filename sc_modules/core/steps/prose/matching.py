"""Find each step's claims in another rationale."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache

from sc_modules.core.models import Embedder, Entailer
from sc_modules.core.steps.prose.clauses import Clause, clauses_of
from sc_modules.core.steps.prose.comparison import (
    could_say_the_same,
    is_altered_copy,
    replaces_a_word,
    says_the_same,
)

_RAREST_TERMS = 4
_PLACES_A_TERM = 24
_CANDIDATES = 6
_CANDIDATES_FOR_A_MODEL = 2
_NEAR = 0.6
"""Embeddings this similar are worth an entailer's time."""
_PARAPHRASE = 0.75
_ENTAILED = 0.9


def same_claims(
    steps: Sequence[str],
    other: Sequence[str],
    embedder: Embedder | None = None,
    entailer: Entailer | None = None,
) -> list[bool | None]:
    """For each step, whether `other` makes half of its claims and alters none. None if it claims nothing."""
    claims = [clauses_of(step) for step in steps]
    index = _index(tuple(other) if any(claims) else ())
    near = {claim: [] if claim in index.clauses else index.near(claim) for step in claims for claim in step}
    found = {claim for claim in near if any(says_the_same(claim, one) for one in near[claim])}
    found |= near.keys() & index.clauses.keys()
    if embedder and index.clauses and (missing := [claim for claim in near if claim not in found]):
        found |= _paraphrased(missing, list(index.clauses), embedder, entailer)

    def is_made(step: Sequence[Clause]) -> bool:
        missing = [claim for claim in step if claim not in found]
        return 2 * _weight(missing) <= _weight(step) and not any(
            is_altered_copy(claim, one) for claim in missing for one in near[claim] if one not in near
        )

    return [is_made(step) if step else None for step in claims]


def _weight(claims: Sequence[Clause]) -> int:
    """A formula is what a step claims, and the words around it mostly say how it got there."""
    return sum(3 if claim.asserted else 2 for claim in claims)


class _Index:
    """A bounded number of candidates for each claim keeps the time linear."""

    def __init__(self, steps: Sequence[str]) -> None:
        self.clauses = dict.fromkeys(clause for step in steps for clause in clauses_of(step))
        self._in_order = list(self.clauses)
        self._with: defaultdict[str, list[int]] = defaultdict(list)
        for at, clause in enumerate(self.clauses):
            for term in clause.terms | clause.implied:
                self._with[term].append(at)

    def near(self, claim: Clause) -> list[Clause]:
        places = (
            self._with[term] for term in (*sorted(claim.asserted), *claim.sequence) if term in self._with
        )
        rarest = sorted(places, key=len)[:_RAREST_TERMS]
        shared = Counter([at for positions in rarest for at in positions[:_PLACES_A_TERM]])
        return [self._in_order[at] for at, _ in shared.most_common()[:_CANDIDATES]]


_index = lru_cache(maxsize=64)(_Index)


def _paraphrased(
    claims: list[Clause], others: list[Clause], embedder: Embedder, entailer: Entailer | None
) -> set[Clause]:
    # An embedding can't tell one formula from another.
    claims, others = ([one for one in side if not one.asserted] for side in (claims, others))
    if not (claims and others):
        return set()
    vectors = embedder.embed([one.text for one in (*claims, *others)])
    pairs = [
        (claim, others[at])
        for claim, row in zip(claims, vectors[: len(claims)] @ vectors[len(claims) :].T, strict=True)
        for at in (-row).argsort(kind="stable")[:_CANDIDATES_FOR_A_MODEL]
        if row[at] >= (_NEAR if entailer else _PARAPHRASE) and could_say_the_same(claim, others[at])
    ]
    if not (entailer and pairs):
        return {claim for claim, other in pairs if not replaces_a_word(claim, other)}
    chances = entailer.entails([(other.text, claim.text) for claim, other in pairs])
    return {claim for (claim, _), chance in zip(pairs, chances, strict=True) if chance >= _ENTAILED}
