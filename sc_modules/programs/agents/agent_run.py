"""One run of an agent: vote on each predictor call, gate the tool calls, and add up the doubts."""

from asyncio import AbstractEventLoop
from collections.abc import Iterator, Sequence
from contextvars import ContextVar, copy_context
from threading import RLock
from typing import Any

import dspy

from sc_modules import telemetry
from sc_modules.core.gating import Decision, Gate, Trail
from sc_modules.core.gating.verdict import run_report
from sc_modules.core.report import Report
from sc_modules.core.text import counted, one_line
from sc_modules.programs.agents.choices import Choice, as_tool_call
from sc_modules.programs.agents.hooks import Hooks, announce
from sc_modules.programs.agents.stages import vote_on_stage
from sc_modules.programs.agents.withholding import Withheld, with_notice
from sc_modules.programs.options import Options
from sc_modules.sampling import Job, Run, Sampler
from sc_modules.sampling.guard import call_fields, unguardable, unvaried
from sc_modules.sampling.once import Completions, run_once
from sc_modules.sampling.waiting import Steps

_current: ContextVar["AgentRun | None"] = ContextVar("sc_modules_agent_run", default=None)


class AgentRun:
    def __init__(self, sampler: Sampler, options: Options, gate: Gate, hooks: Hooks) -> None:
        self.run: Run = sampler.single_run()
        self._sampler, self._options, self._gate, self._hooks = sampler, options, gate, hooks
        outer = _current.get()
        self._lineage: list[AgentRun] = [self, *(outer._lineage if outer else ())]
        self._lock: RLock = outer._lock if outer else RLock()
        self._outside = self._lineage[-1]._outside if outer else copy_context()  # type: ignore[has-type]
        self._trail = Trail()
        self._withheld: list[Withheld] = []
        self._last_turn: tuple[int, Choice] | None = None
        """With the number of other votes that came before it."""
        self._fault: Exception | None = None
        """An error of the gate's own. ReAct would take it for a reply that didn't parse, and go on."""
        self._lost_turns = 0

    def act(self, loop: AbstractEventLoop | None) -> Steps[Report]:
        token = _current.set(self)
        try:
            yield from run_once(self._sampler, self.run, self, loop)
            if self._fault:
                raise self._fault
            return self._report()
        except Exception as raised:
            error = self._fault or raised
            if ran := [
                one.final_call.name for one in self._trail.decisions if one.runs and not one.is_answer
            ]:
                error.add_note(f"These calls had been let through: {one_line(', '.join(ran), 400)}.")
            raise error from error.__cause__
        finally:
            self.run.done = True
            _current.reset(token)
            self._amend(None)

    def saw_result(self, result: object) -> None:
        for one in self._lineage:
            one._trail.learn(result)

    def vote(self, job: Job, loop: AbstractEventLoop | None) -> Steps[Completions]:
        if self._fault:
            raise self._fault
        if not call_fields(job.program.signature):
            return (yield from vote_on_stage(job, self._options, self._sampler.slots, loop))
        try:
            with telemetry.vote_span() as finish:
                choice = self._choice(job)
                yield from choice.draw(loop)
                finish(None if choice.failure else choice.report)
            if not (failure := choice.failure):
                return [(yield from self._decide(choice, job, loop))]
        except Exception as error:
            for one in self._lineage:
                one._fault = one._fault or error
            raise
        self._lost_turns += 1
        raise failure

    @property
    def _keeper(self) -> "AgentRun":
        """A `SelfConsistent` inside a `ToolGate` leaves the calls to the gate."""
        return next((one for one in self._lineage if one._gate.blocks), self)

    def _choice(self, job: Job) -> Choice:
        if objection := unguardable(job.program, "The program"):
            raise objection
        keeper = self._keeper
        for history in job.inputs.values():
            if isinstance(history, dspy.History):
                self._amend(history)
                for result in _results(history):
                    self.saw_result(result)
        untold = [
            one for turn in self._withheld if not turn.history for one in turn.decisions if not one.runs
        ]
        job = with_notice(job, untold)
        return Choice(job, self._options, self._sampler.slots, keeper._gate, keeper._trail)

    def _decide(self, choice: Choice, job: Job, loop: AbstractEventLoop | None) -> Steps[dict[str, Any]]:
        keeper, scope, turn = self._keeper, self._sampler.scope, choice.turn
        calls = choice.calls(choice.winner)
        submit = choice.submit(calls)
        position = next((at for at, one in enumerate(calls) if one is submit), None)
        decisions: Sequence[Decision] = turn.decisions(as_tool_call(submit) if submit else None, position)
        tools = turn.schemas or {one.call.name for decision in decisions for one in decision.candidates}
        approving = Hooks() if any(one._hooks.is_dry_run for one in self._lineage) else keeper._hooks
        decisions = yield from approving.settle(decisions, tools, scope, loop, self._outside)
        for decision in self._record(decisions):
            announce(decision, turn.schemas)
            for hooks in {id(one._hooks): one._hooks for one in self._lineage}.values():
                yield from hooks.tell(decision, scope, loop, self._outside)
        self._last_turn = len(self.run.inner_verdicts), choice
        if turn.has_answer and not submit and not choice.react:
            self.run.inner_verdicts.append({"consistency": choice.report()})
        outputs: dict[str, Any] = dict(choice.winner.result)  # type: ignore[call-overload]
        if all(one.runs and not one.edit for one in decisions):
            return outputs | (
                {choice.field: dspy.ToolCalls(tool_calls=calls)} if choice.react or calls else {}
            )
        self._withheld.append(withheld := Withheld(calls, decisions, choice.react and job.inputs["history"]))
        return outputs | {choice.field: withheld.handed}

    def _record(self, decisions: Sequence[Decision]) -> Sequence[Decision]:
        """An enclosing run's trail has the inner runs' decisions too."""
        with self._lock:
            keeper = self._keeper._trail
            for one in self._lineage:
                one._trail.add(decisions, keeper)
            return keeper.decisions[len(keeper.decisions) - len(decisions) :]

    def _amend(self, history: dspy.History | None) -> None:
        with self._lock:
            due = [one for one in self._withheld if history is None or one.history is history]
            self._withheld = [one for one in self._withheld if one not in due]
        for one in due:
            one.amend()

    def _report(self) -> Report:
        run = self.run
        votes = [one for verdict in run.inner_verdicts for one in verdict.values() if isinstance(one, Report)]
        if self._last_turn and self._last_turn[0] == len(votes):
            last = self._last_turn[1].report()
        elif votes:
            last = votes[-1]
        else:
            raise unvaried()
        faults = []
        if lost := len(run.failed_calls) + self._lost_turns:
            faults.append(f"In {counted(lost, 'step')}, every sample failed.")
        if run.raw_calls:
            faults.append("The program called a model directly, and that reply wasn't voted on.")
        cost = self._sampler.cost()
        return run_report(last, votes, self._trail, faults, self._options.min_confidence, cost)


def _results(history: dspy.History) -> Iterator[object]:
    calls = (one for event in history.messages for one in event.values() if isinstance(one, dspy.ToolCalls))
    for one in calls:
        results = getattr(one.tool_call_results, "tool_call_results", ())
        yield from (result.value for result in results if not result.is_error)
