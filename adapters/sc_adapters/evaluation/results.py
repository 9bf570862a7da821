"""What an evaluation found, as JSON and as Markdown."""

from collections.abc import Iterator, Mapping
from typing import Literal

from pydantic import BaseModel

from sc_adapters.bench.results import Measure
from sc_adapters.evaluation.problems import Domain
from sc_adapters.evaluation.store import Settings
from sc_modules.core.text import counted, one_line

_ACCURACY = {
    "accuracy": "Accuracy",
    "gain": "Gain over one sample",
    "proof_validity": "Proofs",
    "symbolic_accuracy": "Symbolic",
    "numeric_accuracy": "Numeric",
}
_METRICS = {
    "proof_validity": "Proof validity",
    "stepwise_agreement": "Stepwise agreement",
    "logical_flow": "Logical flow",
    "expression_equivalence": "Expression equivalence",
    "tree_similarity": "Tree similarity",
    "variance_reduction": "Variance reduction",
    "threshold_consistency": "Threshold consistency",
}


class MethodResult(BaseModel, frozen=True):
    """Shares, defined in docs/evaluation.md. One is None where it is undefined."""

    unavailable: str | None = None
    """Why the method couldn't run, if it couldn't."""
    accuracy: Measure | None = None
    gain: Measure | None = None
    """In accuracy, over one sample of the same questions."""
    symbolic_accuracy: Measure | None = None
    numeric_accuracy: Measure | None = None
    proof_validity: Measure | None = None
    """Which is the accuracy on proofs."""
    stepwise_agreement: Measure | None = None
    logical_flow: Measure | None = None
    expression_equivalence: Measure | None = None
    tree_similarity: Measure | None = None
    variance_reduction: Measure | None = None
    threshold_consistency: Measure | None = None


class Evaluation(BaseModel, frozen=True):
    """It prints as Markdown."""

    version: Literal[1] = 1
    settings: Settings
    questions: dict[Domain, int]
    """Those that have all their repeats."""
    methods: dict[str, MethodResult]
    notes: tuple[str, ...]

    def __str__(self) -> str:
        settings = self.settings
        domains = ", ".join(f"{domain} {number}" for domain, number in self.questions.items())
        heading = (
            f"{_as_code(settings.model)}: {counted(sum(self.questions.values()), 'question')} ({domains}), "
            f"level {settings.level}, seed {settings.seed}.\n{counted(settings.repeats, 'repeat')} of "
            f"{settings.samples} samples at temperature {settings.temperature:g}. "
            "All values are percentages, with 95% intervals."
        )
        reasons = [f"{name} is unavailable: {_as_code(why)}" for name, why in self._unavailable()]
        notes = "\n".join(f"- {note}" for note in (*self.notes, *reasons))
        return "\n\n".join([heading, self._table(_ACCURACY), self._table(_METRICS), notes])

    def _unavailable(self) -> Iterator[tuple[str, str]]:
        return ((name, one.unavailable) for name, one in self.methods.items() if one.unavailable)

    def _table(self, headings: Mapping[str, str]) -> str:
        rows = [["Method", *headings.values()], ["---"] * (len(headings) + 1)]
        rows += [[name, *(_cell(one, metric) for metric in headings)] for name, one in self.methods.items()]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)


def _cell(method: MethodResult, metric: str) -> str:
    measure: Measure | None = getattr(method, metric)
    if measure is None:
        return "unavailable" if method.unavailable else "n/a"
    value, low, high = (round(100 * number) for _, number in measure)
    return f"{value} ({low} to {high})"


def _as_code(text: str) -> str:
    """So that it stays text in a terminal, and wherever the Markdown is shown."""
    return "`" + one_line(text, 200).replace("`", "'") + "`"
