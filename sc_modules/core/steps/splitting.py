"""Split a rationale into steps, by the structure that its writer gave it: numbers, lines or sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise

# Nothing is split inside these. Their lengths are bounded so that an unclosed one costs linear time.
_BLOCK = re.compile(
    r"```(?:[^`]|`(?!``)){0,8000}+```|\$\$(?:[^$]|\$(?!\$)){1,4000}+\$\$"
    r"|\\\[(?:[^\\]|\\[^][]){0,4000}+\\\]|\\\((?:[^\\]|\\[^()]){0,1000}+\\\)"
    r"|\\begin\{((?:align|equation|gather|eqnarray|multline|array|cases|[pbv]?matrix)(?:ed|\*)?)\}"
    r"(?:(?!\\(?:begin|end)\{\1\}).){0,4000}+\\end\{\1\}",
    re.DOTALL,
)
_LINE = re.compile(r"\S[^\n]*")
_NUMBER = re.compile(
    r"(?:^(?P<indent>[ \t]{0,8})(?:#{1,6} )?|(?<=[.!?;:] ))(?:\*\*)?"
    r"(?:[Ss]tep #?(?P<named>\d{1,4})(?=\*{0,2}(?:[:.)\n]| [-\u2013\u2014]))"
    r"|\(?(?P<bare>\d{1,4})[.)](?=\*{0,2}\s+\S))",
    re.MULTILINE,
)
_SENTENCE_END = re.compile(
    r"(?:[.!?](?<!\d!)(?<!\b[A-Z]\.)(?<!\b(?:Mr|Ms|Dr|St|vs|Eq|Mt|Jr|Rs)\.)(?<!\b(?:Mrs|e\.g|i\.e|Fig)\.)"
    r"[\"')\]*$]{0,3}\s+(?=[A-ZÀ-ÖØ-Þ\u0391-\u03a9\u0400-\u042f¿¡\d$\\(*\"'])|[。\uff01\uff1f]\s*(?=\S))"
)
_LABEL_ONLY = re.compile(r"[-*#\s(]*(?:[Ss]tep #?)?\d{0,4}[.):*\s]*")
_HEADING = re.compile(r"#{1,6} .*[^\W\d]{2}.*|\*\*[^*=]+\*\*:?|[-*_=]{3,}")
_CARRIES_ON = re.compile(r"[=≈<>≤≥&]|\\(?:\[|begin|approx|le|ge)|\$\$|```")
_WRAPPED_WIDTH = 60
_FEWEST_LINES = 3
_LONGEST_STEP = 1000


def split_steps(text: str) -> list[str]:
    return [text[start:end].strip() for start, end in pairwise([*step_starts(text), len(text)])]


def step_starts(text: str) -> list[int]:
    """Where each step begins, so that `text[:start]` is exactly the work before it."""
    blocks = [found.span() for found in _BLOCK.finditer(text)]
    lines = list(_line_starts(text, blocks))
    if not lines:
        return []
    starts = _numbered(text, blocks, lines) or lines
    by_sentence = starts is lines and len(lines) < _FEWEST_LINES
    found = set(starts)
    for start, end in pairwise([*starts, len(text)]):
        if end - start > _LONGEST_STEP:
            found.update(lines[bisect_right(lines, start) : bisect_right(lines, end)])
    for start, end in pairwise([*sorted(found), len(text)]):
        if by_sentence or end - start > _LONGEST_STEP:
            found.update(_sentence_starts(text, start, end, blocks))
    return sorted(found)


def _inside(blocks: Sequence[tuple[int, int]], position: int) -> bool:
    before = bisect_right(blocks, (position, position))
    return bool(before) and position < blocks[before - 1][1]


def _line_starts(text: str, blocks: Sequence[tuple[int, int]]) -> Iterator[int]:
    previous = None
    for found in _LINE.finditer(text):
        line = found[0].rstrip()
        if previous is None or not (_inside(blocks, found.start()) or _belongs_to(previous, line)):
            yield found.start()
        previous = line


def _belongs_to(previous: str, line: str) -> bool:
    """A heading or a lead-in goes with what it introduces, and a wrapped line with its beginning."""
    if previous.rstrip("*").endswith((":", "=")) or _LABEL_ONLY.fullmatch(previous):
        return True
    if len(previous) < 200 and _HEADING.fullmatch(previous):
        return True
    if _CARRIES_ON.match(line):
        return line[0] not in "\\$" or not previous.endswith(("\\]", "$$"))
    unfinished = len(previous) >= _WRAPPED_WIDTH and (previous[-1].isalpha() or previous[-1] == ",")
    return unfinished and line[:2].isalpha() and line[0].islower()


def _numbered(text: str, blocks: Sequence[tuple[int, int]], lines: Sequence[int]) -> list[int]:
    """Items that count upwards, the lines before them, and the paragraphs after them."""
    marks = [found for found in _NUMBER.finditer(text) if not _inside(blocks, found.start())]
    # Under "Step 1", a bare "1." is a part of the step.
    kind = "named" if any(mark["named"] for mark in marks) else "bare"
    items: list[int] = []
    expected, margin = 1, 8
    for mark in marks:
        indent = len(mark["indent"] or "")
        if mark[kind] and int(mark[kind]) in (expected, 1) and indent <= margin:
            items.append(mark.start() + indent)
            expected, margin = int(mark[kind]) + 1, indent
    if len(items) < 2:
        return []
    before = [start for start in lines if start < items[0]]
    after = [start for start in lines if start > items[-1] and text.endswith(("\n\n", "\n\r\n"), 0, start)]
    return [*before, *items, *after]


def _sentence_starts(text: str, start: int, end: int, blocks: Sequence[tuple[int, int]]) -> Iterator[int]:
    for found in _SENTENCE_END.finditer(text, start, end):
        is_label = found.start() - start < 20 and _LABEL_ONLY.fullmatch(text, start, found.end())
        if not (is_label or _inside(blocks, found.start()) or text.startswith(("\\[", "$$"), found.end())):
            yield (start := found.end())
