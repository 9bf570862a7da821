"""How much a count of votes says for a call."""

_ODDS_A_VOTE = 0.8


def call_confidence(votes: float, against: float) -> float:
    """The odds are 0.8 * votes / (1 + against).

    At the default threshold of 0.8, a call needs five votes, and five more for each one against it.
    """
    return round(_ODDS_A_VOTE * votes / (_ODDS_A_VOTE * votes + 1 + against), 9)
