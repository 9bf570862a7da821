"""Models that keep state as they run, as the fakes in users' tests do."""

import asyncio
from functools import cached_property
from itertools import cycle

import pytest
from langchain_core.language_models import (
    FakeListChatModel,
    FakeMessagesListChatModel,
    GenericFakeChatModel,
    SimpleChatModel,
)
from langchain_core.messages import AIMessage
from pydantic import ConfigDict, PrivateAttr

from sc_adapters.langchain import SelfConsistentRunnable
from sc_adapters.langchain.views import view
from tests.adapters.langchain.scripted import ASK, gated, outcomes


class Counts(SimpleChatModel):
    model_config = ConfigDict(extra="allow")
    where: str = "calls"
    write: object = setattr
    temperature: float = 0
    calls: int = 0
    n: int = 0
    _calls: int = PrivateAttr(0)
    _llm_type = property(lambda self: "counts")

    def _call(self, *request, **settings):
        assert self.temperature == self.model_dump(include={"temperature"})["temperature"] == self.heat == 0.7
        self.write(self, self.where, count := getattr(self, self.where, 0) + 1)
        return str(1000 + count)

    @cached_property
    def heat(self):
        return self.temperature


class Validates(Counts):
    model_config = ConfigDict(validate_assignment=True)


COUNTERS = {
    "field": Counts,
    "n": lambda: Counts(where="n"),
    "private": lambda: Counts(where="_calls"),
    "undeclared": lambda: Counts(where="_other"),
    "extra": lambda: Counts(where="other"),
    "validated": Validates,
    "object": lambda: Counts(write=object.__setattr__),
    "vars": lambda: Counts(write=lambda model, name, value: vars(model).__setitem__(name, value)),
}


@pytest.mark.parametrize("make", COUNTERS.values(), ids=COUNTERS)
def test_a_model_keeps_its_state_and_its_settings(make):
    model = make()
    result = SelfConsistentRunnable(model, min_samples=5, max_samples=5, max_concurrency=1).invoke("?")
    assert (result["hallucination"], len(result["consistency"]["votes"])) == (True, 5)
    assert (getattr(model, model.where), model.temperature, model.heat, model.cache) == (5, 0, 0, None)


def test_a_copy_of_a_view_is_a_model_of_its_own():
    model = Counts()
    twice = view(view(model, {"temperature": 0.7}), {"cache": False})
    for copy in (twice.model_copy(), twice.model_copy(deep=True)):
        copy.calls += 1
        assert (copy.temperature, copy.cache, copy.calls, model.calls) == (0.7, False, 1, 0)


@pytest.mark.parametrize(("replies", "flagged"), [(["1081"], False), (["1081", "1082", "1083"], True)])
def test_langchains_fakes_step_through_their_replies(run, replies, flagged):
    for model in (FakeListChatModel(responses=replies), GenericFakeChatModel(messages=cycle(replies))):
        assert run(SelfConsistentRunnable(model, max_samples=6), "?")["hallucination"] == flagged


@pytest.mark.parametrize(("amounts", "paid"), [([20] * 6, [("Ann", 20)]), ([20, 200] * 3, [])])
def test_a_fake_drives_an_agent_again_and_again_with_the_same_ids(amounts, paid):
    class Fake(FakeMessagesListChatModel):
        def bind_tools(self, tools, **settings):
            return self

    calls = [{"name": "pay", "args": {"to": "Ann", "amount": one}, "id": "1"} for one in amounts]
    replies = [AIMessage("", tool_calls=[call]) for call in calls] + [AIMessage("done")] * 6
    agent, bank = gated(Fake(responses=replies), max_samples=6, max_concurrency=1)
    for run in (agent.invoke, lambda *given: asyncio.run(agent.ainvoke(*given))):
        assert outcomes(run(ASK, {"recursion_limit": 12})) == ["allowed" if paid else "blocked"]
    assert bank.paid == paid * 2
