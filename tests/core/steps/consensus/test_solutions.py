import pytest

from sc_modules.core.steps.consensus.solutions import Solution

QUESTION = "Ivo has 40 stamps, gives away 3/4 of them, and then buys 9 a week. How many has he?"


@pytest.mark.parametrize(
    ("step", "claims"),
    [
        ("He has 40 stamps.", []),
        ("He gives away 3/4 * 40 = 30 stamps.", [(30, "written", (0.75, 40))]),
        ("Add 40 and 9 to get 49.", [(49, "inferred", (40, 9))]),
        ("That leaves 31 stamps.", [(31, "inferred", (9, 40))]),
        ("He has 173 stamps.", [(173, "asserted", ())]),
        ("In a year he buys 9 * 52 = <<9*52=468>>468.", [(52, "assumed", ()), (468, "written", (9, 52))]),
        ("He has 360, because 40 * 9 = 360.", [(360, "written", (40, 9))]),
    ],
)
def test_a_claim_is_a_new_value_with_its_derivation(step, claims):
    found = Solution(QUESTION, [step]).claims
    assert [(claim.value, claim.basis, claim.derivation.operands) for claim in found] == claims


@pytest.mark.parametrize(
    ("closing", "answer"),
    [
        ("So he has 49 stamps after 1 week.", 49),
        ("Final Answer: 50", 50),
        (r"\boxed{\frac{99}{2}}", 49.5),
        ("That is all.", 49),
        ("The answer is no.", None),
        (r"\boxed{9w + 40}", None),
    ],
)
def test_the_answer_is_the_number_announced_or_else_the_last_derived(closing, answer):
    assert Solution(QUESTION, ["40 + 9 = 49", closing]).answer == answer


def test_solutions_that_differ_in_value_can_combine_the_givens_alike():
    one, other = (
        Solution(QUESTION, [f"40 * {n} = {40 * n}", f"{40 * n} + 9 = {40 * n + 9}"]) for n in (2, 5)
    )
    assert one.links & other.links == {(9, 40, "+")}


@pytest.mark.parametrize(("step", "slips"), [("40 * 9 = 320", True), ("40 / 9 = 4.4", False)])
def test_rounding_is_no_miscalculation(step, slips):
    assert Solution(QUESTION, [step]).flaws["miscalculates"] is slips


@pytest.mark.parametrize(
    ("question", "step", "first_hedge"),
    [
        (QUESTION, "However, he cannot have so many.", 1),
        (QUESTION, "He buys them on a round trip.", None),
        (f"Ivo buys stamps instead of coins. {QUESTION}", "He buys stamps instead.", None),
    ],
)
def test_a_hedge_is_a_doubt_of_the_solutions_own(question, step, first_hedge):
    assert Solution(question, ["40 + 9 = 49", step]).first_hedge == first_hedge
