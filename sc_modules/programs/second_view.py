"""Ask another model, or ask in other words: only that can catch a model that is consistently wrong."""

from asyncio import AbstractEventLoop
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, TypeAlias

import dspy

from sc_modules.sampling import Job, Run, Sampler
from sc_modules.sampling.parts import parts
from sc_modules.sampling.proxies import unwrapped
from sc_modules.sampling.waiting import Steps

ViewChoice: TypeAlias = dspy.BaseLM | Literal["reworded"] | Callable[[dict[str, Any]], Mapping[str, Any]]
_QUESTION_NAMES = ("question", "query")


class Reword(dspy.Signature):  # type: ignore[metaclass]
    """Say the same in other words. Keep every fact, number, name and option, and don't answer or solve it."""

    original: str = dspy.InputField()
    reworded: str = dspy.OutputField()


def checked_view(view: object) -> object:
    if view is None or view == "reworded" or (callable(view) and not isinstance(view, type)):
        return view
    raise ValueError(
        "second_view: must be a dspy.LM, 'reworded', or a function from the inputs to other inputs."
    )


def check_view(view: ViewChoice | None, job: Job, lms: Sequence[dspy.BaseLM] | None) -> None:
    """Before any request."""
    if view == "reworded":
        _input_to_reword(job.inputs)
    elif isinstance(view, dspy.BaseLM):
        own = lms or [
            predictor.lm or unwrapped(dspy.settings.lm) for _, predictor in parts(job.program, dspy.Predict)
        ]
        if own and all(lm is view for lm in own):
            raise ValueError("second_view: it is the program's own model. Pass another, or 'reworded'.")


def _input_to_reword(inputs: Mapping[str, Any]) -> str:
    texts = [name for name, value in inputs.items() if isinstance(value, str)]
    if len(chosen := [name for name in texts if name in _QUESTION_NAMES] or texts) != 1:
        raise ValueError(
            "second_view='reworded' needs a keyword input named 'question' or 'query', or just one "
            "that is text. For others, pass a function from the inputs to reworded inputs."
        )
    return chosen[0]


def take_view(
    view: ViewChoice, job: Job, size: int, sampler: Sampler, loop: AbstractEventLoop | None
) -> Steps[list[Run]]:
    """The view's samples, or the one run in which rewording failed."""
    if isinstance(view, dspy.BaseLM):
        return (yield from sampler.consult(job, view, loop, size))
    if callable(view):
        inputs = view(dict(job.inputs))
    else:
        name = _input_to_reword(job.inputs)
        (run,) = yield from sampler.consult(
            Job(dspy.Predict(Reword), {"original": job.inputs[name]}), None, loop
        )
        if run.error:
            return [run]
        inputs = {**job.inputs, name: getattr(run.result, "reworded", None)}
    if inputs == job.inputs:
        return []
    return (yield from sampler.consult(job._replace(inputs=inputs), None, loop, size))
