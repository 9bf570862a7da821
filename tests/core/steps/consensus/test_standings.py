import random
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sc_modules.core.steps.consensus import matches, standings
from sc_modules.core.steps.verifier import Finding

QUESTION = (
    "Noor sells 14 jars of honey at $5 each and 20 candles at $3 each. "
    "She pays $45 for her stall. How much does she keep?"
)
RIGHT = [
    "The honey brings in 14 * 5 = 70 dollars.",
    "The candles bring in 20 * 3 = 60 dollars.",
    "The total earned is 70 + 60 = 130 dollars.",
    "After the stall she keeps 130 - 45 = 85 dollars.",
    "The answer is 85.",
]
REORDERED = [
    "Candles: 3 x 20 = 60. Honey: 5 x 14 = 70.",
    "Total earned: 60 + 70 = 130.",
    r"She keeps $130 - 45 = \boxed{85}$.",
]
IN_WORDS = [
    "Multiply 14 jars by $5 to get $70 for honey.",
    "Multiply 20 candles by $3 to get $60.",
    "Together she has earned $130.",
    "Taking away the $45 leaves her $85.",
]
ANOTHER_ROUTE = [
    "The honey brings in 14 * 5 = 70 dollars.",
    "That pays for the stall with 70 - 45 = 25 dollars over.",
    "With the candles she keeps 25 + 20 * 3 = 85 dollars.",
]
AGREEING = [RIGHT, REORDERED, IN_WORDS]
WRONG_AT = {
    0: [
        "The honey brings in 14 * 3 = 42 dollars.",
        RIGHT[1],
        "The total earned is 42 + 60 = 102 dollars.",
        "After the stall she keeps 102 - 45 = 57 dollars.",
    ],
    1: [
        RIGHT[0],
        "The candles bring in 20 + 3 = 23 dollars.",
        "The total earned is 70 + 23 = 93 dollars.",
        "After the stall she keeps 93 - 45 = 48 dollars.",
    ],
    2: [*RIGHT[:2], "The total earned is 70 - 60 = 10 dollars.", "She keeps 10 - 45 = -35 dollars."],
    3: [*RIGHT[:3], "After the stall she keeps 130 + 45 = 175 dollars.", "The answer is 175."],
}
WORDY = (
    "Let us think carefully about what the question tells us, since Noor sells 2 kinds of goods, and so we "
    "must work out what each kind brings in before we can do anything else. "
)


def disputed(steps, others, question=QUESTION, findings=()):
    found = enumerate(standings(question, steps, others, findings))
    return {at: one.finding.reason for at, one in found if one.finding and one.finding.verdict == "disputed"}


@pytest.mark.parametrize("at", WRONG_AT)
@pytest.mark.parametrize("others", [AGREEING, AGREEING[:2], AGREEING * 5, [*AGREEING, ANOTHER_ROUTE]])
def test_the_step_that_leaves_agreeing_siblings_is_disputed(at, others):
    assert list(disputed(WRONG_AT[at], others)) == [at]


@pytest.mark.parametrize("at", [1, 2, 3])
def test_a_wordy_step_that_all_agree_with_takes_no_blame(at):
    assert list(disputed([WORDY + RIGHT[0], *WRONG_AT[at][1:]], AGREEING)) == [at]
    assert list(disputed([WORDY, *WRONG_AT[at]], AGREEING)) == [at + 1]


def test_the_reason_names_the_quantity_and_what_the_others_get():
    assert disputed(WRONG_AT[2], AGREEING) == {
        2: "It gets 10 for the total earned; 3 of 3 others get 130, and none gets 10"
    }


def test_a_stage_that_the_others_skip_is_not_the_error():
    steps = [*ANOTHER_ROUTE[:2], "The candles bring in 20 * 5 = 100 dollars.", "She keeps 25 + 100 = 125."]
    assert list(disputed(steps, [*AGREEING, ANOTHER_ROUTE])) == [2]


def test_a_solution_that_stops_early_is_disputed_at_its_end():
    ((at, reason),) = disputed([*RIGHT[:3], "So she keeps $130."], AGREEING).items()
    assert at >= 2
    assert "3 of 3 others end at 85" in reason


def test_nothing_is_disputed_without_siblings():
    assert standings(QUESTION, WRONG_AT[0], []) == [(0, None)] * 4


@pytest.mark.parametrize("wrong", WRONG_AT.values())
def test_one_dissenter_disputes_nothing_in_two_that_agree(wrong):
    assert not disputed(RIGHT, [REORDERED, wrong])


def test_another_route_to_the_same_answer_is_no_error():
    assert not disputed(ANOTHER_ROUTE, [*AGREEING, WRONG_AT[0]])


def test_siblings_that_are_wrong_in_different_ways_dispute_nothing_that_one_confirms():
    assert not disputed(RIGHT, [*WRONG_AT.values(), REORDERED])


def test_a_shared_step_is_supported_even_in_a_wrong_solution():
    first = standings(QUESTION, WRONG_AT[3], AGREEING)[0]
    assert first.finding == ("supported", "It gets 70 dollars, and so do 3 of 3 others")


