"""Join sentences that say the same in other words."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

from sc_modules.core.answers.reading import Reading
from sc_modules.core.answers.wording import could_be_paraphrases, hard_facts
from sc_modules.core.models import Embedder, Entailer
from sc_modules.errors import MissingEvidenceError

_CANDIDATES = 2


@dataclass(frozen=True)
class Meaning:
    """Two sentences agree if their numbers, names and negation do, and each entails the other."""

    embedder: Embedder
    entailer: Entailer
    min_similarity: float = 0.6
    """Embeddings only choose the pairs that are worth judging."""
    min_entailment: float = 0.9

    def unify(self, readings: Sequence[Reading]) -> tuple[list[Reading], frozenset[str]]:
        """The readings, with one key for each meaning, and any note for the report."""
        counts = Counter(reading.key for reading in readings)
        texts: dict[Hashable, str] = {}
        for reading in readings:
            if reading.prose:
                texts[reading.key] = min(reading.prose, texts.get(reading.key, reading.prose))
        buckets: defaultdict[Hashable, list[Hashable]] = defaultdict(list)
        for key in sorted(texts, key=lambda key: (-counts[key], texts[key])):
            buckets[hard_facts(texts[key])].append(key)
        leaders: dict[Hashable, Hashable] = {}
        try:
            for keys in buckets.values():
                leaders |= zip(
                    keys, (keys[at] for at in self._leaders([texts[key] for key in keys])), strict=True
                )
        except MissingEvidenceError as error:
            # The samples are paid for by now, and wording errs towards the flag.
            return list(readings), frozenset([f"Free text was compared by its wording. {error}"])
        return [replace(one, key=leaders.get(one.key, one.key)) for one in readings], frozenset()

    def _leaders(self, texts: Sequence[str]) -> list[int]:
        """For each text, the position of the first that means the same."""
        if len(texts) == 1:
            return [0]
        vectors = self.embedder.embed(texts)
        leaders: list[int] = []
        chosen = []
        for at, text in enumerate(texts):
            similarities = vectors[leaders] @ vectors[at]
            nearest = [
                leaders[i]
                for i in (-similarities).argsort(kind="stable")[:_CANDIDATES]
                if similarities[i] >= self.min_similarity
            ]
            chosen.append(next((leader for leader in nearest if self._agree(texts[leader], text)), at))
            if chosen[-1] == at:
                leaders.append(at)
        return chosen

    def _agree(self, a: str, b: str) -> bool:
        return (
            could_be_paraphrases(a, b) and min(self.entailer.entails([(a, b), (b, a)])) >= self.min_entailment
        )
