"""One line of input: a question with its graded samples, from a list of them or from a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, Field, TypeAdapter, model_validator

from sc_adapters.bench.grading import Grader, comparable
from sc_modules.core.answers import Comparer, abstention
from sc_modules.core.report import Cost, Report, SampleRecord
from sc_modules.core.samples import NO_ANSWER, Sample
from sc_modules.core.text import as_text, one_line

_Tokens = Annotated[int, Field(ge=0, le=10**9)]
_REPORTS = TypeAdapter(dict[str, Report])


class Columns(NamedTuple):
    gold: str = "gold"
    question: str = "question"


@dataclass(frozen=True)
class Question:
    id: str
    line: int
    text: str
    gold: str | None
    samples: tuple[Sample, ...]
    """Their `output_tokens` are 0 where none were recorded."""
    right: tuple[bool, ...]
    prompt_tokens: int
    cost: Cost | None
    """What the call cost, if the samples come from a report."""


def question_of(given: object, line: int, columns: Columns, compare: Comparer) -> Question:
    if not isinstance(given, dict):
        raise ValueError("it isn't a JSON object. Write one object a line, with no list around them.")
    row = _by_plain_name(given)
    gold, asked, name = (row.get(plain(column)) for column in (*columns, "id"))
    text = "" if asked is None else as_text(asked)
    has_gold = gold is not None and bool(as_text(gold).strip())
    drawn, grader = _drawn(row), Grader(gold, text, compare)

    def is_right(sample: Sample, mark: bool | None) -> bool:
        if not sample.answer or mark is not None:
            return bool(sample.answer and mark)
        if not has_gold and plain(columns.gold) in row:
            raise ValueError(f'its "{columns.gold}" is blank. Fill it in, or remove the line.')
        if not has_gold:
            raise ValueError(
                f'it has no "{columns.gold}", and a sample has no "correct". '
                f"Name the column of right answers with --gold. It has: {_names(row)}."
            )
        return grader.is_right(sample.answer)

    return Question(
        id=str(line) if name is None else as_text(name),
        line=line,
        text=text,
        gold=as_text(gold) if has_gold else None,
        samples=tuple(drawn.samples),
        right=tuple(map(is_right, drawn.samples, drawn.marks)),
        prompt_tokens=drawn.prompt_tokens,
        cost=drawn.cost,
    )


class _Drawn(NamedTuple):
    samples: list[Sample]
    marks: list[bool | None]
    prompt_tokens: int
    cost: Cost | None = None


def _drawn(row: Mapping[str, Any]) -> _Drawn:
    # A module's `prefix` option renames its report, and an earlier one may have been among its inputs.
    stored = {
        name: one for name, one in row.items() if name.endswith("consistency") and isinstance(one, dict)
    }
    if "samples" in row and not stored:
        listed = _Listed.model_validate(row)
        samples, marks = [one.sample() for one in listed.samples], [one.correct for one in listed.samples]
        return _Drawn(samples, marks, listed.prompt_tokens or 0)
    if not stored:
        raise ValueError(f'it has neither "samples" nor a "consistency" report. It has: {_names(row)}.')
    (report,) = _REPORTS.validate_python(dict([stored.popitem()])).values()
    if not report.samples:
        raise ValueError("its report has no samples.")
    # No method backtracks in a replay, so none is given a repair for nothing.
    originals = {one.sample: one.original for one in reversed(report.backtracks)}
    samples = [_unchecked(originals.get(at, kept)) for at, kept in enumerate(report.samples)]
    prompt = report.cost.input_tokens // max(1, report.cost.requests)
    return _Drawn(samples, [None] * len(samples), prompt, report.cost)


def _unchecked(record: SampleRecord) -> Sample:
    """Steps are checked again, among the samples that each method draws. Sources can't be."""
    return Sample(
        record.answer,
        record.rationale,
        None if record.failure and record.failure.kind == "refuted" else record.failure,
        record.model,
        record.mean_logprob,
        trust=record.trust,
        output_tokens=record.output_tokens,
        steps=tuple(step.text for step in record.check.steps) if record.check else (),
        claims=record.claims,
    )


class _Recorded(BaseModel, allow_inf_nan=False):
    answer: Any
    text: str | None = None
    correct: bool | None = None
    mean_logprob: Annotated[float, Field(le=1e-6)] | None = None
    tokens: _Tokens | None = None

    @model_validator(mode="before")
    @classmethod
    def _may_be_a_bare_answer(cls, given: object) -> object:
        fields = _by_plain_name(given) if isinstance(given, dict) else {"answer": given}
        return {name: as_text(one) if isinstance(one, str) else one for name, one in fields.items()}

    def sample(self) -> Sample:
        fields = {} if self.answer is None else {"answer": comparable(self.answer)}
        failure = abstention(fields) if fields else NO_ANSWER
        return Sample(fields, self.text, failure, None, self.mean_logprob, output_tokens=self.tokens or 0)


class _Listed(BaseModel):
    samples: Annotated[list[_Recorded], Field(min_length=1)]
    prompt_tokens: _Tokens | None = None


def plain(name: str) -> str:
    return name.strip().casefold()


def _by_plain_name(fields: Mapping[str, object]) -> dict[str, object]:
    """A name that is already plain wins over another spelling of it."""
    return {plain(name): fields[name] for name in sorted(fields, key=lambda name: name == plain(name))}


def _names(row: Mapping[str, object]) -> str:
    return one_line(", ".join(row), 120) or "nothing"
