"""Read what a step returned as the core's sample: a text, a message, a record or any other value."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage
from langchain_core.prompt_values import PromptValue
from pydantic.fields import FieldInfo

from sc_adapters.langchain.exchange import Draw
from sc_modules.core.answers import ByField, Exact, SameAnswer, abstention, extract_answer
from sc_modules.core.answers.records import plain
from sc_modules.core.poll import Poll
from sc_modules.core.samples import NO_ANSWER, Sample
from sc_modules.core.text import as_text
from sc_modules.programs.options import Options
from sc_modules.programs.rationales import is_rationale
from sc_modules.programs.reading import bare_sample

_CALLS, _SCHEMA = "tool_calls", "(schema)"


def poll_for(options: Options, question: str) -> Poll:
    return Poll(options.voter, ByField({_CALLS: Exact(), _SCHEMA: Exact()}, options.comparer), question, None)


def readable(value: Any) -> Any:
    """With each message as its text, so that ids and token counts have no part in a vote."""
    if isinstance(value, PromptValue):
        return readable(value.to_messages())
    if isinstance(value, BaseMessage):
        calls = [{"name": one["name"], "args": one["args"]} for one in getattr(value, _CALLS, ())]
        return {_CALLS: calls} if calls else str(value.text)
    if isinstance(value, Mapping):
        return {name: readable(item) for name, item in value.items()}
    return [readable(item) for item in value] if isinstance(value, list) else value


def latest_question(messages: Sequence[BaseMessage]) -> HumanMessage | None:
    return next((one for one in reversed(messages) if isinstance(one, HumanMessage)), None)


def samples_of(outputs: Sequence[tuple[Draw, object]], options: Options) -> list[Sample]:
    """Records of two types are two answers, even if their fields are the same."""
    samples = [_sample(draw, output, options) for draw, output in outputs]
    kinds = [type(one).__name__ if isinstance(plain(one), Mapping) else None for _, one in outputs]
    if len(set(kinds) - {None}) < 2:
        return samples
    return [
        replace(sample, answer={**sample.answer, _SCHEMA: kind}) if sample.answer else sample
        for sample, kind in zip(samples, kinds, strict=True)
    ]


def not_voted(output: object, sample: Sample) -> list[str]:
    record = plain(output)
    return [str(name) for name in record if name not in sample.answer] if isinstance(record, Mapping) else []


def _sample(draw: Draw, output: object, options: Options) -> Sample:
    sample, value = bare_sample(draw), readable(plain(readable(output)))
    if sample.failure or value is None:
        return replace(sample, failure=sample.failure or NO_ANSWER)
    answer: dict[str, object]
    if isinstance(value, Mapping):
        answer, rationale = _parts({str(name): item for name, item in value.items()}, draw, options)
    elif isinstance(value, str):
        # A comparer of the user's own is shown what they would see: the whole text.
        marked = extract_answer(value) if isinstance(options.compare, SameAnswer) else None
        answer, rationale = {"answer": marked or value}, value if len(value.split()) > 1 else ""
    else:
        answer, rationale = {"answer": value}, ""
    return replace(sample, answer=answer, rationale=rationale or None, failure=abstention(answer))


def _parts(record: dict[str, Any], draw: Draw, options: Options) -> tuple[dict[str, object], str]:
    inner = {name for verdict in draw.inner_verdicts for name in verdict}
    names = [name for name in record if name not in inner]
    declared = SimpleNamespace(signature=SimpleNamespace(output_fields=dict.fromkeys(names, FieldInfo())))
    thoughts = [name for name in names if is_rationale(name, record[name], declared, options.rationale)]
    voted = options.fields or [name for name in names if name not in thoughts] or names
    parts = (record[name] if isinstance(record[name], list) else [record[name]] for name in thoughts)
    rationale = "\n".join(as_text(item) for part in parts for item in part if item)
    return {name: record[name] for name in voted if name in record}, rationale
