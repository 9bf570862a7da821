from fractions import Fraction

import pytest

from sc_modules.core.steps.exact.calculations import calculations


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("He pays 2 bags x $2.50 per bag = $5.00.", [("2 5/2", "*", 5, 5)]),
        ("23 times 47 is 1071", [("23 47", "*", 1071, 1081)]),
        ("15% of 80 is 12", [("3/20 80", "*", 12, 12)]),
        ("A = -1 + 2 * 3 = -1 + 6 = 5", [("-1 2 3", "+ *", 5, 5)]),
        ("2 + 3 = 5 * 2 = 10", [("2 3", "+", 5, 5), ("5 2", "*", 10, 10)]),
        ("She has <<3*4=12>>12 left.", [("3 4", "*", 12, 12)]),
        ("She has 3 * 4 = <<3*4=12>>12 left.", [("3 4", "*", 12, 12)]),
        (r"\[ \frac{12}{4} = 3 \]", [("12 4", "/", 3, 3)]),
        ("x = 5 and 2y + 1 = 7", []),
    ],
)
def test_each_calculation_is_read_once(step, expected):
    assert [one[:4] for one in calculations(step)] == [
        (tuple(map(Fraction, operands.split())), tuple(operators.split()), stated, computed)
        for operands, operators, stated, computed in expected
    ]
