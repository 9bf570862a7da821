"""Find programs whose samples would repeat side effects, or would not be independent."""

from functools import cache
from typing import Any

import dspy
from dspy.utils.callback import BaseCallback

from sc_modules.errors import UnsupportedProgramError
from sc_modules.sampling.client import sending
from sc_modules.sampling.parts import parts
from sc_modules.sampling.run import Run
from sc_modules.sampling.scope import Abandoned

_CANT_GUARD = "whose actions can't be voted on before they happen. Wrap the other parts, or use dspy.ReAct."
_HOW_TO_VARY = (
    "Call models through a predictor or through dspy.settings.lm, and keep DSPy's context in any thread that "
    "you start. A predictor may have its own lm or its own adapter, but not both."
)


class ToolsFoundError(UnsupportedProgramError):
    """A sample was about to act, so the program must be run once instead."""

    def __init__(self) -> None:
        super().__init__(
            "The program has an agent or a tool, so it can't be run once a sample. "
            "To calibrate an agent's calls, pass ToolGate(agent)."
        )


def is_single_predictor(program: dspy.Module) -> bool:
    """Such a program has no code of the user's, so there is nothing to watch."""
    predictor = program.predict if type(program) is dspy.ChainOfThought else program
    return type(predictor) is dspy.Predict


def holds_tools(program: dspy.Module) -> bool:
    return any(_acts(part) for _, part in parts(program))


def refuse_unguardable(program: dspy.Module) -> None:
    for path, part in parts(program):
        if reason := unguardable(part, path):
            raise reason


def unvaried() -> UnsupportedProgramError:
    return UnsupportedProgramError(
        f"The program made no model call that could be varied, so agreement means nothing. {_HOW_TO_VARY}"
    )


def call_fields(signature: Any) -> list[str]:
    """The outputs in which a model chooses tool calls."""
    kinds: tuple[Any, ...] = (dspy.ToolCalls, dspy.ToolCalls.ToolCall)
    return [
        name
        for name, field in signature.output_fields.items()
        if field.annotation is not str
        and any(kind.extract_custom_type_from_annotation(field.annotation) for kind in kinds)
    ]


def unguardable(part: object, where: str) -> UnsupportedProgramError | None:
    if isinstance(part, _code_runners()):
        return UnsupportedProgramError(f"{where} has an agent ({type(part).__name__}) {_CANT_GUARD}")
    names = call_fields(part.signature) if isinstance(part, dspy.Predict) else []
    kinds = [part.signature.output_fields[name].annotation for name in names]  # type: ignore[attr-defined]
    if kinds not in ([], [dspy.ToolCalls], [dspy.ToolCalls | None]):
        return UnsupportedProgramError(
            f"{where} has tool calls in a form that can't be voted on. Use one output of type dspy.ToolCalls."
        )
    return None


class Guard(BaseCallback):
    """Catches what a program builds as it runs. DSPy swallows callbacks' errors, but not `Abandoned`."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(unguardable(instance, "The program"))
        if _acts(instance) or (
            hasattr(own := _signature_given(inputs), "output_fields") and call_fields(own)
        ):
            self._veto(ToolsFoundError())

    def on_tool_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(ToolsFoundError())

    def on_interpreter_execute_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        self._veto(UnsupportedProgramError(f"The program runs code in an interpreter, {_CANT_GUARD}"))

    def on_lm_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if not sending.get():
            self._veto(
                UnsupportedProgramError(
                    f"The program calls {instance.model} in a way that can't be varied, so its samples could "
                    f"all be one cached reply. {_HOW_TO_VARY}"
                )
            )

    def _veto(self, objection: Exception | None) -> None:
        if objection:
            self._run.objection = objection
            raise Abandoned


def _signature_given(inputs: dict[str, Any]) -> object:
    return inputs.get("kwargs", {}).get("signature")


def _acts(part: object) -> bool:
    if isinstance(part, dspy.Predict):
        return bool(call_fields(part.signature))
    return isinstance(part, dspy.ReAct | dspy.Tool)


@cache
def _code_runners() -> tuple[type, ...]:
    from dspy.predict.avatar import Avatar

    return dspy.RLM, dspy.Flex, Avatar
