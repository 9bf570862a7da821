import copy
import datetime
import os
import subprocess
import sys
import warnings
from pathlib import Path
from typing import Literal

import dspy
import pydantic
import pytest

from sc_modules import ByKey, SelfConsistent, StaleCalibrationWarning
from sc_modules.programs.calibration import setups
from sc_modules.testing import ScriptedLM
from tests.programs.calibration.tasks import calibrated, model, module
from tests.support.programs import ask, chain, program

pytestmark = pytest.mark.filterwarnings("ignore::sc_modules.StaleCalibrationWarning")


class Note(pydantic.BaseModel):
    day: datetime.date
    mood: Literal["good", "bad"]


def elaborate():
    """A module with much that could be described differently in another process."""
    solve = dspy.Predict(dspy.Signature("question -> answer").append("note", dspy.OutputField(), Note | None))
    note = Note(day=datetime.date(2024, 1, 2), mood="good")
    solve.demos = [dspy.Example(question="demo", answer=("a", 1.0), note=note).with_inputs("question")]
    solve.demos.append({"question": datetime.datetime(2024, 1, 2, tzinfo=datetime.UTC)})
    return module(
        program(lambda self, question: self.solve(question=question), solve=solve),
        compare=ByKey(lambda answer: answer in {"a", "b", "c"}),
    )


def setup_of(wrapper):
    with dspy.context(lm=model()):
        return setups.setup_of(wrapper.program, wrapper.options, {})


def changed(wrapper, lm=None, **inputs):
    report = ask(wrapper, lm or model(), question="easy 1", **inputs).consistency
    assert (report.guarantee is None) == bool(report.changed_since_calibration)
    return report.changed_since_calibration


def test_the_setup_is_the_same_after_loading_in_another_process(tmp_path):
    elaborate().save(tmp_path / "saved.json")
    code = f"""
from tests.programs.calibration.test_standing import elaborate, setup_of
loaded = elaborate()
loaded.load({str(tmp_path / "saved.json")!r})
print(setup_of(loaded))"""
    run = subprocess.run(
        [sys.executable, "-c", code],
        cwd=Path(__file__).parents[3],
        env=os.environ | {"PYTHONHASHSEED": "7"},
        capture_output=True,
        check=True,
        text=True,
    )
    assert run.stdout.strip() == str(setup_of(elaborate()))


@pytest.mark.parametrize(
    ("edit", "name"),
    [
        (lambda one: one.demos.append({"question": "q", "answer": "a"}), "the demos"),
        (lambda one: setattr(one, "signature", one.signature.with_instructions("Be brief.")), "the prompt"),
        (
            lambda one: setattr(one, "signature", one.signature.with_updated_fields("answer", int)),
            "the prompt",
        ),
        (lambda one: setattr(one, "lm", model(model="scripted/other")), "the model"),
        (lambda one: one.update_config(temperature=1.2), "the model"),
    ],
)
def test_a_change_to_a_predictor_ends_the_guarantee(edit, name):
    wrapper = calibrated()
    edit(wrapper.program.predict)
    assert changed(wrapper) == (name,)


def test_a_change_around_the_module_ends_the_guarantee_while_it_lasts(monkeypatch):
    wrapper = calibrated()
    assert (
        changed(wrapper, model(model="scripted/other"))
        == changed(wrapper, model(top_p=0.9))
        == ("the model",)
    )
    assert changed(wrapper, config={"temperature": 1.5}) == ("the call's overrides",)
    with dspy.context(adapter=dspy.ChatAdapter()):
        assert changed(wrapper) == ("the adapter",)
    assert changed(wrapper) == changed(wrapper, model(cache=True, rollout_id=3, num_retries=2)) == ()
    monkeypatch.setattr(setups, "_library", lambda: "a later release")
    assert changed(wrapper) == ("sc-modules' own signals or weights",)


def test_only_options_that_matter_end_the_guarantee():
    state = calibrated().dump_state()
    same, other = module(max_concurrency=3, scores="entropy"), module(max_samples=6, voter="majority")
    for wrapper in (same, other):
        wrapper.load_state(state)
    assert changed(same) == ()
    assert changed(other) == ("the option max_samples", "the option voter")


def test_an_address_counts_and_a_key_does_not():
    def setup(address, key):
        return setup_of(module(lms=[dspy.LM("hosted_vllm/m", api_base=address, api_key=key)]))

    assert setup("http://localhost:1/v1", "one") == setup("http://me:secret@localhost:1/v1/", "two")
    assert setup("http://localhost:1/v1", "one") != setup("http://localhost:2/v1", "one")


