"""Tell a reflecting model, in a few lines, where a run went wrong."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import dspy

from sc_modules.core.report import Report, SampleRecord
from sc_modules.core.steps.results import Step
from sc_modules.core.text import as_text, counted, one_line
from sc_modules.optimizing.labels import agrees, labels_for
from sc_modules.optimizing.stages import all_steps, steps_of
from sc_modules.optimizing.verdicts import Verdict
from sc_modules.programs.rehearsal import is_rehearsing
from sc_modules.sampling.run import TraceStep

_MOST_SHOWN = 3


@dataclass(frozen=True)
class Review:
    example: dspy.Example
    outputs: Mapping[str, Any]
    verdict: Verdict
    is_right: bool
    remark: str | None
    """The feedback of the user's own metric."""

    def text(self, trace: Sequence[Any], stage: TraceStep | None) -> str:
        """`stage` is the call that is being reflected on, if the run had several."""
        if not self.outputs:
            return "The program failed, and gave no answer."
        report = self.verdict.report
        steps = all_steps(trace, report)
        own = steps_of(stage, report) if stage else steps
        lines = [*self._outcome(), *_steps(own, steps)]
        if report:
            lines += [*self._rivals(report), *_lost(report), *_backtracks(report, own if stage else None)]
        if tokens := self.verdict.tokens:
            lines.append(f"It took {tokens} tokens.")
        return "\n".join(lines)

    def _outcome(self) -> Iterator[str]:
        labels = labels_for(self.example, self.outputs)
        if self.is_right or not labels:
            yield f"The final answer is {'right' if self.is_right else 'wrong'}."
        else:
            given = {name: self.outputs[name] for name in labels}
            yield f"The final answer is wrong: it gave {_shown(given)}, and {_shown(labels)} was expected."
        if self.remark:
            yield self.remark
        if self.verdict.confidence is not None and not is_rehearsing():
            flag = "was flagged" if self.verdict.is_flagged else "passed as trustworthy"
            yield f"It {flag}, with a confidence of {self.verdict.confidence:.2f}."

    def _rivals(self, report: Report) -> Iterator[str]:
        if len(report.samples) < 2 or not report.votes:
            return
        yield f"{len(report.votes[0].samples)} of {len(report.samples)} samples voted for it."
        labels = {} if self.is_right else labels_for(self.example, self.outputs)
        rivals = [
            (bool(labels) and agrees(self.example, labels, one.answer), one) for one in report.votes[1:]
        ]
        for is_expected, vote in sorted(rivals, key=lambda rival: not rival[0])[:_MOST_SHOWN]:
            sample = report.samples[vote.samples[0]]
            line = f"{counted(len(vote.samples), 'sample')} gave {_shown(vote.answer)}"
            if not is_expected:
                yield f"{line}. {_slip(sample)}".strip()
            elif sample.rationale:
                yield f'{line}, as expected, by reasoning: "{one_line(sample.rationale, 500)}"'
            else:
                yield f"{line}, as expected."


def _steps(own: Sequence[Step], everyones: Sequence[Step]) -> Iterator[str]:
    faulty = [(number, step) for number, step in enumerate(own, 1) if step.is_faulty]
    first = next((step for step in everyones if step.is_faulty and step.needed), None)
    if first and first not in own:
        yield f"The first wrong step was written by another stage, and not by this one: {_quoted(first)}"
    for number, step in faulty[:_MOST_SHOWN]:
        aside = "" if step.needed else " The answer doesn't depend on it."
        yield f"Step {number} is {step.verdict}: {_quoted(step)}{aside}"
    if own and not faulty:
        verified = sum(step.verdict == "verified" for step in own)
        yield f"The checks found no fault in its {counted(len(own), 'step')}, and could verify {verified}."


def _lost(report: Report) -> Iterator[str]:
    lost = [one for at, one in enumerate(report.samples) if one.failure and at != report.returned]
    kinds = Counter(one.failure.kind for one in lost if one.failure)
    for kind, times in kinds.most_common(_MOST_SHOWN):
        first = next(one for one in lost if one.failure and one.failure.kind == kind)
        yield f"{counted(times, 'other sample')} had no vote ({kind}). {_slip(first)}".strip()


def _backtracks(report: Report, own: Sequence[Step] | None) -> Iterator[str]:
    """A cut in the returned path is left out if another stage wrote the step that now stands there."""
    lines = []
    for cut in report.backtracks:
        if cut.outcome in ("reproduced", "not reproduced") or not cut.original.check:
            continue
        standing = (
            report.check.steps[cut.step :][:1] if report.check and cut.sample == report.returned else ()
        )
        if own is None or all(step in own for step in standing):
            after = f", giving {_shown(cut.continuation.answer)}" if cut.continuation.answer else ""
            wrong = _quoted(cut.original.check.steps[cut.step])
            lines.append(f"A sample had to backtrack from {wrong} The outcome: {cut.outcome}{after}.")
    yield from list(dict.fromkeys(lines))[:_MOST_SHOWN]


def _slip(sample: SampleRecord) -> str:
    if not sample.check or sample.check.first_error is None:
        return ""
    step = sample.check.steps[sample.check.first_error]
    return f"There, a step is {step.verdict}: {_quoted(step)}"


def _quoted(step: Step) -> str:
    return f'"{one_line(step.text, 160)}" ({one_line(step.reason, 200)}).'


def _shown(answer: Mapping[str, Any]) -> str:
    return one_line(", ".join(f"{name} = {as_text(value)}" for name, value in answer.items()), 200)
