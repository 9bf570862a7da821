"""Work out which of a program's outputs are its answer.

An output is left out only on evidence that no model decided it: voting on one field too many raises the flag,
while voting on one too few invents confidence.
"""

import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any

import dspy
from pydantic import BaseModel

from sc_modules.core.answers.records import exact_key
from sc_modules.core.report import Report
from sc_modules.programs.rationales import Rationale, is_rationale
from sc_modules.sampling import Run
from sc_modules.sampling.run import TraceStep

_SHORTEST_PASSAGE = 4
# Names for what comes along with an answer. They count only for a value that no predictor wrote.
_INCIDENTAL = re.compile(
    r"(?:^|_)(?:passages?|contexts?|docs|documents|sources|citations|chunks|hits|retrieved|evidence|titles|urls|"
    r"scores|seconds|latency|elapsed|timestamp|request_id|trace_id)(?:$|_)"
)


class Outputs:
    """What one finished run returned, and where each value came from."""

    def __init__(self, run: Run, rationale_names: Collection[str]) -> None:
        self._steps, self._named = run.steps, rationale_names
        self.fully_traced = run.fully_traced
        result = run.result
        returned = dict(result.items()) if isinstance(result, dspy.Example | Mapping) else {"output": result}
        self.values = {name: one for name, one in returned.items() if not self._is_verdict(name, one, run)}
        self.rationale = Rationale.behind(run, rationale_names)
        self._thoughts = [thought.value for thought in self.rationale.thoughts if thought.field]

    @property
    def types(self) -> dict[str, object]:
        """The declared types of the predictors' outputs."""
        fields = (step.predictor.signature.output_fields for step in self._steps)
        return {name: field.annotation for outputs in fields for name, field in outputs.items()}

    def is_rationale(self, name: str) -> bool:
        value = self.values[name]
        if name in self._written_names:
            return False
        return (
            is_rationale(name, value, None, self._named)
            or any(name in step.outputs for step in self._steps)
            or (isinstance(value, str) and bool(value) and any(value == str(one) for one in self._thoughts))
        )

    def is_written(self, name: str) -> bool:
        """Whether the output is one of a predictor's, by name or by value."""
        return name in self._written_names or exact_key(self.values[name]) in self.written_keys

    def is_retrieved(self, name: str) -> bool:
        """Whether the output is text that a predictor read and none wrote, or comes along with such text."""
        value, incidental = self.values[name], bool(_INCIDENTAL.search(name))
        texts = [text for text in _texts(value) if text.strip()]
        is_passage = incidental or not isinstance(value, str) or len(value.split()) >= _SHORTEST_PASSAGE
        if texts and is_passage and not all(_among(text, self._written, self._thoughts) for text in texts):
            read = [value for step in self._steps for value in step.inputs.values()]
            if exact_key(value) in map(exact_key, read):
                return True
            incidental = incidental or all(_among(text, read) for text in texts)
        return incidental and self._shows_its_conclusion

    @cached_property
    def _shows_its_conclusion(self) -> bool:
        """Whether all that the last predictor wrote is returned, so that no other output stands in for it."""
        if not (self.fully_traced and self._steps):
            return False
        returned = {exact_key(value) for value in self.values.values()}
        return all(
            name in self.values or exact_key(value) in returned
            for name, value in self._written_in(self._steps[-1])
        )

    @cached_property
    def written_keys(self) -> tuple[Hashable, ...]:
        return tuple(exact_key(value) for _, value in self._written)

    @cached_property
    def _written(self) -> list[tuple[str, Any]]:
        return [output for step in self._steps for output in self._written_in(step)]

    @cached_property
    def _written_names(self) -> set[str]:
        return {name for name, _ in self._written}

    def _written_in(self, step: TraceStep) -> list[tuple[str, Any]]:
        outputs = [(name, value) for name, value in step.outputs.items() if name != "logprobs"]
        return [output for output in outputs if not is_rationale(*output, step.predictor, self._named)]

    def _is_verdict(self, name: str, value: object, run: Run) -> bool:
        """An inner wrapper's verdict, passed on by the program, isn't an output of the program's own."""
        if any(name in step.outputs for step in self._steps):
            return False
        return isinstance(value, Report) or any(
            name in verdict and verdict[name] is value for verdict in run.inner_verdicts
        )


def voted_fields(runs: Sequence[Outputs], sources: Collection[str], proofs: Collection[str]) -> list[str]:
    """All but the rationale, the sources and what no model decided, unless that leaves no output."""
    names = list(dict.fromkeys(name for run in runs for name in run.values))
    holders = {name: [run for run in runs if name in run.values] for name in names if name not in sources}
    answers = [name for name in holders if not all(run.is_rationale(name) for run in holders[name])]
    decided = [name for name in answers if _is_decided(name, holders[name])]
    return decided or [name for name in names if name in proofs] or answers or names


def _is_decided(name: str, runs: Sequence[Outputs]) -> bool:
    if any(run.is_written(name) for run in runs):
        return True
    return not any(run.is_retrieved(name) for run in runs) and not _is_noise(name, runs)


def _is_noise(name: str, runs: Sequence[Outputs]) -> bool:
    """Whether the output, like a timing or an id, differs between runs whose models wrote the same."""
    first_seen: dict[Hashable, Hashable] = {}
    for run in runs:
        key = exact_key(run.values[name])
        written = (run.written_keys, run.rationale.text)
        if run.fully_traced and run.written_keys and first_seen.setdefault(written, key) != key:
            return True
    return False


def _among(text: str, *sources: object) -> bool:
    return any(text.strip().casefold() in source.casefold() for source in _texts(sources))


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, BaseModel):
        yield from _texts(dict(value))
    elif isinstance(value, Mapping | dspy.Example):
        yield from _texts(list(value.values()))
    elif isinstance(value, list | tuple | set):
        for item in value:
            yield from _texts(item)
