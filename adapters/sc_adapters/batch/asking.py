"""Put each row to a program."""

from asyncio import AbstractEventLoop
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

import dspy

from sc_adapters.batch.columns import Wanted
from sc_adapters.batch.forgetting import forgetting
from sc_adapters.batch.parameters import arguments, parameters_of, predictors_of, signatures_of
from sc_adapters.batch.settings import settings_of
from sc_adapters.batch.spending import Spending
from sc_adapters.batch.tasks import Result
from sc_adapters.local.lm import LocalLM
from sc_modules.core.report import Report
from sc_modules.programs.self_consistent import SelfConsistent

# It draws one wave at a time, so more rows would only put off the first result. One is checked meanwhile.
_ROWS_IN_PROCESS = 2


class CutShortError(RuntimeError):
    """The model stopped answering in mid-vote, so the confidence would measure the outage."""


class Asking:
    def __init__(self, program: dspy.Module) -> None:
        self._module = module = program if isinstance(program, SelfConsistent) else SelfConsistent(program)
        self._parameters = parameters_of(module.program)
        own = [one.lm or dspy.settings.lm for one in predictors_of(module)]
        self._lms = list(module.options.lms or own or [dspy.settings.lm])
        if None in self._lms:
            raise ValueError("No model is set. Call dspy.configure(lm=...) first.")
        is_in_process = all(isinstance(lm, LocalLM) for lm in self._lms)
        self.rows_at_once = _ROWS_IN_PROCESS if is_in_process else module.options.max_concurrency
        written = [list(one.output_fields) for one in signatures_of(module.program)]
        confidence, flag, report = module.options.verdict_names
        self.outputs = dict.fromkeys(written[-1] if written else ()) | {
            confidence: 0.0,
            flag: True,
            report: None,
        }
        self.reserved = [name for names in written for name in names]

    def wanted(self, chosen: Mapping[str, str]) -> Wanted:
        required = [(name,) for name, one in self._parameters.items() if one.is_required]
        return Wanted(required, [(name,) for name in self._parameters if (name,) not in required], chosen)

    def settings(self) -> dict[str, str]:
        return settings_of(self._module, self._lms)

    def start(
        self, inputs: Mapping[str, Any], spending: Spending, loop: AbstractEventLoop | None
    ) -> Future[Result]:
        if loop:
            return spending.scope.in_task(partial(self._ask_async, inputs, spending), loop)
        return spending.scope.in_thread(partial(self._ask, inputs, spending))

    def _ask(self, inputs: Mapping[str, Any], spending: Spending) -> Result:
        with self._asking(inputs, spending) as given:
            return self._result(self._module(**given))

    async def _ask_async(self, inputs: Mapping[str, Any], spending: Spending) -> Result:
        with self._asking(inputs, spending) as given:
            return self._result(await self._module.acall(**given))

    @contextmanager
    def _asking(self, inputs: Mapping[str, Any], spending: Spending) -> Iterator[dict[str, Any]]:
        with forgetting(), spending.watching():
            yield arguments(self._parameters, inputs)

    def _result(self, prediction: dspy.Prediction) -> Result:
        report: Report = prediction[self._module.options.verdict_names[2]]
        # An agent that has finished has acted, and a retry would act again.
        if report.stopped == "error" and not report.decisions:
            failures = (one.failure.message for one in reversed(report.samples) if one.failure)
            raise CutShortError(next(failures, "The model stopped answering."))
        return Result(dict(prediction.items(include_dspy=True)), report.hallucination)
