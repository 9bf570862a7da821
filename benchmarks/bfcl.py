"""BFCL's cases as DSPy agents, and its grading of a call."""

import random
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import dspy

from benchmarks.tasks import is_held_out, rows_of

_FILES = {"bfcl_simple": 2, "bfcl_multiple": 2, "bfcl_irrelevance": 1}


def cases(data: Path, count: int, *, held_out: bool) -> list[dict[str, Any]]:
    """The files take turns, two to two to one, so that any first cases have the same mix."""
    pools = {}
    for name in _FILES:
        rows = rows_of(data / "tasks" / f"{name}.jsonl.gz")
        random.Random(0).shuffle(rows)
        pools[name] = (row for row in rows if is_held_out(row["question"]) == held_out)
    turns = [name for name, share in _FILES.items() for _ in range(share)]
    chosen: dict[str, dict[str, Any]] = {}
    while len(chosen) < count:
        row = next(pools[turns[len(chosen) % len(turns)]])
        chosen.setdefault(row["question"], row)
    return list(chosen.values())


def agent(case: Mapping[str, Any], on_call: Callable[[str, dict[str, Any]], object]) -> dspy.ReAct:
    return dspy.ReAct("request -> reply", [_tool(tool, on_call) for tool in case["tools"]])


def _tool(tool: Mapping[str, Any], on_call: Callable[[str, dict[str, Any]], object]) -> dspy.Tool:
    schema = tool["parameters"]
    # DSPy takes an argument for optional only if it has a default.
    args = {
        name: one if name in schema.get("required", ()) else {"default": None} | one
        for name, one in schema["properties"].items()
    }

    def run(**arguments: Any) -> object:
        return on_call(tool["name"], arguments)

    return dspy.Tool(run, name=tool["name"], desc=tool["description"], args=args, arg_types={})


def is_right(name: str, arguments: Mapping[str, Any], gold: Sequence[Mapping[str, Any]]) -> bool:
    return any(name == call["name"] and _fits(arguments, call["arguments"]) for call in gold)


def _fits(given: Mapping[str, Any], accepted: Mapping[str, Sequence[Any]]) -> bool:
    return given.keys() <= accepted.keys() and all(
        any(_matches(given[name], one) for one in values) if name in given else "" in values
        for name, values in accepted.items()
    )


def _matches(value: object, accepted: object) -> bool:
    if isinstance(accepted, dict):
        return isinstance(value, dict) and _fits(value, accepted)
    if isinstance(accepted, list):
        return isinstance(value, list) and len(value) == len(accepted) and all(map(_matches, value, accepted))
    if isinstance(value, str) and isinstance(accepted, str):
        return _loose(value) == _loose(accepted)
    return value == accepted and isinstance(value, bool) == isinstance(accepted, bool)


def _loose(text: str) -> str:
    """BFCL ignores case, spaces and some punctuation in strings."""
    return re.sub(r"[ ,./\-_*^]", "", text).lower().replace("'", '"')
