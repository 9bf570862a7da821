import json
import subprocess
import sys

import pytest

from sc_adapters.cli import main
from tests.support.recorded import recorded, row


@pytest.fixture
def samples(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return recorded(tmp_path, row("4", "4", "5"), row("5", "5", "4")).name


def test_it_prints_a_table_and_writes_its_page_again_and_again(samples, tmp_path, capsys):
    for _ in range(2):
        assert main(["bench", samples, "--methods", "fixed:3"]) == 0
    out, err = capsys.readouterr()
    assert [line.split()[:2] for line in out.splitlines()[4:6]] == [
        ["fixed:3", "50.0"],
        ["9.5-90.5", "3.0-3.0"],
    ]
    assert "Wrote bench.html" in err
    assert (tmp_path / "bench.html").read_text("utf-8").lstrip().startswith("<!doctype html>")


def test_its_json_is_versioned_and_it_needs_no_dspy(samples, tmp_path):
    code = "import sys; sys.modules['dspy'] = None; from sc_adapters.cli import console; console()"
    command = [sys.executable, "-c", code, "bench", samples, "--json", "--no-html", "--max-samples", "2"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert (printed["version"], printed["max_samples"], printed["files"][0]["questions"]) == (1, 2, 2)
    assert not (tmp_path / "bench.html").exists()


def test_it_overwrites_no_file_but_its_own_page(samples, tmp_path, capsys):
    before = (tmp_path / samples).read_bytes()
    (tmp_path / "bench.html").write_text("Mine")
    assert [main(["bench", *more]) for more in ([samples], [".", "--html", samples])] == [2, 2]
    assert "is an input" in capsys.readouterr().err
    assert ((tmp_path / "bench.html").read_text(), (tmp_path / samples).read_bytes()) == ("Mine", before)


def test_names_in_the_input_cannot_drive_the_terminal(samples, tmp_path, capsys):
    named = recorded(tmp_path, row("4"), name="a\x1b[2J.jsonl")
    columns = recorded(tmp_path, {"\x1b[2J\u202e": 1}, name="b.jsonl")
    assert [main(["bench", str(path), "--methods", "fixed"]) for path in (named, columns)] == [0, 2]
    assert "".join(capsys.readouterr()).replace("\n", "").isprintable()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["absent.jsonl"], "absent.jsonl"),
        (["--gold", "label"], 'samples.jsonl, line 1: it has no "label"'),
        (["--methods", "esc", "ESC"], "twice"),
        (["--shuffles", "0"], "shuffles"),
        (["--min-confidence", "70"], "from 0 to 1"),
        (["--html", "absent/page.html"], "a folder that exists"),
    ],
)
def test_bad_input_is_one_line_and_exits_with_2(samples, capsys, arguments, named):
    assert main(["bench", samples, *arguments]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert named in line
