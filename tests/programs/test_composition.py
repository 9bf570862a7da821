import asyncio
import copy
import json

import dspy
import pytest
from dspy.utils.callback import BaseCallback

from sc_modules import SelfConsistent
from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, in_parallel, program, says, votes

TRAIN = [dspy.Example(question=f"q{i}", answer="A").with_inputs("question") for i in range(3)]


def matches(example, prediction, trace=None):
    return prediction.answer == example.answer


def bootstrap(module, lm):
    with dspy.context(lm=lm):
        return dspy.BootstrapFewShot(matches, max_labeled_demos=0).compile(module, trainset=TRAIN)


def test_only_the_winners_trace_is_kept(call):
    call(exactly(3), answering("B", "A", "A"))
    assert [step[2].toDict() for step in dspy.settings.trace] == [says("A")]


def test_bootstrap_learns_clean_demos_from_winners():
    lm = ScriptedLM([Reply(says(answer), logprob=-1) for answer in "BAA"])
    demos = bootstrap(exactly(3), lm).program.predict.demos
    assert [demo.toDict() for demo in demos] == [
        {"augmented": True, "question": f"q{i}", **says("A")} for i in range(3)
    ]


def test_a_compiled_programs_demos_survive_saving(tmp_path):
    compiled = bootstrap(chain(), answering("A"))
    SelfConsistent(compiled).save(tmp_path / "wrapped.json")
    compiled.save(tmp_path / "bare.json")
    for name in ("wrapped.json", "bare.json"):
        loaded = SelfConsistent(chain())
        loaded.load(tmp_path / name)
        assert [demo["question"] for demo in loaded.program.predict.demos] == ["q0", "q1", "q2"]


def test_a_later_format_is_refused(tmp_path):
    state = json.loads(json.dumps(exactly(2).dump_state())) | {"sc_modules_format": 99}
    with pytest.raises(ValueError, match="Upgrade"):
        exactly(2).load_state(state)


def test_the_whole_module_can_be_copied_and_pickled(tmp_path):
    module = exactly(4)
    ask(module, answering("A"))
    module.save(tmp_path / "whole", save_program=True)
    for twin in (copy.deepcopy(module), dspy.load(tmp_path / "whole", allow_pickle=True)):
        assert votes(ask(twin, answering("A"))) == [4]


@pytest.mark.parametrize("batches", [False, True])
def test_usage_history_and_callbacks_see_every_request(call, batches):
    class Seen(BaseCallback):
        def on_lm_end(self, call_id, outputs, exception=None):
            ended.append(outputs)

    ended, lm = [], answering("A", "B", "A", batches=batches)
    with dspy.context(track_usage=True, callbacks=[Seen()]):
        result = call(exactly(3), lm)
    usage, cost = result.get_lm_usage()[lm.model], result.consistency.cost
    assert (usage["prompt_tokens"], usage["completion_tokens"]) == (cost.input_tokens, cost.output_tokens)
    assert cost.output_tokens == 27
    assert len(ended) == len(lm.history) == cost.requests == (1 if batches else 3)


@pytest.mark.parametrize("is_async", [False, True])
def test_losing_samples_do_not_stream(is_async):
    streaming = dspy.streamify(exactly(3), is_async_program=is_async, async_streaming=False)
    with dspy.context(lm=answering("B", "A", "A")):
        assert [item.answer for item in streaming(question="q")] == ["A"]


@pytest.mark.parametrize("batches", [False, True])
def test_nested_samples_are_all_independent_and_counted(call, batches):
    lm = answering("A", cache=True, batches=batches)
    result = call(exactly(2, exactly(8)), lm)
    cost = result.consistency.cost
    assert (cost.output_tokens, cost.cached_replies, cost.requests) == (16 * 9, 0, len(lm.requests))
    assert list(result.consistency.agreement) == ["answer"]


def test_an_inner_doubt_carries_over(call):
    result = call(exactly(8, exactly(3)), answering("A", "A", "B", batches=True))
    inner = ask(exactly(3), answering("A", "A", "B"))
    assert (votes(result), result.hallucination) == ([8], True)
    assert result.confidence == pytest.approx(inner.confidence)


def test_an_inner_doubt_carries_over_even_if_the_program_drops_it():
    module = program(
        lambda self, question: {"answer": self.inner(question=question).answer}, inner=exactly(2)
    )
    assert ask(exactly(8, module), answering("A", "B", batches=True)).confidence <= 0.5


@pytest.mark.parametrize("picker", [dspy.BestOfN, dspy.Refine])
def test_dspys_own_samplers_can_be_wrapped(picker):
    def reward(inputs, prediction):
        return 1.0

    lm = answering("A", cache=True)
    assert votes(ask(exactly(3, picker(chain(), N=2, reward_fn=reward, threshold=1)), lm)) == [3]
    assert len(lm.requests) == 3


def test_a_program_may_call_predictors_in_parallel():
    module = program(lambda self, question: in_parallel(self.solve, "xy")[0], solve=chain())
    result = ask(exactly(3, module), answering("A", cache=True, batches=True))
    assert (votes(result), result.consistency.cost.output_tokens) == ([3], 6 * 9)


def test_dspys_own_parallel_calls_are_varied_and_counted():
    def forward(self, question):
        return dspy.Parallel(disable_progress_bar=True)([(self.solve, {"question": q}) for q in "xy"])[0]

    lm = answering("A", temperature=0)
    assert ask(exactly(1, program(forward, solve=chain())), lm).consistency.cost.requests == 2
    assert {request.config.temperature for request in lm.requests} == {0.7}


def test_a_result_without_its_report_can_be_served_as_events():
    async def served():
        async def results():
            async for result in dspy.streamify(exactly(3))(question="q"):
                yield result.without("consistency")

        return [event async for event in dspy.streaming.streaming_response(results())]

    with dspy.context(lm=answering("A")):
        event = json.loads(asyncio.run(served())[0].removeprefix("data: "))
    assert list(event["prediction"]) == ["reasoning", "answer", "confidence", "hallucination"]
