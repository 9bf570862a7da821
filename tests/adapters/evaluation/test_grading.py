import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_adapters.evaluation.maths_grading import grade_symbolic, number_in
from sc_adapters.evaluation.metrics import is_right, means, variance
from sc_adapters.evaluation.problems import Problem
from sc_adapters.evaluation.proof_grading import grade_proof
from sc_modules.core.steps.exact.solver import Answer, Solver

THEOREM = "Premises: p -> q; q -> r; p; s -> r. Prove r."
FIRST, SECOND = "Since p and p -> q, we get q.", "Since q and q -> r, we get r."
PROOF = f"{FIRST}\n{SECOND}"
RIGHT, UNFINISHED, WRONG = (True, True), (False, True), (False, False)


def symbolic(task, reference):
    return Problem(domain="symbolic", task=task, question="", reference=reference)


def numeric(reference):
    return Problem(domain="numeric", task="arithmetic", question="", reference=reference)


@pytest.mark.parametrize(
    ("task", "reference", "answers"),
    [
        (
            "factoring",
            "(x - 2)(x + 2)(2x + 3)",
            {
                "(2x+3)(x+2)(x-2)": RIGHT,
                r"$\boxed{-(2 - x) \cdot (x + 2)(3 + 2x)}$": RIGHT,
                "2x^3 + 3x^2 - 8x - 12 = (x-2)*(x+2)*(2*x+3)": RIGHT,
                "The factored form is (x - 2)(x + 2)(2x + 3).": RIGHT,
                "2x^3 + 3x^2 - 8x - 12": UNFINISHED,
                "1(2x^3 + 3x^2 - 8x - 12)": UNFINISHED,
                "(x^2 - 4)(2x + 3)": UNFINISHED,
                "(x^2 - 4)(2x + 3)(x - x + 1)": UNFINISHED,
                "x^2(2x + 3) - 4(2x + 3)": UNFINISHED,
                "2(x - 2)(x + 2)(x + 3/2)": UNFINISHED,
                "(x - 2)(x + 2)(2x - 3)": WRONG,
                "(y - 2)(y + 2)(2y + 3)": WRONG,
            },
        ),
        ("factoring", "(x + 3)^2", {"(x+3)(x+3)": RIGHT, "(x + 3)²": RIGHT, "x^2 + 6x + 9": UNFINISHED}),
        (
            "simplifying",
            "x^2 - 2x",
            {
                "-2*x + x**2": RIGHT,
                "x^2 + (-2x)": RIGHT,
                "x^2 - x - x": UNFINISHED,
                "x(x - 2)": UNFINISHED,
                "x^2 - (3x - x)": UNFINISHED,
                "x^2 - 2 * 1x": UNFINISHED,
                "x^2 + 2x": WRONG,
                "x^2 - 2x or x^2 + 2x": WRONG,
            },
        ),
        (
            "solving",
            "x = -3/2, x = 4",
            {
                "x = 4 or x = -1.5": RIGHT,
                r"x \in \{-\frac{3}{2}, 4\}": RIGHT,
                "x1 = 4, x2 = -3/2": RIGHT,
                "x = 4\nx = -3/2": RIGHT,
                "The solutions are x = 4 and x = -3/2.": RIGHT,
                "x = (5 + 11)/4, x = (5 - 11)/4": UNFINISHED,
                "x = 4": WRONG,
                "4, -3/2, 0": WRONG,
                "(x - 4)(2x + 3) = 0": WRONG,
            },
        ),
        ("solving", "x = -3, x = 3", {"x = ±3": RIGHT, "3": WRONG}),
        ("solving", "x = 6", {"6": RIGHT, "x = 24/4 = 6": RIGHT, "x = 24/4": UNFINISHED, "2x = 6": WRONG}),
        ("solving", "x = 6", {"6 = x": RIGHT, "24/4 = x": UNFINISHED, "5 = x": WRONG, "6 > x": WRONG}),
    ],
)
def test_a_symbolic_answer_needs_the_value_and_the_form(task, reference, answers):
    assert {answer: grade_symbolic(symbolic(task, reference), answer)[:2] for answer in answers} == answers


def test_a_number_is_read_but_a_calculation_is_not_done_for_the_model():
    answers = {
        "1,081": 1081,
        "23 * 47 = 1081": 1081,
        "f'(2) = -7": -7,
        "The result is 12.": 12,
        r"-\frac{14}{3}": Fraction(-14, 3),
        "23 * 47": None,
        "The result is 23*47.": None,
        "84 / 7": None,
        "12 or 13": None,
        "1/0": None,
        "": None,
    }
    assert {answer: number_in(answer) for answer in answers} == answers


