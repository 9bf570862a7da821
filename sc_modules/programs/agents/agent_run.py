"""One run of an agent: vote on each predictor call, gate the tool calls, and add up the doubts."""

from asyncio import AbstractEventLoop
from collections.abc import Iterator
from typing import Any

import dspy

from sc_modules import telemetry
from sc_modules.core.gating import Gate, ToolCall
from sc_modules.core.gating.answers import on_acting
from sc_modules.core.gating.verdict import UNDOUBTED, run_report
from sc_modules.core.report import Report
from sc_modules.core.text import counted, one_line
from sc_modules.errors import BlockedCallError
from sc_modules.programs.agents.choices import SUBMIT, Choice, as_tool_call, calling_react
from sc_modules.programs.agents.hooks import Hooks
from sc_modules.programs.agents.keeping import Books
from sc_modules.programs.agents.stages import vote_on_stage
from sc_modules.programs.agents.withholding import Withheld, with_notice
from sc_modules.programs.options import Options
from sc_modules.sampling import Job, Run, Sampler
from sc_modules.sampling.guard import call_fields, unguardable, unvaried
from sc_modules.sampling.once import Completions, run_once
from sc_modules.sampling.waiting import Steps, run_blocking


class AgentRun:
    def __init__(self, sampler: Sampler, options: Options, gate: Gate, hooks: Hooks) -> None:
        self.run: Run = sampler.single_run()
        self._sampler, self._options, self._books = sampler, options, Books(gate, hooks)
        self._withheld: list[Withheld] = []
        self._last_turn: tuple[int, Choice] | None = None
        """With the number of other votes that came before it."""
        self._lost_turns = 0

    def act(self, loop: AbstractEventLoop | None) -> Steps[Report]:
        books = self._books
        try:
            with dspy.context(**books.settings):
                yield from run_once(self._sampler, self.run, self, loop)
            if books.fault:
                raise books.fault
            if not (report := self._report()):
                raise unvaried()
            return report
        except Exception as raised:
            error = books.fault or raised
            if ran := [
                one.final_call.name for one in books.trail.decisions if one.runs and not one.is_answer
            ]:
                error.add_note(f"These calls had been let through: {one_line(', '.join(ran), 400)}.")
            raise error from error.__cause__
        finally:
            self.run.done = True
            self._amend(None)

    def vote(self, job: Job, loop: AbstractEventLoop | None) -> Steps[Completions]:
        if self._books.fault:
            raise self._books.fault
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
            self._books.note_fault(error)
            raise
        self._lost_turns += 1
        raise failure

    def admit(self, tool: str, arguments: dict[str, Any]) -> None:
        """A call that the program makes itself is as sure as the votes that came before it."""
        books, gate = self._books, self._books.gate
        if books.take_permit(tool) or gate.is_read_only(tool):
            return
        call = ToolCall(name=tool, arguments=arguments)
        question = on_acting(call, self._report() or UNDOUBTED, gate.threshold(tool))
        (decision,) = run_blocking(books.decide([question], [tool], self._sampler.scope, None))
        if decision.edit or not decision.runs:
            why = "To take an edit, wrap the tool with gated()." if decision.edit else decision.reason
            books.note_fault(BlockedCallError(f"The call to {tool} was not run. {why}", decision))
        if books.fault:
            raise books.fault

    def saw_result(self, tool: str, result: object) -> None:
        # An agent's own answer is no evidence.
        if tool != SUBMIT:
            self._books.learn(result, tool)

    def _choice(self, job: Job) -> Choice:
        if objection := unguardable(job.program, "The program"):
            raise objection
        trail = self._books.kept_by.trail
        for history in job.inputs.values():
            if isinstance(history, dspy.History):
                self._amend(history)
                for result in _results(history):
                    self.saw_result(result.name, result.value)
        if not calling_react():
            job = with_notice(job, list(trail.stopped().values()))
        return Choice(job, self._options, self._sampler.slots, self._books.gate, trail)

    def _decide(self, choice: Choice, job: Job, loop: AbstractEventLoop | None) -> Steps[dict[str, Any]]:
        turn, calls = choice.turn, choice.calls(choice.winner)
        submit = choice.submit(calls)
        position = next((at for at, one in enumerate(calls) if one is submit), None)
        questions = turn.decisions(as_tool_call(submit) if submit else None, position)
        decisions = yield from self._books.decide(questions, turn.schemas, self._sampler.scope, loop)
        self._books.permit([one.final_call.name for one in decisions if one.runs])
        self._last_turn = len(self.run.inner_verdicts), choice
        # An answer with no submit, and a choice to do nothing, have no decision to carry their doubts.
        if not calls or (turn.has_answer and not submit):
            self.run.inner_verdicts.append({"consistency": choice.report()})
        outputs: dict[str, Any] = dict(choice.winner.result)  # type: ignore[call-overload]
        if not all(one.runs and not one.edit for one in decisions):
            withheld = Withheld(calls, decisions, choice.react and job.inputs["history"])
            self._withheld.append(withheld)
            outputs[choice.field] = withheld.handed
        elif choice.react:
            outputs[choice.field] = dspy.ToolCalls(tool_calls=calls)
        return outputs

    def _amend(self, history: dspy.History | None) -> None:
        with self._books.lock:
            due = [one for one in self._withheld if history is None or one.history is history]
            for one in due:
                self._withheld.remove(one)
        for one in due:
            one.amend()

    def _report(self) -> Report | None:
        """On the run so far. None if nothing has been voted on."""
        run = self.run
        votes = [one for verdict in run.inner_verdicts for one in verdict.values() if isinstance(one, Report)]
        if self._last_turn and self._last_turn[0] == len(votes):
            last = self._last_turn[1].report()
        elif votes:
            last = votes[-1]
        else:
            return None
        faults = []
        if lost := len(run.failed_calls) + self._lost_turns:
            faults.append(f"In {counted(lost, 'step')}, every sample failed.")
        if run.raw_calls:
            faults.append("The program called a model directly, and that reply wasn't voted on.")
        threshold, cost = self._options.min_confidence, self._sampler.cost()
        return run_report(last, votes, self._books.trail, faults, threshold, cost)


def _results(history: dspy.History) -> Iterator[Any]:
    calls = (one for event in history.messages for one in event.values() if isinstance(one, dspy.ToolCalls))
    for one in calls:
        results = getattr(one.tool_call_results, "tool_call_results", ())
        yield from (result for result in results if not result.is_error)
