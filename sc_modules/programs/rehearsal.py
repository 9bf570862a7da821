"""One sample a call, for the thousands of calls that an optimizer makes."""

import math

import dspy

from sc_modules.programs.options import Options

REHEARSING = "sc_modules_rehearsing"
"""A DSPy setting, so that it reaches an optimizer's threads and no others."""

_ONE_SAMPLE = {
    "max_samples": 1,
    "min_samples": 1,
    # Only an answer that failed or was refuted has no confidence at all.
    "min_confidence": math.ulp(0),
    "backtrack": False,
    "reuse_prefixes": False,
    "second_view": None,
}


def is_rehearsing() -> bool:
    return bool(dspy.settings.get(REHEARSING))


def rehearsed(options: Options) -> Options:
    verifiers = [one for one in options.verifiers if one is not options.judge]
    return options.model_copy(
        update=_ONE_SAMPLE | {"verifiers": verifiers, "lms": options.lms and options.lms[:1]}
    )
