"""Check rationales, and vote on samples, that were generated elsewhere. No language model is called."""

from asyncio import AbstractEventLoop
from collections.abc import Mapping, Set
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import Any

from sc_adapters.batch.cells import unpacked
from sc_adapters.batch.columns import Columns, Wanted, plain
from sc_adapters.batch.lines import with_floats
from sc_adapters.batch.spending import Spending
from sc_adapters.batch.tasks import BadRowError, Result
from sc_modules.core.answers.extraction import extract_answer, is_code
from sc_modules.core.confidence import DEFAULT_THRESHOLD, default_model
from sc_modules.core.samples import NO_ANSWER, Sample
from sc_modules.core.steps.results import StepCheck
from sc_modules.core.steps.splitting import split_steps
from sc_modules.core.text import as_text
from sc_modules.programs.calibration.digests import behaviour, digest
from sc_modules.programs.options import MOST_SAMPLES
from sc_modules.standalone import check_steps, vote

_SEVERAL = ("samples", "rationales")
_QUESTION = ("question", "problem", "prompt")
_ONE = ("rationale", "reasoning", "steps")


class _Wanted(Wanted):
    def found_in(self, columns: Columns) -> dict[str, str]:
        """Beside several samples, a column of answers isn't theirs: it is likelier the right one."""
        found = super().found_in(columns)
        is_one = found.keys().isdisjoint(_SEVERAL)
        return {name: column for name, column in found.items() if is_one or name != "answer"}

    def unread(self, read: Set[str]) -> list[str]:
        return super().unread({*read, "answer"})


class Recorded:
    """Give this to `batch` in place of a program. The options are those of `sc_modules.vote`."""

    rows_at_once = 1
    reserved = ()

    def __init__(self, *, min_confidence: float = DEFAULT_THRESHOLD, **options: Any) -> None:
        self._options = {"min_confidence": min_confidence, **options}
        # A wrong option is an error here, and not one in every row.
        vote([None], question="", **self._options)
        verdict = {"answer": None, "confidence": 0.0, "hallucination": True}
        self.outputs = verdict | dict.fromkeys(("first_error", "first_errors", "check", "consistency"))

    def wanted(self, chosen: Mapping[str, str]) -> Wanted:
        return _Wanted([(*_SEVERAL, *_ONE)], [_QUESTION, ("answer",)], chosen)

    def settings(self) -> dict[str, str]:
        options = {name: digest(behaviour(value)) for name, value in self._options.items()}
        return {"program": digest(["recorded", default_model()]), **options}

    def start(
        self, inputs: Mapping[str, Any], spending: Spending, loop: AbstractEventLoop | None
    ) -> Future[Result]:
        return spending.scope.in_thread(partial(self._check, inputs))

    def _check(self, inputs: Mapping[str, Any]) -> Result:
        inputs = with_floats(inputs)
        question = as_text(next((inputs[name] for name in _QUESTION if name in inputs), ""))
        samples = _samples(inputs)
        report = vote(samples, question=question, **self._options)
        checks = [
            seen.check or self._alone(question, one)
            for one, seen in zip(samples, report.samples, strict=True)
        ]
        errors, at = [check and check.first_error for check in checks], report.returned or 0
        values = (
            report.answer,
            report.confidence,
            report.hallucination,
            errors[at],
            errors,
            checks[at],
            report,
        )
        return Result(dict(zip(self.outputs, values, strict=True)), report.hallucination)

    def _alone(self, question: str, sample: Sample) -> StepCheck | None:
        """A vote passes over the steps of a sample that has no answer."""
        if not (sample.rationale and self._options.get("check_steps", True)):
            return None
        verifiers = self._options.get("verifiers", ())
        return check_steps(question, sample.steps or sample.rationale, verifiers=verifiers)


def _samples(inputs: Mapping[str, Any]) -> list[Sample]:
    name = next((name for name in (*_SEVERAL, *_ONE) if name in inputs), None)
    if name is None:
        raise BadRowError("The row has no rationale and no samples.")
    given = unpacked(inputs[name])
    if isinstance(given, str) and given.startswith(("['", '["')) and given.endswith("]"):
        raise BadRowError(f'{name!r} looks like a list, but isn\'t JSON, such as ["4", "5"].')
    if name in _ONE:
        return [_sample(inputs.get("answer"), given if isinstance(given, list) else inputs[name])]
    if not isinstance(given, list) or not 0 < len(given) <= MOST_SAMPLES:
        raise BadRowError(f'{name!r} must be a JSON list of 1 to {MOST_SAMPLES}, such as ["4", "5"].')
    return [_listed(one, is_rationale=name == "rationales") for one in given]


def _listed(given: Any, *, is_rationale: bool) -> Sample:
    if isinstance(given, dict):
        fields = {plain(name): value for name, value in given.items()}
        if fields.keys().isdisjoint(("answer", "text", *_ONE)):
            raise BadRowError('A sample that is an object needs an "answer", a "text", or both.')
        rationale = next((fields[name] for name in ("text", *_ONE) if fields.get(name)), None)
        try:
            sample = _sample(fields.get("answer"), rationale)
            return replace(
                sample, mean_logprob=fields.get("mean_logprob"), output_tokens=int(fields.get("tokens") or 0)
            )
        except (TypeError, ValueError) as error:
            raise BadRowError(f"A sample can't be read: {error}") from error
    if is_rationale or (isinstance(given, str) and extract_answer(given)):
        return _sample(None, given)
    shows_work = isinstance(given, str) and not is_code(given) and len(split_steps(given)) > 1
    return _sample(given, given if shows_work else None)


def _sample(answer: Any, rationale: Any) -> Sample:
    steps = rationale if isinstance(rationale, list) else [rationale or ""]
    if not all(isinstance(step, str) for step in steps):
        raise BadRowError("A rationale must be a text, or a list of texts.")
    answer = extract_answer("\n".join(steps)) if answer is None else answer
    sample = Sample.of(answer, rationale)
    return replace(sample, answer={}, failure=NO_ANSWER) if answer is None else sample
