"""When two answers are the same, and when one is no answer at all."""

from sc_modules.core.answers.abstentions import abstention
from sc_modules.core.answers.by_type import SameAnswer
from sc_modules.core.answers.comparers import ByComparison, ByField, ByKey, Comparer, Exact, Field, Grouping
from sc_modules.core.answers.extraction import extract_answer
from sc_modules.core.answers.meaning import Meaning

__all__ = [
    "ByComparison",
    "ByField",
    "ByKey",
    "Comparer",
    "Exact",
    "Field",
    "Grouping",
    "Meaning",
    "SameAnswer",
    "abstention",
    "extract_answer",
]
