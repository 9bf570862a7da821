"""The steps that one predictor call wrote, with their verdicts."""

from collections.abc import Iterable
from typing import Any

from sc_modules.core.report import Report
from sc_modules.core.steps.results import Step
from sc_modules.core.steps.splitting import split_steps
from sc_modules.programs.givens import givens
from sc_modules.programs.rationales import Thought, is_rationale
from sc_modules.sampling.run import TraceStep
from sc_modules.standalone import check_steps


def steps_of(stage: TraceStep, report: Report | None) -> list[Step]:
    """The vote's verdicts, which had the other samples to go by, or else those of the exact checks."""
    checked = {step.text: step for step in report.check.steps} if report and report.check else {}
    steps: list[Step] = []
    for name, value in stage.outputs.items():
        thought = Thought(value, name, None)
        texts = thought.items or (split_steps(thought.text) if value else [])
        is_known = is_rationale(name, value, stage.predictor, ())
        # The `rationale` option may have named it. An answer that repeats a step is no rationale.
        if (is_known or (report and name in report.not_voted)) and all(text in checked for text in texts):
            steps += [checked[text] for text in texts]
        elif is_known:
            steps += check_steps(givens(*stage.inputs.values()), texts).steps
    return steps


def all_steps(trace: Iterable[Any], report: Report | None) -> list[Step]:
    """Those of a whole run. Only the report has a model's native thinking."""
    reported = report.check.steps if report and report.check else ()
    written = (step for stage in trace for step in steps_of(TraceStep(*stage), report))
    return list(dict.fromkeys([*written, *reported]))
