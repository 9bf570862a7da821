"""Group proofs by the argument that they make, since they have no short answer to vote on."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations, product
from statistics import fmean
from typing import Any

from sc_modules.core.answers.comparers import Field, Grouping
from sc_modules.core.answers.markup import normalized
from sc_modules.core.models import Embedder
from sc_modules.core.steps.prose.conclusions import conclude_differently
from sc_modules.core.steps.prose.ideas import ideas_in_words, ideas_of
from sc_modules.core.text import as_text

_NO_ARGUMENT = "A proof that gives no argument, or only restates the problem, agrees with no other."
_GIVES_UP = re.compile(
    r"\bI(?:'m| am| was| have| do| did)? ?(?:could ?|can ?)?(?:not|n't|'t|unable|failed)"
    r"(?: \w+){0,3} (?:prove|solve|help|assist|(?:find|produce|provide|give|complete)(?: [\w,-]+){0,5} "
    r"(?:proof|argument|solution))\b"
    r"|^(?:I(?:'m| am) sorry|Sorry|I apologi[sz]e|As an AI)\b|\bplease provide\b",
    re.IGNORECASE,
)
_FEWEST_IDEAS = 4
_LEAST_OVERLAP, _ALLOWANCE_FOR_CHANCE = 0.2, 0.3
_SYNONYMOUS = 0.75


@dataclass(frozen=True)
class SameArgument:
    """Proofs agree if they bring much the same ideas to the statement, and reach the same conclusion."""

    embedder: Embedder | None = None
    """With one, half the overlap is enough for proofs whose words are close in meaning."""

    def group(self, values: Sequence[Any], field: Field) -> Grouping:
        proofs = [_proof_text(value) for value in values]
        arguments = sorted({proof for proof in proofs if is_argument(field.question, proof)})
        labels = {proof: group[0] for group in self._groups(field.question, arguments) for proof in group}
        return Grouping(
            [labels.get(proof, at) for at, proof in enumerate(proofs)],
            frozenset([] if labels.keys() >= set(proofs) else [_NO_ARGUMENT]),
        )

    def _groups(self, statement: str, proofs: Sequence[str]) -> list[list[str]]:
        """Average linkage: a terse proof must be near the group as a whole, not its wordiest member."""
        margins: dict[tuple[str, str], float] = {}
        for a, b in combinations(proofs, 2):
            margins[a, b] = margins[b, a] = self._margin(statement, a, b)
        groups = [[proof] for proof in proofs]
        while len(groups) > 1:
            margin, first, second = max(
                (fmean(margins[pair] for pair in product(groups[i], groups[j])), i, j)
                for i, j in combinations(range(len(groups)), 2)
            )
            if margin < 0:
                break
            groups[first] += groups.pop(second)
        return groups

    def _margin(self, statement: str, a: str, b: str) -> float:
        """How much more two proofs share than they must. Minus infinity if nothing can make up for it."""
        # Among few ideas, one or two shared by chance are a large share.
        size = (len(ideas_of(statement, a)) + len(ideas_of(statement, b))) / 2
        enough = _LEAST_OVERLAP + _ALLOWANCE_FOR_CHANCE / math.sqrt(size)
        shared = overlap(statement, a, b)
        if shared < enough / 2 or conclude_differently(statement, a, b):
            return -math.inf
        if shared < enough and self._are_synonymous(statement, a, b):
            return 0.0
        return shared - enough

    def _are_synonymous(self, statement: str, a: str, b: str) -> bool:
        words = [ideas_in_words(statement, proof) for proof in (a, b)] if self.embedder else []
        if not (self.embedder and all(words)):
            return False
        one, other = self.embedder.embed(words)
        return bool(one @ other >= _SYNONYMOUS)


def overlap(statement: str, a: object, b: object) -> float:
    """The share of their ideas that two proofs have in common: Dice's coefficient."""
    ours, theirs = ideas_of(statement, _proof_text(a)), ideas_of(statement, _proof_text(b))
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


def is_argument(statement: str, proof: object) -> bool:
    """False for a stub, a refusal and a restatement."""
    text = _proof_text(proof)
    return len(ideas_of(statement, text)) >= _FEWEST_IDEAS and not _GIVES_UP.search(text)


def _proof_text(value: object) -> str:
    return normalized("\n".join(map(as_text, value)) if isinstance(value, list | tuple) else as_text(value))
