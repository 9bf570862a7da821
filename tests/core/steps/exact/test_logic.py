import pytest

from tests.core.steps.exact.verdicts import finding, verdict

RAIN = "If it rains, then the ground is wet. "
GLORPS = "Every glorp is a fendle. Fendles are shiny. No fendle is cold. Each brim is shiny. Max is a glorp. "
AGES = "Ann is older than Bo. Cy is younger than Bo. Who is the oldest?"


@pytest.mark.parametrize(
    ("question", "steps", "expected"),
    [
        ("", ["-2x > 6", "Dividing both sides by -2, x < -3."], "verified"),
        ("", ["-2x > 6", "Dividing both sides by -2, x > -3."], "refuted"),
        ("Solve 5 - 3x ≤ 11.", ["Subtracting 5 from both sides, -3x ≤ 6."], "verified"),
        ("Solve 5 - 3x ≤ 11.", ["Subtracting 5 from both sides, -3x ≤ 6.", "So x ≤ -2."], "refuted"),
        ("", [r"$1 < 2x + 3 \le 9 \implies -1 < x \le 3$"], "verified"),
        ("", [r"$1 < 2x + 3 \le 9 \implies 2 < x \le 6$"], "refuted"),
        ("", [r"$|x - 1| < 2 \implies -1 < x < 3$"], "verified"),
        ("", ["a + 2b < 3b", "Subtracting 2b from both sides gives a < b."], "verified"),
        ("", ["a + 2b < 3b", "Subtracting 2b from both sides gives a > b."], "refuted"),
        ("Solve x^2 > 4.", ["This implies x > 2."], "refuted"),
        ("Solve x^2 > 4.", ["This implies x > 2 or x < -2."], None),
        ("A square has side x.", ["x^2 > 4 ⇒ x > 2"], None),
        ("How many vans?", ["2n > 5 ⇒ n ≥ 3"], None),
        ("Let x > 10.", ["2x > 6 ⇒ x > 8"], None),
        ("", ["We need both:\n2x + 1 > 0\n3 - x > 0"], None),
        ("How many?", ["2n ≤ 10, so n ≥ 1"], None),
        ("", ["2x > 6", "In the other case, x < 1."], None),
    ],
)
def test_an_inequality_must_follow_from_the_one_before(question, steps, expected):
    assert verdict(*steps, question=question) == expected


def test_a_refuted_inequality_comes_with_a_counterexample():
    reason = finding("-2x > 6", "Dividing both sides by -2, x > -3.").reason
    claim, _, example = reason.partition(": try x = ")
    assert claim == "x > -3 doesn't follow from -2x > 6"
    assert int(example) < -3


@pytest.mark.parametrize(
    ("question", "step", "expected"),
    [
        (RAIN + "It rains. What follows?", "So the ground is wet.", "verified"),
        (RAIN + "It rains. What follows?", "So the ground is not wet.", "refuted"),
        (RAIN + "The ground is not wet. Did it rain?", "Therefore, it did not rain.", "verified"),
        (RAIN + "The ground is wet. Did it rain?", "Therefore, it rained.", "refuted"),
        (RAIN + "It does not rain. Is it wet?", "Thus the ground isn't wet.", "refuted"),
        (RAIN + "The ground is wet. Did it rain?", "So it may have rained.", None),
        (RAIN + "The ground is wet. Did it rain?", "We cannot conclude that it rained.", None),
        (RAIN + "The ground is wet. Did it rain?", "This does not mean that it rained.", None),
        (RAIN + "The ground is wet. Did it rain?", "It's not right to conclude that it rained.", None),
        (RAIN + "The ground is wet. Only rain wets it. Did it rain?", "So it rained.", None),
        (RAIN + "The ground is wet. It is pouring. Did it rain?", "So it rained.", None),
        (RAIN + "The ground is not wet. Well?", "Suppose it rains. So the ground is wet.", None),
        (GLORPS + "Is Max shiny?", "Since Max is a fendle, Max is shiny.", "verified"),
        (GLORPS + "Is Max cold?", "Therefore, Max is not cold.", "verified"),
        (GLORPS + "True or false? Max is cold.", "Therefore, Max is cold.", "refuted"),
        (GLORPS + "Is it so?", "So Max is not shiny. The statement is false.", "refuted"),
        (GLORPS + "Is Max a brim?", "Max is shiny, so Max is a brim.", "refuted"),
        (GLORPS + "Are glorps shiny?", "Hence all glorps are shiny.", "verified"),
        (GLORPS + "Is Max happy?", "So Max is happy.", None),
        ("All dogs are mammals. Is a whale a mammal?", "So the whale is a mammal.", None),
        ("All men are mortal. Socrates is a man. Well?", "Therefore Socrates is mortal.", "verified"),
        ("Every cat is shy. No cat is shy. Tom is a cat. Well?", "So Tom is shy.", None),
        (AGES, "So Ann is older than Cy.", "verified"),
        (AGES, "So Cy is older than Ann.", "refuted"),
        ("Given p → q and ¬q, what follows?", "By modus tollens, ¬p.", "verified"),
        ("Given p -> q and q, what follows?", "Therefore p.", "refuted"),
        ("", "By De Morgan, ¬(p ∧ q) ≡ ¬p \u2228 ¬q.", "verified"),
        ("", r"By De Morgan, $\neg(p \land q) \equiv \neg p \land \neg q$.", "refuted"),
        ("", "p → q is equivalent to q → p.", "refuted"),
        ("", "p → q is not equivalent to q → p.", None),
        ("", "Is it so that p → q ≡ q → p?", None),
        ("", "Let r ≡ p ∧ q.", None),
    ],
)
def test_a_conclusion_must_follow_from_the_premises(question, step, expected):
    assert verdict(step, question=question) == expected


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("Since q and q -> r, we get r.", "verified"),
        ("Since r, we get r.", None),
        ("Since p and p -> s, we get r.", None),
        ("Since ¬p, we get r.", None),
    ],
)
def test_a_true_conclusion_with_a_bad_reason_is_not_verified(step, expected):
    assert verdict(step, question="Premises: p -> q; q -> r; s -> r; p. Prove r.") == expected
