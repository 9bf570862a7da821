"""What an unlabelled run can teach, and which runs to learn from."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dspy
from dspy.utils.callback import BaseCallback

from sc_modules.core.report import Report
from sc_modules.optimizing.stages import all_steps
from sc_modules.optimizing.verdicts import Verdict, outputs_of
from sc_modules.programs.givens import givens
from sc_modules.programs.rehearsal import REHEARSING
from sc_modules.programs.self_consistent import SelfConsistent
from sc_modules.sampling.parts import parts
from sc_modules.sampling.run import TraceStep

_FOR_BEING_VERIFIED = _FOR_THE_SAME_ANSWER = 0.5


class Voted(NamedTuple):
    """One call of a wrapper, and its winning trace."""

    report: Report
    trace: Sequence[TraceStep]

    @property
    def is_faulty(self) -> bool:
        """A slip that the answer doesn't depend on is still not one to teach."""
        if self.report.check and self.report.check.objection:
            return True
        return any(step.is_faulty or step.circular for step in all_steps(self.trace, self.report))

    @property
    def is_verified(self) -> bool:
        """Whether a checked calculation gives the answer, every step is proved, or the sources entail it."""
        if self.report.returned is None:
            return False
        check, claims = self.report.check, self.report.samples[self.report.returned].claims
        return bool(check and (check.derives_answer or check.validity)) or (
            {claim.verdict for claim in claims} == {"verified"}
        )


@dataclass(frozen=True)
class Lesson:
    """A run on one example. Predictors outside its wrappers had no vote, so they have no part in it."""

    words: frozenset[str]
    votes: Sequence[Voted]

    @classmethod
    def of(cls, program: dspy.Module, example: dspy.Example) -> "Lesson":
        witness, inputs = _Witness(), example.inputs()
        # One sample would pass unflagged with nothing to confirm it.
        with dspy.context(
            trace=witness.trace, callbacks=[*dspy.settings.callbacks, witness], **{REHEARSING: False}
        ):
            program(**inputs)
        return cls(frozenset(re.findall(r"[^\W\d]+", givens(*inputs.values()).casefold())), witness.votes)

    @property
    def confidence(self) -> float:
        return min(vote.report.confidence for vote in self.votes)

    @property
    def is_verified(self) -> bool:
        return all(vote.is_verified for vote in self.votes)

    def demo(self, predictor: Any) -> dspy.Example | None:
        """From its last call, if it had several."""
        calls = [step for vote in self.votes for step in vote.trace if step.predictor is predictor]
        if not calls:
            return None
        fields = calls[-1].inputs | dict(calls[-1].outputs.items())
        return dspy.Example(
            augmented=True,
            **{name: one for name, one in fields.items() if name in predictor.signature.fields},
        )

    def likeness(self, other: "Lesson") -> float:
        """The Jaccard index of their inputs' words, and more if they would teach the same answer."""
        shared = len(self.words & other.words) / (len(self.words | other.words) or 1)
        return shared + _FOR_THE_SAME_ANSWER * (self.votes[-1].report.answer == other.votes[-1].report.answer)


def best_and_varied(lessons: Iterable[Lesson], count: int) -> list[Lesson]:
    """Maximal marginal relevance: each pick has the most merit, less its likeness to an earlier one."""
    left = list(lessons)
    picked: list[Lesson] = []

    def gain(at: int) -> float:
        lesson = left[at]
        merit = lesson.confidence + _FOR_BEING_VERIFIED * lesson.is_verified
        return merit - max(map(lesson.likeness, picked), default=0)

    while left and len(picked) < count:
        picked.append(left.pop(max(range(len(left)), key=gain)))
    return picked


class _Witness(BaseCallback):
    """Sees the verdicts of a run's outermost wrappers, which the program may not return."""

    def __init__(self) -> None:
        self.trace: list[Any] = []
        self.votes: list[Voted] = []
        self._started: dict[str, tuple[SelfConsistent, int]] = {}

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        # Each sample has a trace of its own.
        if isinstance(instance, SelfConsistent) and dspy.settings.trace is self.trace:
            self._started[call_id] = instance, len(self.trace)

    def on_module_end(self, call_id: str, outputs: Any, exception: BaseException | None = None) -> None:
        if call_id not in self._started or exception:
            return
        wrapper, start = self._started.pop(call_id)
        # The program may run other predictors alongside.
        inside = {id(one) for _, one in parts(wrapper, dspy.Predict)}
        trace = [TraceStep(*step) for step in self.trace[start:] if id(step[0]) in inside]
        if report := Verdict.among(outputs_of(outputs), wrapper.options.prefix).report:
            self.votes.append(Voted(report, trace))
