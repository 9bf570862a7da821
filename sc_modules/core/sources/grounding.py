"""What the sources' verdict on its claims does to a sample."""

from collections.abc import Sequence
from dataclasses import replace

from sc_modules.core.confidence import unconfirmed
from sc_modules.core.models import Entailer
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.sources.checking import check_claims


def grounded(sample: Sample, question: str, sources: Sequence[str], entailer: Entailer) -> Sample:
    """An answer that the sources contradict has no vote, and one that they don't support can't pass."""
    values = list(sample.answer.values())
    claims = tuple(
        check_claims(question, values[0] if len(values) == 1 else sample.answer, sources, entailer)
    )
    sample = replace(sample, claims=claims)
    if wrong := next((claim for claim in claims if claim.verdict == "refuted"), None):
        return replace(sample, failure=Failure(kind="contradicted", message=wrong.reason))
    is_supported = bool(claims) and all(claim.verdict == "verified" for claim in claims)
    return sample if is_supported else unconfirmed(sample)
