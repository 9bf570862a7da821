import math

import pytest

from sc_modules.core.steps.consensus.hearing import Hearing
from sc_modules.core.steps.consensus.model import Model, shipped_model
from sc_modules.core.steps.consensus.panel import reliability_signals
from sc_modules.core.steps.consensus.solutions import Solution

QUESTION = "A crate holds 6 rows of 8 pears, and 5 are bruised. How many are sound?"
RIGHT = Solution(QUESTION, ["It holds 6 * 8 = 48 pears.", "48 - 5 = 43 are sound."])
WRONG = Solution(QUESTION, ["It holds 6 + 8 = 14 pears.", "So all 14 are ripe.", "14 / 5 = 2.8 are sound."])


def test_chances_are_a_logistic_and_a_softmax():
    model = Model({}, {"sign": math.log(3)}, {"sign": math.log(2)}, threshold=1)
    assert model.chance_wrong({"sign": 1}) == pytest.approx(0.75)
    assert model.chances_first([{}, {"sign": 1}, {"sign": 0}]) == pytest.approx([0.25, 0.5, 0.25])


def test_the_shipped_weights_were_fitted_on_the_present_signals():
    model = shipped_model()
    hearing = Hearing(WRONG, [RIGHT], set(), model)
    assert model.reliability.keys() == reliability_signals([RIGHT])[0].keys()
    assert model.wrongness.keys() == hearing.wrongness.keys()
    assert model.location.keys() == {name for step in hearing.location for name in step}


def test_a_sibling_that_leaves_out_a_stage_has_less_say():
    short = Solution(QUESTION, ["With 5 bruised, it holds 6 * 8 = 48 pears."])
    whole, partial = reliability_signals([RIGHT, short])
    assert whole["does more than its rivals"] > 0 > partial["does more than its rivals"]
    assert partial["share that gets a value it misses"] > whole["share that gets a value it misses"] == 0


@pytest.mark.parametrize(
    ("signal", "steps", "marked"),
    [
        ("follows a hedge", ["6 + 8 = 14", "However, that seems few.", "14 - 5 = 9"], [2]),
        ("brings in a given that is never used", ["6 * 8 = 48", "5 are bruised.", "With 5, it is 48."], [1]),
        ("is the first leap, to a value that no sibling gets", ["It holds 173.", "So 291 are sound."], [0]),
        ("follows a leap", ["It holds 173.", "173 - 5 = 168"], [1]),
        ("opens without a claim", ["Count them.", "Go on.", "6 * 8 = 48"], [0]),
    ],
)
def test_a_sign_of_trouble_marks_its_step(signal, steps, marked):
    location = Hearing(Solution(QUESTION, steps), [RIGHT], set(), shipped_model()).location
    assert [at for at, signals in enumerate(location) if signals[signal]] == marked


def test_a_sibling_with_a_fraction_of_a_pear_has_less_say():
    right, wrong = map(shipped_model().chance_right, reliability_signals([RIGHT, WRONG]))
    assert right > 2 * wrong
