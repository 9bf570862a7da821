"""The saved form of a wrapped program and its calibration, alone or inside a larger program."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import dspy
from dspy.predict.parameter import Parameter
from pydantic import ValidationError

if TYPE_CHECKING:
    from sc_modules.programs.self_consistent import SelfConsistent

FORMAT = 2
_MARK = "sc_modules_format"
_CARRIED = "sc_modules_calibrations"


def dump(module: "SelfConsistent", json_mode: bool) -> dict[str, Any]:
    calibration = module.calibration and module.calibration.model_dump(mode="json")
    return {
        _MARK: FORMAT,
        "program": module.program.dump_state(json_mode=json_mode),
        "calibration": calibration,
    }


def load(module: "SelfConsistent", state: dict[str, Any], allow_unsafe_lm_state: bool) -> None:
    """A state that was saved without the wrapper loads too."""
    if _MARK not in state:
        state = {_MARK: FORMAT, "program": state}
    if state[_MARK] not in (1, FORMAT):
        raise ValueError(f"This program was saved in format {state[_MARK]!r}. Upgrade sc-modules to load it.")
    calibration = _calibration(module, state.get("calibration"))
    module.program.load_state(state["program"], allow_unsafe_lm_state=allow_unsafe_lm_state)
    module.calibration = calibration


def parameters(module: "SelfConsistent") -> list[tuple[str, Any]]:
    """A larger program saves its parts' parameters, by name, and never calls their `dump_state`.

    It can't load a state that lacks a name, so the calibration has none of its own: it rides with the first
    predictor. A calibrated module also has its frozen predictors saved, which DSPy would leave out.
    """
    own: list[tuple[str, Any]] = dspy.Module.named_parameters(module)
    if not own and module.calibration:
        own = [(f"program.{name}", _Carrier(one)) for name, one in module.program.named_parameters()]
    if not own:
        return own
    name = own[0][0]
    return [*own, (name, _Carrier(dict(own)[name], module, name))]


@dataclass(eq=False)
class _Carrier(Parameter):
    """Saves and loads a parameter, and is no predictor, so optimizers pass it by."""

    carried: Any
    module: "SelfConsistent | None" = None
    name: str = ""
    """Tells apart the calibrations of wrappers inside each other."""

    def __getattr__(self, name: str) -> Any:
        if name == "carried":
            raise AttributeError(name)
        return getattr(self.carried, name)

    def reset(self) -> None:
        """A calibration outlives `reset_copy`, and is stale if that removed demos."""

    def dump_state(self, json_mode: bool = True) -> dict[str, Any]:
        state: dict[str, Any] = self.carried.dump_state(json_mode=json_mode)
        if self.module and self.module.calibration:
            state.setdefault(_CARRIED, {})[self.name] = self.module.calibration.model_dump(mode="json")
        return state

    def load_state(self, state: dict[str, Any]) -> None:
        if self.module:
            self.module.calibration = _calibration(self.module, state.get(_CARRIED, {}).get(self.name))
        else:
            self.carried.load_state(state)
        # A predictor makes an attribute of every key.
        vars(self.carried).pop(_CARRIED, None)


def _calibration(module: "SelfConsistent", state: object) -> Any:
    try:
        return None if state is None else module.calibration_type.model_validate(state)
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
    raise ValueError(
        f"The saved calibration can't be read (at {where!r}). Upgrade sc-modules, or calibrate again."
    )
