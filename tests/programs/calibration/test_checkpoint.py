import dataclasses
import datetime
import enum
import json
import signal
import threading
from decimal import Decimal

import dspy
import pydantic
import pytest

from sc_modules import CalibrationError
from sc_modules.programs.calibration.values import restored, stored
from tests.programs.calibration.tasks import calibrated, exact, examples, model, module
from tests.support.programs import chain, program, says


@pytest.fixture
def path(tmp_path):
    return tmp_path / "checkpoint.jsonl"


def test_examples_are_sampled_side_by_side():
    together = threading.Barrier(2, timeout=10)

    def metric(example, prediction):
        together.wait()
        return dspy.settings.lm.model == "scripted/model"

    assert calibrated(metric=metric, num_threads=2).calibration.guarantee


def test_an_interrupt_keeps_every_example_that_was_begun(request):
    # A shell's background job starts with the signal ignored.
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, earlier))
    lm, unbroken, seen = model(), model(), []

    def metric(example, prediction):
        seen.append(example)
        if example is seen[0]:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        return exact(example, prediction)

    with pytest.raises(KeyboardInterrupt):
        calibrated(lm, examples(30), metric=metric, num_threads=2)
    assert 0 < len(lm.asked) < 30
    assert calibrated(lm, examples(30)).calibration == calibrated(unbroken, examples(30)).calibration
    assert lm.asked == unbroken.asked


def test_a_torn_line_costs_one_example(path):
    first = calibrated(checkpoint=path)
    path.write_bytes(path.read_bytes()[:-20])
    lm = model()
    assert calibrated(lm, checkpoint=path).calibration == first.calibration
    assert len(lm.asked) == 1
    calibrated(lm := model(), checkpoint=path)
    assert not lm.asked
    assert path.stat().st_mode & 0o077 == 0


def test_an_outage_is_raised_and_not_recorded():
    given, lm = (
        examples(20, "odd"),
        model(lambda n: dspy.lm15.RateLimitError("Busy.") if n == 7 else says("4")),
    )
    with pytest.raises(dspy.LMRateLimitError) as raised:
        calibrated(lm, given)
    assert "Call calibrate again to resume" in raised.value.__notes__[0]
    mended = model(lambda _: says("4"))
    guarantee = calibrated(mended, given).calibration.guarantee
    assert guarantee.passed == guarantee.examples
    assert set(mended.asked) & set(lm.asked) == {"odd 7"}


@pytest.mark.parametrize(
    "change",
    [
        {"given": examples(16, start=50)},
        {"target": module(max_samples=5)},
        {"target": module(dspy.Predict("question -> answer"))},
        {"lm": model(model="scripted/other")},
    ],
)
def test_samples_from_another_setup_are_not_used(path, change):
    calibrated(checkpoint=path)
    change = {"lm": model()} | change
    calibrated(checkpoint=path, **change)
    assert len(change["lm"].asked) == 16


def test_samples_are_graded_afresh(path):
    calibrated(checkpoint=path)
    with pytest.raises(CalibrationError, match="Nor do they support any"):
        calibrated(checkpoint=path, metric=lambda *_: False)


def test_the_default_checkpoint_is_removed_on_success(tmp_path):
    calibrated()
    assert not list((tmp_path / "dspy-cache" / "sc_modules").iterdir())


def test_another_file_is_left_alone(path):
    path.write_text('{"question": "mine"}')
    with pytest.raises(ValueError, match="Name another file"):
        calibrated(checkpoint=path)
    assert path.read_text() == '{"question": "mine"}'


def test_outputs_come_back_in_their_own_types():
    class Size(enum.Enum):
        SMALL = 1

    class Order(pydantic.BaseModel):
        size: Size
        due: datetime.date

    @dataclasses.dataclass(frozen=True)
    class Bill:
        total: Decimal

    outputs = {
        "order": Order(size=Size.SMALL, due=datetime.date(2024, 1, 2)),
        "others": [Bill(Decimal("1.50")), (1, None), {2: {"x"}}, ["dict", []], float("inf")],
        "thought": dspy.Reasoning(content="Hm."),
        "inner": dspy.Prediction(answer="4"),
    }
    back = restored(json.loads(json.dumps(stored(outputs))))
    assert back == outputs
    assert list(map(type, back.values())) == list(map(type, outputs.values()))


def test_outputs_that_cannot_be_stored_are_still_graded():
    def forward(self, question):
        return dspy.Prediction(answer=self.solve(question=question).answer, handle=object())

    with pytest.warns(UserWarning, match="can't hold outputs of type object"):
        result = calibrated(target=module(program(forward, solve=chain()), fields="answer"))
    assert result.calibration.guarantee


@pytest.mark.parametrize("failures", [1, 3])
def test_a_passing_outage_is_tried_again(failures):
    errors = [dspy.lm15.RateLimitError("Busy.")] * failures
    lm = model(lambda n: errors.pop() if n == 7 and errors else says("4"))
    guarantee = calibrated(lm, examples(20, "odd")).calibration.guarantee
    assert guarantee.passed == guarantee.examples
    assert not errors


def test_a_wrong_key_is_not_tried_again():
    lm = model(lambda _: dspy.lm15.AuthError("Wrong key."))
    with pytest.raises(dspy.LMAuthError):
        calibrated(lm, examples(20, "odd"), num_threads=1)
    assert len(lm.requests) == 1
