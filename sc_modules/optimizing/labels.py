"""The default test of an answer: whether it means what the example's labels do."""

from collections.abc import Mapping
from typing import Any

import dspy

from sc_modules.catalogue import same_answer
from sc_modules.core.answers import Field
from sc_modules.core.text import as_text
from sc_modules.errors import MetricError
from sc_modules.optimizing.verdicts import Verdict, outputs_of, verdict_names
from sc_modules.programs.givens import givens
from sc_modules.programs.rationales import is_rationale


def matches_labels(example: dspy.Example, prediction: object) -> bool:
    outputs = outputs_of(prediction)
    if not (labels := labels_for(example, outputs)):
        raise MetricError(
            f"The example has no label for any of the outputs ({', '.join(outputs)}). Name a label as its "
            "output is named, or give Reward a metric. With no labels, use BootstrapConfident."
        )
    return agrees(example, labels, outputs)


def labels_for(example: dspy.Example, outputs: Mapping[str, Any]) -> dict[str, Any]:
    """A labelled rationale or passage is no part of the answer, and nor is the wrapper's own verdict."""
    report = Verdict.among(outputs).report
    not_voted = {*report.not_voted, *verdict_names(outputs)} if report else ()
    labels = {
        name: label
        for name, label in example.labels().items()
        if name in outputs and not is_rationale(name, outputs[name], None, ())
    }
    return {name: one for name, one in labels.items() if name not in not_voted} or labels


def agrees(example: dspy.Example, labels: Mapping[str, Any], outputs: Mapping[str, Any]) -> bool:
    question = givens(*example.inputs().values())
    return all(
        name in outputs and _is_same(label, outputs[name], Field(name, question=question))
        for name, label in labels.items()
    )


def _is_same(label: object, value: object, field: Field) -> bool:
    """A label read from a file is often the text or JSON of a typed output."""
    pairs = ([label, value], [as_text(label), as_text(value)])
    return any(len(set(same_answer().group(pair, field).labels)) == 1 for pair in pairs)
