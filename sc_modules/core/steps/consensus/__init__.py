"""Consensus between samples, for the steps that derive a quantity."""

from sc_modules.core.steps.consensus.judging import Standing, standings
from sc_modules.core.steps.consensus.matching import matches

__all__ = ["Standing", "matches", "standings"]
