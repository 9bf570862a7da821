"""Make a batch's module from a signature, or from a program that DSPy saved."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

import dspy

from sc_adapters.batch.columns import listed
from sc_adapters.batch.parameters import predictors_of
from sc_modules.programs.self_consistent import SelfConsistent

USUAL_SIGNATURE = "question -> answer"


def load_program(
    path: str | PathLike[str] | None = None,
    signature: str | None = None,
    *,
    allow_pickle: bool = False,
    **options: Any,
) -> SelfConsistent:
    """`path` is a folder from `save_program=True`, or the JSON state of one predictor with this `signature`.

    `options` are `SelfConsistent`'s, and replace any that were saved. A calibration is kept.
    The model that is configured answers for a state.
    """
    if path is None:
        return SelfConsistent(dspy.ChainOfThought(_parsed(signature), rationale_field_type=str), **options)
    path = Path(path)
    if (path / "program.pkl").is_file():
        if signature:
            raise ValueError(f"{path} is a whole program, with its own signature. Leave out --signature.")
        if not allow_pickle:
            raise ValueError(
                f"{path} is a pickle, which can run any code. If you trust it, add --allow-pickle."
            )
        return _rewrapped(dspy.load(path, allow_pickle=True), options)
    if not path.is_file() or path.suffix.lower() != ".json":
        raise ValueError(f"{path} is neither a folder from save_program=True nor a state saved as .json.")
    try:
        state = json.loads(path.read_bytes())
        state.pop("metadata", None)
        module = SelfConsistent(_program_for(state.get("program", state), _parsed(signature)), **options)
        module.load_state(state)
    except (AttributeError, KeyError, TypeError, UnicodeDecodeError, json.JSONDecodeError) as error:
        raise ValueError(f"{path} isn't a state that DSPy saved: {error!r}.") from error
    _drop_models(module)
    return module


def _drop_models(module: SelfConsistent) -> None:
    """DSPy loads a state's model without its address, so rows could go to the provider's public one."""
    for predictor in predictors_of(module):
        if predictor.lm and not dspy.settings.lm:
            raise ValueError(
                f"The state was saved with {predictor.lm.model}. Name it, or another, with --model, "
                "or with dspy.configure(lm=...) before loading."
            )
        predictor.lm = None


def _parsed(signature: str | None) -> Any:
    try:
        parsed = dspy.ensure_signature(signature or USUAL_SIGNATURE)
        if parsed and parsed.input_fields and parsed.output_fields:
            return parsed
        cause = "It needs an input and an output."
    except (SyntaxError, ValueError) as error:
        cause = str(error)
    raise ValueError(f'The signature {signature!r} must be like "passage, question -> answer: int". {cause}')


def _rewrapped(saved: dspy.Module, options: dict[str, Any]) -> SelfConsistent:
    if not isinstance(saved, SelfConsistent):
        return SelfConsistent(saved, **options)
    if not options:
        return saved
    if type(saved) is not SelfConsistent:
        raise ValueError(
            f"A saved {type(saved).__name__} keeps its own options. Leave out: {listed(options)}."
        )
    module = SelfConsistent(saved.program, **dict(saved.options) | options)
    module.calibration = saved.calibration
    return module


def _program_for(state: dict[str, Any], signature: Any) -> dspy.Module:
    """DSPy would load a state into any signature, field by field, without a word."""
    if "signature" not in state and list(state) != ["predict"]:
        raise ValueError(
            f"The state is of a program with its own code, and these parts: {listed(state)}. "
            "Save it with save_program=True, or load it in Python and call batch()."
        )
    saved = state.get("predict", state)
    fields = saved["signature"]["fields"]
    program: dspy.Module = dspy.Predict(signature)
    if "predict" in state:
        plan: Any = dspy.ChainOfThought(signature)
        is_plan = plan.predict.signature.dump_state()["fields"][len(signature.input_fields)] in fields
        program = plan if is_plan else dspy.ChainOfThought(signature, rationale_field_type=str)
    predictor: Any = program.predictors()[0]
    own = predictor.signature.dump_state()["fields"]
    if (labels := [one["prefix"] for one in fields]) != [one["prefix"] for one in own]:
        raise ValueError(
            f"The state was saved with other fields than those of {signature.signature!r}: {listed(labels)}. "
            "Give its own with --signature, or save it with save_program=True."
        )
    return program
