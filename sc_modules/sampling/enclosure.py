"""Tell a vote which run it is inside. It is a DSPy setting, which `dspy.Parallel` carries to its threads."""

from typing import Any, NamedTuple

import dspy

from sc_modules.sampling.courier import Courier
from sc_modules.sampling.metering import Meter
from sc_modules.sampling.run import Run
from sc_modules.sampling.scope import Abandoned, Scope

_SETTING = "sc_modules_sample"


class Enclosure(NamedTuple):
    run: Run | None = None
    courier: Courier | None = None
    """Has the scope, the meter and the slots that a vote inside shares."""

    @property
    def settings(self) -> dict[str, Any]:
        return {_SETTING: self}


def enclosure() -> Enclosure:
    return dspy.settings.get(_SETTING) or Enclosure()


def metered(scope: Scope, meter: Meter) -> dict[str, Any]:
    """DSPy settings under which every vote counts on this meter, and ends with this scope."""
    return Enclosure(None, Courier(scope, meter, ())).settings


def enclosing_sample() -> Run | None:
    """The sample that this code runs in, if it is one of several."""
    run = enclosure().run
    return run if run and not run.is_single else None


def leave_sample(objection: Exception) -> None:
    """Ends the enclosing sample, if there is one, before it does what must be done only once."""
    if run := enclosing_sample():
        run.objection = objection
        raise Abandoned
