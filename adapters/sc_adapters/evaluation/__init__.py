"""The structured self-consistency paper's evaluation, on generated problems, against any model."""

from sc_adapters.evaluation.measuring import report
from sc_adapters.evaluation.results import Evaluation
from sc_adapters.evaluation.sampling import evaluate

__all__ = ["Evaluation", "evaluate", "report"]
