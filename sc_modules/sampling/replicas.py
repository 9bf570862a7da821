"""Send waves through LiteLLM's Router. It picks each question's replica, and rests those that fail.

Its own retries and fallbacks are off, since requests that it repeated would go uncounted. So is its own
affinity, which needs global callbacks and a table of pins.
"""

import logging
import random
import time
from collections.abc import Awaitable, Callable, Mapping
from math import inf
from typing import Any

import dspy
from dspy.clients.engines.litellm_errors import litellm_errors
from dspy.clients.errors import error_boundary
from dspy.lm15 import RateLimitError, Request, Response

from sc_modules.sampling.affinity import Route, Standing
from sc_modules.sampling.faults import UnreachableError, explained, without_password
from sc_modules.sampling.litellm_waves import LiteLLMWaves, address, check_addressed, parameters_of
from sc_modules.sampling.tries import LONGEST_WAIT, litellm_timeout
from sc_modules.sampling.variation import fixing

# Each question sent to a hung replica waits out its time, so it rests for several times as long.
_REST_A_SECOND_LOST = 4
_LONGEST_REST = 300.0

logger = logging.getLogger(__name__)


class Replicas(LiteLLMWaves):
    """One model group of a Router."""

    def __init__(self, router: Any, group: str) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._router, self._group = router, group
        self._answered: dict[str, float] = {}
        self._down: set[str] = set()
        if not self.deployments:
            groups = sorted(router.registry().names(kind="group_set"))
            raise ValueError(f"The Router has no model_name {group!r}. Choose one of {groups}.")
        for settings in self.deployments.values():
            _check(settings)

    @property
    def deployments(self) -> dict[str, Mapping[str, Any]]:
        """The settings of each, by its id. A Router's list can change while it runs."""
        # The Router lets its defaults override a deployment's settings, except for the timeout.
        given = self._router.settings().default_litellm_params
        defaults = {name: one for name, one in given.items() if one is not None and name != "timeout"}
        found = self._router.registry().deployments(model_name=self._group, source="group") or ()
        return {one["model_info"]["id"]: {**one["litellm_params"], **defaults} for one in found}

    @property
    def supported_params(self) -> frozenset[str]:
        each = [parameters_of(d["model"], d.get("custom_llm_provider")) for d in self.deployments.values()]
        return frozenset.intersection(*each) if each else frozenset()

    @property
    def timeout(self) -> object:
        """The longest that the user has set, if any."""
        from litellm.constants import DEFAULT_REQUEST_TIMEOUT_SECONDS

        each = map(self._router.settings().timeout_for, self.deployments.values())
        chosen = [one for one in each if one not in (None, DEFAULT_REQUEST_TIMEOUT_SECONDS)]
        longest = max(chosen, key=lambda one: getattr(one, "read", one) or inf, default=None)
        return longest or litellm_timeout()

    async def complete_wave(
        self, request: Request, n: int, keep_logprobs: bool, route: Route
    ) -> list[Response]:
        with litellm_errors(model=request.model):
            responses = await super().complete_wave(request, n, keep_logprobs, route)
        self._answered[str(route.current)] = time.monotonic()
        self._down.discard(str(route.current))
        return responses

    def failed(self, error: dspy.LMError, route: Route, began: float) -> dspy.LMError:
        """Explain the error, and rest a replica that is down.

        The Router waits for half of a minute's requests to fail, which a busy replica takes long to reach.
        """
        deployments, replica = self.deployments, str(route.current)
        places = {name: without_password(address(one) or one["model"]) for name, one in deployments.items()}
        dead = [name for name, standing in route.standings.items() if standing is Standing.UNREACHABLE]
        named = " or ".join(places.get(name, name) for name in dict.fromkeys([*dead, replica]))
        error = explained(error, {**deployments, "api_base": named})
        is_hung = isinstance(error, dspy.LMTimeoutError) and self._answered.get(replica, began) <= began
        if (is_hung or isinstance(error, UnreachableError)) and len(deployments) > 1:
            if replica not in self._down:
                self._down.add(replica)
                logger.warning("The replica %s isn't answering. Trying the others.", places.get(replica))
            rest = min(_LONGEST_REST, _REST_A_SECOND_LOST * (time.monotonic() - began)) if is_hung else None
            if not self._router.settings().disable_cooldowns:
                self._router.health().cooldowns.add_deployment_to_cooldown(replica, error, 503, rest)
        return error

    async def _destination(
        self, arguments: dict[str, Any], route: Route
    ) -> tuple[Callable[..., Awaitable[Any]], Mapping[str, Any]]:
        deployments, in_use = self.deployments, route.affinity.replicas
        route.open, route.current = list(deployments), None
        if in_use.get(self) not in route.best:
            picked = await self._pick(route, arguments["messages"])
            # Another request of this question may have picked in the meantime.
            if in_use.get(self) not in route.best:
                in_use[self] = picked
        route.current = in_use[self]
        _check(settings := deployments[route.current])
        # The request's own headers would replace the deployment's.
        headers = {**arguments["headers"], **(settings.get("headers") or {})}
        arguments |= {"model": route.current, "disable_fallbacks": True, "headers": headers}
        if self.timeout is None:
            arguments["timeout"] = LONGEST_WAIT
        return self._router.acompletion, {**arguments, **settings}

    async def _pick(self, route: Route, messages: object) -> str:
        """One that is only resting is asked if there is no better. One that the Router rules out never is."""
        offered, refusal = [], ""
        resting = dict(await self._router.health().cooldowns.async_get_active_cooldowns(route.open, None))
        try:
            picked = await self._router.select(self._group, messages=messages)
            if picked["model_info"]["id"] in route.best:
                return str(picked["model_info"]["id"])
            healthy = await self._router.select(self._group, kind="healthy", messages=messages)
            offered = [one["model_info"]["id"] for one in healthy]
        except ValueError as error:
            refusal = str(error)
        route.open = [name for name in route.open if name in offered or name in resting]
        if not route.open:
            raise RateLimitError(f"The Router offers no replica. {refusal}")
        return random.choice([name for name in route.best if name in offered] or route.best)


def _check(settings: Mapping[str, Any]) -> None:
    with error_boundary(settings["model"]):
        check_addressed(settings["model"], settings)
    if names := fixing(settings):
        raise ValueError(
            f"The Router sets {', '.join(names)}, which would make samples repeat each other. "
            "Give sampling settings to RoutedLM instead."
        )
