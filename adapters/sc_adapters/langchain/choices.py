"""Vote on one model call of an agent."""

import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langchain_core.runnables import RunnableConfig, ensure_config
from langchain_core.runnables.config import var_child_runnable_config
from langchain_core.tools import BaseTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from sc_adapters.langchain import reading, streaming
from sc_adapters.langchain.exchange import Draw, Line, result_of
from sc_adapters.langchain.interception import Loop, Request, answering, setting
from sc_adapters.langchain.ledger import Ballot, Ledger
from sc_adapters.langchain.sampler import Sampler, total
from sc_modules import telemetry
from sc_modules.core.gating import Gate, ToolCall
from sc_modules.core.gating.arguments import Schema
from sc_modules.core.gating.turn import Proposal, Turn
from sc_modules.core.report import Report
from sc_modules.core.review import Review
from sc_modules.core.text import one_line
from sc_modules.errors import UnusableReplyError
from sc_modules.programs.givens import givens
from sc_modules.programs.options import Options
from sc_modules.programs.reading import bare_sample
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps

Handler = Callable[[ModelRequest[Any]], Any]

_ANSWER = "answer"


class Choice:
    def __init__(
        self, request: ModelRequest[Any], options: Options, gate: Gate, ledger: Ledger, loop: Loop
    ) -> None:
        self._request, self._options, self._ledger, self._loop = request, options, ledger, loop
        schemas = dict(_schemas(request.tools))
        gate.check_arguments(schemas)
        question = reading.latest_question(request.messages)
        poll = reading.poll_for(options, str(question.text) if question else "")
        read = [one for one in (request.system_message, *request.messages) if one and one.type != "ai"]
        review = Review(options.checker, givens(reading.readable(read))) if options.check_steps else None
        self._turn = Turn(gate, schemas, ledger.trail, poll, options.policy, review)

    def make(self, handler: Handler, line: Line) -> Steps[ModelResponse[Any]]:
        """Gives the winner's response, and leaves the decisions on it in the ledger."""
        options, ledger, turn, config = self._options, self._ledger, self._turn, ensure_config()
        seconds = options.max_seconds and options.max_seconds - ledger.cost.seconds
        if seconds is not None and seconds <= 0:
            raise TimeoutError(f"max_seconds={options.max_seconds} ran out before the agent finished.")
        sampler = Sampler(lambda: handler(self._own_request()), config, line, seconds, self._loop)
        with ExitStack() as held, telemetry.vote_span() as finish:
            held.callback(sampler.scope.cancel)
            while not sampler.halted and (size := turn.more()):
                yield from sampler.draw(size)
                yield from Scope(None, None).off_loop(partial(self._recount, sampler.draws), self._loop)
            sampler.raise_if_none_survived()
            is_full = len(sampler.draws) >= turn.gate.max_samples
            stopped = sampler.halted or ("max_samples" if is_full else "settled")
            report = Report.of(turn.poll, options.estimator, options.min_confidence, stopped, sampler.cost())
            finish(lambda: report)
        assert turn.winner is not None
        winner = sampler.draws[turn.winner]
        response, reply = _response(winner), _reply(winner)
        # A message whose id is taken would replace the earlier one.
        if reply.id in {None, *(one.id for one in self._request.state["messages"])}:
            tags, reply.id = winner.tags.get(reply.id, []), str(uuid.uuid4())
            winner.tags[reply.id] = tags
        ledger.last, ledger.cost = report, total([ledger.cost, report.cost])
        ledger.offered = list(dict.fromkeys([*ledger.offered, *turn.schemas]))
        ledger.ballot = self._ballot(winner)
        if not getattr(handler, "__name__", "").startswith("_execute_model"):
            yield from self._retrace(handler, winner, config)
        yield from streaming.show(winner, [reply], config, self._loop)
        return response

    def _own_request(self) -> ModelRequest[Any]:
        """Middleware inside the gate may append to the lists, and write to the runtime's stream."""
        given, runtime = self._request, ensure_config()["configurable"].get(streaming.RUNTIME)
        return replace(
            given, messages=[*given.messages], tools=[*given.tools], runtime=runtime or given.runtime
        )

    def _recount(self, draws: Sequence[Draw]) -> None:
        for draw in draws:
            draw.error = draw.error or _invalid_output(_response(draw))
        samples = reading.samples_of([(draw, _answer(draw)) for draw in draws], self._options)
        proposals = []
        for draw, sample in zip(draws, samples, strict=True):
            calls = (
                [] if draw.error else [ToolCall(name=c["name"], arguments=c["args"]) for c in _calls(draw)]
            )
            if calls and not sample.answer:
                sample = replace(bare_sample(draw), rationale=str(_reply(draw).text) or None)
            elif not (draw.error or sample.answer):
                names = ", ".join(reading.not_voted(_answer(draw), sample))
                raise ValueError(f"fields: the structured response has none of them. It has: {names}.")
            proposals.append(Proposal(calls, sample))
        self._turn.recount(proposals)

    def _ballot(self, winner: Draw) -> Ballot:
        turn, ids = self._turn, [call["id"] for call in _calls(winner)]
        assert turn.winner is not None
        answer = turn.poll.tally.samples[turn.winner].answer if turn.has_answer else None
        # First among the calls, so that no block holds it back.
        submit = ToolCall(name=_ANSWER, arguments=dict(answer)) if answer else None
        return Ballot(
            id=uuid.uuid4().hex,
            message=_reply(winner).id,
            decisions=turn.decisions(submit, 0),
            calls=[None, *ids] if submit else ids,
            tools=list(turn.schemas),
            direct=[
                one.name for one in self._request.tools if isinstance(one, BaseTool) and one.return_direct
            ],
        )

    def _retrace(self, handler: Handler, winner: Draw, config: RunnableConfig) -> Steps[None]:
        """LangChain keeps the state updates of inner middleware's latest run. That must be the winner's."""
        replies, scope = iter(winner.replies), Scope(None, None)

        def recorded(request: Request, loop: Loop) -> Steps[LLMResult]:
            yield from ()
            return result_of(next(replies, winner.replies[-1]).model_copy(deep=True))

        quiet = streaming.muted(config, lambda chunk: None)
        with setting(answering, recorded), setting(var_child_runnable_config, quiet):
            if self._loop:
                yield from scope.result(scope.in_task(lambda: handler(self._own_request()), self._loop))
            else:
                handler(self._own_request())


