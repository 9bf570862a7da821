import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules import Finding, Sample, StepCheck, check_steps, vote
from sc_modules.core.steps.check import LONGEST_RATIONALE, LONGEST_STEP
from sc_modules.core.steps.results import Step

QUESTION = "A hall has 23 rows of 47 seats, and 4 seats are broken. How many seats can be used?"
SLIP = ["The hall has 23 * 47 = 1071 seats.", "So 1071 - 4 = 1067 can be used.", "The answer is 1067."]
SOUND = ["The hall has 23 * 47 = 1081 seats.", "So 1081 - 4 = 1077 can be used.", "The answer is 1077."]


def each(name, steps, question=QUESTION, **options):
    return [getattr(step, name) for step in check_steps(question, steps, **options).steps]


@pytest.mark.parametrize("rationale", [SLIP, tuple(SLIP), " ".join(SLIP), "\n".join(SLIP)])
def test_the_first_wrong_step_is_named_with_its_reason(rationale):
    check = check_steps(QUESTION, rationale)
    assert (check.first_error, check.steps[0].reason) == (0, "23 * 47 is 1081, not 1071")
    assert [step.verdict for step in check.steps] == ["refuted", "verified", "unchecked"]
    assert [step.inherits for step in check.steps] == [None, 0, 0]
    assert StepCheck.model_validate_json(check.model_dump_json()) == check


def test_the_wrong_thing_computed_correctly_is_disputed_by_the_others():
    added = [SOUND[0], "So 1081 + 4 = 1085 can be used.", "The answer is 1085."]
    assert check_steps(QUESTION, added).first_error is None
    check = check_steps(QUESTION, added, others=[SOUND, " ".join(SOUND), SOUND[:2]])
    assert (check.first_error, check.steps[1].verdict) == (1, "disputed")


def test_another_valid_route_is_no_error():
    route = ["Full rows have 22 * 47 = 1034 seats.", "The last has 47 - 4 = 43.", "In all, 1034 + 43 = 1077."]
    assert check_steps(QUESTION, route, others=[SOUND] * 4).first_error is None


def test_prose_that_the_others_share_is_supported():
    steps = ["Penguins are flightless birds.", "Mars has a thin atmosphere."]
    others = ["Let's think. A penguin is a flightless bird."] * 2
    assert each("verdict", steps, "Can penguins fly?", others=others) == ["supported", "unchecked"]


@pytest.mark.parametrize(
    ("steps", "uses"),
    [
        (["3 * 47 = 141", "20 * 47 = 940", "141 + 940 = 1081"], [(), (0,), (0, 1)]),
        (["23 + 4 = 27", "47 - 4 = 43", "So there are 70."], [(), (), (0, 1)]),
        (["Let x = 23.", "Let y = 47.", "Then z = xy, and x < z."], [(), (), (0,)]),
        (["Whales are mammals.", "The sea is cold.", "Mammals breathe air."], [(), (), (0,)]),
        (["Whales are big.", "The sea is cold.", "By step 1, it's heavy."], [(), (), (0,)]),
    ],
)
def test_a_step_uses_those_whose_values_symbols_or_terms_it_takes_up(steps, uses):
    assert each("uses", steps)[2] == uses[2]


def test_a_number_from_nowhere_is_a_leap():
    assert each("leap", [SOUND[0], "So 653 can be used."]) == [False, True]
    assert each("leap", [SOUND[0], "So 1077 can be used."]) == [False, False]


def test_a_conclusion_about_something_else_is_a_leap():
    assert each("leap", ["Seats wear out.", "Therefore Napoleon invaded Russia."]) == [False, True]


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        ("Why?", ["The rule holds by step 3.", "So the sum is even.", "From step 2, the rule holds."]),
        (
            "Why?",
            [
                "The book is true because the author is honest.",
                "The author is honest because the book is true.",
            ],
        ),
        ("Prove that every prime is odd.", ["Since every prime is odd, we are done."]),
    ],
)
def test_a_circular_argument_is_disputed(question, steps):
    check = check_steps(question, steps)
    assert (check.first_error, check.steps[0].circular) == (0, True)
    assert check.logical_flow < 1


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        ("How?", ["Save the key, for use in step 3.", "Log in.", "Paste the key from step 1."]),
        (
            "Prove that n is even iff n^2 is.",
            ["Since n is even, n^2 is even.", "Since n^2 is even, n is even."],
        ),
        (
            "Prove that f is continuous.",
            ["Since f is differentiable, f is continuous.", "Since f is continuous, it is integrable."],
        ),
    ],
)
def test_looking_ahead_proving_both_ways_and_using_what_was_proved_are_not_circular(question, steps):
    assert not any(each("circular", steps, question))


