import datetime
import enum

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from sc_modules import equivalent
from sc_modules.core.answers import abstention, answer_key


class Person(BaseModel):
    name: str
    ages: list[int]


class Colour(enum.Enum):
    RED = 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("1,000", "1000"),
        ("5", "5.0"),
        ("Paris.", " paris"),
        ("**7**", "7"),
        ("\u22123", "-3"),
        (".5", "0.50"),
    ],
)
def test_spellings_of_one_answer_are_equivalent(a, b):
    assert equivalent(a, b)
    assert equivalent(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("15", "1.5"),
        ("3", "-3"),
        ("A", "B"),
        ("A", ""),
        ("1,5", "15"),
        ("007", "7"),
        ("3!", "3"),
        ("5 mW", "5 MW"),
        ("12345678901234567890123456789012", "12345678901234567890123456789013"),
        ("if x:\n  a\n  b", "if x:\n  a\nb"),
    ],
)
def test_different_answers_stay_apart(a, b):
    assert not equivalent(a, b)


def test_records_are_compared_part_by_part():
    assert answer_key(Person(name="Ada", ages=[1])) == answer_key(Person(name="ada", ages=[1]))
    assert answer_key(Person(name="Ada", ages=[1, 2])) != answer_key(Person(name="Ada", ages=[2, 1]))
    assert answer_key({"a": 1, "b": 2.0}) == answer_key({"b": 2, "a": 1})


def test_values_of_different_kinds_stay_apart():
    values = [True, 1, None, "None", Colour.RED, [1], {1}, datetime.date(2020, 1, 1), bytearray(b"1")]
    assert len({answer_key(value) for value in values}) == len(values)


@given(st.integers(), st.integers())
def test_integers_are_equivalent_only_when_equal(a, b):
    assert equivalent(f"{a:,}", f"{b}.0") == (a == b)


@given(st.text())
def test_any_text_is_equivalent_to_itself_padded(text):
    assert equivalent(text, f" {text}\n")


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"a": " "}, "no answer"),
        ({"a": "I\u2019m sorry, but I can\u2019t help with that."}, "refused"),
        ({"a": "I cannot answer this."}, "refused"),
        ({"a": "", "b": "yes"}, None),
        ({"a": "I'm sorry, but I can't provide a refund after 30 days."}, None),
        ({"a": None}, None),
        ({"a": "I can't help but agree."}, None),
    ],
)
def test_blanks_and_refusals_abstain(answer, kind):
    assert getattr(abstention(answer), "kind", None) == kind
