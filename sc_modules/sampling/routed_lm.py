"""Several replicas of a model as one `dspy.LM`."""

import time
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import urlsplit

import dspy
from dspy.clients._litellm import get_litellm
from dspy.clients.backend_selection import CLIENT_KEYS
from dspy.clients.errors import error_boundary
from dspy.lm15 import Request, Response, response_to_events

from sc_modules.sampling.affinity import Affinity, Route, Standing
from sc_modules.sampling.faults import without_password
from sc_modules.sampling.litellm_waves import address
from sc_modules.sampling.replicas import Replicas
from sc_modules.sampling.scope import Scope
from sc_modules.sampling.waiting import Steps, run_async, run_blocking

if TYPE_CHECKING:
    from litellm import Router

_FORMAT = 1
_GROUP = "replicas"
_SAVED = ("model", "api_version", "custom_llm_provider")


class RoutedLM(dspy.LM):
    """A model served by several replicas, behind LiteLLM's Router.

    Args:
        model: A LiteLLM model, such as `hosted_vllm/NAME`. With your own Router, one of its `model_name`s.
        replicas: The servers' addresses, or a `litellm.Router`.
        **options: Those of `dspy.LM`. With addresses, `api_key`, `timeout` and the like apply to each.
    """

    def __init__(self, model: str, replicas: "Sequence[str] | Router", **options: Any) -> None:
        if (options.pop("model_type", "chat"), options.pop("engine", "litellm")) != ("chat", "litellm"):
            raise ValueError("RoutedLM always has model_type='chat' and engine='litellm'. Leave them out.")
        if isinstance(replicas, get_litellm(feature="RoutedLM").Router):
            engine = RoutedEngine(Replicas(replicas, model))
        elif address(options):
            raise ValueError("RoutedLM takes its addresses as `replicas`, and no api_base.")
        else:
            shared = {name: options.pop(name) for name in options.keys() & CLIENT_KEYS}
            engine = _engine([{**shared, "model": model, "api_base": one} for one in _addresses(replicas)])
        # The models' own names, so that two Routers' groups of one name don't share DSPy's cache.
        name = "+".join(sorted({one["model"] for one in engine.replicas.deployments.values()}))
        super().__init__(name, "chat", engine=engine, async_engine=_AsyncEngine(engine), **options)

    def dump_state(self) -> dict[str, Any]:
        assert isinstance(self.engine, RoutedEngine)
        return {
            "_dspy_lm_class": "sc_modules.sampling.routed_lm.RoutedLM",
            "format": _FORMAT,
            # Calibration ignores a "client", so replicas can come and go.
            "client": self.engine.without_keys(),
            "cache": self.cache,
            "num_retries": self.num_retries,
            **self.kwargs,
        }

    @classmethod
    def load_state(cls, state: dict[str, Any], *, allow_custom_lm_class: bool = False) -> Self:
        options = {name: value for name, value in state.items() if name != "_dspy_lm_class"}
        if options.pop("format") > _FORMAT:
            raise ValueError("This RoutedLM was saved by a later release. Upgrade sc-modules.")
        if "max_completion_tokens" in options:
            options["max_tokens"] = options.pop("max_completion_tokens")
        return cls(_GROUP, _router(options.pop("client")), **options)


class RoutedEngine:
    """Answers calls that no `SelfConsistent` makes. Each is a question of its own."""

    def __init__(self, replicas: Replicas) -> None:
        self.replicas = replicas

    def __getattr__(self, name: str) -> Any:
        """DSPy asks what the model supports."""
        if not name.startswith(("supports_", "supported_")):
            raise AttributeError(name)
        answers = [getattr(lm, name) for lm in self._alone]
        vars(self)[name] = all(answers) if name.startswith("supports_") else set.intersection(*answers)
        return vars(self)[name]

    @cached_property
    def _alone(self) -> list[dspy.LM]:
        models = {one["model"] for one in self.replicas.deployments.values()}
        return [dspy.LM(model, "chat", engine="litellm") for model in models]

    def complete(self, request: Request) -> Response:
        return run_blocking(self.answer(request))

    def stream(self, request: Request) -> Iterator[Any]:
        """In one piece, since a reply that has begun to show can't move to another replica."""
        return iter(response_to_events(self.complete(request)))

    def answer(self, request: Request) -> Steps[Response]:
        scope, route = Scope(None, None), Route(Affinity())
        while True:
            began = time.monotonic()
            try:
                with error_boundary(request.model, unexpected=True):
                    wave = partial(self.replicas.complete_wave, request, 1, True, route)
                    return (yield from scope.result(scope.in_task(wave, None)))[0]
            except dspy.LMError as error:
                failure = self.replicas.failed(error, route, began)
            if route.leave(failure) is not Standing.UNTRIED:
                raise failure

    def without_keys(self) -> list[dict[str, Any]]:
        saved = []
        for one in self.replicas.deployments.values():
            saved.append({name: one[name] for name in _SAVED if one.get(name)})
            if place := address(one):
                saved[-1]["api_base"] = without_password(place)
            if isinstance(self.replicas.timeout, int | float):
                saved[-1]["timeout"] = self.replicas.timeout
        return saved

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return _engine, (self.without_keys(),)


class _AsyncEngine:
    def __init__(self, engine: RoutedEngine) -> None:
        self._engine = engine

    async def complete(self, request: Request) -> Response:
        return await run_async(self._engine.answer(request))

    async def stream(self, request: Request) -> AsyncIterator[Any]:
        for event in response_to_events(await self.complete(request)):
            yield event


def _addresses(given: Any) -> list[str]:
    if isinstance(given, str) or not (addresses := list(given)):
        raise ValueError("`replicas` must be a list of one or more addresses, or a litellm.Router.")
    if not all(isinstance(one, str) and urlsplit(one).scheme in ("http", "https") for one in addresses):
        raise ValueError("Each replica must be an address such as http://localhost:8000/v1.")
    return list(dict.fromkeys(one.rstrip("/") for one in addresses))


def _router(deployments: Sequence[Mapping[str, Any]]) -> Any:
    models = [{"model_name": _GROUP, "litellm_params": dict(one)} for one in deployments]
    return get_litellm(feature="RoutedLM").Router(models, num_retries=0)


def _engine(deployments: Sequence[Mapping[str, Any]]) -> RoutedEngine:
    return RoutedEngine(Replicas(_router(deployments), _GROUP))
