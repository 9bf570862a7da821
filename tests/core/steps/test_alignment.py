from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.steps.alignment import aligned, similarity

QUESTION = "Ann has 3 bags of 4 pears and eats 2. How many are left?"
STEPS = ["Let's think step by step.", "The bags are all full.", "She has 3 * 4 = 12 pears.", "12 - 2 = 10."]
RATIONALES = st.lists(st.sampled_from([*STEPS, "The bags are not full.", "3 + 4 = 7.", "So x > y.", ""]))


def test_quantities_align_by_value_prose_by_meaning_and_filler_not_at_all():
    other = ["Three bags of four make 4 * 3 = 12.", "So every bag is full.", "12 + 2 = 14."]
    assert aligned(QUESTION, STEPS, other) == [None, True, True, False]


def test_similarity_is_the_mean_of_the_two_shares_of_claims_matched():
    assert similarity(QUESTION, STEPS, STEPS[2:3]) == (1 / 3 + 1) / 2


def test_shared_filler_is_no_similarity():
    assert similarity("", [STEPS[0], "Cats purr."], [STEPS[0], "Dogs bark."]) == 0


@given(RATIONALES, RATIONALES)
def test_similarity_is_symmetric_bounded_and_1_for_identical_rationales(a, b):
    assert 0 <= similarity(QUESTION, a, b) == similarity(QUESTION, b, a) <= 1
    assert similarity(QUESTION, a, tuple(a)) == 1
