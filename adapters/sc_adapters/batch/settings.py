"""What a program's results depend on, as digests: rows that differ in any of these aren't mixed."""

from collections.abc import Sequence
from typing import Any

import dspy

from sc_adapters.batch.lines import ADDRESS
from sc_adapters.batch.parameters import predictors_of
from sc_modules.programs.calibration.digests import behaviour, digest, settings
from sc_modules.programs.calibration.setups import changes, setup_of
from sc_modules.programs.self_consistent import SelfConsistent
from sc_modules.sampling.client import is_built_in

_OPTION = "the option "
_ADDRESSES = ("api_base", "base_url")


def settings_of(module: SelfConsistent, lms: Sequence[dspy.BaseLM]) -> dict[str, str]:
    """An option is named only if it isn't the default, which keeps each line's stamp short."""
    defaults = SelfConsistent(dspy.Predict("question -> answer")).options
    setup, usual = (setup_of(module.program, options, {}) for options in (module.options, defaults))
    options = {name.removeprefix(_OPTION): setup.get(name) for name in changes(usual, setup)}
    # A calibration can ignore these two, but they change what a line holds.
    options |= {
        name: behaviour(value) for name in ("prefix", "scores") if (value := getattr(module.options, name))
    }
    parts: dict[str, object] = {
        "model": [list(map(_identity, lms)), [_anywhere(one.config) for one in predictors_of(module)]],
        ADDRESS: list(map(_addresses, lms)),
        "program": {name: one for name, one in setup.items() if not name.startswith((_OPTION, "the model"))},
        **({"gate": behaviour(module.gate)} if hasattr(module, "gate") else {}),
        **({"calibration": module.calibration} if module.calibration else {}),
        **{name: one for name, one in options.items() if name != "the model"},
    }
    return {name: digest(part) for name, part in parts.items()}


def _identity(lm: dspy.BaseLM) -> object:
    """An address doesn't say which model answers there, and one server may become several."""
    return [lm.model, _anywhere(lm.kwargs)] if is_built_in(lm) else behaviour(lm)


def _anywhere(given: dict[str, Any]) -> dict[str, Any]:
    return {name: one for name, one in settings(given).items() if name not in _ADDRESSES}


def _addresses(lm: dspy.BaseLM) -> list[object]:
    has_replicas = is_built_in(lm) and not isinstance(lm.engine, str)
    connections = lm.dump_state()["client"] if has_replicas else [lm.kwargs]
    return [settings(one).get(name) for one in connections for name in _ADDRESSES]
