from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sc_modules.core.steps.mentions import mentions


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("It costs $1,250.50, or 3 payments.", "1250.5 3"),
        (r"\$12{,}000 and 7,\!500", "12000 7500"),
        ("Pick from 1,2,3", "1 2 3"),
        ("56/8 = 7", "56 8 7"),
        ("8/2 = 4", "8 2 4"),
        ("12/15 of them", "12 15"),
        (r"3/4 of it, \frac{2}{3} of that and ½ of the rest", "3/4 2/3 1/2"),
        ("2 1/2 cups", "5/2"),
        (r"\frac{56}{8}", "56 8"),
        ("1/0", "1 0"),
        (r"\frac{1}{0}", "1 0"),
        ("5 - 8 = -3", "5 8 -3"),
        ("5-8", "5 8"),
        ("a balance of -$40", "-40"),
        ("- 4 pears", "4"),
        ("20% of .5 and 0.0", "20 0.5 0"),
        ("1.5 million people buy 3 dozen", "1500000 36"),
        ("Twice as many as half a dozen", "2 1/2 12"),
        ("twenty-one, two hundred and five, two-thirds, two and a half", "21 205 2/3 5/2"),
        ("Someone often weighs a stone", ""),
        ("Step 3: add 4 to the result of step 2", "4"),
        ("2. Add 5\n(3) Add 6", "5 6"),
        ("#4. (by #1) x_1 is 9", "9"),
        ("#### 18", "18"),
        ("18.", "18"),
        ("on 04/05/2021", "4 5 2021"),
        ("9" * 5000, ""),
    ],
    ids=lambda text: text[:40],
)
def test_numbers_are_read_as_people_write_them(text, values):
    assert [mention.value for mention in mentions(text)] == [Fraction(value) for value in values.split()]


def test_a_mention_knows_where_it_is():
    text = "She keeps 15% of $2,400."
    assert [text[mention.start : mention.end] for mention in mentions(text)] == ["15%", "2,400"]


def test_a_percentage_or_a_part_may_be_used_in_another_form():
    percentage, half = mentions("20% of half")
    assert Fraction(1, 5) in percentage.readings
    assert 2 in half.readings


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.text() | st.text("0123456789.,/-$% \\frac{}½\n"))
def test_mentions_of_any_text_are_in_order_and_apart(text):
    edges = [edge for mention in mentions(text) for edge in (mention.start, mention.end)]
    assert edges == sorted(edges)
