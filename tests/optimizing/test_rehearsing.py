import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context
from itertools import cycle

import dspy
import pytest

from sc_modules import SelfConsistent, StaleCalibrationWarning
from sc_modules.optimizing import Reward, one_sample
from sc_modules.testing import ScriptedLM
from tests.optimizing.tasks import OPTIMIZERS, SLIPPED, Larger, adviser, bootstrap, output_names
from tests.programs.calibration import tasks as calibration
from tests.support.programs import answering, ask, chain, exactly, says, votes


def counting():
    """As `learner`, with one request a sample and no losers."""
    luck = cycle([False, True])

    def reply(request):
        prompt = request.messages[-1].text
        if output_names(request) == ["restated"]:
            return {"restated": "easy" if "easy" in prompt else "hard"}
        knows = "HINT" in request.system or request.messages[1:] or "easy" in prompt
        return says("A" if knows or (request.config.temperature == 1 and next(luck)) else "B")

    return ScriptedLM(reply)


@pytest.mark.parametrize("optimize", OPTIMIZERS)
def test_any_optimizer_draws_one_sample_a_call_and_returns_programs_that_draw_many(optimize, tmp_path):
    seen, lm = [], counting()

    def right(example, prediction):
        seen.append(
            (len(prediction.consistency.samples), prediction.hallucination, prediction.confidence < 0.5)
        )
        return prediction.answer == example.answer

    with dspy.context(lm=lm), one_sample():
        compiled = optimize(Larger(exactly(5)), Reward(right), adviser(), threads=2)
        compiled.solve.save(tmp_path / "whole", save_program=True)
    assert set(seen) == {(1, False, True)}
    candidates = [one["program"] for one in getattr(compiled, "candidate_programs", ())]
    candidates += compiled.detailed_results.candidates if hasattr(compiled, "detailed_results") else []
    assert candidates or optimize is bootstrap
    for one in (*candidates, dspy.load(tmp_path / "whole", allow_pickle=True)):
        assert votes(ask(one, lm)) == [5]
    result = ask(compiled, lm, question="hard")
    assert (result.answer, votes(result)) == ("A", [5])


def test_wrappers_inside_each_other_make_one_request(call):
    lm = answering("A")
    with one_sample():
        result = call(exactly(4, exactly(4)), lm)
    assert (len(lm.requests), result.hallucination) == (1, False)


def test_a_refuted_answer_is_still_flagged():
    lm = ScriptedLM([SLIPPED])
    with one_sample():
        assert ask(SelfConsistent(chain()), lm).hallucination
    assert len(lm.requests) == 1


def test_another_threads_traffic_on_the_same_module_is_untouched():
    module = exactly(4)
    with one_sample(), ThreadPoolExecutor() as pool:
        assert votes(pool.submit(ask, module, answering("A")).result()) == [4]
        assert votes(ask(module, answering("A"))) == [1]


def test_another_tasks_traffic_is_untouched():
    async def optimizing(begun, served):
        with one_sample():
            begun.set()
            await served.wait()

    async def main():
        begun, served = asyncio.Event(), asyncio.Event()
        task = asyncio.create_task(optimizing(begun, served))
        await begun.wait()
        result = await exactly(4).acall(question="q")
        served.set()
        await task
        return result

    with dspy.context(lm=answering("A")):
        assert votes(asyncio.run(main())) == [4]


def test_it_ends_even_for_a_context_that_outlives_a_failed_block():
    with suppress(KeyboardInterrupt), one_sample():
        context = copy_context()
        raise KeyboardInterrupt
    assert votes(context.run(ask, exactly(4), answering("A"))) == [4]


def test_saved_settings_do_not_hold_it(tmp_path):
    with one_sample():
        dspy.settings.save(tmp_path / "settings.pkl")
        with dspy.context(**dspy.settings.load(tmp_path / "settings.pkl", allow_pickle=True)):
            assert votes(ask(exactly(4), answering("A"))) == [4]


def test_a_calibration_is_set_aside_and_is_then_stale_for_the_new_prompt_alone():
    module, lm = calibration.calibrated(), calibration.model()
    with dspy.context(lm=lm), one_sample():
        assert module(question="easy 1").consistency.guarantee is None
        compiled = bootstrap(module, Reward(), None, calibration.examples(2))
    assert ask(module, lm, question="easy 1").consistency.guarantee
    with pytest.warns(StaleCalibrationWarning, match="demos"):
        assert ask(compiled, lm, question="easy 1").consistency.guarantee is None


def test_calibrating_inside_the_block_is_as_outside_it(tmp_path):
    with one_sample():
        inside = calibration.calibrated(checkpoint=tmp_path / "inside")
    assert inside.calibration == calibration.calibrated(checkpoint=tmp_path / "outside").calibration
