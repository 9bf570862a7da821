import json

import pytest

from sc_adapters.cli.main import main


@pytest.fixture(autouse=True)
def in_a_folder_without_the_semantic_extra(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for module in ("catalogue", "evidence.loading"):
        monkeypatch.setattr(f"sc_modules.{module}.is_installed", lambda: False)


def test_it_prints_markdown_resumes_for_free_and_reports_with_no_model(server, capsys, tmp_path, monkeypatch):
    monkeypatch.setenv("HOSTED_VLLM_API_KEY", "sk-secret")
    command = ["evaluate", "out.jsonl", "--model", "hosted_vllm/m", "--api-base", server.url]
    command += ["--questions", "3", "--repeats", "2", "--samples", "3"]
    assert main(command) == 0
    printed, sent = capsys.readouterr().out, len(server.bodies)
    assert printed.startswith("`hosted_vllm/m`: 3 questions (proofs 1, symbolic 1, numeric 1)")
    assert printed.count("| Full method ") == 2
    assert "sk-secret" not in (tmp_path / "out.jsonl").read_text()

    assert main(command) == main(["evaluate", "out.jsonl", "--report"]) == 0
    assert (capsys.readouterr().out, len(server.bodies)) == (2 * printed, sent)

    assert main(["evaluate", "out.jsonl", "--report", "--json"]) == 0
    # The server always says "4".
    assert json.loads(capsys.readouterr().out)["methods"]["Full method"]["accuracy"]["value"] == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["gone.jsonl", "--report"], "There is no file gone.jsonl"),
        (["out.jsonl", "--report", "--level", "hard"], "--report takes"),
        (["out.jsonl", "--model", "hosted_vllm/m", "--level", "brutal"], "'easy', 'medium' or 'hard'"),
        (["no/folder.jsonl", "--model", "hosted_vllm/m"], "no/folder.jsonl"),
    ],
)
def test_a_mistake_gets_one_line(arguments, cause, capsys):
    assert main(["evaluate", *arguments]) == 2
    assert cause in capsys.readouterr().err
