"""A vote around a chat model or any other runnable."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from typing import Any, TypedDict, cast

from langchain_core.runnables import Runnable, RunnableConfig, ensure_config
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_core.tools import BaseTool

from sc_adapters.langchain import reading, streaming
from sc_adapters.langchain.exchange import Draw, Line
from sc_adapters.langchain.guard import RUNS_TOOLS
from sc_adapters.langchain.interception import Loop
from sc_adapters.langchain.options import options_from, verdict
from sc_adapters.langchain.permits import carry_over
from sc_adapters.langchain.sampler import Sampler
from sc_modules import telemetry
from sc_modules.catalogue import DEFAULT_RULE, DEFAULT_VOTER, ComparerChoice, ScoreChoice, VoterChoice
from sc_modules.core import policy
from sc_modules.core.answers.records import plain
from sc_modules.core.confidence import DEFAULT_THRESHOLD
from sc_modules.core.report import Report
from sc_modules.core.review import Review
from sc_modules.core.stopping import StoppingRule
from sc_modules.errors import UnsupportedProgramError
from sc_modules.programs.givens import givens
from sc_modules.sampling import Slots
from sc_modules.sampling.sampler import own_copy
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

_WITH_RAW = {"raw", "parsed", "parsing_error"}


class Voted(TypedDict):
    output: Any
    """What the runnable returned in the winning sample."""
    confidence: float
    hallucination: bool
    consistency: dict[str, Any]
    """A `Report` as plain data. `Report.model_validate` opens it."""


class SelfConsistentRunnable(Runnable[Any, Voted]):
    """Samples a chat model or a chain several times, and returns the winning output with `confidence`,
    `hallucination` and `consistency`. The options are described in docs/langchain.md.
    """

    def __init__(
        self,
        runnable: Runnable[Any, Any],
        *,
        max_samples: int = 16,
        min_samples: int | None = None,
        min_confidence: float = DEFAULT_THRESHOLD,
        fields: str | Sequence[str] | None = None,
        temperature: float | None = None,
        max_seconds: float | None = None,
        max_concurrency: int = 64,
        compare: ComparerChoice = None,
        voter: VoterChoice = DEFAULT_VOTER,
        scores: ScoreChoice = (),
        stop: str | StoppingRule = DEFAULT_RULE,
        effort: float = 1.0,
        rationale: str | Sequence[str] = (),
        check_steps: bool = True,
    ) -> None:
        self.options = options_from(locals())
        _check(runnable)
        self.runnable = runnable
        self._line = Line(Slots(max_concurrency), temperature)

    def invoke(self, input: Any, config: RunnableConfig | None = None, **more: Any) -> Voted:
        return self._call_with_config(
            lambda given: run_blocking(self._vote(given, more, None)), input, config
        )

    async def ainvoke(self, input: Any, config: RunnableConfig | None = None, **more: Any) -> Voted:
        async def vote(given: Any) -> Voted:
            return await run_async(self._vote(given, more, asyncio.get_running_loop()))

        return await self._acall_with_config(vote, input, config)

    def _vote(self, given: Any, more: dict[str, Any], loop: Loop) -> Steps[Voted]:
        options, config = self.options, ensure_config()
        call = self.runnable.ainvoke if loop else self.runnable.invoke
        sampler = Sampler(
            lambda: call(own_copy(given), **more), _apart(config), self._line, options.max_seconds, loop
        )
        with ExitStack() as held, telemetry.vote_span() as finish:
            held.callback(sampler.scope.cancel)
            report = yield from self._count(sampler, givens(reading.readable(given)), loop)
            finish(lambda: report)
        # If every finished sample abstained, one of them is returned, with a confidence of 0.
        finished = (draw for draw in sampler.draws if not draw.error)
        winner = next(finished) if report.returned is None else sampler.draws[report.returned]
        outputs = verdict("", report)
        carry_over(report.hallucination)
        if sampler.outer:
            around, draw = sampler.outer
            around.exchange.costs.append(report.cost.model_copy(update={"seconds": 0}))
            draw.calls, draw.trust = draw.calls + 1, min(draw.trust, report.confidence)
            draw.inner_verdicts.append(outputs)
            draw.replies += winner.replies
            draw.tags |= winner.tags
        yield from streaming.show(winner, winner.replies, config, loop)
        return cast(Voted, {"output": winner.result, **outputs})

    def _count(self, sampler: Sampler, question: str, loop: Loop) -> Steps[Report]:
        options, outputs = self.options, list[tuple[Draw, object]]()
        poll = reading.poll_for(options, question)
        poll.review = Review(options.checker, question) if options.check_steps else None

        def recount(wave: Sequence[Draw]) -> None:
            outputs.extend((draw, self._answer(draw)) for draw in wave)
            poll.recount(reading.samples_of(outputs, options))

        while isinstance(
            move := options.policy.next_move(policy.Evidence(poll.tally, poll.answers, None, sampler.halted)),
            policy.Draw,
        ):
            wave = yield from sampler.draw(move.samples)
            yield from Scope(None, None).off_loop(partial(recount, wave), loop)
        assert isinstance(move, policy.Stop)
        sampler.raise_if_none_survived()
        at, cost = poll.returned or 0, sampler.cost()
        left_out = reading.not_voted(reading.readable(outputs[at][1]), poll.tally.samples[at])
        return Report.of(
            poll, options.estimator, options.min_confidence, move.reason, cost, left_out, options.scores
        )

    def _answer(self, draw: Draw) -> object:
        output = draw.result
        # The form that `with_structured_output(include_raw=True)` gives.
        if isinstance(output, Mapping) and output.keys() == _WITH_RAW:
            draw.error, output = draw.error or output["parsing_error"], output["parsed"]
        record = plain(reading.readable(output))
        names = list(record) if isinstance(record, Mapping) else ["answer"]
        for option in ("fields", "rationale"):
            # A key that the model left out of a dict is its fault, and not the user's.
            unknown = [name for name in getattr(self.options, option) or () if name not in names]
            if unknown and output is not None and not isinstance(output, Mapping):
                raise ValueError(
                    f"{option}: there is no output {unknown[0]!r}. There are: {', '.join(names)}."
                )
        return output


def _check(runnable: object) -> None:
    if not isinstance(runnable, Runnable):
        raise TypeError(f"Give a chat model or another Runnable, not {type(runnable).__name__}.")
    pending = [runnable]
    while pending:
        part = pending.pop()
        if isinstance(part, BaseTool):
            raise UnsupportedProgramError(f"The runnable holds the tool {part.name!r}. {RUNS_TOOLS}")
        if isinstance(part, RunnableWithMessageHistory) or getattr(part, "checkpointer", None):
            raise UnsupportedProgramError(
                "The runnable saves a history, to which every sample would write. Wrap the model inside it."
            )
        pending += [*getattr(part, "steps", ()), *filter(None, [getattr(part, "bound", None)])]


def _apart(config: RunnableConfig) -> RunnableConfig:
    """A graph in a sample must not take itself for a subgraph, and write to the caller's checkpoints."""
    own = ("__pregel", "checkpoint_")
    given = config.get("configurable", {}).items()
    kept = {name: one for name, one in given if name == streaming.RUNTIME or not name.startswith(own)}
    return {**config, "configurable": kept}
