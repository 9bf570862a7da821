import math

import pytest

from sc_modules.core.measures import auroc, bootstrap, calibration_error, wilson


@pytest.mark.parametrize(
    ("right", "chances", "expected"),
    [
        ([1, 1, 0, 0], [0.9, 0.8, 0.2, 0.1], 1.0),
        ([1, 0, 1, 0], [0.9, 0.8, 0.7, 0.1], 0.75),
        ([True, False, False], [0.5, 0.5, 0.1], 0.75),
        ([[1, 0], [1, 0]], [[0.9, 0.8], [0.7, 0.1]], 0.75),
    ],
)
def test_auroc_is_the_share_of_pairs_in_order(right, chances, expected):
    assert auroc(right, chances) == expected


def test_calibration_error_lets_gaps_cancel_only_within_a_bin():
    assert calibration_error([1, 0, 1, 0], [0.5, 0.5, 1.0, 0.3]) == pytest.approx(0.3 / 4)


def test_an_undefined_measure_has_no_interval():
    assert all(map(math.isnan, bootstrap(auroc, [1, 1], [0.2, 0.9])))


def test_an_interval_resamples_questions_and_not_their_replays():
    right = [0, 1] * 50
    once = bootstrap(lambda column: column.mean(), right)
    assert once == pytest.approx((0.5, 0.4, 0.6), abs=0.02)
    assert bootstrap(lambda column: column.mean(), [[one] * 10 for one in right]) == once


def test_a_share_of_none_still_has_an_interval():
    assert wilson(0, 10) == pytest.approx((0, 0, 0.2775), abs=1e-4)
