"""Draw the samples: one call of the full method for each repeat of each question."""

import os
from collections.abc import Sequence
from time import monotonic
from typing import Any

import dspy
from dspy.adapters.utils import _get_adapter
from pydantic import ValidationError
from tqdm import tqdm

from sc_adapters.evaluation.measuring import measured
from sc_adapters.evaluation.problems import MOST_QUESTIONS, Level, Problem, Task, problems
from sc_adapters.evaluation.programs import comparer_for, program_for
from sc_adapters.evaluation.prompts import PROMPTS
from sc_adapters.evaluation.results import Evaluation
from sc_adapters.evaluation.store import Settings, Store, Wave
from sc_modules import SelfConsistent
from sc_modules.core.samples import Failure
from sc_modules.core.text import one_line
from sc_modules.errors import UnusableReplyError
from sc_modules.programs.calibration.digests import behaviour, digest


def evaluate(
    path: str | os.PathLike[str],
    lm: dspy.BaseLM | None = None,
    *,
    questions: int = 45,
    level: Level = "easy",
    samples: int = 10,
    repeats: int = 3,
    temperature: float = 0.7,
    seed: int = 0,
    max_seconds: float | None = None,
    progress: bool = False,
) -> Evaluation:
    """Draws the samples that `path` lacks from `lm`, or from DSPy's, and reports on all that it holds.

    No question is begun after `max_seconds`. The options are described in docs/evaluation.md.
    """
    started, lm = monotonic(), lm or dspy.settings.lm
    if not isinstance(lm, dspy.BaseLM):
        raise ValueError("lm: pass a dspy.LM, or set one with dspy.configure(lm=...).")
    if not (isinstance(questions, int) and 1 <= questions <= MOST_QUESTIONS):
        raise ValueError(f"questions: must be a whole number from 1 to {MOST_QUESTIONS}.")
    if max_seconds is not None and not max_seconds > 0:
        raise ValueError("max_seconds: must be more than 0.")
    settings = _settings(
        lm, level=level, seed=seed, samples=samples, repeats=repeats, temperature=temperature
    )
    asked, store = problems(questions, level, settings.seed), Store(path)
    solvers = {task: _solver(task, settings) for task in {one.task for one in asked}}
    _check_problems(store, settings, asked)
    store.open_for(settings)
    # With no cache, and a rollout that also scatters a fixed seed, no repeat can copy another.
    lms = [lm.copy(cache=False, rollout_id=f"repeat {repeat}") for repeat in range(settings.repeats)]
    total, done = questions * len(lms), sum(number < questions for number, _ in store.waves)
    with tqdm(total=total, initial=done, unit="wave", disable=not progress) as bar:
        for number, problem in enumerate(asked):
            if max_seconds and monotonic() - started > max_seconds:
                break
            for repeat in [one for one in range(len(lms)) if (number, one) not in store.waves]:
                with dspy.context(lm=lms[repeat], disable_history=True, trace=None):
                    store.add(_wave(solvers[problem.task], number, repeat, problem))
                bar.update()
    return measured(store)


def _settings(lm: dspy.BaseLM, **chosen: Any) -> Settings:
    try:
        return Settings(
            model=lm.model,
            max_reply_tokens=lm.kwargs.get("max_tokens") or lm.kwargs.get("max_completion_tokens"),
            model_options=digest(behaviour(lm)),
            prompts=digest([PROMPTS, behaviour(_get_adapter())]),
            **chosen,
        )
    except ValidationError as error:
        problem = error.errors()[0]
    raise ValueError(f"{problem['loc'][0]}: {problem['msg'].replace('Input should', 'must')}.")


def _solver(task: Task, settings: Settings) -> SelfConsistent:
    size, program, compare = settings.samples, program_for(task), comparer_for(task)
    return SelfConsistent(
        program, min_samples=size, max_samples=size, temperature=settings.temperature, compare=compare
    )


def _check_problems(store: Store, settings: Settings, asked: Sequence[Problem]) -> None:
    stored = (wave for wave in store.waves.values() if wave.number < len(asked))
    if store.settings == settings and any(wave.problem != asked[wave.number] for wave in stored):
        raise ValueError(f"{store.path} holds other problems than this release makes. Name another file.")


def _wave(solve: SelfConsistent, number: int, repeat: int, problem: Problem) -> Wave:
    """Unusable replies are the model's failure, and are kept. A dead server is not, and ends the run."""
    try:
        report = solve(question=problem.question).consistency
    except dspy.AdapterParseError as error:
        failure = Failure(kind="unparsed", message=one_line(str(error), 300))
    except UnusableReplyError as error:
        if error.kind == "error":
            raise
        failure = Failure(kind=error.kind, message=one_line(str(error), 300))
    else:
        return Wave(number=number, repeat=repeat, problem=problem, report=report)
    return Wave(number=number, repeat=repeat, problem=problem, report=None, failure=failure)
