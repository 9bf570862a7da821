"""Vote on a predictor call that chooses no tools, inside a program that is run once."""

from asyncio import AbstractEventLoop
from dataclasses import replace
from typing import Any

import dspy

from sc_modules.core.answers import ByField
from sc_modules.programs.call import Call
from sc_modules.programs.options import Options
from sc_modules.sampling import Job, Slots
from sc_modules.sampling.once import Completions
from sc_modules.sampling.waiting import Steps


def vote_on_stage(
    job: Job, options: Options, slots: Slots, loop: AbstractEventLoop | None
) -> Steps[Completions]:
    predictor: Any = job.program
    outputs = predictor.signature.output_fields
    options = _for_outputs(options, outputs)
    # The program's own predictor adds the winner to the trace.
    with dspy.context(trace=None):
        result = yield from Call(job, options, slots, loop).vote()
    completions = result._completions
    if completions is not None and len(completions) > 1:
        return [dict(completions[at]) for at in range(len(completions))]
    return [{name: value for name, value in result.items() if name not in options.verdict_names}]


def _for_outputs(options: Options, outputs: Any) -> Options:
    """The options name the whole program's outputs, of which a stage has only some."""
    compare = options.compare
    if isinstance(compare, ByField):
        compare = replace(compare, comparers={k: one for k, one in compare.comparers.items() if k in outputs})
    return options.model_copy(
        update={
            "fields": [name for name in options.fields or () if name in outputs] or None,
            "rationale": [name for name in options.rationale if name in outputs],
            "compare": compare,
            "prefix": "sc_stage_",
        }
    )
