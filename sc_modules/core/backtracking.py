"""Where to cut the leading path, and whether to keep what is regenerated."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from sc_modules.core.samples import Sample
from sc_modules.core.steps.endings import is_a_number
from sc_modules.core.steps.verifier import Verdict
from sc_modules.core.text import as_text
from sc_modules.core.voting import Tally

Trigger: TypeAlias = Literal["refuted", "disputed"]
Outcome: TypeAlias = Literal["repaired", "improved", "no better", "failed", "reproduced", "not reproduced"]

DEFAULT_TRIGGER: Trigger = "refuted"
DEFAULT_LIMIT = 4
_TRIES_A_SAMPLE = 2


class Cut(NamedTuple):
    sample: int
    step: int
    reason: str
    kept: tuple[str, ...]
    is_probe: bool = False
    """Whether it only tests the sample, which stays as it is."""


class Attempt(NamedTuple):
    cut: Cut
    original: Sample
    continuation: Sample
    outcome: Outcome

    @classmethod
    def of(cls, cut: Cut, original: Sample, continuation: Sample) -> "Attempt":
        """A path with a vote beats one without, and otherwise the higher C_step + C_logic wins (25)."""
        outcome: Outcome
        if continuation.failure and not continuation.is_discredited:
            outcome = "failed"
        elif _merit(continuation) <= _merit(original) or _hides_the_slip(original, continuation):
            outcome = "no better"
        else:
            is_disputed = continuation.check and continuation.check.first_needed("disputed") is not None
            outcome = "improved" if continuation.failure or is_disputed else "repaired"
        return cls(cut, original, continuation, outcome)

    @property
    def is_kept(self) -> bool:
        return self.outcome in ("repaired", "improved")


@dataclass(frozen=True)
class Backtracking:
    trigger: Trigger
    """A refuted step is always a flaw, and a disputed one is if this says so."""
    limit: int

    def cuts(self, answers: Tally, attempts: Sequence[Attempt], fixed: Collection[int]) -> list[Cut]:
        """One for each path to the commonest answer, if every one of them has a flaw.

        `answers` groups discredited samples too, and the samples in `fixed` can't be continued.
        """
        most = max((len(group.members) for group in answers.groups), default=0)
        leading = [group.members for group in answers.groups if len(group.members) == most]
        if not leading or any(self._flaw(answers.samples[at]) is None for group in leading for at in group):
            return []
        attempts = [attempt for attempt in attempts if not attempt.cut.is_probe]
        tries = Counter(attempt.cut.sample for attempt in attempts)
        owners = {attempt.cut.kept: attempt.cut.sample for attempt in attempts}
        cuts = []
        for at in leading[0]:
            sample, step = answers.samples[at], self._flaw(answers.samples[at])
            if step is None or not sample.check or at in fixed or tries[at] >= _TRIES_A_SAMPLE:
                continue
            # Continuations of one prefix aren't independent, so a prefix serves one sample.
            kept = sample.steps[:step]
            if not kept or owners.setdefault(kept, at) == at:
                cuts.append(Cut(at, step, sample.check.steps[step].reason, kept))
        return cuts[: self.limit - len(attempts)]

    def _flaw(self, sample: Sample) -> int | None:
        verdicts: tuple[Verdict, ...] = ("refuted", self.trigger)
        return sample.check.first_needed(*verdicts) if sample.check else None


def _merit(sample: Sample) -> tuple[bool, float]:
    return sample.failure is None, sample.path_score


def _hides_the_slip(original: Sample, continuation: Sample) -> bool:
    """Whether it gives the refuted number again, only without the calculation."""
    is_derived = continuation.check is not None and continuation.check.derives_answer
    is_same = as_text(continuation.answer) == as_text(original.answer)
    return original.is_discredited and is_a_number(original.answer) and is_same and not is_derived
