"""Whether an answer is the right one, by the comparer that groups the votes."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from sc_modules.core.answers import Comparer, Field
from sc_modules.core.text import as_text


@dataclass
class Grader:
    gold: object
    """A value, or an object with a value for some of an answer's fields."""
    question: str
    compare: Comparer
    _graded: dict[str, bool] = field(default_factory=dict)

    def is_right(self, answer: Mapping[str, object]) -> bool:
        if (spelling := as_text(answer)) not in self._graded:
            expected = self._expected(answer).items()
            self._graded[spelling] = all(self._is_same(name, gold, answer[name]) for name, gold in expected)
        return self._graded[spelling]

    def _expected(self, answer: Mapping[str, object]) -> Mapping[str, object]:
        if isinstance(self.gold, dict) and self.gold and self.gold.keys() <= answer.keys():
            return self.gold
        if len(answer) == 1 or "answer" in answer:
            return {"answer" if "answer" in answer else next(iter(answer)): self.gold}
        raise ValueError(f"the gold must be an object with some of the answer's fields: {', '.join(answer)}.")

    def _is_same(self, name: str, gold: object, given: object) -> bool:
        if isinstance(given, str):
            # A report keeps lists and records as JSON, and numbers as text.
            if isinstance(gold, list | dict):
                with suppress(ValueError):
                    given = json.loads(given)
            else:
                gold = as_text(gold)
        first, second = self.compare.group([comparable(gold), given], Field(name, None, self.question)).labels
        return first == second


def comparable(value: object) -> object:
    """Files spell truth as true and as "true"."""
    return as_text(value) if isinstance(value, bool) else value
