"""A report in a few lines, for a terminal or a log."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from sc_modules.core.text import counted, one_line

if TYPE_CHECKING:
    from sc_modules.core.report import Report

_MOST_SHOWN = 8
_LEAST_EFFECT = 0.1


def summary(report: "Report") -> str:
    verdict, relation = ("FLAGGED", "is below") if report.hallucination else ("Not flagged", "meets")
    lines = [
        f"{verdict}: confidence {report.confidence:.2f} {relation} {report.min_confidence:.2f}",
        *_guarantee(report),
        *_reasons(report),
        *_votes(report),
        *_doubts(report),
        *_backtracks(report),
        *_calls(report),
    ]
    if report.scores:
        lines.append("Scores: " + ", ".join(f"{name} {value:.2f}" for name, value in report.scores.items()))
    lines += [one_line(note, 300) for note in report.notes]
    return "\n".join([*lines, f"Stopped: {report.stopped}. Cost: {report.cost}"])


def _guarantee(report: "Report") -> Iterator[str]:
    if report.guarantee:
        yield f"Guarantee: {report.guarantee}"
    if changed := report.changed_since_calibration:
        yield f"No guarantee. Changed since calibration: {one_line(', '.join(changed), 400)}"


def _reasons(report: "Report") -> Iterator[str]:
    telling = sorted(report.reasons[1:], key=lambda reason: -abs(reason.effect))
    if telling := [reason for reason in telling if abs(reason.effect) >= _LEAST_EFFECT]:
        yield "Why: " + "; ".join(
            f"{one_line(reason.text, 100)} ({reason.effect:+.1f})" for reason in telling
        )


def _votes(report: "Report") -> Iterator[str]:
    yield f"Votes of {counted(len(report.samples), 'sample')}:"
    yield from (f"{len(vote.samples):5}  {_shown(vote.answer)}" for vote in report.votes[:_MOST_SHOWN])
    if rest := report.votes[_MOST_SHOWN:]:
        yield f"{sum(len(vote.samples) for vote in rest):5}  ({counted(len(rest), 'other')})"
    failures = [sample.failure for sample in report.samples if sample.failure]
    examples = {failure.kind: failure.message for failure in reversed(failures)}
    for kind, times in Counter(failure.kind for failure in failures).most_common():
        yield f"{times:5}  (no vote, {kind}: {one_line(examples[kind], 200)})"
    if len(report.agreement) > 1:
        shares = (f"{name} {share:.0%}" for name, share in report.agreement.items())
        yield f"Agreement: {one_line(', '.join(shares), 400)}"
    if left_out := [name for name in report.not_voted if name != "reasoning"]:
        yield f"Not voted on: {one_line(', '.join(left_out), 400)}"


def _doubts(report: "Report") -> Iterator[str]:
    if report.returned is None:
        return
    returned = report.samples[report.returned]
    if returned.check:
        verdicts = Counter(step.verdict for step in returned.check.steps)
        yield "Steps: " + ", ".join(f"{times} {verdict}" for verdict, times in verdicts.most_common())
        if returned.check.objection:
            yield f"  {one_line(returned.check.objection, 300)}"
        faulty = [(at, step) for at, step in enumerate(returned.check.steps) if step.is_faulty]
        for at, step in faulty[:_MOST_SHOWN]:
            aside = "" if step.needed else " (the answer doesn't depend on it)"
            yield f"  Step {at + 1} is {step.verdict}{aside}: {one_line(step.reason, 200)}"
    for claim in [claim for claim in returned.claims if claim.verdict != "verified"][:_MOST_SHOWN]:
        yield f'Claim "{one_line(claim.text, 100)}" is {claim.verdict}: {one_line(claim.reason, 200)}'


def _backtracks(report: "Report") -> Iterator[str]:
    for one in report.backtracks:
        after = one.continuation
        result = one_line(after.failure.message, 100) if after.failure else _shown(after.answer)
        yield f"Backtracked sample {one.sample + 1} from step {one.step + 1}: {one_line(one.reason, 200)}"
        yield f"  {one.outcome}: {_shown(one.original.answer)} -> {result}"


def _calls(report: "Report") -> Iterator[str]:
    if calls := [one for one in report.decisions if not one.is_answer]:
        yield "Tool calls:"
        yield from (f"  {one.final_call}: {one.outcome} ({one.confidence:.2f})" for one in calls)


def _shown(answer: Mapping[str, str]) -> str:
    if len(answer) == 1:
        return one_line(next(iter(answer.values())), 100)
    return ", ".join(f"{one_line(name, 40)}={one_line(value, 40)}" for name, value in answer.items())
