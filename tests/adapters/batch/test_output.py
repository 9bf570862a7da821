import json
import random
from pathlib import Path

import dspy
import pytest

from sc_adapters.batch import Recorded
from sc_adapters.batch.output import Output
from sc_modules import SelfConsistent
from sc_modules.sampling.routed_lm import RoutedLM
from tests.support.programs import answering, chain, exactly


def test_a_file_cut_at_any_byte_resumes_with_each_row_once(folder):
    folder.write("samples\n" + "[4]\n" * 4).run(program=Recorded())
    whole = folder.out.read_bytes()
    lines, draws = whole.splitlines(keepends=True), random.Random(0)
    ends = [0, 1, 5, *(len(lines[0]) + step for step in (-2, -1, 0, 1)), len(whole) - 1]
    for end in [*ends, *draws.sample(range(len(whole)), 20)]:
        folder.out.write_bytes(b"".join(draws.sample(lines, 4))[:end])
        assert folder.run(program=Recorded()).resumed == (end + 1) // len(lines[0])
        assert folder.out.read_bytes() == whole


def test_a_kill_while_sorting_leaves_the_retry_to_replace_its_failure(folder, monkeypatch):
    folder.questions(2).run(answering("4", *[ValueError("No")] * 9), exactly(1), rows_at_once=1)
    with monkeypatch.context() as patched:
        patched.setattr(Path, "replace", lambda *paths: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            folder.run(program=exactly(1))
    assert folder.column("sc_row") == [1, 2, 2]
    folder.out.chmod(0o600)
    folder.run(lm := answering("5"), exactly(1))
    assert (folder.column("answer"), lm.requests, folder.out.stat().st_mode & 0o777) == (
        ["4", "4"],
        [],
        0o600,
    )
    assert not list(folder.path.glob("*.sorted"))


def test_an_editors_byte_order_mark_doesnt_end_up_in_the_middle(folder):
    folder.questions(2).run()
    folder.out.write_text(json.dumps(folder.lines[1]), "utf-8-sig")
    assert (folder.run().resumed, folder.column("sc_row")) == (1, [1, 2])


def with_demo():
    program = chain()
    program.predict.demos = [dspy.Example(question="1 + 1?", reasoning="Add.", answer="2")]
    return program


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"lm": answering("4", model="other/model")}, "model"),
        ({"lm": answering("4", max_tokens=50)}, "model"),
        ({"program": SelfConsistent(chain(), min_confidence=0.8)}, "min_confidence"),
        ({"program": SelfConsistent(chain(), backtrack=False)}, "backtrack"),
        ({"program": SelfConsistent(chain(), prefix="sc_")}, "prefix"),
        ({"program": with_demo()}, "program"),
        ({"columns": {"question": "other"}}, "input"),
    ],
)
def test_other_settings_are_refused_by_name_and_nothing_is_touched(folder, change, named):
    folder.write("question,other\na,b\n").run()
    folder.out.write_bytes(before := folder.out.read_bytes() + b'{"sc_r')
    with pytest.raises(ValueError, match=rf"differs in: {named}\."):
        folder.run(**change)
    assert folder.out.read_bytes() == before


@pytest.mark.parametrize("content", ["question\nq2.\nq1.\n", "question\nq1.\n", "question\nq1.\nq2.\nq3.\n"])
def test_other_input_is_refused(folder, content):
    folder.questions(2).run()
    with pytest.raises(ValueError, match="differs in: input"):
        folder.write(content).run()


def test_concurrency_keys_timeouts_and_replicas_may_change(folder, server):
    folder.questions(1).run(server.lm())
    replicas = RoutedLM("hosted_vllm/m", [server.url, f"{server.url}/second"], api_key="other", timeout=9)
    summary = folder.run(replicas, SelfConsistent(chain(), max_concurrency=3), rows_at_once=2)
    assert (summary.resumed, summary.requests) == (1, 0)
    assert "another address" in str(summary)
    assert "another address" not in str(folder.run(server.lm(num_retries=9, cache=True)))


def test_a_setting_that_failed_every_row_can_be_put_right(folder):
    assert folder.questions(2).run(answering("4", max_tokens=1)).failed == 2
    assert folder.questions(1).run().answered == len(folder.lines) == 1


@pytest.mark.parametrize(
    "content", [b"My notes", b'{"question": "q"}\n', b"\n\xff\x00\n", b'{"sc_row": 1}\n']
)
def test_a_file_that_isnt_a_batchs_is_left_alone(folder, content):
    folder.out.write_bytes(content)
    with pytest.raises(ValueError, match="isn't the output of a batch"):
        folder.questions(1).run()
    assert folder.out.read_bytes() == content


def test_the_input_is_never_the_output(folder):
    folder.write('{"question": "q"}', "in.jsonl").out.symlink_to(folder.file)
    with pytest.raises(ValueError, match="is the input"):
        folder.run()


def test_a_damaged_line_or_a_later_format_is_named(folder):
    folder.questions(1).run()
    line = folder.lines[0]
    folder.out.write_text(f"{json.dumps(line)}\nrubbish\n")
    with pytest.raises(ValueError, match=r"Line 2 .* is damaged"):
        folder.run()
    folder.out.write_text(json.dumps(line | {"sc_batch": {"version": 2}}))
    with pytest.raises(ValueError, match="Upgrade"):
        folder.run()


def test_two_batches_cannot_share_an_output_under_any_name(folder):
    (link := folder.path / "link.jsonl").symlink_to(folder.out)
    with Output(link, folder.questions(1).file), pytest.raises(ValueError, match="Another batch"):
        folder.run()
    assert folder.run().answered == 1
