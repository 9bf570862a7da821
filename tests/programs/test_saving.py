import copy
import json
from pathlib import Path

import dspy
import pytest

from sc_modules import SelfConsistent
from tests.programs.calibration.tasks import calibrated, model, module
from tests.support.programs import ask, chain

STORED = Path(__file__).parent.parent / "stored"


class Agent(dspy.Module):
    def __init__(self, solve):
        self.solve = solve

    def forward(self, question):
        return self.solve(question=question)


def taught():
    program = chain()
    program.predict.demos = [dspy.Example(question="demo", reasoning="Hm.", answer="1")]
    return program


def verdict(program):
    report = ask(program, model(), question="easy 1").consistency
    return report.confidence, report.min_confidence, report.guarantee


@pytest.mark.parametrize("around", [lambda one: one, Agent, lambda one: Agent(Agent(one))])
@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_calibration_saves_and_loads_as_json(tmp_path, around, is_compiled):
    program = taught()
    program._compiled = is_compiled
    saved, loaded = around(calibrated(target=module(program))), around(module())
    saved.save(tmp_path / "saved.json")
    loaded.load(tmp_path / "saved.json")
    assert verdict(loaded) == verdict(saved)
    assert verdict(loaded)[2]
    loaded.load_state(around(module()).dump_state())
    assert verdict(loaded) == verdict(module())


def test_wrappers_inside_each_other_keep_their_own_calibrations():
    inner = calibrated()
    outer = module(inner)
    outer.calibration = inner.calibration.model_copy(update={"effort": 2.0})
    loaded = Agent(module(module()))
    loaded.load_state(json.loads(json.dumps(Agent(outer).dump_state())))
    assert (loaded.solve.calibration, loaded.solve.program.calibration) == (
        outer.calibration,
        inner.calibration,
    )
    assert vars(loaded.predictors()[0]).keys() == vars(chain().predict).keys()


def test_copies_keep_the_calibration():
    agent = Agent(calibrated())
    assert verdict(copy.deepcopy(agent)) == verdict(agent.reset_copy()) == verdict(agent)
    assert len(agent.predictors()) == 1


def test_a_reset_that_removes_demos_ends_the_guarantee():
    with pytest.warns(UserWarning, match="the demos"):
        assert verdict(calibrated(target=module(taught())).reset_copy())[2] is None


def test_format_1_still_loads():
    alone, nested = calibrated(), Agent(calibrated())
    alone.load(STORED / "program_format_1.json")
    nested.load(STORED / "nested_program_format_1.json")
    for wrapper in (alone, nested.solve):
        assert wrapper.program.predict.demos[0]["answer"] == "2"
        assert wrapper.calibration is None


def test_a_calibration_from_a_later_release_is_refused_and_nothing_is_loaded():
    state, fresh = calibrated(target=module(taught())).dump_state(), SelfConsistent(chain())
    state["calibration"]["version"] = 99
    with pytest.raises(ValueError, match="Upgrade sc-modules"):
        fresh.load_state(state)
    assert not fresh.program.predict.demos
