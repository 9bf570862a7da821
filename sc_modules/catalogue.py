"""Comparers, voters, scores and verifiers by name, joined to the small models that they need."""

from collections.abc import Callable, Collection, Mapping, Sequence
from operator import attrgetter
from typing import TypeAlias, TypeVar

from sc_modules.core import scores, stopping, voting
from sc_modules.core.answers import ByField, Comparer, Meaning, SameAnswer
from sc_modules.core.scores import Score
from sc_modules.core.steps.check import Checker
from sc_modules.core.steps.entailment import Entailment
from sc_modules.core.steps.exact import EXACT_VERIFIERS
from sc_modules.core.steps.proofs import SameArgument
from sc_modules.core.steps.results import StepCheck
from sc_modules.core.steps.verifier import Verifier
from sc_modules.core.stopping import StoppingRule
from sc_modules.core.voting import Voter
from sc_modules.evidence import CrossEncoderEntailer, SentenceEmbedder, is_installed

T = TypeVar("T")
ComparerChoice: TypeAlias = Comparer | Mapping[str, Comparer] | None
VoterChoice: TypeAlias = str | Voter | Sequence[str | Voter]
ScoreChoice: TypeAlias = str | Score | Sequence[str | Score]
VerifierChoice: TypeAlias = str | Verifier | Sequence[str | Verifier]

DEFAULT_VOTER, DEFAULT_RULE = "evidence", "settled"

VOTERS: Mapping[str, Callable[[], Voter]] = {
    "evidence": voting.ByEvidence,
    "majority": voting.Majority,
    "ppl": voting.Perplexity,
    "pc": voting.PerplexityConsistency,
    "rpc": voting.RPC,
    "cpw": lambda: voting.CentroidProximity(SentenceEmbedder()),
    "scw": lambda: voting.SemanticConsensus(SentenceEmbedder()),
    "knn": lambda: voting.NeighbourFilter(SentenceEmbedder()),
    "isolation_forest": lambda: voting.IsolationForestFilter(SentenceEmbedder()),
    "one_class_svm": lambda: voting.OneClassSVMFilter(SentenceEmbedder()),
    "structured": voting.BestPath,
    "structured_weights": voting.PathScore,
}
SCORES: Mapping[str, Callable[[], Score]] = {
    "factuality": lambda: scores.Factuality(CrossEncoderEntailer() if is_installed() else None),
    "agreement": scores.Agreement,
    "bayesian": scores.BayesianPosterior,
    "entropy": scores.Entropy,
    "symbolic_equivalence": scores.SymbolicEquivalence,
    "tree_similarity": scores.TreeSimilarity,
    "numeric_agreement": scores.NumericAgreement,
    "numeric_stability": scores.NumericStability,
    "numeric_tolerance": lambda: scores.NumericAgreement(1e-6, "numeric_tolerance"),
    "proof_consistency": scores.ProofConsistency,
    "proof_validity": scores.ProofValidity,
    "step_consistency": lambda: scores.WinningPath("step_consistency", attrgetter("step_consistency")),
    "logical_flow": lambda: scores.WinningPath("logical_flow", attrgetter("logical_flow")),
    "error_accumulation": lambda: scores.WinningPath("error_accumulation", StepCheck.error_accumulation),
    "error_propagation": lambda: scores.WinningPath("error_propagation", StepCheck.error_propagation),
}
RULES: Mapping[str, Callable[[], StoppingRule]] = {
    "settled": stopping.Settled,
    "fixed": stopping.Fixed,
    "adaptive_consistency": stopping.AdaptiveConsistency,
    "esc": stopping.EarlyStopping,
    "consol": stopping.ConSol,
}
VERIFIERS: Mapping[str, Callable[[], Verifier]] = {"entailment": lambda: Entailment(CrossEncoderEntailer())}


def same_answer(*, rel_tol: float = 0.0, abs_tol: float = 0.0) -> SameAnswer:
    """The default comparer, with a tolerance if you want one. It reads meaning if the extra is installed."""
    meaning = Meaning(SentenceEmbedder(), CrossEncoderEntailer()) if is_installed() else None
    return SameAnswer(rel_tol=rel_tol, abs_tol=abs_tol, meaning=meaning)


def comparer_for(choice: ComparerChoice) -> Comparer:
    if isinstance(choice, Mapping):
        return ByField({name: comparer_for(one) for name, one in choice.items()}, same_answer())
    if choice is not None and (isinstance(choice, type) or not isinstance(choice, Comparer)):
        raise ValueError(
            "compare: must be a comparer. For a function, pass ByKey(key) or ByComparison(same)."
        )
    return choice or same_answer()


def with_proofs(compare: Comparer, proofs: Collection[str]) -> Comparer:
    """Compares these fields by their argument, unless the user has chosen how."""
    chosen, rest = (compare.comparers, compare.default) if isinstance(compare, ByField) else ({}, compare)
    if not isinstance(rest, SameAnswer):
        return compare
    arguments = SameArgument(SentenceEmbedder() if is_installed() else None)
    return ByField({**dict.fromkeys(proofs, arguments), **chosen}, rest)


def rule_for(choice: str | StoppingRule) -> StoppingRule:
    return _each("stop", [choice], RULES, StoppingRule)[0]


def verifiers_for(choice: VerifierChoice) -> tuple[Verifier, ...]:
    return _each("verifiers", choice, VERIFIERS, Verifier)


def checker_for(extras: Sequence[Verifier]) -> Checker:
    """The exact verifiers always run. Whoever pays for entailment has prose aligned by meaning too."""
    by_meaning = any(isinstance(one, Entailment) for one in extras) and is_installed()
    return Checker((*EXACT_VERIFIERS, *extras), SentenceEmbedder() if by_meaning else None)


def voter_for(choice: VoterChoice) -> Voter:
    """A list of voters, or names joined by "+", is applied in turn."""
    chosen = _each("voter", choice.split("+") if isinstance(choice, str) else choice, VOTERS, Voter)
    if not chosen:
        raise ValueError("voter: the list is empty.")
    return chosen[0] if len(chosen) == 1 else voting.Combined(chosen)


def scores_for(choice: ScoreChoice) -> tuple[Score, ...]:
    chosen = _each("scores", choice, SCORES, Score)
    if len({score.name for score in chosen}) < len(chosen):
        raise ValueError("scores: two have the same name. Give one another, with name=.")
    return chosen


def _each(option: str, choice: object, named: Mapping[str, Callable[[], T]], protocol: type) -> tuple[T, ...]:
    chosen: list[T] = []
    for one in choice if isinstance(choice, list | tuple) else [choice]:
        if isinstance(one, str) and one.strip().lower() in named:
            chosen.append(named[one.strip().lower()]())
        elif isinstance(one, protocol) and not isinstance(one, type):
            chosen.append(one)  # type: ignore[arg-type]
        else:
            raise ValueError(
                f"{option}: {one!r} is neither a {protocol.__name__} nor one of {', '.join(named)}."
            )
    return tuple(chosen)
