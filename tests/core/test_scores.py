import math

import pytest

from sc_modules import Sample, vote
from sc_modules.catalogue import SCORES
from sc_modules.core import scores
from sc_modules.core.voting import count


class Mentions:
    def entails(self, pairs):
        return [0.9 if "closed" in premise else 0.1 for premise, _ in pairs]


@pytest.mark.parametrize(
    ("score", "answers", "expected"),
    [
        ("agreement", ["1/2", "0.5", ".5", "2"], 6 / 12),
        ("agreement", ["2", "2", None], 2 / 6),
        ("entropy", ["1/2", "0.5", "2", "3"], 1.5 * math.log(2)),
        # Likelihoods of A, B and an unseen answer: .7 * .7 * .15, .15 * .15 * .7 and .15 ** 3.
        (scores.BayesianPosterior(alternatives=2), ["A", "A", "B"], 0.0735 / (0.0735 + 0.01575 + 0.003375)),
        ("factuality", ["2", "2.0", "3", None], 0.5),
        (scores.Factuality(statement="3 kg"), ["2", "2", "3"], 1 / 3),
        (
            scores.Factuality(Mentions()),
            ["The shop is closed", "The shop is closed", "It is open now"],
            1.9 / 3,
        ),
        ("symbolic_equivalence", ["(x+1)^2", "x^2+2x+1", "x^2+1", "no idea"], 2 / 12),
        # {x, 1, x+1} and {x, 2, x+2} share one of five.
        ("tree_similarity", ["x+1", "x+2"], 1 / 5),
        ("tree_similarity", ["2x+1", "(1 + x*2)"], 1),
        ("numeric_agreement", ["1,000", "1000", "1001"], 2 / 6),
        ("numeric_agreement", ["5 kg", "5 cm"], 0),
        ("numeric_tolerance", [0.3, 0.1 + 0.2, 0.4], 2 / 6),
        (scores.NumericAgreement(tolerance=1), [1, 1.5, 2], 4 / 6),
        ("numeric_stability", [9, 11], 1 - 1 / 100),
        (scores.NumericStability(reference_variance=4), [9, 11], 0.75),
        ("numeric_stability", [-1, 1], 0),
        ("numeric_stability", ["5", "5", "cat", None], 0.5),
        ("numeric_agreement", ["x = 5 cm", "It is 5 cm long.", "five"], 1),
        ("numeric_agreement", ["9007199254740993 cm", "9007199254740992 cm"], 0),
        ("symbolic_equivalence", ["x = 5", "5"], 1),
        ("tree_similarity", ["-" * 990 + "5", "7", "7"], 2 / 6),
        ("agreement", [10**5000, 10**5000], 1),
    ],
)
def test_a_score_has_its_worked_value(score, answers, expected):
    assert list(vote(answers, scores=score).scores.values()) == [pytest.approx(expected)]


@pytest.mark.parametrize("answers", [["0"], ["4"] * 5, ["1", "2", "3"], [None]])
def test_every_score_takes_one_identical_and_all_different_samples(answers):
    samples = [one and Sample.of(one, f"Add 0: {one} + 0 = {one}.") for one in answers]
    measured = vote(samples, scores=list(SCORES)).scores
    assert list(measured) == list(SCORES)[: None if all(answers) else len(measured)]
    assert all(
        0 <= value <= (math.log(3) + 1e-9 if name == "entropy" else 1) for name, value in measured.items()
    )


def test_a_score_without_its_input_says_so_and_the_answer_stands():
    report = vote(["Paris", "Paris"], scores=["numeric_stability", "entropy"])
    assert (report.answer, report.scores) == ("Paris", {"entropy": 0})
    assert "needs answers that are numbers" in str(report)


def test_the_error_splits_into_estimation_and_model():
    tally = count([Sample.of(answer) for answer in "AAAB"])
    assert scores.error_parts(tally, lambda sample: sample.answer["answer"] == "B") == (0.375 / 4, 1.125)
    assert scores.error_parts(tally, lambda sample: False, n=3) == (0.125, 1.625)
