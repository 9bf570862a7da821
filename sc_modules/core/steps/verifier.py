"""The seam for checking steps."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol, TypeAlias, runtime_checkable

Verdict: TypeAlias = Literal["verified", "refuted", "supported", "disputed", "unchecked"]


class Finding(NamedTuple):
    verdict: Verdict
    reason: str
    """For a person to read: "23 * 47 is 1081, not 1071"."""


@runtime_checkable
class Verifier(Protocol):
    def verify(self, question: str, steps: Sequence[str]) -> Sequence[Finding | None]:
        """One finding for each step, or None where there is nothing that this verifier can check."""
