import re
import runpy
import subprocess
import sys
from pathlib import Path

import dspy
import pytest

import sc_modules
from tests.support.programs import answering

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "cookbook" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def imported_by(statement):
    code = f"import sys; {statement}; print(*sys.modules)"
    return set(
        subprocess.run(
            [sys.executable, "-c", code], capture_output=True, check=True, text=True
        ).stdout.split()
    )


def test_heavy_things_load_late():
    assert not imported_by("from sc_modules import *; import sc_adapters.local") & {
        "torch",
        "litellm",
        "sympy",
        "scipy",
    }


def test_the_core_and_the_command_lines_help_load_no_dspy():
    assert "dspy" not in imported_by(
        "import sc_adapters.cli; from sc_modules import vote; vote([1], scores='entropy')"
    )


def test_every_exported_name_exists():
    assert all(getattr(sc_modules, name).__name__ == name for name in sc_modules.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_examples_run(page, server, tmp_path, monkeypatch):
    """Against a stand-in for each model, since the real ones are tested in tests/real."""
    text = page.read_text("utf-8")
    code = "\n".join(re.findall(r"```python\n(.*?)```", text, re.DOTALL))
    script = tmp_path / "example.py"
    script.write_text(re.sub(r"http://localhost:\d+/v1", server.url, code), "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sc_adapters.local.LocalLM", lambda *args, **options: answering("4"))
    monkeypatch.setitem(sys.modules["dspy.dsp.utils.settings"].main_thread_config, "lm", dspy.settings.lm)
    runpy.run_path(str(script), run_name="__main__")
    for link in re.findall(r"\]\((?!http)([^)#]+)", text):
        assert (page.parent / link).exists()
