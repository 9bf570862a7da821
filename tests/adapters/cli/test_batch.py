import json
import os
import signal
import subprocess
import sys
import time

import pytest

from sc_adapters.cli import main
from tests.support.chat_server import ChatServer, error
from tests.support.programs import chain


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("Question;Answer\nWhat is 2 + 2?;4\nAnd 2 + 3?;5\n", "utf-8-sig")
    return tmp_path


def batch(server, *arguments, file="in.csv"):
    model = ["--model", "hosted_vllm/m", "--api-base", server.url] if server else []
    return main(["batch", file, "--out", "out.jsonl", *model, *arguments])


def lines(files):
    return [json.loads(line) for line in (files / "out.jsonl").read_text().splitlines()]


def bench(capsys, *arguments):
    capsys.readouterr()
    assert main(["bench", "out.jsonl", "--methods", "fixed", "--json", "--no-html", *arguments]) == 0
    return json.loads(capsys.readouterr().out)["files"][0]


def test_a_batch_shows_progress_and_a_summary_and_then_has_nothing_to_do(server, files, capsys):
    assert batch(server) == 0
    out, err = capsys.readouterr()
    assert "2 of 2 rows answered, 0 of them flagged" in out
    assert "2/2 rows" in err
    assert f"{100 * len(server.bodies)} + " in err
    assert [(line["input_Answer"], line["answer"]) for line in lines(files)] == [("4", "4"), ("5", "4")]
    assert batch(server, "--json", "--quiet", "--max-concurrency", "2", "--no-cache") == 0
    out, err = capsys.readouterr()
    assert (json.loads(out)["resumed"], json.loads(out)["requests"], err) == (2, 0, "")
    assert batch(server, "--max-samples", "9") == 2
    assert "max_samples" in capsys.readouterr().err


def test_bench_grades_by_the_inputs_answer_and_passes_over_failed_rows(server, files, capsys):
    (files / "in.csv").write_text("problem,answer\na,4\nb,5\n,6\n")
    assert batch(server, "--column", "question=problem") == 1
    for arguments in ([], ["--gold", "answer"], ["--gold", "input_answer"]):
        table = bench(capsys, *arguments)
        assert (table["questions"], table["methods"][0]["accuracy"]["value"]) == (2, 0.5)
    assert "1 row failed" in " ".join(table["notes"])


@pytest.mark.parametrize("arguments", [[], ["--gold", "answer"]])
def test_bench_never_takes_the_models_answer_for_the_gold(server, files, capsys, arguments):
    (files / "in.csv").write_text("question\na\n")
    batch(server)
    assert main(["bench", "out.jsonl", "--no-html", *arguments]) == 2
    assert "--gold" in capsys.readouterr().err


def test_bench_names_a_blank_gold(files, capsys):
    (files / "in.csv").write_text("samples,gold\n[4],4\n[4],\n")
    assert batch(None, "--check") == 0
    assert main(["bench", "out.jsonl", "--no-html"]) == 2
    assert 'line 2: its "gold" is blank' in capsys.readouterr().err


def test_checked_samples_go_to_bench_but_a_checked_answer_is_no_gold(files, capsys):
    (files / "in.jsonl").write_text('{"samples": ["4", "4", "5"], "answer": "5"}')
    assert batch(None, "--check", file="in.jsonl") == 0
    assert bench(capsys)["methods"][0]["accuracy"]["value"] == 0
    (files / "out.jsonl").unlink()
    (files / "in.jsonl").write_text('{"rationale": "2 + 2 = 4", "answer": "4"}')
    assert batch(None, "--check", file="in.jsonl") == 0
    assert main(["bench", "out.jsonl", "--no-html"]) == 2


def test_a_signature_types_the_outputs(server, files):
    assert batch(server, "--signature", "question -> answer: int", "--prefix", "sc_") == 0
    assert (lines(files)[0]["answer"], lines(files)[0]["sc_hallucination"]) == (4, False)


