"""Each recipe, switched by the environment to a server that knows its part."""

import json
import re
import runpy
import sys
from itertools import count
from pathlib import Path

import dspy
import pytest

import sc_modules
from tests.support.chat_server import choice, completion
from tests.support.programs import SMALL_MODEL

COOKBOOK = Path(__file__).parent.parent / "cookbook"
PRINTS = {
    "branch_on_the_flag": ["France? Paris (at once", "6291? I don't know."],
    "calibrate": ["Guarantee: at most 20%"],
    "check_a_proof": ["needs a rule to hold in reverse", "proof_consistency 1.00"],
    "check_a_rag_answer": ["1889 (supported)", "Gustave Eiffel (flagged)"],
    "extract_a_record": ["total = 1240.5 (100%", "due = datetime.date(2031, 3, 3)"],
    "gate_a_payment": ["PAID 20 to 'Ann'\n  allowed", "rejected, and the result is flagged"],
    "gate_a_payment_in_langchain": ["PAID 20 to 'Ann'", "rejected"],
    "group_code_by_behaviour": ["import median", "Not flagged"],
    "optimize": ["Before: 0 demos", "With labels: 1 demos"],
    "watch_a_backtrack": ["Cut at step 1", "387 * 86 = 33282"],
    "wrap_a_program": ["Answer: 180", "Not flagged"],
    "write_a_voter": ["41: 5 votes, with a weight of 10"],
}


def fields(asked, drawn):
    if terms := re.search(r"What is (\d) \+ (\d)", asked):
        return {"reasoning": "Add them.", "answer": int(terms[1]) + int(terms[2])}
    known = {
        "train": {"reasoning": "60 * 3 = 180.", "answer": 180},
        "France": {"reasoning": "It is Paris.", "answer": "Paris"},
        "8347": {"reasoning": "A guess.", "answer": drawn},
        "387": {"reasoning": "387 * 86 = 33000.", "answer": 33000},
        "Lena": {"reasoning": "17 + 3 * 8 = 41.", "answer": 41},
        "even": {
            "proof": "Let a = 2m and b = 2n for integers m and n.\nThen a + b = 2(m + n), which is even."
        },
        "completed?": {"answer": 1889},
        "designed": {"answer": "Gustave Eiffel"},
        "Harbour": {"total": 1240.5, "currency": "EUR", "due": "2031-03-03"},
        "median": {"answer": "from statistics import median"},
    }
    return next((one for cue, one in known.items() if cue in asked), {"reasoning": "9 - 5 = 4.", "answer": 4})


def reply(body, drawn):
    last, whole = body["messages"][-1], json.dumps(body["messages"])
    if body.get("tools"):
        call = "pay", {"recipient": "Ann", "dollars": 40 + drawn % 20 if "dinner" in whole else 20}
        if '"role": "tool"' in whole:
            if len(body["tools"]) == 1:
                return choice(message={"role": "assistant", "content": "Done."})
            call = "submit", {"paid": "Sent." in whole}
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        calls = [{"id": f"call{drawn}", "type": "function", "function": function}]
        return choice(message={"role": "assistant", "tool_calls": calls}, finish_reason="tool_calls")
    values = fields(json.dumps(last), drawn)
    if "387" in whole and drawn:
        values = {"reasoning": "387 * 86 = 33282.", "answer": 33282}
    text = "\n\n".join(f"<{name}>\n{value}\n</{name}>" for name, value in values.items())
    return choice(message={"role": "assistant", "content": text})


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    def run(name, **variables):
        for variable, value in variables.items():
            monkeypatch.setenv(variable, value)
        runpy.run_path(str(COOKBOOK / f"{name}.py"), run_name="__main__")
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules["dspy.dsp.utils.settings"].main_thread_config, "lm", dspy.settings.lm)
    for variable in ("SC_MODEL", "SC_API_BASE", "SC_STRONGER_MODEL"):
        monkeypatch.delenv(variable, raising=False)
    return run


@pytest.mark.parametrize("name", sorted(script.stem for script in COOKBOOK.glob("*.py")))
def test_a_recipe_does_what_it_says_on_a_server(name, run, server):
    drawn = count()
    server.respond = lambda body: completion([reply(body, next(drawn)) for _ in range(body.get("n", 1))])
    printed = run(name, SC_MODEL="openai/gpt-4o", SC_API_BASE=server.url, OPENAI_API_KEY="none")
    assert [text for text in PRINTS[name] if text not in printed] == [], printed
    assert f"({name}.py)" in (COOKBOOK / "README.md").read_text("utf-8")


def test_with_no_server_the_in_process_model_answers(run):
    assert "due = datetime.date(" in run("extract_a_record", SC_LOCAL_MODEL=SMALL_MODEL)


def test_the_recipe_groups_code_by_its_behaviour():
    behaviour = runpy.run_path(str(COOKBOOK / "group_code_by_behaviour.py"))["behaviour"]
    library = "from statistics import median"
    by_hand = "def median(xs):\n    s = sorted(xs)\n"
    by_hand += "    h = len(s) // 2\n    return s[h] if len(s) % 2 else (s[h - 1] + s[h]) / 2"
    codes = [library, f"```python\n{by_hand}\n```", "median = max", "def (", "def )"]
    report = sc_modules.vote(codes, compare=sc_modules.ByKey(behaviour))
    assert set(report.votes[0].samples) == {0, 1}
    assert len(report.votes) == 4
