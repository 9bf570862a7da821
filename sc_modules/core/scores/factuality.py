"""How far the samples support a statement."""

import math
from dataclasses import dataclass

from sc_modules.core.answers.by_type import reading_of
from sc_modules.core.models import Entailer
from sc_modules.core.scores.score import lone_values
from sc_modules.core.text import as_text
from sc_modules.core.voting import Tally
from sc_modules.errors import MissingEvidenceError


@dataclass(frozen=True)
class Factuality:
    """f(s) = the mean over the samples r of P(consistent | s, r) (1), each r being equally likely (2).

    A value is supported by the samples that give it. Prose is supported as far as a sample entails it.
    """

    entailer: Entailer | None = None
    statement: str | None = None
    """By default, the winning answer."""
    name: str = "factuality"

    def score(self, tally: Tally) -> float:
        if not tally.winner:
            return 0.0
        values = lone_values(self, tally)
        claim = reading_of(
            next(iter(tally.winner.answer.values())) if self.statement is None else self.statement
        )
        if not claim.prose:
            if self.statement is None:
                return len(tally.groups[0].members) / len(tally.samples)
            return sum(claim.matches(reading_of(value)) for value in values) / len(tally.samples)
        if self.entailer is None:
            raise MissingEvidenceError(
                "The factuality of prose needs an entailer: install sc-modules[semantic]."
            )
        reasons = [sample.rationale or "" for sample in tally.samples if sample.failure is None]
        premises = (
            f"{reason} {as_text(value)}".strip() for reason, value in zip(reasons, values, strict=True)
        )
        support = self.entailer.entails([(premise, claim.prose) for premise in premises])
        return math.fsum(support) / len(tally.samples)