def test_doubt_is_a_chance_that_gathers_on_the_wrong_step():
    assert sum(one.doubt for one in standings(QUESTION, RIGHT, AGREEING)) < 0.1
    assert standings(QUESTION, WRONG_AT[1], AGREEING)[1].doubt > 0.5


def test_a_refutation_leaves_nothing_after_it_to_dispute():
    steps = ["The honey brings in 14 * 5 = 80 dollars.", RIGHT[1], "She keeps 80 + 60 - 45 = 95 dollars."]
    assert not disputed(steps, AGREEING, findings=[Finding("refuted", "14 * 5 is 70"), None, None])


@pytest.mark.parametrize(
    ("question", "rationales"),
    [
        (
            "Is a tower built in 1887 older than a bridge built in 1932?",
            [
                ["By 2020 the tower was 2020 - 1887 = 133 years old.", "At 133, it is the older."],
                ["The gap is 1932 - 1887 = 45 years.", "The tower is older by 45 years."],
                ["1932 - 1887 = 45.", "So yes, by 45 years."],
            ],
        ),
        (
            "What river runs through the city?",
            [
                ["The city was founded in 1703.", "Its river is the Neva, 74 km long."],
                ["It has 5 million people.", "The Neva is crossed by 342 bridges."],
                ["It lies on the Neva, with 342 bridges."],
            ],
        ),
        (
            "Expand (x + 1)(x + 3).",
            [
                ["1 * 3 = 3", r"\boxed{x^2 + 4x + 3}"],
                ["1 + 3 = 4", r"\boxed{3 + 4x + x^2}"],
                ["1 + 3 = 4", r"\boxed{3 + 4x + x^2}"],
            ],
        ),
        (
            "What is 3 divided by 2?",
            [[r"\boxed{\frac{3}{2}}"], ["3 / 2 = 1.5", "The answer is 1.5"], ["The answer is 1.5"]],
        ),
        (
            "What is 3 divided by 2?",
            [["The answer is 3/2."], ["3 / 2 = 1.5", "The answer is 1.5"], ["The answer is 1.5"]],
        ),
        (
            "What is the chance of one of 4 equal outcomes?",
            [["The answer is 25%."], ["1 / 4 = 0.25", "The answer is 0.25"], ["The answer is 1/4"]],
        ),
        (
            "Of 9 red and 30 blue pens, 2 red and 9 blue run dry. How many red ones work?",
            [["9 - 2 = 7", "30 - 9 = 21", "Answer: 7 red and 21 blue"], ["9 - 2 = 7"], ["9 - 2 = 7"]],
        ),
        (
            "How much is each third of $100?",
            [["100 / 3 = 33.3"], ["100 / 3 = 33.333"], ["Each is 100 / 3 = $33.33"]],
        ),
    ],
)
def test_incidental_numbers_and_notation_raise_no_alarm(question, rationales):
    assert not disputed(rationales[0], rationales[1:], question)


def test_steps_match_by_claim_and_not_by_position_or_wording():
    assert matches(QUESTION, RIGHT, REORDERED) == [True, True, True, True, None]
    assert matches(QUESTION, RIGHT, IN_WORDS) == [True, True, True, True, None]
    assert matches(QUESTION, RIGHT, WRONG_AT[1]) == [True, False, False, False, None]


def test_the_same_value_for_another_quantity_is_no_match():
    other = ["Her weekly travel costs 45 + 15 = 60 euros.", "The answer is 7."]
    assert matches(QUESTION, RIGHT, other)[1] is False


def test_numbers_cited_in_prose_are_left_to_be_matched_as_prose():
    assert matches("Who built it?", ["It opened in 1889.", "Eiffel did."], ["Eiffel did."]) == [None, None]


def test_time_grows_about_linearly_with_length():
    def seconds(length):
        draws = random.Random(length)
        traces = [
            [f"Adding 5 gives {(n := draws.randrange(10**6))} + 5 = {n + 5} jars." for _ in range(length)]
            for _ in range(3)
        ]
        start = time.process_time()
        standings(QUESTION, traces[0], traces[1:])
        return time.process_time() - start

    seconds(10)
    assert seconds(1200) < 25 * seconds(100)


_STEPS = st.lists(
    st.sampled_from([step for steps in (*AGREEING, *WRONG_AT.values()) for step in steps])
    | st.text("0123456789 +-*/=.%^", max_size=20)
    | st.sampled_from(["", "10^99 * 10^99 = 1", "5 / 0 = 0", r"\boxed{10^{400}}", "0.0000000001 * 0 = 0"]),
    max_size=5,
)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(_STEPS, st.lists(_STEPS, max_size=4))
def test_any_steps_get_one_standing_each_whatever_the_order_of_siblings(steps, others):
    found = standings(QUESTION, steps, others)
    assert found == standings(QUESTION, steps, others[::-1])
    assert len(found) == len(steps)
    assert 0 <= sum(one.doubt for one in found) <= 1 + 1e-9


@settings(derandomize=True, max_examples=100, deadline=None)
@given(_STEPS, _STEPS)
def test_a_solution_is_not_disputed_while_half_its_siblings_repeat_it(steps, other):
    assert not disputed(steps, [steps, other])
    assert False not in matches(QUESTION, steps, steps)