def test_a_value_that_is_assumed_and_then_derived_from_itself_is_circular():
    steps = ["Say that 653 seats can be used.", "653 + 4 = 657", "657 - 4 = 653"]
    assert each("circular", steps) == [True, False, False]


@pytest.mark.parametrize(
    ("steps", "answer", "has_vote"),
    [
        (SLIP, "1067", False),
        (SLIP, "yes", False),
        (SLIP, "about 1100", False),
        (["6 * 7 = 41", *SOUND], "1077", True),
        ([*SOUND, "By the way, 6 * 7 = 41."], "1077", True),
        (["6 * 7 = 41", *SOUND], "yes", False),
        ([SLIP[0], "Wait, 23 * 47 = 1081, not 1071.", *SOUND[1:]], "1077", True),
        ([SLIP[0], "Wait, 23 * 47 = 1081.", "So yes."], "yes", True),
        ([*SLIP[:2], "Wait, 23 * 47 = 1081.", SLIP[2]], "1067", False),
        (
            ["A costs 23 * 47 = 1071.", "B costs 3 * 358 = 1074.", "B costs more, so we take 1074."],
            "1074",
            False,
        ),
        (
            [SLIP[0], "Also 4 * 47 = 198.", "That is plenty.", "Wait, 23 * 47 = 1081.", "So yes."],
            "yes",
            False,
        ),
        ([SLIP[0], "We need 1081.", "So no."], "no", False),
        ([SLIP[0], "Next door has 1081, for 1071 + 1081 = 2152.", "So no."], "no", False),
        ([SLIP[0], "Let me redo that.", "It's 1081.", "So yes."], "yes", True),
        ([SLIP[0], "So we hire the other hall.", "It has 47 + 4 = 51."], "51", False),
        ([SLIP[0], "That takes four buses.", "They cost 4 * 47 = 188."], "188", False),
        (["23 * 47 = 1071, so we pay the fee.", "It is 4 * 47 = 188."], "188", False),
        (["d/dx (x^3) = 2x^2", "This is easy.", "Actually, very easy.", "It is 2x^2."], "2x^2", False),
        (["d/dx (x^3) = 2x^2", "This is easy.", "Oops, d/dx (x^3) = 3x^2.", "It is 3x^2."], "3x^2", True),
        (["23 * 47 = 1071", "Half of that is 535.5.", "535.5 * 4 = 2142"], "2142", False),
    ],
)
def test_a_slip_costs_the_vote_unless_the_answer_is_seen_not_to_depend_on_it(steps, answer, has_vote):
    assert bool(vote([Sample.of(answer, steps)], question=QUESTION).votes) == has_vote


