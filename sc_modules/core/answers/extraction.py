"""Find the final answer that a text marks."""

import re
from itertools import groupby, pairwise
from typing import NamedTuple

from sc_modules.core.answers.markup import normalized, unemphasized
from sc_modules.core.answers.units import is_known_unit

DOUBT = re.compile(
    r"\b(?:not?|never|neither|nor|none|nobody|nothing|cannot|or|if|unless|except|but|than|least|most|only|"
    r"maybe|might|unlikely|doubt\w*|opposite|wrong|incorrect|exceed\w*|wait|actually|however|instead)\b|n't\b|\?",
    re.IGNORECASE,
)
"""Words after which a value can't be taken at face value."""

_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_BRACE = re.compile(r"(?<!\\)[{}]")
_BEFORE_BOX = re.compile(r"(?:\b[a-z] ?(?:[<>≤≥≠]|\\[lgn]eq?) ?|\\pm ?|(?<![\w)}])-)$")
_AFTER_BOX = re.compile(
    r"(?:\$|\\\))? ?(\\pi\b|\\?%|\^\{?\\circ\}?|°|hundred|thousand|[a-z]+illion|([A-Za-z]{2,}))"
)
_BETWEEN_BOXES = re.compile(r"(?:[\s,;${}]|\\[][(), ]|\\q?quad|\\text|and|or)*+")
_MARKER = re.compile(
    r"(?:^|(?<=[\s*#]))(?:(final answer|^####(?= *[-$\d]))(?: is\b|:| *\n|(?<=#))|answer(?: is\b|:)"
    r"|correct (?:choice|option) is\b):?\s*",
    re.IGNORECASE | re.MULTILINE,
)
_TAGGED = re.compile(r"<answer>((?:[^<]|<(?!/?answer>))*+)</answer>\s*$")
_SIGN_OFF = re.compile(r"I hope it is correct\.?|<\|\w+\|>\w*", re.IGNORECASE)
_EXPLANATION = re.compile(r",? (?:because|since)\b|\n(?:Explanation|Reason(?:ing)?|Justification):")
_CODE = re.compile(r"```|^[ \t]*(?:def|class|import|return|function|#include)\b|[;{]$", re.MULTILINE)


class _Box(NamedTuple):
    start: int
    end: int
    content: str


def extract_answer(text: str) -> str | None:
    """What `text` marks as its answer, with `\\boxed{}`, `####`, `<answer>`, "the answer is" or "Answer:".

    Several boxed answers, as in a question with parts, are all kept. Code has no final answer.
    """
    text = _SIGN_OFF.sub("", normalized(text))
    if tagged := _TAGGED.search(text):
        text = tagged[1]
    elif is_code(text):
        return _boxed(text)
    text = unemphasized(text)
    markers = [one for one in _MARKER.finditer(text) if not DOUBT.search(_clause_before(text, one.start()))]
    if markers and (rest := text[markers[-1].end() :].strip()):
        # Without a "final", markers that differ may answer different parts.
        earlier = (text[one.end() : one.end() + 80].partition("\n")[0].strip(" .") for one in markers[:-1])
        final = any(one[1] for one in markers)
        if final or (not _BOX.search(rest) and all(map(rest.startswith, earlier))):
            return _boxed(rest) or unexplained(rest)
    return _boxed(text) or (text.strip() if tagged else None)


def unexplained(text: str) -> str:
    return _EXPLANATION.split(text, maxsplit=1)[0].strip()


def is_code(text: str) -> bool:
    return "\n" in text and bool(_CODE.search(text))


def _clause_before(text: str, position: int) -> str:
    return re.split(r"[.,;:!?\n]", text[max(0, position - 60) : position])[-1]


def _boxed(text: str) -> str | None:
    boxes = _boxes(text)
    contents = [box.content for box in boxes]
    if len(set(contents)) <= 1:
        return _in_context(text, boxes[-1]) if boxes else None
    if all(_BETWEEN_BOXES.fullmatch(text, one.end, other.start) for one, other in pairwise(boxes)):
        return ", ".join(contents)
    return f"({', '.join(content for content, _ in groupby(contents))})"


def _in_context(text: str, box: _Box) -> str:
    """With the sign or the unit that was left outside the box."""
    before = _BEFORE_BOX.search(text[max(0, box.start - 12) : box.start])
    after = _AFTER_BOX.match(text, box.end)
    unit = (
        after[1] if after and (not after[2] or is_known_unit(after[2])) and box.content[-1].isdigit() else ""
    )
    return f"{before[0] if before else ''}{box.content} {unit}".strip()


def _boxes(text: str) -> list[_Box]:
    found, position = [], 0
    while box := _BOX.search(text, position):
        depth, position = 1, len(text)
        for brace in _BRACE.finditer(text, box.end()):
            depth += 1 if brace[0] == "{" else -1
            if not depth:
                position = brace.start()
                break
        if content := text[box.end() : position].strip():
            found.append(_Box(box.start(), position + 1, content))
    return found
