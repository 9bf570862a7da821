"""Measures of how consistent a set of samples is.

Equation numbers are those of "Enhancing Mathematical Reasoning in Large Language Models with
Self-Consistency-Based Hallucination Detection". It divides its sums over pairs by k.
Here they are divided by k(k - 1), and so lie between 0 and 1.
"""

from sc_modules.core.scores.agreement import Agreement, BayesianPosterior, Entropy
from sc_modules.core.scores.decomposition import ErrorParts, error_parts
from sc_modules.core.scores.factuality import Factuality
from sc_modules.core.scores.numeric import NumericAgreement, NumericStability
from sc_modules.core.scores.score import Score
from sc_modules.core.scores.structure import ProofConsistency, ProofValidity, WinningPath
from sc_modules.core.scores.symbolic import SymbolicEquivalence, TreeSimilarity

__all__ = [
    "Agreement",
    "BayesianPosterior",
    "Entropy",
    "ErrorParts",
    "Factuality",
    "NumericAgreement",
    "NumericStability",
    "ProofConsistency",
    "ProofValidity",
    "Score",
    "SymbolicEquivalence",
    "TreeSimilarity",
    "WinningPath",
    "error_parts",
]
