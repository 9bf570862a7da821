"""Sample one predictor call that chooses tools, and read its replies as proposals."""

from asyncio import AbstractEventLoop
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

import dspy
from pydantic import PydanticUserError, TypeAdapter, ValidationError

from sc_modules.core.answers import abstention
from sc_modules.core.gating import Gate, ToolCall, Trail
from sc_modules.core.gating.turn import Proposal, Turn
from sc_modules.core.poll import Poll
from sc_modules.core.report import Report
from sc_modules.core.review import Review
from sc_modules.core.text import as_text
from sc_modules.programs.agents.schemas import schema_of
from sc_modules.programs.failures import commonest_error, is_hopeless, raise_misconfiguration
from sc_modules.programs.givens import givens
from sc_modules.programs.options import Options
from sc_modules.programs.outputs import Outputs
from sc_modules.programs.rationales import is_rationale
from sc_modules.programs.reading import bare_sample
from sc_modules.sampling import Job, Limits, Run, Sampler, Slots
from sc_modules.sampling.guard import call_fields
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps

Call = dspy.ToolCalls.ToolCall

SUBMIT = "submit"
_FORCED = {"type": "function", "function": {"name": SUBMIT}}


class Choice:
    def __init__(self, job: Job, options: Options, slots: Slots, gate: Gate, trail: Trail) -> None:
        predictor: Any = job.program
        (self.field,) = call_fields(predictor.signature)
        self.react: Any = calling_react()
        """The `dspy.ReAct` whose turn this is. None for an agent of the user's own."""
        self._options = options
        self._must_submit = bool(self.react) and predictor.config.get("tool_choice") == _FORCED
        self.sampler = Sampler(job, Limits(slots), temperature=options.temperature, lms=options.lms or ())
        offered = {name: tools for name, value in job.inputs.items() if (tools := _tools_in(value))}
        schemas = {t.name: schema_of(t) for tools in offered.values() for t in tools}
        gate.check_arguments(schemas)
        read = [value for name, value in job.inputs.items() if name not in offered and name != "turn_budget"]
        answering: Any = self.react or predictor
        outputs = answering.signature.output_fields
        poll = Poll(options.voter, options.comparer, _question(job), None)
        poll.types = {name: field.annotation for name, field in outputs.items()}
        review = Review(options.checker, givens(*read)) if options.check_steps else None
        self.turn = Turn(gate, schemas, trail, poll, replace(options.policy, backtracking=None), review)
        self._proposals: list[Proposal] = []

    def draw(self, loop: AbstractEventLoop | None) -> Steps[None]:
        sampler = self.sampler
        with ExitStack() as held:
            yield from sampler.open(held, loop)
            while not (sampler.halted or is_hopeless(sampler.runs, sampler.last_wave)) and (
                size := self.turn.more(sampler.tokens_left)
            ):
                yield from sampler.draw(size, loop)
                yield from Scope(None, None).off_loop(partial(self._take, sampler.runs), loop)

    @property
    def failure(self) -> BaseException | None:
        """What to raise, if no sample is left."""
        if not self.sampler.runs:
            return TimeoutError(f"max_seconds={self._options.max_seconds} ran out before the agent finished.")
        return commonest_error(self.sampler.runs) if self.turn.winner is None else None

    @property
    def winner(self) -> Run:
        assert self.turn.winner is not None
        return self.sampler.runs[self.turn.winner]

    def calls(self, run: Run) -> list[Call]:
        """ReAct keeps only a turn's last answer, and runs nothing else once its turns are used up."""
        calls = dspy.ToolCalls.model_validate(run.result[self.field]).tool_calls  # type: ignore[index]
        submit = self.submit(calls)
        return [one for one in calls if one is submit or not (self._must_submit or self._submits(one))]

    def submit(self, calls: Sequence[Call]) -> Call | None:
        return next((one for one in reversed(calls) if self._submits(one)), None)

    def report(self) -> Report:
        turn, options, sampler = self.turn, self._options, self.sampler
        stopped = sampler.halted or (
            "max_samples" if len(sampler.runs) >= turn.gate.max_samples else "settled"
        )
        return Report.of(
            turn.poll, options.estimator, options.min_confidence, stopped, sampler.cost(), (), options.scores
        )

    def _submits(self, call: Call) -> bool:
        return bool(self.react) and call.name == SUBMIT

    def _take(self, runs: Sequence[Run]) -> None:
        raise_misconfiguration(runs)
        self._proposals += map(self._proposal, runs[len(self._proposals) :])
        self.turn.recount(self._proposals)

    def _proposal(self, run: Run) -> Proposal:
        if run.error:
            return Proposal((), bare_sample(run))
        outputs, calls = Outputs(run, self._options.rationale), self.calls(run)
        named, thoughts = self._options.rationale, [outputs.rationale.text]
        if submit := self.submit(calls):
            declared = self.react.signature.output_fields
            given = {
                name: _typed(submit.args.get(name), field.annotation) for name, field in declared.items()
            }
            answer = {
                n: one for n, one in given.items() if not is_rationale(n, one, self.react, named)
            } or given
            thoughts += [as_text(one) for name, one in given.items() if name not in answer and one]
        else:
            names = [name for name in outputs.values if name != self.field and not outputs.is_rationale(name)]
            answer = {name: outputs.values[name] for name in names if outputs.values[name] is not None}
            answer = answer if any(as_text(value).strip() for value in answer.values()) else {}
        answer = {name: one for name, one in answer.items() if name in (self._options.fields or ())} or answer
        sample = replace(
            bare_sample(run),
            answer=answer,
            rationale="\n\n".join(filter(None, thoughts)) or None,
            failure=abstention(answer) if answer else None,
        )
        return Proposal([as_tool_call(one) for one in calls if one is not submit], sample)


def _typed(value: object, kind: Any) -> object:
    """As `submit` will read it. If it can't, the agent is told so, and tries again."""
    try:
        return value if kind is str else TypeAdapter(kind).validate_python(value)
    except (ValidationError, PydanticUserError):
        return value


def as_tool_call(call: Call) -> ToolCall:
    return ToolCall(name=call.name, arguments=call.args)


def calling_react() -> dspy.ReAct | None:
    agent, predictor = [None, None, *(dspy.settings.caller_modules or ())][-2:]
    return agent if isinstance(agent, dspy.ReAct) and agent.react is predictor else None


def _tools_in(value: object) -> list[Any]:
    items = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else [value]
    )
    return [item for item in items if isinstance(item, dspy.Tool)]


def _question(job: Job) -> str:
    """After its first turn, ReAct keeps the inputs in its history."""
    histories = (value for value in job.inputs.values() if isinstance(value, dspy.History))
    events = [job.inputs, *(event for history in histories for event in history.messages)]
    asked = job.program.signature.input_fields.keys() - {"turn_budget"}
    return " ".join(
        one for event in events for name, one in event.items() if name in asked and type(one) is str
    )
