import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from sc_modules import ToolCall, ToolRule
from sc_modules.core.gating import Gate
from sc_modules.core.gating.comparison import disputed, gists


class Line(BaseModel):
    sku: str
    count: int = 1
    note: str = ""


class Order(BaseModel):
    lines: list[Line] = []
    gift: Line | None = None
    extra: dict[str, object] = {}


def differing(a, b, **rule):
    gate, schemas = Gate({"order": ToolRule(**rule)}), {"order": Order.model_json_schema()}
    gate.check_arguments(schemas)
    first, second = gists([ToolCall(name="order", arguments=one) for one in (a, b)], gate, schemas)
    assert (first == second) == (not disputed([first, second]))
    return disputed([first, second])


@pytest.mark.parametrize(
    ("a", "b", "names"),
    [
        ({"lines": [{"sku": "A", "count": 1}]}, {"lines": [{"count": 1.0, "sku": "A"}]}, []),
        ({"lines": [{"sku": "A", "count": 1}]}, {"lines": [{"sku": "A"}], "gift": None}, []),
        ({"gift": {"sku": "A", "note": ""}}, {"gift": {"sku": "A"}}, []),
        ({}, {"lines": [], "extra": {}}, []),
        ({"gift": {"sku": "007"}}, {"gift": {"sku": "7"}}, ["gift.sku"]),
        ({"gift": {"sku": "A", "count": None}}, {"gift": {"sku": "A"}}, ["gift.count"]),
        ({"lines": [{"sku": "A"}, {"sku": "B"}]}, {"lines": [{"sku": "B"}, {"sku": "A"}]}, ["lines.sku"]),
        ({"extra": {"x": 1}}, {"extra": {"x": True}}, ["extra.x"]),
        ({"extra": {"x": 20}}, {"extra": {"x": "20"}}, ["extra.x"]),
        ({"extra": {"x": 2**53 + 1}}, {"extra": {"x": float(2**53)}}, ["extra.x"]),
        ({"extra": {"x": 0.3}}, {"extra": {"x": 0.1 + 0.2}}, ["extra.x"]),
        ({"extra": {"x": []}}, {"extra": {"x": {}}}, ["extra.x"]),
        ({"extra": {"x": None}}, {"extra": {}}, ["extra.x"]),
        ({"extra": {"q": "select 1"}}, {"extra": {"q": "SELECT 1"}}, ["extra.q"]),
    ],
)
def test_arguments_are_compared_by_their_schema(a, b, names):
    assert differing(a, b) == differing(b, a) == names


def test_a_rule_reaches_an_argument_inside_another():
    a, b = {"lines": [{"sku": "A", "note": "Fragile"}]}, {"lines": [{"sku": "a", "note": "fragile."}]}
    assert differing(a, b, free_text="lines.note") == differing(a, b, ignore="lines.note") == ["lines.sku"]
    assert differing(a, b, ignore="lines") == []
    with pytest.raises(ValueError, match=r"no argument 'lines\.notes'"):
        differing(a, b, ignore="lines.notes")


VALUES = st.recursive(
    st.none() | st.integers(0, 2) | st.sampled_from(["", "1", "a", "A"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "0", "a.a"]), inner),
    max_leaves=4,
)


@given(VALUES, VALUES)
def test_with_no_defaults_only_equal_values_are_the_same(a, b):
    assert (differing({"extra": {"x": a}}, {"extra": {"x": b}}) == []) == (a == b)
