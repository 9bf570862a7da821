"""Refuse programs whose samples would repeat side effects, or would not be independent."""

from functools import cache
from typing import Any

import dspy
from dspy.utils.callback import BaseCallback

from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling.client import sending
from sc_modules.sampling.run import Run
from sc_modules.sampling.scope import Abandoned

_REPEATS = "and sampling the program would repeat its side effects."
_HOW_TO_VARY = (
    "Call models through a predictor or through dspy.settings.lm, and keep DSPy's context in any thread that "
    "you start. A predictor may have its own lm or its own adapter, but not both."
)


def is_single_predictor(program: dspy.Module) -> bool:
    """Such a program has no code of the user's, so there is nothing to watch."""
    predictor = program.predict if type(program) is dspy.ChainOfThought else program
    return type(predictor) is dspy.Predict


def refuse_agents(program: dspy.Module) -> None:
    if is_single_predictor(program):
        return
    for path, part in program.named_sub_modules(type_=(dspy.BaseModule, dspy.Tool)):
        if reason := _objection(part, path.replace("self", "program", 1)):
            raise reason


def unvaried() -> UnsupportedProgramError:
    return UnsupportedProgramError(
        f"The program made no model call that could be varied, so agreement means nothing. {_HOW_TO_VARY}"
    )


class Guard(BaseCallback):
    """Catches what a program builds as it runs. DSPy swallows callbacks' errors, but not `Abandoned`."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(_objection(instance, "The program"))

    def on_tool_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(_objection(instance, "The program"))

    def on_interpreter_execute_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(UnsupportedProgramError(f"The program runs code in an interpreter, {_REPEATS}"))

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if not sending.get():
            self._veto(
                UnsupportedProgramError(
                    f"The program calls {instance.model} in a way that can't be varied, so its samples could "
                    f"all be one cached reply. {_HOW_TO_VARY}"
                )
            )

    def _veto(self, objection: UnsupportedProgramError | None) -> None:
        if objection:
            self._run.objection = objection
            raise Abandoned


def _objection(part: object, where: str) -> UnsupportedProgramError | None:
    if isinstance(part, _agent_types()):
        what = f"an agent ({type(part).__name__})"
    elif isinstance(part, dspy.Tool):
        what = f"a tool ({part.name})"
    elif isinstance(part, dspy.Predict) and _chooses_tools(part.signature):
        what = "an agent (a predictor that chooses tool calls)"
    else:
        return None
    return UnsupportedProgramError(
        f"{where} has {what}, {_REPEATS} Wrap only the parts that have no tools. "
        "A lookup that is safe to repeat can be called as a plain function."
    )


def _chooses_tools(signature: Any) -> bool:
    return any(field.annotation is dspy.ToolCalls for field in signature.output_fields.values())


@cache
def _agent_types() -> tuple[type, ...]:
    from dspy.predict.avatar import Avatar

    return dspy.ReAct, dspy.RLM, dspy.Flex, Avatar
