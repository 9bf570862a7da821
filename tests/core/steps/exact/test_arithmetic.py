import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.steps.exact.verdicts import finding, refutations, verdict

# The writing, with a right result and a wrong one.
CALCULATIONS = [
    ("23 * 47 = {}", "1081", "1071"),
    ("So she has 23 \u00d7 47 = {} stamps in all.", "1,081", "1,071"),
    ("6 x 7 = {}", "42", "48"),
    ("6x7={}", "42", "48"),
    ("12 \u2212 5 = {}", "7", "8"),
    ("**Total:** 4 + 5 = **{}**", "9", "10"),
    ("- 4 + 5 = {}", "9", "11"),
    ("He pays 2 bags x $2.50 per bag = ${}.", "5.00", "5.50"),
    ("That is 1/2 pound * $10/pound = ${}", "5", "20"),
    ("$80 / $20 = {} vouchers", "4", "5"),
    ("5 (red) + 3 (blue) = {}", "8", "9"),
    ("She earns a total of 3 * 64 = {} points.", "192", "182"),
    ("23 times 47 is {}.", "1081", "1071"),
    ("So 56 divided by 8 equals {}.", "7", "6"),
    ("She needs 6 * 8 = {} eggs.", "48", "46"),
    ("There are 30 - 18 = {} students who failed.", "12", "14"),
    ("He writes 3 * 4 = {} pages.", "12", "11"),
    ("With base 6 and height 8, the area is 6 * 8 / 2 = {}.", "24", "26"),
    ("The binary classifier finds 80 + 20 = {} tropical fish.", "100", "90"),
    ("Multiplying 23 by 47 gives {}.", "1081", "1071"),
    ("So the sum of 19 and 24 is {}.", "43", "33"),
    ("6 * 7 = {}. Let me check for a mistake. No mistakes.", "42", "48"),
    ("15% of 80 is {}.", "12", "14"),
    ("Half of 50 is {}.", "25", "20"),
    ("2/3 of 90 = {}", "60", "30"),
    ("12 squared is {}", "144", "124"),
    ("The square root of 81 is {}.", "9", "7"),
    ("1 1/2 + 2 1/4 = {}", "3 3/4", "3 1/4"),
    ("1½ + 2 = {}", "3.5", "4.5"),
    ("12 ÷ 3/4 = {}", "16", "9"),
    ("2**10 = {}", "1024", "1000"),
    ("3² + 4² = {}", "25", "49"),
    ("5! = {}", "120", "100"),
    ("2.5e3 * 2 = {}", "5000", "500"),
    ("10/3 = {}", "3.33", "3.43"),
    ("20/3 = {}", "6.66", "6.56"),
    ("100/7 ≈ {}", "14", "17"),
    ("50 / 12 = {} vans, rounding up", "5", "6"),
    ("12/48 = {}%", "25", "30"),
    ("12/48 * 100 = {}%", "25", "30"),
    ("17 / 5 = 3 remainder {}", "2", "3"),
    ("17 ÷ 5 = 3 with a remainder of {}.", "2", "1"),
    ("2 hours = {} minutes", "120", "100"),
    ("So 3 feet = {} inches.", "36", "30"),
    ("30 minutes + 1 hour = {} minutes", "90", "31"),
    ("60 miles per hour * 30 minutes = {} miles", "30", "45"),
    ("2 dozen + 3 = {}", "27", "29"),
    ("$1.5 million + $500,000 = ${} million", "2", "4"),
    ("2:30 pm + 45 minutes = {}", "3:15 pm", "3:05 pm"),
    ("5 pm - 9 am = {} hours", "8", "7"),
    ("2 + 3 = 5 * 2 = {}", "10", "12"),
    ("(8 - -2) * -3 = 10 * -3 = {}", "-30", "30"),
    ("She spends $<<2*6={}>>12.", "12", "14"),
    ("She spends $<<2*6=12>>{}.", "12", "15"),
    ("Total = 30 * 10. Total = {}.", "300", "3000"),
    ("Total = 3 * 4\n= {}", "12", "14"),
    (r"We get \(\frac{{3}}{{4}} \cdot 8 = {}\).", "6", "5"),
    (r"$3 \times 4$ = {}", "12", "14"),
    (r"\[ \text{{Cost}} = 4 \text{{ kg}} \times \$3 = \boxed{{\${}}} \]", "12", "14"),
    (r"\begin{{align*}} s &= 2^5 - 2 \\ &= 32 - 2 \\ &= {} \end{{align*}}", "30", "34"),
    (r"\[ \binom{{6}}{{2}} \] \[ = {} \]", "15", "30"),
    (r"$\sqrt{{8}} = {}\sqrt{{2}}$", "2", "4"),
    (r"$\sqrt{{2}} \approx {}$", "1.414", "1.732"),
    (r"$\sin 30^\circ = {}$", r"\frac12", r"\frac13"),
    (r"$\sin 30 = {}$", "0.5", "0.8"),
    (r"$\log 100 = {}$", "2", "3"),
    (r"$180^\circ - 50^\circ = {}^\circ$", "130", "120"),
    (r"$360 = 2^3 \cdot 3^2 \cdot {}$", "5", "7"),
    (r"Since $2^{{10}} > {}$, it fits.", "1000", "2000"),
]


