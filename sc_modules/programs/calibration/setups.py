"""All that decides how a module answers and can be seen from outside. It is taken on every call."""

import inspect
from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any

import dspy
from dspy.adapters.utils import _get_adapter
from pydantic import TypeAdapter

from sc_modules.core.confidence import default_model, signals
from sc_modules.core.gating import Gate
from sc_modules.core.samples import Sample
from sc_modules.core.stopping import Settled
from sc_modules.core.voting import ByEvidence, count
from sc_modules.programs.calibration.dependencies import closed_over, own_methods, values_read
from sc_modules.programs.calibration.digests import behaviour, code_of, digest, settings
from sc_modules.programs.options import Options
from sc_modules.sampling.parts import parts
from sc_modules.sampling.proxies import unwrapped

_COSMETIC_OPTIONS = frozenset({"max_concurrency", "prefix", "scores"})
# A predictor takes these among its inputs, in place of its own.
_OVERRIDES = ("lm", "config", "demos", "signature")


def setup_of(
    program: dspy.Module, options: Options, inputs: Mapping[str, Any], imposed: dspy.BaseLM | None = None
) -> dict[str, str]:
    """`imposed` is the model that an enclosing `SelfConsistent` gives this sample, if it gives one."""
    modules: list[Any] = [module for _, module in parts(program, dspy.BaseModule)]
    predictors = [one for one in modules if isinstance(one, dspy.Predict)]
    lms = options.lms or [imposed or one.lm or dspy.settings.lm for one in predictors] or [dspy.settings.lm]
    found: dict[str, Any] = {
        "the model": [behaviour([unwrapped(lm) for lm in lms]), [settings(one.config) for one in predictors]],
        "the adapter": behaviour(unwrapped(_get_adapter())),
        "the prompt": [(_prompt(one.signature), one.fields) for one in predictors],
        "the demos": [one.demos for one in predictors],
        "the program": [_module(one) for one in modules],
        "the call's overrides": [name for name in _OVERRIDES if name in inputs],
        "sc-modules' own signals or weights": _library(),
    }
    for module in modules:
        for name, value in _values(module).items():
            found.setdefault(f"the program's {name}", []).append(value)
    found |= {f"the option {name}": value for name, value in _options(options).items() if name != "lms"}
    return {name: digest(value) for name, value in found.items()}


def gate_setup(
    program: dspy.Module, options: Options, inputs: Mapping[str, Any], gate: Gate
) -> dict[str, str]:
    tools = [part.as_function_tool() for _, part in parts(program, dspy.Tool)]
    return setup_of(program, options, inputs) | {
        "the tools": digest([(tool.name, tool.description, tool.parameters) for tool in tools]),
        "the option tools": digest({name: rule.model_dump(mode="json") for name, rule in gate.rules.items()}),
    }


def changes(before: Mapping[str, str], now: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name in {**before, **now} if before.get(name) != now.get(name))


def _options(options: Options) -> dict[str, Any]:
    """Those that are off are left out, so that adding an option leaves calibrations standing."""
    return {
        name: behaviour(value)
        for name, value in options
        if name not in _COSMETIC_OPTIONS and value not in (None, (), []) and value is not False
    }


def _prompt(signature: Any) -> object:
    fields = [
        (name, _schema(field.annotation), field.json_schema_extra, field.is_required() or field.default)
        for name, field in signature.fields.items()
    ]
    return signature.instructions, fields


def _module(module: Any) -> object:
    kind = type(module)
    if isinstance(options := vars(module).get("options"), Options):
        return _options(options), vars(module).get("calibration")
    return kind.__name__ if kind.__module__.startswith("dspy.") else list(map(code_of, own_methods(kind)))


def _values(module: Any) -> dict[str, object]:
    if type(module) is dspy.Predict or isinstance(vars(module).get("options"), Options):
        return {}
    described = {name: _setting(value, module) for name, value in values_read(module).items()}
    return {name: one for name, one in sorted(described.items()) if one is not None}


def _setting(value: Any, module: Any) -> object:
    """None for what may be state, such as a list, a cache or a connection."""
    if isinstance(value, str | int | float):
        return value
    if isinstance(value, tuple | frozenset):
        return value if all(isinstance(item, str | int | float) for item in value) else None
    if isinstance(value, dspy.BaseLM | dspy.Adapter):
        return behaviour(unwrapped(value))
    if isinstance(value, type) and issubclass(value, dspy.Signature):
        return _prompt(value)
    is_attribute = any(value is one for one in vars(module).values())
    if isinstance(value, dspy.Module) and not is_attribute:
        # DSPy finds only the predictors that are attributes.
        found: list[Any] = [one for _, one in parts(value, dspy.Predict)]
        return [(_prompt(one.signature), one.demos, one.lm, settings(one.config)) for one in found]
    if is_attribute and inspect.isfunction(value):
        # BestOfN and Refine keep their reward inside a lambda.
        return [code_of(one) for one in (value, *closed_over(value).values()) if inspect.isfunction(one)]
    return None


def _schema(annotation: Any) -> str:
    try:
        return _remembered_schema(annotation)
    except TypeError:
        return _remembered_schema.__wrapped__(annotation)


@lru_cache(1024)
def _remembered_schema(annotation: Any) -> str:
    try:
        return digest(TypeAdapter(annotation).json_schema())
    except Exception:
        return str(getattr(annotation, "__name__", ""))


@cache
def _library() -> str:
    """The defaults, and what they make of one vote as it grows."""
    samples = [
        Sample({"answer": answer}, mean_logprob=-0.1 * at, output_tokens=40 * 3**at)
        for at, answer in enumerate([7, 7, 8, 7, 9, 7])
    ]
    tallies = [count(samples[:size], ByEvidence()) for size in range(1, len(samples) + 1)]
    values = [{one.name: round(one.value, 6) for one in signals(tally)} for tally in tallies]
    return digest([default_model(), values, [Settled().more(tally) for tally in tallies]])
