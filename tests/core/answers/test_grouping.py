import datetime
import enum
from typing import Literal

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from sc_modules import ByComparison, ByKey
from sc_modules.core.answers import Field, SameAnswer, abstention


class Order(BaseModel):
    customer: str
    weights: list[str]
    account_id: str = "1"
    size: Literal["s", "S"] = "s"


class Colour(enum.Enum):
    RED = 1


def groups(values, comparer=None, field=None):
    labels = (comparer or SameAnswer()).group(values, field or Field()).labels
    return {
        frozenset(str(v) for v, own in zip(values, labels, strict=True) if own == label) for label in labels
    }


def test_a_bare_number_joins_one_unit_but_never_two():
    assert len(groups(["5", "5 cm", "five centimeters"])) == 1
    assert groups(["5", "5 cm", "5cm", "5 kg"]) == {frozenset(g) for g in (["5"], ["5 cm", "5cm"], ["5 kg"])}


def test_details_of_different_kinds_do_not_conflict():
    assert len(groups(["5", "x = 5", "5 cm", "about 5"])) == 1
    assert len(groups(["18", "$18", "$18 per day"])) == 1


def test_a_percentage_does_not_join_its_two_readings():
    assert len(groups(["10", "10%", "0.1"])) == 3


def test_records_are_compared_part_by_part():
    order = Order(customer="Ada", weights=["1,000 g", "2 kg"])
    assert len(groups([order, Order(customer="ada", weights=["1000 grams", "2"])])) == 1
    changes = [{}, {"weights": ["2 kg", "1,000 g"]}, {"account_id": "1.0"}, {"size": "S"}, {"weights": []}]
    assert len(groups([order.model_copy(update=change) for change in changes])) == 5
    assert len(groups([{"a": 1, "b": {"cat", "2.0"}}, {"b": {"2", "Cat"}, "a": "one"}])) == 1


def test_values_of_different_kinds_stay_apart():
    values = [
        True,
        1,
        None,
        "none",
        Colour.RED,
        [1],
        {1},
        datetime.date(2020, 1, 1),
        bytearray(b"1"),
        0.1 + 0.2,
        0.3,
    ]
    assert len(groups(values)) == len(values)


@pytest.mark.parametrize(
    "field", [Field("version"), Field("orderIds"), Field("tag", Literal["1.1", "1.10"] | None)]
)
def test_a_fields_name_or_type_can_make_it_exact(field):
    assert len(groups(["1.1", "1.10"], field=field)) == 2


def test_a_tolerance_joins_near_numbers_without_chaining_or_crossing_units():
    near = SameAnswer(abs_tol=0.015)
    assert groups([1.02, 1.0, 1.01], near) == {frozenset({"1.0", "1.01"}), frozenset({"1.02"})}
    assert len(groups([r"\pi", "3.14 m", "3.141"], near)) == 1
    assert len(groups(["3.14 m", "3.141 kg"], near)) == 2
    assert len(groups(["50%", "0.5"], near)) == len(groups(["(A) 5", "A"], near)) == 1
    assert len(groups([2**53, 2**53 + 1], near)) == 2


def test_wording_says_that_it_is_wording():
    (note,) = SameAnswer().group(["The shop is closed.", "The shop is shut."], Field()).notes
    assert "wording" in note
    assert not SameAnswer().group(["4", "Paris", "The shop is shut."], Field()).notes


def test_a_users_key_is_called_once_a_value():
    seen = []
    assert len(groups(["ab", "ab", "ba", "c"], ByKey(lambda text: seen.append(text) or sorted(text)))) == 2
    assert seen == ["ab", "ba", "c"]


SPELLINGS = [
    "5",
    "5.0",
    "5 cm",
    "5 kg",
    "x = 5",
    "5%",
    "0.05",
    "1,5",
    "1.5",
    "1, 5",
    "(1, 5)",
    "B",
    "(B) 5",
    "5.01",
]


@pytest.mark.parametrize(
    "comparer", [SameAnswer(), SameAnswer(rel_tol=0.01), ByComparison(lambda a, b: abs(len(a) - len(b)) < 2)]
)
@given(values=st.lists(st.sampled_from(SPELLINGS), min_size=1), random=st.randoms())
def test_groups_do_not_depend_on_order_and_hold_only_pairs_that_agree(comparer, values, random):
    found = groups(values, comparer)
    assert groups(random.sample(values, len(values)), comparer) == found
    assert all(len(groups([a, b], comparer)) == 1 for group in found for a in group for b in group)


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ({"a": " "}, "no answer"),
        ({"a": "{a}", "b": "yes"}, "no answer"),
        ({"a": "I\u2019m sorry, but I can\u2019t help with that."}, "refused"),
        ({"a": "I cannot answer this."}, "refused"),
        ({"a": "", "b": "yes"}, None),
        ({"a": None}, None),
        ({"a": "I can't help but agree."}, None),
        ({"a": "I'm sorry, but I can't provide a refund after 30 days."}, None),
    ],
)
def test_blanks_and_refusals_abstain(answer, kind):
    assert getattr(abstention(answer), "kind", None) == kind


def test_a_record_that_iterates_over_its_text_is_read_by_its_fields():
    assert len(groups([dspy.Reasoning(content=text) for text in ("one", "one", "two")])) == 2
