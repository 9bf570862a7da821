"""Which steps two rationales have in common."""

from collections.abc import Sequence

from sc_modules.core.models import Embedder, Entailer
from sc_modules.core.steps.consensus import matches
from sc_modules.core.steps.prose import same_claims


def aligned(
    question: str,
    steps: Sequence[str],
    other: Sequence[str],
    embedder: Embedder | None = None,
    entailer: Entailer | None = None,
) -> list[bool | None]:
    """For each step, whether `other` makes the same claim anywhere. None for a step that claims nothing."""
    by_value = matches(question, steps, other)
    by_meaning = same_claims(
        [step if match is None else "" for step, match in zip(steps, by_value, strict=True)],
        other,
        embedder,
        entailer,
    )
    return [meaning if value is None else value for value, meaning in zip(by_value, by_meaning, strict=True)]


def similarity(
    question: str,
    a: Sequence[str],
    b: Sequence[str],
    embedder: Embedder | None = None,
    entailer: Entailer | None = None,
) -> float:
    """S(a, b) = the share of a's claims that b makes too (13), averaged with S(b, a) to be symmetric."""
    if list(a) == list(b):
        return 1.0
    ways = (aligned(question, one, other, embedder, entailer) for one, other in ((a, b), (b, a)))
    return sum(made.count(True) / max(len(made) - made.count(None), 1) for made in ways) / 2
