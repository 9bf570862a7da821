"""Fit a module to the user's task on some examples, and test its flag on the others."""

import inspect
import warnings
from collections.abc import Iterable, Sequence
from importlib.util import find_spec
from os import PathLike
from typing import TYPE_CHECKING

import dspy

from sc_modules.core.calibration import Calibration
from sc_modules.core.calibration.sizes import fewest_examples, fitting_size, lowest_risk
from sc_modules.core.text import counted
from sc_modules.errors import CalibrationError
from sc_modules.programs.agents.tool_gate import ToolGate
from sc_modules.programs.calibration.checkpoint import Checkpoint
from sc_modules.programs.calibration.digests import digest
from sc_modules.programs.calibration.examples import Examples, independent, split
from sc_modules.programs.calibration.grading import Grader, Metric
from sc_modules.programs.calibration.setups import setup_of
from sc_modules.programs.calibration.standing import is_effort_open
from sc_modules.programs.calibration.survey import Survey
from sc_modules.programs.calibration.tools import calibrate_gate
from sc_modules.programs.self_consistent import SelfConsistent
from sc_modules.sampling.guard import ToolsFoundError, holds_tools

if TYPE_CHECKING:
    from sc_modules.core.calibration.conclusion import Remedies

EFFORTS = (1.0, 0.5, 2.0, 4.0)
"""The first is the default."""


def calibrate(
    module: dspy.Module,
    examples: Iterable[dspy.Example],
    metric: Metric,
    *,
    risk: float = 0.05,
    delta: float = 0.1,
    metric_threshold: float | None = None,
    fit_effort: bool = True,
    checkpoint: str | PathLike[str] | None = None,
    num_threads: int = 8,
    seed: int = 0,
    progress: bool = True,
) -> SelfConsistent:
    """A copy of `module` whose confidence is calibrated, and whose unflagged answers are wrong at most `risk`
    of the time, with probability 1 - `delta`, on questions like the examples.

    Raises `CalibrationError` if that can't be shown. The options are described in docs/calibration.md.
    """
    if not (find_spec("mapie") and find_spec("sklearn")):
        raise ImportError("This needs sc-modules[calibrate]. In a clone: pip install '.[calibrate]'")
    _check(metric, risk, delta, num_threads)
    wrapper = module if isinstance(module, SelfConsistent) else SelfConsistent(module)
    if wrapper.options.max_samples < 2:
        raise ValueError("max_samples is 1, and no answer passes on one sample. Raise it.")
    distinct = independent(examples, wrapper.program)
    if len(distinct) < fewest_examples(risk, delta):
        raise _too_few(len(distinct), risk, delta)
    if isinstance(wrapper, ToolGate):
        if checkpoint:
            raise ValueError("checkpoint: a gate keeps none. DSPy's cache holds the samples that were drawn.")
        return calibrate_gate(
            wrapper, distinct, Grader(metric, metric_threshold), risk, delta, num_threads, progress
        )
    if holds_tools(wrapper.program):
        raise ToolsFoundError
    result: SelfConsistent = dspy.Module.deepcopy(wrapper)
    setup = setup_of(result.program, result.options, next(iter(distinct.values())).inputs().toDict())
    efforts = EFFORTS if fit_effort and is_effort_open(result.options) else [result.options.effort]
    kept = Checkpoint(checkpoint, digest([setup, efforts, seed]))
    survey = Survey(result, Grader(metric, metric_threshold), kept, num_threads, progress)
    try:
        calibration, remedies = _learn(survey, distinct, efforts, risk, delta, seed)
    except BaseException as error:
        error.add_note(f"The finished examples are kept in {kept.path}. Call calibrate again to resume.")
        raise
    finally:
        _warn_of_unstored(survey)
    _warn_of_unanswered(survey)
    result.calibration = calibration.model_copy(update={"setup": setup})
    if remedies:
        raise _unmet(result, remedies, risk, kept)
    kept.finish()
    return result