def test_a_saved_program_keeps_its_prompt_and_takes_the_model_that_is_named(server, files, capsys):
    program = chain()
    program.predict.signature = program.predict.signature.with_instructions("Be brief.")
    program.set_lm(server.lm("hosted_vllm/saved"))
    program.save("state.json")
    program.save("saved", save_program=True)
    assert batch(None, "--program", "state.json") == 2
    assert "saved with hosted_vllm/saved" in capsys.readouterr().err
    assert batch(None, "--program", "saved", "--allow-pickle", "--timeout", "5") == 2
    assert "--timeout needs --model" in capsys.readouterr().err
    for given, arguments, model in [
        (server, ["state.json"], "m"),
        (server, ["saved", "--allow-pickle"], "m"),
        (None, ["saved", "--allow-pickle"], "saved"),
    ]:
        assert batch(given, "--program", *arguments) == 0
        assert (server.bodies[-1]["model"], "Be brief." in str(server.bodies[-1])) == (model, True)
        (files / "out.jsonl").unlink()


def test_a_wrong_key_is_said_and_is_in_no_file(server, files, capsys, monkeypatch):
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", "not-a-real-key")
    server.respond = lambda body: error(401, "Bad key\x1b[2J: not-a-real-key")
    assert batch(server, "--quiet") == 2
    out, err = capsys.readouterr()
    assert ("2 failed" in out, err.count("\n"), "Bad key" in err) == (True, 1, True)
    assert "not-a-real-key" not in out + err + (files / "out.jsonl").read_text()
    assert "\x1b" not in out + err


def test_a_server_that_is_down_is_named(capsys):
    with ChatServer() as closed:
        pass
    assert batch(closed) == 2
    assert f"Can't connect to {closed.url}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--column", "problem"], "question=problem"),
        (["--column", "q=Question"], "no input 'q'"),
        (["--signature", "text -> label"], "no column 'text'"),
        (["--check"], "takes no --model"),
        (["--rows-at-once", "0"], "rows_at_once"),
        (["--encoding", "nonsense"], "unknown encoding"),
        (["--program", "nowhere"], "neither"),
        (["--out", "nowhere/out.jsonl"], "folder that exists"),
        (["--out", "out.csv"], "out.jsonl"),
    ],
)
def test_bad_input_is_one_line_and_writes_nothing(server, files, capsys, arguments, named):
    assert batch(server, *arguments) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
    assert not (files / "out.jsonl").exists()


def started(files, *arguments, rows):
    """A process that has written this many rows."""
    out, command = files / "out.jsonl", ["batch", "in.csv", "--out", "out.jsonl", *arguments]
    process = subprocess.Popen(
        [sys.executable, "-m", "sc_adapters.cli", *command],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not (out.exists() and out.read_bytes().count(b"\n") >= rows):
        time.sleep(0.005)
    return process


@pytest.mark.skipif(os.name == "nt", reason="It sends POSIX signals.")
def test_after_a_kill_and_an_interrupt_each_row_is_there_once(server, files, capsys):
    (files / "in.csv").write_text("id,question\n" + "".join(f"{at:03},The same?\n" for at in range(40)))
    # DSPy's own client starts much sooner than LiteLLM.
    program = chain()
    program.set_lm(server.lm(engine="lm15"))
    program.save("saved", save_program=True)
    arguments = ["--program", "saved", "--allow-pickle", "--max-samples", "1", "--rows-at-once", "4"]
    agreeing, allowed = server.respond, 10

    def respond(body):
        if len(server.bodies) >= allowed:
            server.seconds = 600
        return agreeing(body)

    server.respond = respond
    with started(files, *arguments, rows=6) as process:
        status = batch(None, *arguments)
        process.kill()
    assert (status, "Another batch" in capsys.readouterr().err) == (2, True)
    done, allowed, server.seconds = (
        (files / "out.jsonl").read_bytes().count(b"\n"),
        len(server.bodies) + 10,
        0,
    )
    with started(files, *arguments, rows=done + 6) as process:
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert (process.returncode, "Interrupted" in said, "Traceback" in said) == (130, True, False)
    numbers = [line["sc_row"] for line in lines(files)]
    assert numbers == sorted(set(numbers))
    allowed, server.seconds = 1000, 0
    assert batch(None, *arguments, "--json") == 0
    assert json.loads(capsys.readouterr().out)["requests"] == 40 - len(numbers) > 0
    assert [line["id"] for line in lines(files)] == [f"{at:03}" for at in range(40)]