def test_a_programs_code_and_arguments_count_and_its_state_does_not():
    class Stage(dspy.Module):
        def __init__(self, hint):
            self.hint, self.calls, self.solve = hint, 0, chain()

    used = Stage("a")
    used.calls += 1
    assert setup_of(module(used)) == setup_of(module(Stage("a"))) != setup_of(module(Stage("b")))
    plain = program(lambda self, question: self.solve(question=question), solve=chain())
    urgent = program(lambda self, question: self.solve(question=f"{question} Hurry!"), solve=chain())
    assert setup_of(module(plain)) != setup_of(module(urgent))


def test_a_stale_module_warns_once_and_says_what_changed():
    wrapper, other = calibrated(), model(model="scripted/other")
    with warnings.catch_warnings(record=True, action="always") as caught:
        results = [ask(wrapper, other, question="easy 1") for _ in range(3)]
    assert [one.category for one in caught] == [StaleCalibrationWarning]
    assert "No guarantee. Changed since calibration: the model" in str(results[-1].consistency)


def test_a_stale_module_is_no_laxer_than_either_the_default_or_its_calibration():
    lax, other = calibrated(), model(model="scripted/other")
    strict = copy.deepcopy(lax)
    strict.calibration = lax.calibration.model_copy(update={"cutoff": 0.9998})
    default, by_lax, by_strict = (ask(one, other, question="easy 1") for one in (module(), lax, strict))
    assert by_lax.confidence == default.confidence < ask(lax, model(), question="easy 1").confidence
    assert (default.hallucination, by_lax.hallucination, by_strict.hallucination) == (False, False, True)
    assert by_strict.confidence < by_strict.consistency.min_confidence


def test_inside_another_wrapper_it_holds_unless_that_imposes_a_model():
    inner, seen = calibrated(), []

    def forward(self, question):
        seen.append(result := self.inner(question=question))
        return result

    for lms, changes in ((None, ()), ([model(model="scripted/other")], ("the model",))):
        ask(SelfConsistent(program(forward, inner=inner), max_samples=3, lms=lms), model(), question="easy 1")
        assert seen[-1].consistency.changed_since_calibration == changes


HINT = "Be brief."
Check = dspy.Signature("question -> answer")
SHARED = chain()


class Reads(dspy.Module):
    tone = "Be kind."

    def __init__(self):
        self.solve, self.strong, self.labels = chain(), model(), ("a", "b")
        self.calls, self.last, self.log, self.api_key = 0, "", [], "one"

    def forward(self, question):
        self.calls += 1
        self.log.append((self.last, self.api_key))
        if question in self.labels:
            return SHARED(question=dspy.Predict(Check)(question=question).answer)
        with dspy.context(lm=self.strong):
            return self.solve(question=self.worded(question))

    def worded(self, question):
        self.last = question
        return f"{question} {HINT} {self.tone}"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("strong", model(model="scripted/other")),
        ("tone", "Be curt."),
        ("labels", ("a", "c")),
        ("global HINT", "Be thorough."),
        ("global Check", Check.with_instructions("Check it.")),
        ("global SHARED", dspy.Predict("question -> answer")),
    ],
)
def test_a_change_to_what_forward_reads_ends_the_guarantee(monkeypatch, name, value):
    wrapper = calibrated(target=module(Reads()))
    wrapper.program.api_key = "two"
    assert changed(wrapper) == ()
    owner = sys.modules[__name__] if name.startswith("global") else wrapper.program
    monkeypatch.setattr(owner, name.removeprefix("global "), value)
    assert changed(wrapper) == (f"the program's {name}",)


def test_a_closed_over_value_counts_unless_forward_assigns_it():
    def made(hint, calls):
        def forward(self, question):
            nonlocal calls
            calls += 1
            return self.solve(question=question + hint)

        return setup_of(module(program(forward, solve=chain())))

    assert made("a", 0) == made("a", 5) != made("b", 0)


def test_the_arguments_of_dspys_own_modules_count():
    def best_of(n, reward=lambda *_: 1):
        return setup_of(module(dspy.BestOfN(chain(), n, reward, 1.0)))

    assert best_of(2) == best_of(2) != best_of(3)
    assert best_of(2) != best_of(2, lambda _, result: len(result.answer))


def test_a_setting_that_only_a_models_saved_state_shows_counts():
    class Quantized(ScriptedLM):
        def dump_state(self):
            return {"bits": self.bits}

    def setup(bits):
        lm = Quantized(["4"])
        lm.bits = bits
        return setup_of(module(lms=[lm]))

    assert setup(8) == setup(8) != setup(4)
