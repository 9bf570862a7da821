"""Check a question's samples, and take the vote from those that are shown to be wrong."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from sc_modules.core.confidence import unconfirmed
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.steps.check import MOST_OTHERS, Checker, Path
from sc_modules.core.steps.results import StepCheck
from sc_modules.core.steps.splitting import split_steps
from sc_modules.core.steps.verifier import Finding
from sc_modules.core.text import as_text

PathKey = tuple[tuple[str, ...], str]


@dataclass
class Review:
    """Every wave reviews the samples before it too, so what was found is kept."""

    checker: Checker
    givens: str
    _paths: dict[PathKey, Path] = field(default_factory=dict)
    _checks: dict[PathKey, tuple[list[tuple[str, ...]], StepCheck]] = field(default_factory=dict)

    def among_each_other(self, samples: Sequence[Sample]) -> list[Sample]:
        samples = list(map(_with_steps, samples))
        # Stubs and refusals vouch for nothing.
        heard = [at for at, sample in enumerate(samples) if _is_checkable(sample)][: MOST_OTHERS + 1]
        return [
            self.among(sample, [samples[other] for other in heard if other != at])
            for at, sample in enumerate(samples)
        ]

    def among(self, sample: Sample, others: Sequence[Sample]) -> Sample:
        sample = _with_steps(sample)
        if not _is_checkable(sample):
            return sample
        others = [other for other in others if _is_checkable(other)]
        key, siblings = path_key(sample), [self._path(other).readable for other in others]
        if key not in self._checks or self._checks[key][0] != siblings:
            backing = [path_key(other)[1] for other in others].count(key[1]) if key[1] else 0
            self._checks[key] = siblings, self._path(sample).among(siblings, 2 * backing >= len(others))
        check = self._checks[key][1]
        sample = replace(sample, check=check)
        if (wrong := check.first_needed("refuted")) is None:
            return unconfirmed(sample) if check.objection else sample
        failure = Failure(kind="refuted", message=f"Step {wrong + 1}: {check.steps[wrong].reason}")
        return replace(sample, failure=failure)

    def add(self, sample: Sample, findings: Sequence[Finding | None]) -> None:
        """Take a judge's findings on a sample's steps."""
        self._path(sample).add(findings, "The judge")
        self._checks.pop(path_key(sample), None)

    def _path(self, sample: Sample) -> Path:
        if (key := path_key(sample)) not in self._paths:
            self._paths[key] = Path(self.checker, self.givens, *key)
        return self._paths[key]


def _with_steps(sample: Sample) -> Sample:
    return (
        sample
        if sample.steps or not sample.rationale
        else replace(sample, steps=tuple(split_steps(sample.rationale)))
    )


def _is_checkable(sample: Sample) -> bool:
    return bool(sample.steps) and (sample.failure is None or sample.is_discredited)


def path_key(sample: Sample) -> PathKey:
    values = list(sample.answer.values())
    # A step that one field doesn't need may decide another, such as a "yes" beside a number.
    return sample.steps, as_text(values[0]) if len(values) == 1 else ""