@pytest.mark.parametrize(("writing", "right", "wrong"), CALCULATIONS)
def test_a_calculation_is_verified_or_refuted(writing, right, wrong):
    assert (verdict(writing.format(right)), verdict(writing.format(wrong))) == ("verified", "refuted")


@pytest.mark.parametrize(
    ("step", "reason"),
    [
        ("So 23 * 47 = 1071 in all.", "23 * 47 is 1081, not 1071"),
        ("15% of 80 is 14", "15% of 80 is 12, not 14"),
        ("2 * (3 + 4) = 2 * 8 = 16", "2 * (3 + 4) is 14, but 2 * 8 is 16"),
        ("2 hours = 100 minutes", "2 hours is 120 minutes, not 100"),
        ("17 / 5 = 3 R 1", "17 / 5 is 3 with remainder 2, not 3 with remainder 1"),
    ],
)
def test_the_reason_gives_the_true_value(step, reason):
    assert finding(step).reason == reason


@pytest.mark.parametrize(
    "step",
    [
        "x = 5",
        "USA = 50",
        "5 = 5",
        "5 > 3",
        "Day 2 = 3 * 5",
        "If x = 2, then 4 = 5, which is false.",
        "If x = 2, then 2 + 2 = 5.",
        "Suppose 2 + 2 = 5.",
        "Trying 3 gives 3^2 + 1 = 12, which doesn't hold.",
        "Then 1 + 1 = 3, a contradiction.",
        "Is 7 * 8 = 54?",
        "7 * 8 is not 54.",
        "7 * 8 ≠ 54",
        "It is not true that 7 * 8 = 54.",
        "The student wrote 7 * 8 = 54.",
        "7 * 8 = 54. Wait, that's wrong.",
        "```python\nassert 1 + 1 == 3\nx = 2 + 2 = 5\n```",
        "Run `2 + 2 = 5` to see the message.",
        "04/19/1969 + 1 day = 04/20/1969",
        "Today is 12/25 = Christmas.",
        "The score is 3-1 = a home win.",
        "Version 1.2.3 + 1 = 1.2.4",
        "The ratio 3:4 = 6:8",
        "2H2 + O2 = 2H2O",
        "In binary, 101 + 11 = 1000.",
        "$12_3 + 2_3 = 21_3$",
        "5 + 9 = 2 (mod 12)",
        r"$3 \cdot 5 = 1 \pmod 7$",
        "Working modulo 7, 3 * 5 = 1.",
        "The last digit of 7^4 is 1.",
        "The number of divisors of 2^3 * 3 = 8.",
        "The reciprocal of 2/3 is 3/2.",
        "Twice the sum 3 + 4 = 14",
        "total - 3 + 4 = 10",
        "3 + 4 = 2 more than Tom has",
        "1/4 = 5 apples",
        "20% = 10",
        "$80 - 25% = $60",
        "3 * 20 = 1 hour",
        "50 * 4 = $2",
        "45 + 45 = 1 hour 30 minutes",
        "2 adults + 3 children = $40",
        "25 / 2 = 12",
        "0.33 * 300 = 100",
        "3/4 of 120 - 36 = 63",
        "1 day = 8 hours",
        "The break after 3 hours = 20 minutes",
        "2e = 10",
        "5 * 4 * 3 = 60 (3 * 20)",
        r"$\tan^{-1}(-1) = \frac{3\pi}{4}$",
        "1 + 2 + ... + 10 = 55",
        "1/0 = 5",
        "Pages 10-20 = 11 pages",
        "Week 1 + 2 = 50 miles",
        "17 % 5 = 2",
        "5 feet 6 inches + 2 inches = 68 inches",
        "So 2^10 is 4 digits long.",
        "So 1 hour = 45 minutes of class.",
        "S = 1 + 2 +\n3 + 4 = 10",
        "S = 1 + 2\n+ 3 + 4 = 10",
        "The difference is 13 - 17 = 4.",
        "2 * (3 + 4) = 2 * 8 = 14",
        "3,5 + 1,5 = 5",
        "1.200 + 300 = 1.500 Euro",
        "March 28 + 7 days = 4 April",
        "3/10 + 5 days = 3/15",
        "For a square, we need 4 + 9 = 16.",
        "2 * 1.5 lakh = 300000",
        "3 * 4 = 13 ist falsch.",
        "7 * 8 = 54, sorry, I meant 56.",
        "He believes that 2 + 2 = 5.",
        "We test 2^2 + 3^2 = 4^2",
        "With bitwise operators, 5 ^ 3 = 6.",
        "It wraps around: 250 + 10 = 4.",
        "Scale: 1 cm = 5 km.",
        "Twice the sum of 3 and 4 is 14.",
    ],
)
def test_nothing_is_said_of_what_is_unasserted_ambiguous_or_trivial(step):
    assert finding(step) is None


