"""Whether agreement on an answer is cheap, because there are few answers to give."""

import re
from collections.abc import Mapping, Sequence

from sc_modules.core.answers.by_type import is_choice
from sc_modules.core.samples import Sample
from sc_modules.core.text import as_text

FEWEST_WORKED_TOKENS = 30
CALCULATES = re.compile(r"=|\d ?[-+*/\u00d7÷^] ?\$?\d")

_NUMERIC = re.compile(r"[\d\\]")
_NUMBERED_LABEL = re.compile(r"[A-Za-z][A-Za-z _#-]{0,20}\d\d?\.?")
_FLAG, _RATING = re.compile(r"[01]"), re.compile(r"[2-5]")


def is_guessable(samples: Sequence[Sample], types: Mapping[str, object]) -> bool:
    """Only a number or a formula that was worked out is taken to be hard to hit by chance."""
    if max(sample.output_tokens for sample in samples) < FEWEST_WORKED_TOKENS:
        return True
    steps = [step for sample in samples for step in sample.steps]
    fields = samples[0].answer.items()
    return all(
        is_choice(types.get(name)) or _is_label(as_text(value).strip(), steps) for name, value in fields
    )


def _is_label(answer: str, steps: Sequence[str]) -> bool:
    if not _NUMERIC.search(answer) or _NUMBERED_LABEL.fullmatch(answer):
        return True
    is_small = _FLAG.fullmatch(answer) or (steps and _RATING.fullmatch(answer))
    return bool(is_small) and not any(map(CALCULATES.search, steps))
