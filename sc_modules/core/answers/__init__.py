"""When two answers are the same, and when one is no answer at all."""

from sc_modules.core.answers.abstentions import abstention
from sc_modules.core.answers.keys import AnswerKey, answer_key, equivalent

__all__ = ["AnswerKey", "abstention", "answer_key", "equivalent"]
