"""Match steps in words and symbols by what they claim, wherever they stand."""

from sc_modules.core.steps.prose.matching import same_claims
from sc_modules.core.steps.prose.words import content_words

__all__ = ["content_words", "same_claims"]
