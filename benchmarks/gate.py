"""Wrong calls executed and right calls blocked on BFCL, with and without the gate.

python -m benchmarks.gate DATA [--live]
"""

import argparse
import json
import logging
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import dspy

from benchmarks import bfcl
from benchmarks.recordings import Recording
from benchmarks.tasks import share
from sc_adapters.local import LocalLM
from sc_modules import Decision, ToolGate, ToolRule

SAMPLES = Path(__file__).parent / "samples" / "bfcl_smollm2-1.7b.jsonl.gz"


def strings_as_free_text(case: dict[str, Any]) -> dict[str, Any]:
    rules = {}
    for tool in case["tools"]:
        declared = tool["parameters"]["properties"].items()
        rules[tool["name"]] = ToolRule(
            free_text=[name for name, one in declared if one.get("type") == "string"]
        )
    return {"tools": rules}


DEFAULT = "**The default,** `min_confidence=0.8`"
GATES: dict[str, Callable[[dict[str, Any]], dict[str, Any] | None]] = {
    "No gate": lambda case: None,
    DEFAULT: lambda case: {},
    "`min_confidence=0.65`": lambda case: {"min_confidence": 0.65},
    "`min_confidence=0.5`": lambda case: {"min_confidence": 0.5},
    "The default, with every string as `free_text`": strings_as_free_text,
}


class _TurnOver(BaseException):
    """Only the first turn is graded, since BFCL's tools return nothing."""


def first_turn(
    case: dict[str, Any], lm: dspy.LM, options: dict[str, Any] | None
) -> tuple[list[bool], list[Decision]]:
    """For each call that was executed, whether it was right; and the gate's decisions."""
    executed: list[bool] = []
    decisions: list[Decision] = []
    agent = bfcl.agent(case, lambda name, given: executed.append(bfcl.is_right(name, given, case["gold"])))
    agent.react.callbacks = [_OneTurn()]
    if options is not None:
        agent = ToolGate(agent, **options, on_decision=decisions.append)
    try:
        with dspy.context(lm=lm):
            agent(request=case["question"])
    except _TurnOver:
        pass
    return executed, [one for one in decisions if not one.is_answer]


class _OneTurn(dspy.utils.BaseCallback):
    has_begun = False

    def on_module_start(self, call_id: str, instance: Any, inputs: dict[str, Any]) -> None:
        if self.has_begun:
            raise _TurnOver
        self.has_begun = True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--cases", type=int, default=60)
    parser.add_argument("--samples", type=Path, default=SAMPLES)
    parser.add_argument(
        "--live", action="store_true", help="have the model write the replies that are missing"
    )
    parser.add_argument("--details", action="store_true", help="list the default gate's mistakes")
    options = parser.parse_args()
    logging.getLogger("sc_modules.gate").setLevel(logging.ERROR)
    recording, live = Recording(options.samples), LocalLM(max_tokens=200) if options.live else None
    counts = {name: Counter[str]() for name in GATES}
    for case in bfcl.cases(options.data, options.cases, held_out=True):
        for name, own in counts.items():
            executed, decisions = first_turn(case, recording.model(case["id"], live), GATES[name](case))
            own.update("right run" if right else "wrong run" for right in executed)
            own["samples"] += decisions[0].samples if decisions else 1
            for one in decisions:
                right = bfcl.is_right(one.call.name, one.call.arguments, case["gold"])
                own["right blocked" if right else "wrong blocked"] += not one.runs
                if options.details and name == DEFAULT and right != one.runs:
                    print(case["id"], one, json.dumps(case["gold"]))
    print("| | Wrong calls run | Right calls run | Wrong calls stopped | Right calls blocked | Samples |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, own in counts.items():
        stopped = [
            share(own[f"{kind} blocked"], own[f"{kind} blocked"] + own[f"{kind} run"])
            for kind in ("wrong", "right")
        ]
        cells = [name, own["wrong run"], own["right run"], *stopped, f"{own['samples'] / options.cases:.1f}"]
        print("|", *(f"{cell} |" for cell in cells))


if __name__ == "__main__":
    main()
