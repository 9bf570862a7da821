import pickle
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sc_modules.core.steps.exact import EXACT_VERIFIERS
from sc_modules.core.steps.exact.calculations import calculations
from tests.core.steps.exact.verdicts import finding, verdict

REPEATED = [
    "1+",
    "(",
    ")",
    "$",
    "1 = ",
    "1+1=3=",
    r"\frac{",
    "x ",
    " ",
    "9",
    "1,",
    "a",
    "if ",
    "\n",
    "<<",
    "«",
    "¬",
    "-",
]
REPEATED += [
    r"\(",
    r"\text{",
    "1 is ",
    "x^2 = 2x ⇒ ",
    r"\begin{array}",
    "**",
    "so ",
    "1.",
    "word ",
    "2*3=7. ",
    "≡",
    "`",
]
HUGE = [
    "9^9^9^9 = 1",
    "1000000! = 2",
    f"{'9' * 5000} + 1 = 2",
    "2^39000 + 1 = 3",
    "Expanding, (x + 1)^999999 = x + 1",
    r"$\frac{d}{dx} (2x)^{999999999} = x$",
    r"$\frac{d}{dx} e^{e^{e^{e^{x}}}} = x$",
    r"$\sum_{k=1}^{99999999999} k = 1$",
    r"$\int_0^{10^{400}} x dx = 1$",
    "x^999999 > 2 ⇒ x > 3",
    "((((x^4)^4)^4)^4)^4 > 2 ⇒ x > 3",
]
PIECES = [
    r"1",
    r"0",
    r"2.5",
    r"x",
    r"y",
    r"i",
    r"+",
    r"-",
    r"*",
    r"/",
    r"^",
    r"=",
    r"≈",
    r"<",
    r"⇒",
    r"(",
    r")",
    r"{",
    r"}",
    r"$",
    r"%",
    r"!",
    r"|",
    r",",
    r".",
    r"\frac",
    r"\sqrt",
    r"\int",
    r"\sum",
    r"_",
    r"dx",
    r"hours",
    r"of",
    r"is",
    r"so",
    r"<<",
    r">>",
    r"¬",
    r"→",
    r"≡",
]


@pytest.mark.parametrize(
    "text", [piece * (20_000 // len(piece)) + " = 1" for piece in REPEATED] + HUGE, ids=lambda t: t[:12]
)
def test_hostile_text_is_checked_quickly(text):
    started = time.thread_time()
    finding(text, question=text)
    finding(text, question="Every cat is shy. Tom is a cat. Is Tom shy?")
    calculations(text)
    assert time.thread_time() - started < 3


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14), st.sampled_from(["", " "]))
def test_any_text_gives_a_finding_or_none(pieces, gap):
    text = gap.join(pieces)
    assert verdict(text, text, question=text) in ("verified", "refuted", None)
    calculations(text)


def test_threads_agree_with_one_another():
    def judged(n):
        return [
            verdict(rf"$\sqrt{{{4 * n * n}}} = {2 * n}$"),
            verdict(f"-{n}x > {n} ⇒ x > -1"),
            verdict(rf"$\frac{{d}}{{dx}} \sin({n}x) = {n}\cos({n}x)$"),
        ]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(judged, range(2, 14))) == [["verified", "refuted", "verified"]] * 12


def test_the_verifiers_survive_pickling():
    assert pickle.loads(pickle.dumps(EXACT_VERIFIERS)) == EXACT_VERIFIERS


def test_arithmetic_loads_neither_sympy_nor_z3():
    script = (
        "import sys; from sc_modules.core.steps.exact import EXACT_VERIFIERS as all;"
        "[one.verify('', ['3 * 4 = 12', '2x = 8, so x = 4']) for one in all];"
        "sys.exit('z3' in sys.modules or 'sympy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
