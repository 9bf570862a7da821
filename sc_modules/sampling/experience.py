"""What earlier calls have shown of a model."""

import time
from dataclasses import asdict, replace
from typing import Any
from weakref import WeakKeyDictionary

import dspy

from sc_modules.sampling.tries import Pace
from sc_modules.sampling.variation import Features

# One stray error can pass for a refusal, and servers are restarted with other settings.
REMEMBERED_SECONDS = 600.0

_known: "WeakKeyDictionary[dspy.BaseLM, Experience]" = WeakKeyDictionary()


class Experience:
    def __init__(self) -> None:
        self.pace = Pace()
        self._lessons: dict[str, tuple[Any, float]] = {}

    @classmethod
    def of(cls, lm: dspy.BaseLM) -> "Experience":
        return _known.setdefault(lm, cls())

    def features(self, offered: Features) -> Features:
        lessons, now = self._lessons.copy(), time.monotonic()
        return replace(offered, **{name: value for name, (value, until) in lessons.items() if now < until})

    def learn(self, before: Features, after: Features) -> None:
        """Only what changed: `before` may be narrowed by a reply that happened to be short of choices."""
        for name, value in asdict(after).items() - asdict(before).items():
            self._lessons[name] = value, time.monotonic() + REMEMBERED_SECONDS
