from concurrent.futures import ThreadPoolExecutor

import dspy
import pytest

from sc_modules import SelfConsistent, UnsupportedProgramError
from sc_modules.testing import ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, program, votes


@pytest.mark.parametrize("batches", [False, True])
def test_the_cache_serves_a_repeated_call_but_never_a_second_sample(call, batches):
    lm = answering(*"ABCDEF", cache=True, batches=batches)
    module = SelfConsistent(chain(), max_samples=6)
    first, again = call(module, lm), call(module, lm)
    assert votes(first) == votes(again) == [1] * 6
    assert first.answer == again.answer
    assert (again.consistency.cost.requests, again.consistency.cost.cached_replies) == (0, 6)


def test_a_new_rollout_id_draws_new_samples():
    lm = answering("A", cache=True)
    for rollout in (1, 2):
        ask(exactly(3), lm.copy(rollout_id=rollout))
    assert len(lm.requests) == 6


@pytest.mark.parametrize(
    ("own", "option", "sent"), [(0, None, 0.7), (0.01, None, 0.7), (1, None, 1), (1, 0.3, 0.3)]
)
def test_the_temperature_is_never_too_low_to_vary(own, option, sent):
    lm = answering("A", temperature=own)
    ask(exactly(2, temperature=option), lm)
    assert {request.config.temperature for request in lm.requests} == {sent}
    assert lm.kwargs["temperature"] == own


def test_greedy_settings_are_lifted_wherever_they_are_set():
    lm = answering(
        "A",
        top_k=1,
        top_p=0.01,
        seed=7,
        extra_body={"top_k": 1, "seed": 7, "temperature": 0, "min_p": 1, "x": 1},
    )
    ask(exactly(4, dspy.ChainOfThought("question -> answer", temperature=0)), lm)
    configs = [request.config for request in lm.requests]
    assert {(config.temperature, config.top_k, config.top_p) for config in configs} == {(0.7, None, None)}
    assert len({config.seed for config in configs}) == 4
    assert all(c.extensions["extra_body"] == {"seed": c.seed, "temperature": 0.7, "x": 1} for c in configs)


def test_the_seeds_of_waves_are_far_apart():
    lm = answering(*"ABCDEFGHI", seed=1, batches=True)
    ask(SelfConsistent(chain(), max_samples=9), lm)
    first, second, third = sorted(request.config.seed for request in lm.requests)
    assert min(second - first, third - second) > 1024


def through_own_adapter(self, question):
    with dspy.context(adapter=dspy.ChatAdapter()):
        return self.solve(question=question)


def test_a_predictors_own_model_is_varied():
    pinned = chain()
    pinned.set_lm(answering(*"ABC", cache=True))
    assert votes(ask(exactly(3, pinned), None)) == [1, 1, 1]


def test_a_programs_own_adapter_is_varied():
    module = program(through_own_adapter, solve=chain())
    assert votes(ask(exactly(3, module), answering(*"ABC", cache=True))) == [1, 1, 1]


def test_a_direct_call_of_the_configured_model_is_varied(call):
    module = program(lambda self, question: dspy.Prediction(answer=dspy.settings.lm(question)[0]))
    assert votes(call(exactly(3, module), ScriptedLM(list("ABC"), cache=True))) == [1, 1, 1]


def test_a_two_step_adapters_second_model_is_counted():
    extractor = answering("A")
    with dspy.context(adapter=dspy.TwoStepAdapter(extractor)):
        result = ask(exactly(3), ScriptedLM(["It is A."]))
    assert (result.answer, result.consistency.cost.requests) == ("A", 6)


def calls_its_own_model(self, question):
    self.solve(question=question)
    try:
        return dspy.Prediction(answer=self.model(question)[0])
    except Exception:
        return dspy.Prediction(answer="A")


def loses_the_context(self, question):
    with ThreadPoolExecutor() as pool:
        return pool.submit(self.solve, question=question).result()


@pytest.mark.parametrize(
    "forward",
    [through_own_adapter, calls_its_own_model, loses_the_context, lambda self, question: {"answer": "A"}],
)
def test_a_program_that_cannot_be_varied_is_an_error(call, forward):
    lm, pinned = answering("A", cache=True), chain()
    pinned.set_lm(lm)
    with pytest.raises(UnsupportedProgramError, match="varied"):
        call(exactly(3, program(forward, solve=pinned, model=lm)), lm)


def test_one_stage_that_loses_the_context_is_an_error():
    def forward(self, question):
        return dspy.Prediction(**self.sort(question=question), **loses_the_context(self, question))

    pinned = chain()
    pinned.set_lm(answering("A", cache=True))
    module = program(forward, sort=dspy.Predict("question -> topic"), solve=pinned)
    with pytest.raises(UnsupportedProgramError, match=r"program\.solve\.predict ran outside"):
        ask(exactly(3, module), ScriptedLM([{"topic": "sums"}]))


def test_a_subclass_with_its_own_call_sees_every_request(call):
    class Logged(ScriptedLM):
        def __call__(self, prompt, **options):
            seen.append(options["rollout_id"])
            return super().__call__(prompt, **options)

    seen = []
    module = program(lambda self, question: self.solve(question=question), solve=chain())
    result = call(exactly(3, module), Logged([{"reasoning": "r", "answer": a} for a in "ABC"], cache=True))
    assert (votes(result), len(set(seen))) == ([1, 1, 1], 3)