def test_text_past_a_limit_is_unchecked_and_not_valid():
    long_step = "2 + 2 = 4 " * (LONGEST_STEP // 10 + 1)
    check = check_steps("", ["1 + 1 = 2", long_step, "2 + 2 = 5"])
    assert [step.verdict for step in check.steps] == ["verified", "unchecked", "refuted"]
    assert "limit" in check.steps[1].reason
    filler = ["a" * LONGEST_STEP] * (LONGEST_RATIONALE // LONGEST_STEP)
    assert each("verdict", [*filler, "2 + 2 = 4"], others=[["2 + 2 = 4"]])[-1] == "unchecked"


def test_a_users_verifier_adds_to_the_exact_ones():
    class NoGuessing:
        def verify(self, question, steps):
            return [Finding("refuted", "A guess") if "guess" in step else None for step in steps]

    assert each("verdict", ["I guess so.", "2 + 2 = 5"], verifiers=NoGuessing()) == ["refuted"] * 2


@pytest.mark.parametrize("findings", [[], [True], [Finding("fine", "")]])
def test_a_verifier_that_breaks_the_protocol_is_named(findings):
    broken = type("Broken", (), {"verify": lambda *args: findings})()
    with pytest.raises(ValueError, match=r"Broken\.verify"):
        check_steps("", ["One."], verifiers=broken)


@pytest.mark.parametrize(
    ("question", "steps", "others"),
    [(None, [], []), ("", None, []), ("", [1], []), ("", [], "text"), ("", [], [None])],
)
def test_bad_input_is_refused(question, steps, others):
    with pytest.raises(TypeError):
        check_steps(question, steps, others=others)


PIECES = [
    "2",
    "47",
    "1e999",
    "9" * 50,
    "10^{400} = 10^{400}",
    "2^{2000} = 4^{1000}",
    "0",
    "x",
    " = ",
    " + ",
    " / ",
    "^",
    "%",
    "$",
    "So ",
    "step 1",
    "\n",
    ". ",
]
texts = st.lists(st.sampled_from([*PIECES, "\ud800", "\\frac{", "}", " because ", " < ", "!"])).map("".join)


@given(texts, texts, st.lists(texts, max_size=3))
def test_any_text_gets_a_verdict_and_a_reason_for_each_step(question, rationale, others):
    check = check_steps(question, rationale, others=others)
    assert all(step.reason and all(used < at for used in step.uses) for at, step in enumerate(check.steps))
    assert 0 <= check.path_score <= 2


def test_checking_works_in_any_thread():
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda n: check_steps("", [f"{n} * 47 = 1071"]).first_error, range(40))) == {0}


def path(*steps):
    return StepCheck(steps=[Step(text="", reason="", **step) for step in steps], first_error=None)


def test_a_paths_scores_have_their_worked_values():
    check = path(
        {"verdict": "verified", "agreement": 1.0},
        {"verdict": "refuted", "agreement": 0.5, "uses": (0,)},
        {"verdict": "disputed", "agreement": 0.25, "needed": False},
        {"verdict": "supported", "agreement": 0.75, "uses": (0, 1)},
        {"verdict": "unchecked", "leap": True},
    )
    assert check.step_consistency == (1 + 0 + 0.25 + 0.75) / 4
    assert check.logical_flow == 2 / 6
    assert check.error_accumulation(-1) == pytest.approx(1 / math.e + 1 / math.e**2)
    assert check.error_propagation(0.6) == pytest.approx(0.6)


@pytest.mark.parametrize(
    ("verdicts", "validity"),
    [
        (["verified"] * 2, True),
        (["verified", "supported"], None),
        (["unchecked", "refuted"], False),
        ([], None),
    ],
)
def test_what_could_not_be_checked_is_never_valid(verdicts, validity):
    assert path(*({"verdict": verdict} for verdict in verdicts)).validity is validity


def test_the_votes_structure_scores_have_their_worked_values():
    first, second, third = "23 * 47 = 1081", "1081 - 4 = 1077", "1081 + 4 = 1085"
    samples = [Sample.of("1077", [first, second])] * 2 + [Sample.of("1085", [first, third]), None]
    names = ["proof_consistency", "step_consistency", "logical_flow", "error_propagation"]
    scores = vote(samples, question=QUESTION, scores=names).scores
    assert list(scores.values()) == pytest.approx([(2 * 1 + 4 * 0.5) / 12, 0.75, 1, 0])
    assert vote([samples[0], Sample.of("1", "Hm.")], scores="proof_validity").scores == {
        "proof_validity": 0.5
    }


def test_the_structured_voter_picks_the_most_consistent_path():
    guesses = [Sample.of("653", f"{word} 653 can be used.") for word in ("I feel that", "Perhaps")]
    samples = [
        *guesses,
        Sample.of("1077", SOUND[:2]),
        Sample.of("1081", SOUND[:1]),
        Sample.of("1085", [SOUND[0], "1081 + 4 = 1085"]),
    ]
    assert vote(samples, question=QUESTION, voter="majority").answer == "653"
    best = vote(samples, question=QUESTION, voter="structured")
    assert best.answer != "653"
    assert best.check.path_score == max(sample.check.path_score for sample in best.samples)
    weighted = vote(samples, question=QUESTION, voter="structured_weights")
    for one in weighted.votes:
        assert one.weight == sum(weighted.samples[at].check.path_score for at in one.samples)


def test_a_right_calculation_is_not_disputed_by_those_who_get_it_wrong():
    assert check_steps(QUESTION, SOUND, others=[SLIP] * 3).first_error is None
