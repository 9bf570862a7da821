"""One call of a `SelfConsistent`: drive the core's policy with a sampler, and build the result."""

from asyncio import AbstractEventLoop
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypeVar

import dspy

from sc_modules import telemetry
from sc_modules.core.backtracking import Cut
from sc_modules.core.calibration import Calibration
from sc_modules.core.pages import report_html
from sc_modules.core.policy import Continue, Draw, Evidence, Judge, Stop, StopReason, TakeSecondView
from sc_modules.core.poll import Poll
from sc_modules.core.report import Report
from sc_modules.core.review import Review
from sc_modules.core.voting import Tally
from sc_modules.programs.calibration.standing import Standing
from sc_modules.programs.checks import check_inputs, only_chooses
from sc_modules.programs.failures import commonest_error, is_hopeless
from sc_modules.programs.givens import givens
from sc_modules.programs.judging import Judging
from sc_modules.programs.options import Options
from sc_modules.programs.reading import Reader
from sc_modules.programs.rehearsal import is_rehearsing, rehearsed
from sc_modules.programs.second_view import check_view, take_view
from sc_modules.programs.streaming import tell_listeners
from sc_modules.sampling import Job, Limits, Run, Sampler, Slots
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

T = TypeVar("T")


class Call:
    def __init__(
        self,
        job: Job,
        options: Options,
        slots: Slots,
        loop: AbstractEventLoop | None = None,
        calibration: Calibration | None = None,
    ) -> None:
        """`loop` is the caller's, or None if the caller can block."""
        check_inputs(job.program, job.args, job.inputs)
        if is_rehearsing():
            options, calibration = rehearsed(options), None
        self._job, self._options, self._loop = job, options, loop
        check_view(options.second_view, job, options.lms)
        self._reader = Reader(job, options)
        inputs = (*job.args, *job.inputs.values())
        question = " ".join(value for value in inputs if isinstance(value, str))
        review = Review(options.checker, givens(*inputs)) if options.check_steps else None
        self._poll = Poll(options.voter, options.comparer, question, review)
        # Knowing this already saves a wave.
        self._poll.tally = Tally((), is_guessable=only_chooses(job.program))
        limits = Limits(slots, options.max_total_tokens, options.max_seconds)
        self._sampler = Sampler(job, limits, temperature=options.temperature, lms=options.lms or ())
        self._standing = calibration and Standing.of(calibration, job, options, self._sampler.enclosing)
        self._paths: list[Run] = []
        """For each independent sample, the run that stands for it: its own, or a continuation."""
        self._judging = Judging(options.judge, review) if options.judge and review else None

    def run(self) -> dspy.Prediction:
        return run_blocking(self.vote())

    async def arun(self) -> dspy.Prediction:
        try:
            return await run_async(self.vote())
        finally:
            await self._sampler.scope.unwind()

    def vote(self) -> Steps[dspy.Prediction]:
        with ExitStack() as held, telemetry.vote_span() as finish:
            yield from self._sampler.open(held, self._loop)
            result = yield from self._conclude()
            finish(lambda: result[self._options.verdict_names[2]])
            return result

    def _conclude(self) -> Steps[dspy.Prediction]:
        policy = (self._standing.sampling(self._options) if self._standing else self._options).policy
        while True:
            match policy.next_move(self._evidence()):
                case Draw(size):
                    yield from self._draw(size)
                case Continue(cuts):
                    yield from self._backtrack(cuts)
                case Judge(position) if self._judging:
                    yield from self._judging.hear(
                        self._poll.tally.samples[position], self._sampler, self._loop
                    )
                case TakeSecondView(size) if view := self._options.second_view:
                    runs = yield from take_view(view, self._job, size, self._sampler, self._loop)
                    self._poll.second_view = yield from self._think(partial(self._reader.views, runs))
                case Stop(reason):
                    report = yield from self._think(partial(self._report, reason))
                    yield from tell_listeners(self._winner().steps, self._loop)
                    return self._result(report)
            yield from self._think(self._recount)

    def _think(self, work: Callable[[], T]) -> Steps[T]:
        """Checking may run small models, and must finish even when the time for sampling is up."""
        return Scope(None, None).off_loop(work, self._loop)

    def _evidence(self) -> Evidence:
        sampler, poll, reader = self._sampler, self._poll, self._reader
        halted = sampler.halted or ("error" if is_hopeless(sampler.runs, sampler.last_wave) else None)
        finished = [(at, run) for at, run in enumerate(self._paths) if not run.error]
        fixed = {at for at, run in finished if not reader.rationale(run).is_resumable}
        judging, samples = self._judging, enumerate(poll.tally.samples)
        return Evidence(
            poll.tally,
            poll.answers,
            sampler.tokens_left,
            halted,
            poll.attempts,
            fixed,
            unjudged={at for at, sample in samples if judging and judging.awaits(sample)},
            awaits_second_view=bool(self._options.second_view) and poll.second_view is None,
        )

    def _draw(self, size: int) -> Steps[None]:
        yield from self._sampler.draw(size, self._loop)
        wave = self._sampler.runs[len(self._paths) :]
        self._paths += wave
        yield from self._think(partial(self._reader.take, wave))

    def _backtrack(self, cuts: Sequence[Cut]) -> Steps[None]:
        runs = [self._paths[cut.sample] for cut in cuts]
        plans = [
            (run, self._reader.rationale(run).resumption(cut.step))
            for run, cut in zip(runs, cuts, strict=True)
        ]
        wave = yield from self._sampler.resume(plans, self._loop)
        yield from self._think(partial(self._choose_paths, cuts, wave))

    def _choose_paths(self, cuts: Sequence[Cut], wave: Sequence[Run]) -> None:
        self._reader.take(wave)
        for cut, run in zip(cuts, wave, strict=True):
            if self._poll.offer(cut, self._reader.sample(run)):
                self._paths[cut.sample] = run

    def _recount(self) -> None:
        self._poll.types = self._reader.types
        self._poll.recount([self._reader.sample(run) for run in self._paths])

    def _winner(self) -> Run:
        """If every finished sample abstained, one of them is returned, with a confidence of 0."""
        position = self._poll.returned
        return next(iter(self._reader.outputs)) if position is None else self._paths[position]

    def _report(self, stopped: StopReason) -> Report:
        sampler, options, reader, poll = self._sampler, self._options, self._reader, self._poll
        if not sampler.runs:
            raise TimeoutError(f"max_seconds={options.max_seconds} ran out before any sample was drawn.")
        if not reader.outputs:
            raise commonest_error(sampler.runs)
        if self._judging and poll.tally.winner and (doubt := self._judging.doubt_about(poll.tally.winner)):
            poll.doubt(doubt)
        if options.second_view and poll.tally.has_lead:
            poll.weigh_second_view()
        not_voted = [name for name in reader.outputs[self._winner()].values if name not in reader.fields]
        report = Report.of(
            poll,
            options.estimator,
            options.min_confidence,
            stopped,
            sampler.cost(),
            not_voted,
            options.scores,
        )
        return self._standing.revised(report, poll.tally) if self._standing else report

    def _result(self, report: Report) -> dspy.Prediction:
        winner = self._winner()
        if outer := self._sampler.enclosing:
            outer.logprobs += winner.logprobs
            outer.model = winner.model
            outer.output_tokens += winner.output_tokens
        _keep_trace(winner)
        return prediction_of(self._reader.outputs[winner].values, self._verdict(report), report, winner)

    def _verdict(self, report: Report) -> dict[str, Any]:
        """Our outputs, whose doubts carry over to an enclosing call."""
        values = (report.confidence, report.hallucination, report)
        verdict = dict(zip(self._options.verdict_names, values, strict=True))
        if outer := self._sampler.enclosing:
            outer.inner_verdicts.append(verdict)
            outer.trust = min(outer.trust, report.confidence)
        return verdict


def prediction_of(
    outputs: dict[str, Any], verdict: dict[str, Any], report: Report, run: Run
) -> dspy.Prediction:
    prediction = dspy.Prediction(outputs | verdict)
    prediction._completions = getattr(run.result, "_completions", None)
    prediction._repr_html_ = partial(report_html, report, outputs)
    return prediction


def _keep_trace(winner: Run) -> None:
    """Optimizers learn from the trace, so only the winner's goes there."""
    trace, limit = dspy.settings.trace, dspy.settings.max_trace_size
    if trace is not None and limit > 0:
        trace.extend(winner.trace)
        del trace[:-limit]
