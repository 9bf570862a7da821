import re
from itertools import count

import dspy
import pytest

from sc_modules import (
    CalibrationError,
    Decision,
    SelfConsistent,
    StaleCalibrationWarning,
    ToolCall,
    ToolGate,
    ToolRule,
    UnsupportedProgramError,
    calibrate,
    tool_thresholds,
)
from sc_modules.core.gating.support import call_confidence
from sc_modules.testing import ScriptedLM, calling
from tests.support.agents import Bank, pay, prompt_of, search, submit, turn_of
from tests.support.programs import ask, program

EXAMPLES = [dspy.Example(question=f"bill {n}", amount=n).with_inputs("question") for n in range(14)]
OPTIONS = {"risk": 0.3, "progress": False, "num_threads": 1}


def model(error=0):
    """Pays the bill, except that one sample in four of an odd bill's doesn't."""
    drawn = count()

    def reply(request):
        bill, turn = int(re.findall(r"bill (\d+)", prompt_of(request))[0]), turn_of(request)
        amount = -1 if bill % 2 and next(drawn) % 4 == 0 else bill + error
        return calling(search() if turn == 0 else pay(amount) if turn == 1 else submit())

    return ScriptedLM(reply, batches=True, native_tools=True)


def is_right(example, prediction):
    return prediction.tool == "pay" and prediction.arguments["amount"] == example.amount


def gate(bank):
    return ToolGate(bank.agent(), tools={"search": ToolRule(read_only=True)}, max_samples=8)


def test_calibrating_runs_no_payment_and_gives_a_threshold_that_is_saved(tmp_path):
    bank, lm = Bank(), model()
    with dspy.context(lm=lm):
        calibrated = calibrate(gate(bank), EXAMPLES, is_right, **OPTIONS)
    assert (bank.paid, len(bank.searched)) == ([], len(EXAMPLES))
    ask(gate(bank), lm, question="bill 99")
    assert bank.paid == []

    program(None, gate=calibrated).save(tmp_path / "whole.json")
    (whole := program(None, gate=gate(bank))).load(tmp_path / "whole.json")
    calibrated.save(tmp_path / "gate.json")
    (loaded := gate(bank)).load(tmp_path / "gate.json")
    assert whole.gate.calibration == loaded.calibration == calibrated.calibration
    payment = ask(loaded, lm, question="bill 99").decisions[1]
    assert (bank.paid, payment.votes, payment.guarantee.risk) == ([("Ann", 99)], 6, 0.3)

    loaded.program.tools["pay"].desc = "Send all the money."
    with pytest.warns(StaleCalibrationWarning, match="the tools"):
        payment = ask(loaded, lm, question="bill 99").decisions[1]
    assert (payment.outcome, payment.guarantee) == ("blocked", None)


def test_a_tool_whose_unanimous_calls_are_wrong_never_runs_unapproved():
    bank, lm = Bank(), model(error=1)
    with dspy.context(lm=lm), pytest.raises(CalibrationError, match=r"pay \(8 of 8 wrong\)") as raised:
        calibrate(gate(bank), EXAMPLES[:8], is_right, **OPTIONS)
    assert ask(raised.value.module, lm, question="bill 98").hallucination
    assert bank.paid == []


def test_a_wrapped_agent_is_not_calibrated_by_running_its_tools():
    with pytest.raises(UnsupportedProgramError, match=r"ToolGate\(agent\)"):
        calibrate(SelfConsistent(Bank().agent()), EXAMPLES, is_right, **OPTIONS)


def test_the_threshold_stops_where_the_errors_start():
    def graded(tool, votes, right, wrong):
        confidence = call_confidence(votes, 8 - votes)
        fields = {"outcome": "blocked", "min_confidence": 1, "flagged": True, "samples": 8}
        decision = Decision(call=ToolCall(name=tool), confidence=confidence, **fields)
        return [(decision, True)] * right + [(decision, False)] * wrong

    # 0.95 ^ 45 is just under 0.1, and 0.95 ^ 44 is over it.
    calls = [
        *graded("pay", 8, 45, 0),
        *graded("pay", 7, 20, 0),
        *graded("pay", 6, 9, 9),
        *graded("rm", 8, 44, 0),
    ]
    thresholds = tool_thresholds(calls)
    assert thresholds["pay"].min_confidence == pytest.approx(5.6 / 7.6, abs=1e-5)
    assert (thresholds["pay"].guarantee.passed, thresholds["rm"].min_confidence) == (65, 1)


def test_calibrating_stops_before_a_tool_that_the_program_calls_itself():
    def forward(self, question):
        return self.tool(to="Ann", amount=int(self.read(question=question).answer))

    bank = Bank()
    whole = program(forward, read=dspy.Predict("question -> answer"), tool=dspy.Tool(bank.pay))
    with (
        dspy.context(lm=ScriptedLM([{"answer": "-1"}])),
        pytest.raises(CalibrationError, match="8 of 8 wrong"),
    ):
        calibrate(ToolGate(whole), EXAMPLES[:8], is_right, **OPTIONS)
    assert bank.paid == []
