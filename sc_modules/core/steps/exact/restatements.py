"""Join "total = 3 * 4" and a following "total = 12" into the one chain that they are."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from sc_modules.core.steps.exact.chains import Chain
from sc_modules.core.steps.exact.flattening import shown

_NOTHING_NEW = re.compile(
    r"[\s.⇒]*(?:(?:so|thus|therefore|hence|simplif\w+|calculating|this|gives|we|get|have|which|to)\b[\s,:]*){0,5}",
    re.I,
)


def restatements(chains: Sequence[Chain]) -> Iterator[Chain]:
    for first, second in pairwise(chains):
        pending, result = first.sides[-1], second.sides[1]
        if first.sides[0].text != second.sides[0].text or first.relations[-1] != "=" or pending.letters:
            continue
        # "x = 1/2" is finished, so a second "x = 3" is another solution.
        is_pending = re.search(r"[\d)}] ?[-+*÷]| / ", pending.text) and not re.search(
            r"sqrt|\bi\b", pending.text
        )
        gap = shown(first.passage[first.end : min(second.start, first.end + 200)])
        if not first.sides[0].tokens:
            label = shown(first.lead).rpartition(": ")[2].rpartition(", ")[2]
            if not label or not gap.lower().endswith(label.lower()):
                continue
            gap = gap[: -len(label)].removeprefix(pending.unit)
        if is_pending and len(result.tokens) < len(pending.tokens) and _NOTHING_NEW.fullmatch(gap):
            yield Chain((pending, result), second.relations[:1], first.start, second.end, first.passage)
