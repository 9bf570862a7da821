"""Weigh samples, and add the weights up by answer."""

from sc_modules.core.voting.combined import Combined
from sc_modules.core.voting.evidence import ByEvidence
from sc_modules.core.voting.majority import Majority
from sc_modules.core.voting.outliers import IsolationForestFilter, NeighbourFilter, OneClassSVMFilter
from sc_modules.core.voting.perplexity import Perplexity, PerplexityConsistency
from sc_modules.core.voting.rpc import RPC
from sc_modules.core.voting.semantic import CentroidProximity, SemanticConsensus
from sc_modules.core.voting.structured import BestPath, PathScore
from sc_modules.core.voting.tally import Group, Tally, count
from sc_modules.core.voting.voter import Voter

__all__ = [
    "RPC",
    "BestPath",
    "ByEvidence",
    "CentroidProximity",
    "Combined",
    "Group",
    "IsolationForestFilter",
    "Majority",
    "NeighbourFilter",
    "OneClassSVMFilter",
    "PathScore",
    "Perplexity",
    "PerplexityConsistency",
    "SemanticConsensus",
    "Tally",
    "Voter",
    "count",
]
