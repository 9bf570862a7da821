"""What one row spends, whether it succeeds or not, and the means to stop it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dspy
from dspy.clients.backend_selection import select_backend
from dspy.clients.costs import estimate_cost
from dspy.lm15 import Response
from dspy.utils.callback import BaseCallback

from sc_modules.core.report import Cost
from sc_modules.sampling.enclosure import metered
from sc_modules.sampling.metering import Meter
from sc_modules.sampling.scope import Scope


class Spending(BaseCallback):
    def __init__(self) -> None:
        self.scope = Scope(None, None)
        self.prices: list[float | None] = []
        """Of each request, in US dollars, where DSPy knows it."""
        self._meter = Meter(None)
        self._calls: dict[str, Any] = {}

    @property
    def cost(self) -> Cost:
        return self._meter.cost(0, 0)

    @contextmanager
    def watching(self) -> Iterator[None]:
        with dspy.context(callbacks=[*dspy.settings.callbacks, self], **metered(self.scope, self._meter)):
            yield

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._calls[call_id] = instance

    def on_lm_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        """The price is otherwise only in DSPy's history, which a batch can't afford to keep."""
        lm, first = self._calls.pop(call_id), outputs[0] if isinstance(outputs, list) and outputs else outputs
        if not isinstance(first, Response):
            return
        is_priced_by_dspy = isinstance(lm.engine, str) and "_hidden_params" not in (first.provider_data or {})
        route = select_backend(lm, {}).resolution if is_priced_by_dspy else None
        provider, model = (route.provider, route.model) if route else (None, lm.model)
        self.prices.append(estimate_cost(first, provider=provider, requested_model=model)[0])
