"""Weigh samples, and add the weights up by answer."""

from sc_modules.core.voting.majority import Majority
from sc_modules.core.voting.tally import Group, Tally, Voter, count

__all__ = ["Group", "Majority", "Tally", "Voter", "count"]
