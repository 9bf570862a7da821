"""Notice a stage that ran outside its sample, as in a plain thread, where nothing varies its requests."""

from collections.abc import Collection, Sequence
from typing import Any

import dspy

from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling import Run
from sc_modules.sampling.bookkeeping import is_ours
from sc_modules.sampling.guard import is_single_predictor
from sc_modules.sampling.parts import parts


class BypassWatch:
    """No callback reaches such a stage, so the evidence is in its predictor's history."""

    def __init__(self, program: dspy.Module) -> None:
        predictors = () if is_single_predictor(program) else parts(program, dspy.Predict)
        self._latest: list[tuple[str, Any, object]] = [(name, one, _latest(one)) for name, one in predictors]

    def check(self, runs: Sequence[Run], fields: Collection[str]) -> None:
        traced = {name for run in runs for step in run.steps for name in step.outputs}
        for path, predictor, before in self._latest:
            entry = _latest(predictor)
            # The user may also be calling the predictor elsewhere, so it must be the source of a voted field.
            untraced = predictor.signature.output_fields.keys() - traced
            if entry is not before and not is_ours(entry) and untraced & set(fields):
                raise UnsupportedProgramError(
                    f"{path} ran outside DSPy's context, where it can't be "
                    "varied. Start threads with contextvars.copy_context().run."
                )


def _latest(predictor: Any) -> dict[str, Any] | None:
    return next(iter(predictor.history[-1:]), None)
