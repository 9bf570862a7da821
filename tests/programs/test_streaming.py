import asyncio

import dspy
import pytest
from dspy.streaming import StreamListener, StreamResponse

from tests.optimizing.tasks import HALL, SOUND, TwoStages, learner, slipping, thrice
from tests.support.programs import answering, chain, exactly, program


@pytest.fixture(params=["sync program", "async program", "sync stream"])
def heard(request):
    async def gather(stream):
        return [item async for item in stream]

    def hear(module, lm, *listeners, question="easy 0", **options):
        options |= {"is_async_program": request.param == "async program"}
        options |= {"async_streaming": request.param != "sync stream"}
        with dspy.context(lm=lm):
            stream = dspy.streamify(module, stream_listeners=list(listeners), **options)(question=question)
            items = asyncio.run(gather(stream)) if options["async_streaming"] else list(stream)
        return [one.chunk if isinstance(one, StreamResponse) else one.toDict().keys() for one in items]

    return hear


@pytest.mark.parametrize("adapter", [dspy.XMLAdapter, dspy.ChatAdapter, dspy.JSONAdapter])
def test_a_listener_gets_the_winners_field_before_the_result(heard, adapter):
    with dspy.context(adapter=adapter()):
        *chunks, result = heard(exactly(3), answering("B", "A", "A"), StreamListener("answer"))
    assert (chunks, "confidence" in result) == (["A"], True)


def test_each_stage_is_heard_once_through_wrappers_inside_each_other(heard):
    listeners = StreamListener("answer"), StreamListener("draft")
    module = exactly(1, thrice(TwoStages()))
    assert heard(module, learner(), *listeners, include_final_prediction_in_output_stream=False) == [
        "Fine.",
        "A",
    ]


def test_a_mended_rationale_is_heard_whole(heard):
    assert heard(exactly(1), slipping(), StreamListener("reasoning"), question=HALL)[0] == SOUND["reasoning"]


def test_a_plan_is_heard_as_its_text(heard):
    module = exactly(2, dspy.ChainOfThought("question -> answer"))
    assert heard(module, answering("A"), StreamListener("reasoning"))[0] == "So it is A."


@pytest.mark.parametrize(("allow_reuse", "times"), [(False, 1), (True, 20)])
def test_a_listener_hears_later_calls_only_if_it_allows_reuse(heard, allow_reuse, times):
    module = program(
        lambda self, question: [self.solve(question=question) for _ in range(20)][-1], solve=chain()
    )
    listener = StreamListener("answer", allow_reuse=allow_reuse)
    assert heard(exactly(2, module), answering("A"), listener)[:-1] == ["A"] * times


def test_a_frozen_programs_predictor_can_be_named(heard):
    frozen = chain()
    frozen._compiled = True
    assert (
        heard(exactly(2, frozen), answering("A"), StreamListener("answer", predict=frozen.predict))[0] == "A"
    )
