"""Sample one example, and keep what calibration needs of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import dspy
from pydantic import BaseModel

from sc_modules.core.calibration import Features
from sc_modules.core.poll import Poll
from sc_modules.core.replay import replay
from sc_modules.core.report import Report
from sc_modules.errors import UnsupportedProgramError
from sc_modules.programs.call import Call
from sc_modules.programs.failures import failure_of
from sc_modules.programs.options import Options
from sc_modules.programs.rehearsal import REHEARSING
from sc_modules.sampling import Job, Run, Slots
from sc_modules.sampling.faults import is_transient

_LASTING = (dspy.LMAuthError, dspy.LMBillingError, dspy.LMConfigurationError)
_OUTAGES = (*_LASTING, dspy.LMTransportError, OSError)
# Among hundreds of examples, a model that only fails now and then loses half the samples of a few.
_TRIES = 4


class Ending(BaseModel, frozen=True):
    """Where the vote ended under one effort."""

    features: Features = Features()
    tokens: int = 0
    answer: int | None = None
    """Its position in `Trial.answers`."""


class Trial(NamedTuple):
    endings: Mapping[float, Ending]
    answers: Sequence[dict[str, Any]] = ()
    """The program's outputs, once for each distinct answer that was returned."""
    error: BaseException | None = None
    """Why no sample gave outputs, if that wasn't for a reply that the model gave or ran out of room for."""


def try_example(job: Job, options: Options, slots: Slots, efforts: Sequence[float]) -> Trial:
    """With one effort, the module runs as it will in use. With more, each is replayed on all the samples."""
    # A calibration of single samples would be claimed for the deployed vote.
    with dspy.context(**{REHEARSING: False}):
        for _ in range(_TRIES - 1):
            try:
                return _try_once(job, options, slots, efforts)
            except Exception as error:
                if isinstance(error, _LASTING) or not _is_outage(error):
                    raise
        return _try_once(job, options, slots, efforts)


def _try_once(job: Job, options: Options, slots: Slots, efforts: Sequence[float]) -> Trial:
    is_replayed = len(efforts) > 1
    change = {"min_samples": options.max_samples} if is_replayed else {"effort": efforts[0]}
    call = _OpenCall(job, options.model_copy(update=change | {"scores": ()}), slots)
    try:
        with dspy.context(trace=[]):
            report = call.run()[options.verdict_names[2]]
    except Exception as error:
        _raise_outage(call.runs, has_stopped=True)
        failed = next((run for run in call.runs if run.error is error), None)
        if not failed or call.has_outputs or isinstance(error, UnsupportedProgramError):
            raise
        is_explained = failure_of(failed).kind != "error"
        return Trial(dict.fromkeys(efforts, Ending()), error=None if is_explained else error)
    _raise_outage(call.runs, has_stopped=report.stopped == "error")
    _raise_outage(call.asides, has_stopped=False)
    endings, answers = {}, dict[tuple[Any, ...], dict[str, Any]]()
    for effort in efforts:
        poll, report = call.replayed(options, effort) if is_replayed else (call.poll, report)
        position = None
        if report.returned is not None:
            answer = tuple(report.samples[report.returned].answer.items())
            answers.setdefault(answer, call.outputs(report.returned))
            position = list(answers).index(answer)
        tokens = sum(sample.tokens for sample in report.samples)
        endings[effort] = Ending(features=Features.of(poll.tally), tokens=tokens, answer=position)
    return Trial(endings, list(answers.values()))


def _raise_outage(runs: Sequence[Run], *, has_stopped: bool) -> None:
    """A sample lost now and then is part of life, and of what is calibrated. An outage isn't."""
    lost = [run.error for run in runs if run.error and not run.late and _is_outage(run.error)]
    if lost and (has_stopped or 2 * len(lost) >= len(runs)):
        raise lost[-1]


def _is_outage(error: BaseException) -> bool:
    return isinstance(error, _OUTAGES) or (isinstance(error, dspy.LMError) and is_transient(error))


class _OpenCall(Call):
    @property
    def runs(self) -> Sequence[Run]:
        return self._sampler.runs

    @property
    def asides(self) -> Sequence[Run]:
        return self._sampler.asides

    @property
    def poll(self) -> Poll:
        return self._poll

    @property
    def has_outputs(self) -> bool:
        return bool(self._reader.outputs)

    def outputs(self, sample: int) -> dict[str, Any]:
        return self._reader.outputs[self._paths[sample]].values

    def replayed(self, options: Options, effort: float) -> tuple[Poll, Report]:
        own = self._poll
        poll = Poll(own.voter, own.compare, own.question, own.review, types=own.types)
        return poll, replay(own.tally.samples, poll, options.model_copy(update={"effort": effort}).policy)