def _learn(
    survey: Survey, examples: Examples, efforts: Sequence[float], risk: float, delta: float, seed: int
) -> "tuple[Calibration, Remedies | None]":
    from sc_modules.core.calibration.conclusion import concluded, remedies
    from sc_modules.core.calibration.planning import Target, best_plan

    target, entries = Target(risk, delta), survey.checkpoint.entries
    tested = {key: entry for key, entry in entries.items() if entry.part == "test"}
    fitted = (entries.keys() - tested.keys()) & examples.keys()
    size = fitting_size(len(examples), risk, delta, paid_for=len(fitted))
    fitting, test = split(examples, size, seed, fitted, tested)
    outcomes = survey.outcomes("fitting", fitting, efforts)
    # Another effort would mean paying for the test again.
    if paid := next((tested[key].endings[0][0] for key in test if key in tested), None):
        outcomes = {paid: outcomes[paid]}
    plan = best_plan(outcomes, target, len(test))
    held_out = survey.outcomes("test", test, [plan.effort])[plan.effort]
    calibration = concluded(plan, held_out, target)
    return calibration, None if calibration.guarantee else remedies(plan, held_out, target)


def _check(metric: Metric, risk: float, delta: float, num_threads: int) -> None:
    for name, value in (("risk", risk), ("delta", delta)):
        if not 0 < value <= 0.5:
            raise ValueError(f"{name} must be above 0 and at most 0.5, not {value}. For 5%, give 0.05.")
    if num_threads < 1:
        raise ValueError(f"num_threads must be at least 1, not {num_threads}.")
    if inspect.iscoroutinefunction(metric):
        raise TypeError("metric must be a plain function, not an async one.")
    try:
        inspect.signature(metric).bind("example", "prediction")
    except TypeError as error:
        raise TypeError(f"metric must be callable as metric(example, prediction): {error}.") from None


def _too_few(examples: int, risk: float, delta: float) -> CalibrationError:
    needed = fewest_examples(risk, delta)
    lowest = lowest_risk(examples, delta) if examples >= fewest_examples(0.5, delta) else None
    message = (
        f"risk={risk:g} with delta={delta:g} takes at least {needed} distinct examples, even if every one "
        f"passes and is right, and usually ten times as many. You gave {examples}"
        + (f", which could show risk={lowest:g} at best" if lowest else "")
        + ". Nothing was sampled."
    )
    return CalibrationError(message, examples_needed=needed, achievable_risk=lowest)


def _unmet(module: SelfConsistent, remedies: "Remedies", risk: float, kept: Checkpoint) -> CalibrationError:
    lowest = (
        f"They support risk={remedies.risk:g}." if remedies.risk else "Nor do they support any up to 0.5."
    )
    more = (
        f"About {remedies.examples} examples in all would probably do."
        if remedies.examples
        else "More are unlikely to help, since even the surest answers are wrong about that often, or more: "
        "check the metric and the labels, or try a better model, or a higher effort and max_samples."
    )
    message = (
        f"These examples don't show that risk={risk:g} can be met. {lowest} {more} The samples are kept in "
        f"{kept.path}, so calibrating again pays only for new examples. This error's `module` has the "
        "calibrated confidence, and no guarantee."
    )
    return CalibrationError(
        message, examples_needed=remedies.examples, achievable_risk=remedies.risk, module=module
    )


def _warn_of_unanswered(survey: Survey) -> None:
    if unanswered := [trial for trial in survey.trials if not trial.answers]:
        cause = next((f" One error: {trial.error!r}" for trial in unanswered if trial.error), "")
        warnings.warn(
            f"No sample gave an answer for {counted(len(unanswered), 'example')}, counted as flagged and "
            f"wrong.{cause[:400]}",
            stacklevel=3,
        )


def _warn_of_unstored(survey: Survey) -> None:
    if survey.unstorable:
        warnings.warn(
            f"The checkpoint can't hold outputs of type {', '.join(sorted(survey.unstorable))}, so "
            "calibrating again samples those examples again.",
            stacklevel=3,
        )
