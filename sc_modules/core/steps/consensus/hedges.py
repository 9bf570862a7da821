"""The words with which a solution doubts its own work."""

import re

_HEDGE = re.compile(
    r"\b(?:however|cannot|can't|not possible|impossible|mistake|incorrect|actually|instead|seems|"
    r"approximately)\b"
)


def hedges_in(text: str) -> frozenset[str]:
    return frozenset(_HEDGE.findall(text.lower()))
