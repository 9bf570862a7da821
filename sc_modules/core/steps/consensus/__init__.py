"""Consensus between samples, for the steps that derive a quantity.

Each solution is read as `claims`, and its siblings form a `panel`, weighed by how reliable each looks.
`wrongness` is the evidence that the solution is wrong, and `location` the evidence for where.
The fitted `model` turns both into each step's doubt.
"""

from sc_modules.core.steps.consensus.judging import Standing, standings
from sc_modules.core.steps.consensus.matching import matches

__all__ = ["Standing", "matches", "standings"]
