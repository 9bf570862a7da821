from hypothesis import strategies as st

from sc_modules.core.confidence import default_model
from sc_modules.core.samples import Failure, Sample
from sc_modules.core.voting import ByEvidence, count

FAILED = Sample(failure=Failure(kind="error", message="down"), output_tokens=200)
ballots = st.text("ABC!", min_size=1, max_size=20)


def samples(answers, tokens=200):
    """One for each character. "!" is a failure, letters can be guessed, and digits are worked out."""
    return [FAILED if one == "!" else Sample({"answer": one}, output_tokens=tokens) for one in answers]


def tally(answers, tokens=200):
    return count(samples(answers, tokens), ByEvidence())


def confidence(counted):
    return default_model().estimate(counted).chance
