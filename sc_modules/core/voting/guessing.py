"""Whether agreement on an answer is cheap, because there are few answers to give."""

import re
from collections.abc import Mapping, Sequence

from sc_modules.core.answers.by_type import is_choice
from sc_modules.core.samples import Sample
from sc_modules.core.text import as_text

_CALCULATED = re.compile(r"[\d\\]")
FEWEST_WORKED_TOKENS = 30


def is_guessable(samples: Sequence[Sample], types: Mapping[str, object]) -> bool:
    """Only a number or a formula that was worked out is taken to be hard to hit by chance."""
    fields = samples[0].answer.items()
    is_open = any(
        not is_choice(types.get(name)) and _CALCULATED.search(as_text(value)) for name, value in fields
    )
    return not is_open or max(sample.output_tokens for sample in samples) < FEWEST_WORKED_TOKENS
