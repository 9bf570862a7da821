"""Files of recorded samples, each read into a pool of questions with their lengths."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from statistics import fmean

from pydantic import ValidationError

from sc_adapters.bench.batches import columns_in, has_failed
from sc_adapters.bench.questions import Columns, Question, question_of
from sc_modules.core.answers import Comparer
from sc_modules.core.samples import Sample
from sc_modules.core.text import counted, estimate_tokens

_ENDINGS = (".jsonl", ".jsonl.gz", ".ndjson", ".ndjson.gz")


@dataclass(frozen=True)
class Pool:
    name: str
    questions: Sequence[Question]
    has_lengths: bool
    notes: Sequence[str]
    """What a reader of the figures should know about their input."""


def files_in(paths: Iterable[str | PathLike[str]]) -> list[Path]:
    """Each file once. A folder stands for the JSON Lines files directly in it."""
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        if not path.exists():
            raise ValueError(f"{path}: there is no such file or folder.")
        files = sorted(filter(_is_json_lines, path.iterdir())) if path.is_dir() else [path]
        if not files:
            raise ValueError(f"{path}: the folder has no .jsonl or .jsonl.gz file.")
        found |= {file.resolve(): file for file in files}
    if not found:
        raise ValueError("Name at least one file of recorded samples.")
    return list(found.values())


def read_pool(path: Path, name: str, columns: Columns, compare: Comparer) -> Pool:
    questions, failed = [], 0
    for number, line in enumerate(_lines(path), 1):
        try:
            if not (text := line.decode("utf-8-sig").strip()):
                continue
            if has_failed(row := json.loads(text)):
                failed += 1
            else:
                questions.append(question_of(row, number, columns_in(row, columns), compare))
        except (ValueError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: {_cause(error)}") from error
    if not questions:
        raise ValueError(
            f"{path}: {'every row of the batch failed' if failed else 'the file has no questions'}."
        )
    samples = [sample for question in questions for sample in question.samples]
    known = [length for length in map(_length, samples) if length]
    usual = round(fmean(known)) if known else 0
    measured = [
        replace(one, samples=tuple(replace(s, output_tokens=_length(s) or usual) for s in one.samples))
        for one in questions
    ]
    notes = [*_on_lengths(questions, samples), *_on_origin(questions)]
    if failed:
        notes.append(
            f"{counted(failed, 'row')} failed in the batch, and no figure counts them. Run it again."
        )
    return Pool(name, measured, bool(known), notes)


def _is_json_lines(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith(_ENDINGS) and not path.name.startswith(".")


def _lines(path: Path) -> list[bytes]:
    try:
        content = path.read_bytes()
        return (gzip.decompress(content) if path.suffix.lower() == ".gz" else content).splitlines()
    except (OSError, EOFError, zlib.error) as error:
        raise ValueError(f"{path}: it can't be read. {error}") from error


def _cause(error: Exception) -> str:
    match error:
        case UnicodeDecodeError():
            return "it isn't UTF-8 text. Save it as UTF-8, or, if it is gzipped, end its name in .gz."
        case json.JSONDecodeError():
            return f"it isn't JSON ({error.msg}, column {error.colno}). Write one object a line."
        case RecursionError():
            return "it is nested too deeply."
        case ValidationError():
            problem = error.errors()[0]
            where = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in problem["loc"])
            return f"{where.lstrip('.')}: {problem['msg']}."
    return str(error)


def _length(sample: Sample) -> int:
    return sample.output_tokens or estimate_tokens(sample.rationale or "")


def _on_lengths(questions: Sequence[Question], samples: Sequence[Sample]) -> Iterator[str]:
    uncounted = [sample for sample in samples if not sample.output_tokens]
    unknown = sum(not _length(sample) for sample in uncounted)
    of_all = f"of {counted(len(samples), 'sample')}"
    if unknown == len(samples):
        yield "No sample has a length or a text, so cost is counted in samples."
        return
    if estimated := len(uncounted) - unknown:
        yield f"Tokens are estimated from the text for {estimated} {of_all}."
    if unknown:
        yield f"{unknown} {of_all} have no length or text, and count as the file's mean length."
    if any(question.cost and question.cost.estimated for question in questions):
        yield "Some reports' tokens were estimated, because the provider didn't count them."
    if not any(question.prompt_tokens for question in questions):
        yield "Tokens are output only: no line has prompt_tokens."


def _on_origin(questions: Sequence[Question]) -> Iterator[str]:
    if not any(sample.rationale for question in questions for sample in question.samples):
        yield "No sample has a text, so no steps were checked."
    if len({len(question.samples) for question in questions if question.cost}) > 1:
        yield (
            "The reports differ in size, so the answers decided when sampling stopped, which biases a "
            "replay. Record with min_samples equal to max_samples."
        )
    if repeats := len(questions) - len({question.id for question in questions}):
        yield f"An earlier id is repeated on {counted(repeats, 'line')}. Each counts as a new question."
