import io
import json
import subprocess
import sys

import pytest

from sc_adapters.cli import main
from sc_modules import Report
from tests.support.chat_server import choice, completion, error
from tests.support.programs import SMALL_MODEL


def ask(server, *arguments, question="What is 2 + 2?"):
    return main(["ask", question, "--model", "hosted_vllm/m", "--api-base", server.url, *arguments])


def test_an_agreed_answer_is_shown_and_exits_with_0(server, capsys):
    assert ask(server) == 0
    assert "Two and two.\n\nAnswer: 4\n\nNot flagged: confidence 0." in capsys.readouterr().out


def test_the_default_program_asks_for_reasoning_and_not_for_a_plan(server):
    ask(server)
    prompt = json.dumps(server.bodies[0]["messages"])
    assert "<reasoning>" in prompt
    assert "short plan" not in prompt


def test_a_flagged_answer_exits_with_1_and_its_json_holds_the_report(server, capsys):
    server.respond = lambda body: completion([choice(i % 2) for i in range(body["n"])])
    assert ask(server, "--json", "--min-samples", "4", "--max-samples", "4") == 1
    printed = json.loads(capsys.readouterr().out)
    assert list(printed) == ["reasoning", "answer", "confidence", "hallucination", "consistency"]
    assert (printed["confidence"] < 0.5, printed["hallucination"]) == (True, True)
    assert len(Report.model_validate(printed["consistency"]).samples) == 4


def test_a_models_text_cannot_drive_the_terminal(server, capsys):
    server.respond = lambda body: completion([choice("4\x1b[2J\u202e", "a\rb\x9b")] * body["n"])
    ask(server)
    assert capsys.readouterr().out.replace("\n", "").isprintable()


def test_the_question_can_come_from_standard_input(server, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("\ufeffCafé?\r\nOui\r\n".encode())))
    assert ask(server, question="-") == 0
    assert "<question>\nCafé?\nOui\n</question>" in server.bodies[0]["messages"][-1]["content"]


def test_a_model_error_is_one_line_with_no_key(server, capsys, monkeypatch):
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", "not-a-real-key")
    server.respond = lambda body: error(401, "Bad key:\nnot-a-real-key")
    assert ask(server) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n"), "Bad key" in err, "not-a-real-key" in err) == ("", 1, True, False)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ([" "], "empty"),
        (["q", "--max-samples", "0"], "max_samples"),
        (["q", "--max-reply-tokens", "0"], "--max-reply-tokens"),
        (["q", "--api-base", "http://127.0.0.1:1"], "needs --model"),
        (["q", "--model", "hosted_vllm/m", "--api-base", "localhost:8000"], "http://"),
        (["q", "--model", "nonsense"], "provider"),
    ],
)
def test_bad_input_is_one_line_and_exits_with_2(capsys, arguments, named):
    assert main(["ask", *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line


def test_the_in_process_model_answers_from_a_shell():
    command = [
        "ask",
        "What is the capital of France?",
        "--local-model",
        SMALL_MODEL,
        "--max-samples",
        "6",
        "--json",
    ]
    done = subprocess.run([sys.executable, "-m", "sc_adapters.cli", *command], capture_output=True, text=True)
    printed = json.loads(done.stdout)
    assert printed["answer"]
    assert done.returncode == printed["hallucination"]
