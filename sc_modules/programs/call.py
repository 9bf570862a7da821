"""One call of a `SelfConsistent`: drive the core's policy with a sampler, and build the result."""

from asyncio import AbstractEventLoop
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import dspy

from sc_modules.core.answers import abstention
from sc_modules.core.policy import Draw, Evidence, StopReason
from sc_modules.core.report import Report
from sc_modules.core.samples import Sample
from sc_modules.core.voting import Tally, count
from sc_modules.programs.bypasses import BypassWatch
from sc_modules.programs.checks import check_inputs, check_outputs
from sc_modules.programs.failures import commonest_error, failure_of, is_hopeless, raise_misconfiguration
from sc_modules.programs.options import Options
from sc_modules.programs.outputs import Outputs, voted_fields
from sc_modules.sampling import Limits, Run, Sampler, Slots
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking


class Call:
    def __init__(
        self,
        program: dspy.Module,
        options: Options,
        slots: Slots,
        args: Sequence[Any],
        inputs: Mapping[str, Any],
    ) -> None:
        check_inputs(program, args, inputs)
        self._options = options
        self._question = " ".join(value for value in (*args, *inputs.values()) if isinstance(value, str))
        self._watch = BypassWatch(program)
        self._outputs: dict[Run, Outputs] = {}
        self._fields: Sequence[str] = ()
        limits = Limits(slots, options.max_total_tokens, options.max_seconds)
        self._sampler = Sampler(
            program, inputs, limits, args=args, temperature=options.temperature, lms=options.lms or ()
        )

    def run(self) -> dspy.Prediction:
        return run_blocking(self._vote(None))

    async def arun(self, loop: AbstractEventLoop) -> dspy.Prediction:
        try:
            return await run_async(self._vote(loop))
        finally:
            await self._sampler.scope.unwind()

    def _vote(self, loop: AbstractEventLoop | None) -> Steps[dspy.Prediction]:
        policy, tally = self._options.policy, count([])
        # Judging may run small models, and must finish even when the time for sampling is up.
        sampler, judging = self._sampler, Scope(None, None)
        with ExitStack() as held:
            yield from sampler.open(held, loop)
            while isinstance(move := policy.next_move(self._evidence(tally)), Draw):
                yield from sampler.draw(move.samples, loop)
                tally = yield from judging.off_loop(self._count, loop)
            report = yield from judging.off_loop(partial(self._report, tally, move.reason), loop)
            return self._result(tally, report)

    def _evidence(self, tally: Tally) -> Evidence:
        sampler = self._sampler
        halted = sampler.halted or ("error" if is_hopeless(sampler.runs, sampler.last_wave) else None)
        return Evidence(tally, sampler.tokens_left, halted)

    def _count(self) -> Tally:
        runs, options = self._sampler.runs, self._options
        raise_misconfiguration(runs)
        self._outputs = {run: self._outputs.get(run) or Outputs(run) for run in runs if not run.error}
        types: Mapping[str, object] = {}
        if finished := list(self._outputs.values()):
            types = finished[0].types
            check_outputs(dict.fromkeys(name for outputs in finished for name in outputs.values), options)
            self._fields = options.fields or voted_fields(finished)
            self._watch.check(list(self._outputs), self._fields)
        return count(
            [self._sample(run) for run in runs], options.voter, options.compare, types, self._question
        )

    def _sample(self, run: Run) -> Sample:
        sample = Sample(
            model=run.model,
            mean_logprob=fmean(run.logprobs) if run.logprobs else None,
            tokens=run.tokens,
            trust=run.trust,
        )
        if run.error:
            return replace(sample, failure=failure_of(run))
        outputs = self._outputs[run]
        answer = {name: outputs.values[name] for name in self._fields if name in outputs.values}
        return replace(sample, answer=answer, rationale=outputs.rationale, failure=abstention(answer))

    def _winner(self, tally: Tally) -> Run:
        """If every finished sample abstained, one of them is returned, with a confidence of 0."""
        return self._sampler.runs[tally.groups[0].members[0]] if tally.groups else next(iter(self._outputs))

    def _report(self, tally: Tally, stopped: StopReason) -> Report:
        sampler, options = self._sampler, self._options
        if not sampler.runs:
            raise TimeoutError(f"max_seconds={options.max_seconds} ran out before any sample was drawn.")
        if not self._outputs:
            raise commonest_error(sampler.runs)
        not_voted = [name for name in self._outputs[self._winner(tally)].values if name not in self._fields]
        return Report.of(tally, options.min_confidence, not_voted, stopped, sampler.cost(), options.scores)

    def _result(self, tally: Tally, report: Report) -> dspy.Prediction:
        sampler, options, winner = self._sampler, self._options, self._winner(tally)
        verdict = dict(
            zip(options.verdict_names, (report.confidence, report.hallucination, report), strict=True)
        )
        if outer := sampler.enclosing:
            outer.inner_verdicts.append(verdict)
            outer.trust = min(outer.trust, report.confidence)
            outer.logprobs += winner.logprobs
            outer.model = winner.model
        _keep_trace(winner)
        prediction = dspy.Prediction(self._outputs[winner].values | verdict)
        prediction._completions = getattr(winner.result, "_completions", None)
        return prediction


def _keep_trace(winner: Run) -> None:
    """Optimizers learn from the trace, so only the winner's goes there."""
    trace, limit = dspy.settings.trace, dspy.settings.max_trace_size
    if trace is not None and limit > 0:
        trace.extend(winner.trace)
        del trace[:-limit]
