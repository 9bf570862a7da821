"""Group proofs by the argument that they make, since they have no short answer to vote on."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, NamedTuple

from sc_modules.core.answers.comparers import ByComparison, Field, Grouping
from sc_modules.core.answers.markup import normalized
from sc_modules.core.models import Embedder
from sc_modules.core.steps.prose import content_words
from sc_modules.core.steps.prose.clauses import clauses_of
from sc_modules.core.steps.prose.conclusions import conclude_differently
from sc_modules.core.text import as_text

_NO_ARGUMENT = "A proof that gives no argument, or only restates the problem, agrees with no other."
_GIVES_UP = re.compile(
    r"\b(?:I|we)(?:'m| am| was| have| do| did)? ?(?:could ?|can ?)?(?:not|n't|'t|unable|failed)"
    r"(?: \w+){0,3} (?:prove|solve|help|assist|(?:find|produce|provide|give|complete)(?: [\w,-]+){0,5} "
    r"(?:proof|argument|solution))\b|\bI(?:'m| am) sorry|\bI apologi[sz]e|\bplease provide\b",
    re.IGNORECASE,
)
_BOILERPLATE = content_words(
    "true holds always standard classical famous fact theorem easy easily simple simply straightforward "
    "evident immediate immediately direct directly definition exercise reader left omitted omit details "
    "textbook verify verified established exactly wanted asked stated case suffices remains outline sketch"
)
_LETTER = re.compile(r"\\[A-Za-z]+|[A-Za-z]")
_FEWEST_IDEAS = 4
_SAME_ARGUMENT = 0.4


class _Ideas(NamedTuple):
    """What a proof adds to its statement."""

    words: frozenset[str]
    formulas: frozenset[str]
    claims: tuple[str, ...]


@dataclass(frozen=True)
class SameArgument:
    """Proofs agree if they bring much the same ideas to the statement, and reach the same conclusion."""

    embedder: Embedder | None = None

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        statement, proofs = field.question, [proof_text(value) for value in values]

        @cache
        def agree(a: str, b: str) -> bool:
            return self.overlap(statement, a, b) >= _SAME_ARGUMENT and not conclude_differently(
                statement, a, b
            )

        arguments = {at: proof for at, proof in enumerate(proofs) if is_argument(statement, proof)}
        grouping = ByComparison(lambda a, b: agree(*sorted((a, b)))).group(list(arguments.values()), field)
        labels: dict[int, Hashable] = dict(zip(arguments, grouping.labels, strict=True))
        return Grouping(
            [labels.get(at, ("no argument", at)) for at in range(len(proofs))],
            frozenset([_NO_ARGUMENT] if len(arguments) < len(proofs) else []),
        )

    def overlap(self, statement: str, a: str, b: str) -> float:
        """The share of their ideas that two proofs have in common, whatever their order."""
        one, other = _ideas(statement, a), _ideas(statement, b)
        ours, theirs = one.words | one.formulas, other.words | other.formulas
        return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def proof_text(value: object) -> str:
    return normalized("\n".join(map(as_text, value)) if isinstance(value, list | tuple) else as_text(value))


def is_argument(statement: str, proof: str) -> bool:
    """False for a stub, a refusal and a restatement."""
    ideas = _ideas(statement, proof)
    return len(ideas.words) + len(ideas.formulas) >= _FEWEST_IDEAS and not _GIVES_UP.search(proof)


@lru_cache(maxsize=256)
def _ideas(statement: str, proof: str) -> _Ideas:
    given = frozenset().union(*(clause.terms | clause.implied for clause in clauses_of(statement)))
    letters = {letter for term in given - content_words(statement) for letter in _LETTER.findall(term)}
    words = content_words(proof)
    claims = [clause for clause in clauses_of(proof) if clause.terms - given - _BOILERPLATE]
    terms = frozenset().union(*(claim.terms | claim.asserted for claim in claims)) - given - _BOILERPLATE
    # Each proof has its own names for what it introduces.
    formulas = (
        _LETTER.sub(lambda found: found[0] if found[0] in letters or len(found[0]) > 1 else "?", term)
        for term in terms - words
    )
    return _Ideas(terms & words, frozenset(formulas) - {"?"}, tuple(claim.text for claim in claims))