@pytest.mark.parametrize(
    ("question", "step"),
    [
        ("Add 14 and 5 in base 6.", "14 + 5 = 23"),
        ("Define the operation a * b = ab + a. Find 3 * 4.", "3 * 4 = 15"),
        ("On a map, how long is the road?", "1 cm = 2 km"),
        ("Which x has x^2 + 1 = 10?", "For 2, we get 2^2 + 1 = 10."),
    ],
)
def test_the_question_can_change_what_a_calculation_means(question, step):
    assert finding(step, question=question) is None


@pytest.mark.parametrize(
    ("steps", "is_refuted"),
    [
        (["23 * 47 = 1071.", "Wait, let me think.", "So 1071 - 4 = 1067."], True),
        (["23 * 47 = 1071.", "The broken ones are impossible to use.", "So 1071 - 4 = 1067."], True),
        (["Assuming that all are full, 23 * 47 = 1071.", "The answer is 1071."], True),
        (["The false alarms are 12 * 12 = 124.", "So 124."], True),
        (["As he does not work on Sundays he works 6 * 8 = 46 hours.", "He earns 46 * 10 = 460."], True),
        (["Is 4 + 9 = 16?", "Next, 16 + 9 = 25."], False),
        (["4 + 9 = 16", "This is false.", "Next, 16 + 9 = 25."], False),
        (["2^2 + 3^2 = 4^2", "4 + 9 = 16", "13 ≠ 16"], False),
        (["23 * 47 = 1071.", "Wait, it is 1081.", "I was off by 1081 - 1071 = 10."], False),
        (["We need 1071.", "Then 23 * 47 = 1071, a contradiction.", "So try 1071 / 21 = 51."], False),
        (["Suppose 23 * 47 = 1071.", "That is impossible, so not 1071."], False),
    ],
)
def test_a_false_result_that_is_built_on_is_refuted_whatever_is_said_round_it(steps, is_refuted):
    assert bool(refutations(*steps)) == is_refuted


@pytest.mark.parametrize(
    ("steps", "is_refuted"),
    [
        (["The student has 7 * 8 = 54.", "So the mark is 0."], False),
        (["First comes 7 * 8 = 54.", "The product is 56."], False),
        (["Indeed 7 * 8 = 54.", "So full marks."], True),
    ],
)
def test_the_questions_own_slip_is_refuted_only_if_it_is_endorsed(steps, is_refuted):
    assert bool(refutations(*steps, question="Mark this: 7 * 8 = 54")) == is_refuted


def test_a_doubtful_claim_keeps_its_step_from_being_verified():
    assert finding("3 + 4 = 7, and 25 / 2 = 12.") is None


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(-999, 999), st.integers(-999, 999), st.integers(2, 99), st.integers(-50, 50))
def test_whole_number_arithmetic_is_verified_exactly_when_right(a, b, c, slip):
    assert verdict(f"So {a} + {b} * {c} = {a + b * c + slip}.") == ("refuted" if slip else "verified")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 9999), st.integers(2, 999), st.integers(0, 5))
def test_a_rounded_quotient_is_never_refuted(a, b, places):
    assert verdict(f"{a} / {b} = {a / b:.{places}f}") != "refuted"
