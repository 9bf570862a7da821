"""Bootstrap demos with no labels: the vote and the step checks stand in for them."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from typing import Any

import dspy
from dspy.teleprompt import Teleprompter

from sc_modules.core.text import counted
from sc_modules.errors import TokenCapError, UnusableReplyError
from sc_modules.optimizing.lessons import Lesson, best_and_varied
from sc_modules.programs.calibration.examples import independent
from sc_modules.programs.self_consistent import SelfConsistent

_POOR_REPLIES = (dspy.AdapterParseError, UnusableReplyError, TokenCapError, TimeoutError)

logger = logging.getLogger(__name__)


class NoDemosError(ValueError):
    """No example's answer could be trusted as a demo."""


@dataclass(kw_only=True)
class BootstrapConfident(Teleprompter):
    """Runs the program on each example, and keeps the best of its confident, faultless answers as demos."""

    max_demos: int = 4
    min_confidence: float = 0.8
    """The answer must also pass the wrapper's own flag."""
    verified_only: bool = False
    """Whether to leave out answers that no check could confirm. Otherwise, they only count for less."""
    num_threads: int | None = None

    def __post_init__(self) -> None:
        for option in ("max_demos", "num_threads"):
            if (value := getattr(self, option)) is not None and not (isinstance(value, int) and value >= 1):
                raise ValueError(f"{option} must be a whole number, 1 or more.")
        if not 0 <= self.min_confidence < 1:
            raise ValueError("min_confidence must be at least 0 and below 1, which no answer reaches.")

    def compile(  # type: ignore[override]
        self, student: dspy.Module, *, trainset: Iterable[dspy.Example], teacher: dspy.Module | None = None
    ) -> dspy.Module:
        """A copy of `student` with new demos. `teacher` answers in its place, and may be it, wrapped."""
        teacher = student if teacher is None else teacher
        compiled: dspy.Module = student.deepcopy()
        pairs = _paired(compiled, teacher)
        examples = list(independent(trainset, teacher).values())
        if not examples:
            raise NoDemosError("trainset has no example that isn't a demo already.")
        dropped = Counter[str]()
        lessons = list(self._trusted(teacher, examples, dropped))
        why = ", ".join(f"{times} {reason}" for reason, times in dropped.most_common())
        if not lessons:
            raise NoDemosError(
                f"None of {counted(len(examples), 'example')} gave a demo: {why}. Try more or easier "
                "examples, more samples, or a teacher with a stronger model."
            )
        logger.info("Trusted %d of %d answers. Left out: %s.", len(lessons), len(examples), why or "none")
        for learner, model in pairs:
            if chosen := best_and_varied((one for one in lessons if one.demo(model)), self.max_demos):
                learner.demos = [lesson.demo(model) for lesson in chosen]
        compiled._compiled = True
        return compiled

    def _trusted(
        self, teacher: dspy.Module, examples: list[dspy.Example], dropped: Counter[str]
    ) -> Iterator[Lesson]:
        # Not dspy.Parallel, which runs slow items again and hides the error that stopped it.
        pool, errors = ThreadPoolExecutor(self.num_threads or dspy.settings.num_threads), 0
        try:
            for run in [pool.submit(copy_context().run, Lesson.of, teacher, one) for one in examples]:
                if not (error := run.exception()):
                    if reason := self._objection(run.result()):
                        dropped[reason] += 1
                    else:
                        yield run.result()
                    continue
                dropped[f"failed with {type(error).__name__}"] += 1
                if not isinstance(error, _POOR_REPLIES):
                    if (errors := errors + 1) >= min(dspy.settings.max_errors, len(examples)):
                        raise error
                    logger.warning("An example failed: %s", error)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _objection(self, lesson: Lesson) -> str | None:
        if not any(vote.trace for vote in lesson.votes):
            return "had no vote"
        if any(vote.is_faulty for vote in lesson.votes):
            return "had a faulty step"
        if any(vote.report.hallucination for vote in lesson.votes):
            return "had a flagged answer"
        if lesson.confidence < self.min_confidence:
            return f"scored below min_confidence={self.min_confidence}"
        if self.verified_only and not lesson.is_verified:
            return "couldn't be verified, as verified_only asks"
        return None


def _paired(student: dspy.Module, teacher: dspy.Module) -> list[tuple[dspy.Predict, dspy.Predict]]:
    """By position, since wrapping changes their names."""
    learners, models = student.predictors(), teacher.predictors()
    wrappers: list[Any] = [one for _, one in teacher.named_sub_modules(type_=SelfConsistent)]
    if not wrappers:
        raise ValueError(
            "With no labels, only a vote can tell which answers to trust. Compile SelfConsistent(program), "
            "or keep the program bare and pass teacher=SelfConsistent(program)."
        )
    if not {id(one) for wrapper in wrappers for one in wrapper.predictors()} & set(map(id, models)):
        raise ValueError("The wrapped program is compiled already, and so frozen. Wrap an uncompiled one.")
    if [list(one.signature.fields) for one in learners] != [list(one.signature.fields) for one in models]:
        raise ValueError("teacher must have the student's predictors, in the same order.")
    return list(zip(learners, models, strict=True))