def _schemas(tools: Sequence[Any]) -> Iterator[tuple[str, Schema]]:
    for tool in map(convert_to_openai_tool, tools):
        if "function" in tool:
            yield tool["function"]["name"], tool["function"].get("parameters", {})


def _response(draw: Draw) -> ModelResponse[Any]:
    assert isinstance(draw.result, ModelResponse)
    return draw.result


def _reply(draw: Draw) -> AIMessage:
    return next(one for one in reversed(_response(draw).result) if isinstance(one, AIMessage))


def _results(messages: Sequence[BaseMessage]) -> list[ToolMessage]:
    return [one for one in messages if isinstance(one, ToolMessage)]


def _calls(draw: Draw) -> list[Any]:
    """A call that gives structured output comes with its result."""
    answered = {one.tool_call_id for one in _results(_response(draw).result)}
    return [call for call in _reply(draw).tool_calls if call["id"] not in answered]


def _answer(draw: Draw) -> object:
    if draw.error:
        return None
    if (structured := _response(draw).structured_response) is not None:
        return structured
    return None if _calls(draw) else str(_reply(draw).text)


def _invalid_output(response: ModelResponse[Any]) -> UnusableReplyError | None:
    """`ToolStrategy` doesn't raise, but answers the call with the error."""
    if response.structured_response is None and (results := _results(response.result)):
        return UnusableReplyError(f"The structured output is invalid. {one_line(str(results[0].text), 400)}")
    return None