@pytest.mark.parametrize(
    "proof",
    [
        PROOF,
        f"{FIRST} {SECOND} Therefore, r is true. QED",
        f"<step>{FIRST}</step><step>{SECOND}</step>",
        "1. p (premise)\n2. From p and $p \\to q$, it follows that q by modus ponens.\n3. q, q → r, so r",
        "Since p -> q and q -> r, we get p -> r.\nSince p and p implies r, r.",
        "Since q -> r, we get ~r -> ~q.\n" + FIRST + "\nSince q and not r -> not q, we get r.",
    ],
)
def test_any_valid_proof_is_valid(proof):
    assert grade_proof(THEOREM, proof, PROOF).is_valid


@pytest.mark.parametrize(
    "proof",
    [
        "",
        "r",
        "Therefore r.",
        "Since r, we get r.",
        "Since p and p -> r, we get r.",
        "Since p, p -> q and q -> r, we get r.",
        "Since p ∧ (p -> q) and q -> r, we get r.",
        "Since p and p -> q, we get r.",
        FIRST,
        f"{SECOND}\n{FIRST}",
        f"{PROOF}\nSince r and s -> r, we get s.",
        f"{FIRST}\nThe rest is clear.\n{SECOND}",
        f"{FIRST}\n" * 100 + SECOND,
        f"{PROOF}\n{' ' * 20_000}Since r, we get s.",
    ],
    ids=lambda proof: proof[:40],
)
def test_a_proof_that_restates_skips_invents_or_cant_be_read_is_not(proof):
    assert not grade_proof(THEOREM, proof, PROOF).is_valid


def test_a_step_that_z3_cant_decide_is_not_valid(monkeypatch):
    monkeypatch.setattr(Solver, "ask", lambda self, formulas: Answer(None, {}))
    grade = grade_proof(THEOREM, PROOF, PROOF)
    assert (grade.is_valid, grade.check.validity, grade.check.logical_flow) == (False, None, 0)


def test_stepwise_agreement_and_logical_flow():
    # q is sound; s isn't, and r is then drawn from s. One edge of three holds. q and r are the reference's.
    proof = f"{FIRST}\nSince q and q -> s, we get s.\nSince s and s -> r, we get r."
    grade = grade_proof(THEOREM, proof, PROOF)
    assert (grade.is_valid, grade.check.first_error) == (False, 1)
    assert (grade.check.logical_flow, grade.agreement) == pytest.approx((1 / 3, 2 * 2 / (2 + 3)))


def test_tree_similarity_is_to_the_reference():
    # {2x + 3, 2x, 2, x, 3} and {2x + 5, 2x, 2, x, 5} share three of seven.
    assert grade_symbolic(symbolic("simplifying", "2x + 3"), "5 + 2*x").similarity == pytest.approx(3 / 7)


def test_threshold_consistency_allows_one_percent_and_repeats_weigh_the_same():
    assert means(numeric("200"), [["200", "202", "203", None], [None]]) == {
        "accuracy": 1 / 8,
        "threshold_consistency": 1 / 4,
    }


def test_variance_is_between_repeats_and_a_failure_is_as_far_off_as_can_be():
    # 0.9, 1 and 1.1 have a sample variance of 0.01.
    assert variance(numeric("100"), [["90"], ["100"], ["110"]]) == pytest.approx(0.01)
    assert variance(numeric("100"), [[None], [None]]) == variance(numeric("100"), [["1"], ["9999"]]) == 0.5
    assert math.isnan(variance(numeric("100"), [["90", "110"]]))


HOSTILE = ["9^9^9^9", "(x+1)^99999999", "(" * 5000, "x = " * 300, "1" * 5000, "so " * 7000, "1e999999999"]
PIECES = [*"x()^/*-+=,±012 \n", "p", "->", "Since ", " and ", ", we get ", "¬", r"\frac", "{", "}"]


@given(st.sampled_from(HOSTILE) | st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_nonsense_is_wrong_and_raises_nothing(answer):
    tasks = {"factoring": "(x + 7)(x + 9)", "simplifying": "77x + 3", "solving": "x = 7, x = 9"}
    proving = Problem(domain="proofs", task="proving", question=THEOREM, reference=PROOF)
    for problem in (proving, numeric("77"), *(symbolic(*task) for task in tasks.items())):
        assert not is_right(problem, answer)


def test_an_answer_is_never_run(tmp_path):
    code = f"__import__('pathlib').Path('{tmp_path}/ran').touch()"
    assert not is_right(symbolic("simplifying", "x"), code)
    assert not is_right(numeric("1"), code)
    assert not list(tmp_path.iterdir())
