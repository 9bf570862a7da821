"""What a question gives, and what it asks for."""

import re
from functools import lru_cache
from typing import NamedTuple

from sc_modules.core.steps.consensus.derivations import rounded, values_of
from sc_modules.core.steps.consensus.hedges import hedges_in
from sc_modules.core.steps.mentions import mentions
from sc_modules.core.steps.prose.words import content_words

_LAST_CLAUSE = re.compile(r"(?<=[.!])\s+|,\s+(?=how|what)")
_ASKS_FOR_A_QUANTITY = re.compile(
    r"\b(?:how (?!do|does|did|is|are|can|to\b)|what\b|find\b|calculate|compute|determine|evaluate|solve)|"
    r"\d ?[-+*/^] ?[\d(]",
    re.IGNORECASE,
)
_ENDING = 500


class Question(NamedTuple):
    values: tuple[float, ...]
    """Every reading of every number, in order."""
    given: frozenset[float]
    figures: tuple[frozenset[float], ...]
    """For each number written in digits, the forms that using it may take: 0.8 or 1.2 for 20%."""
    asked: frozenset[str]
    """The words of its last clause."""
    asks_for_a_quantity: bool
    hedges: frozenset[str]


@lru_cache(maxsize=256)
def read_question(text: str) -> Question:
    values = tuple(value for mention in mentions(text) for value in values_of(mention))
    figures = (values_of(one) for one in mentions(text) if not one.worded and one.value != 1)
    ending = text.strip()[-_ENDING:]
    return Question(
        values=values,
        given=frozenset(values),
        figures=tuple(frozenset(form for value in figure for form in _forms(value)) for figure in figures),
        asked=content_words(_LAST_CLAUSE.split(ending)[-1]),
        asks_for_a_quantity=bool(_ASKS_FOR_A_QUANTITY.search(ending)),
        hedges=hedges_in(text),
    )


def _forms(value: float) -> list[float]:
    if not 0 < value < 1:
        return [value]
    shares = (value, 1 + value, 1 - value)
    return [rounded(1 / value), *(rounded(share * scale) for share in shares for scale in (1, 100))]
