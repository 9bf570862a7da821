"""A line that `batch` wrote, whose stamp tells the input's own columns from the model's outputs."""

from typing import Any, Literal

from pydantic import BaseModel

from sc_adapters.bench.questions import Columns, plain


class _Stamp(BaseModel):
    version: Literal[1]
    status: str
    read: dict[str, str]
    renamed: dict[str, str]
    outputs: list[str]


def has_failed(line: object) -> bool:
    return bool((stamp := _stamp(line)) and stamp.status == "failed")


def columns_in(line: Any, asked: Columns) -> Columns:
    """An input's `answer` has become `input_answer`. It is the gold unless another column is."""
    if not (stamp := _stamp(line)):
        return asked
    present = set(map(plain, line))
    renamed = {plain(old): new for old, new in stamp.renamed.items()}
    gold, question = plain(asked.gold), plain(asked.question)
    if asked.gold == Columns().gold and gold not in present:
        inputs = set(map(plain, stamp.read.values()))
        gold = "answer" if "answer" in renamed.keys() - inputs else gold
    if asked.question == Columns().question and stamp.read:
        texts = [column for name, column in stamp.read.items() if name in ("question", "problem", "prompt")]
        is_lone = len(stamp.read) == 1 and "first_errors" not in line
        question = plain(next(iter(stamp.read.values() if is_lone else texts), question))
    if gold not in renamed and gold in map(plain, stamp.outputs):
        raise ValueError(f'its "{gold}" is the model\'s own. Name the column of right answers with --gold.')
    return Columns(renamed.get(gold, gold), renamed.get(question, question))


def _stamp(line: object) -> _Stamp | None:
    return _Stamp.model_validate(line["sc_batch"]) if isinstance(line, dict) and "sc_batch" in line else None
