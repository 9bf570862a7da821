"""One side of an equation: its tree, its units, and whether the words round it may change its meaning."""

import re
from collections.abc import Callable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property, lru_cache

from sc_modules.core.answers.maths import Node, parse
from sc_modules.core.answers.maths.evaluation import is_variable, variables
from sc_modules.core.steps.exact.boundaries import (
    ends_cleanly,
    is_ambiguous,
    is_broken_over_lines,
    is_cut_from_term,
    starts_cleanly,
)
from sc_modules.core.steps.exact.flattening import OF, shown
from sc_modules.core.steps.exact.tokens import Token
from sc_modules.core.steps.exact.values import value

_LONGEST = 200
_PLAIN_NUMBER = re.compile(r"(?:0|[1-9]\d{0,200})(?:\.\d{1,200})?")
_ONE_NUMBER = re.compile("b*o?nd*m?u?")
_UNREAD: Node = ("unread",)


class Side:
    """A stretch of a row of tokens. Most sides are never checked, so each is parsed only on demand."""

    def __init__(self, passage: str, row: Sequence[Token], start: int, end: int) -> None:
        self._passage, self._row, self._start, self._end = passage, row, start, end
        self.tokens = row[start:end]
        self.kinds = "".join([token.kind for token in self.tokens])
        self.letters = [token.text for token in self.tokens if token.kind == "s" and len(token.text) == 1]
        """Known without parsing. e and i count, since either may be a variable."""
        self._node: Node | None = _UNREAD

    @property
    def node(self) -> Node | None:
        """None if it can't be read."""
        if self._node is _UNREAD:
            self._node = self.read()
        return self._node

    @cached_property
    def value(self) -> Fraction | None:
        return value(self.node)

    @cached_property
    def text(self) -> str:
        return shown(self._source)

    @cached_property
    def variables(self) -> frozenset[Node]:
        return frozenset(variables(self.node)) if "s" in self.kinds and self.node else frozenset()

    @property
    def whole(self) -> bool:
        """False if this may be only a part of what the writer meant, as "3 + 4" is in "twice 3 + 4"."""
        if not self.tokens or is_ambiguous(self._source, self.tokens[0].in_latex):
            return False
        if is_broken_over_lines(self._passage, self.tokens[0].start, self.tokens[-1].end):
            return False
        return starts_cleanly(self._row, self._start) and ends_cleanly(self._row, self._end)

    @property
    def is_number(self) -> bool:
        return bool(_ONE_NUMBER.fullmatch(self.kinds)) and self.tokens[-1].text != "!"

    @property
    def is_name(self) -> bool:
        """Whether it is a lone variable, such as x or a_1."""
        is_short = self.kinds == "s" or (self.kinds.startswith("so") and self.tokens[1].text == "_")
        return is_short and self.node is not None and is_variable(self.node)

    @property
    def units(self) -> list[str]:
        return [token.text for token in self.tokens if token.kind == "u"]

    @property
    def unit(self) -> str:
        """The words after the last value."""
        if self.kinds.endswith("u"):
            return self.tokens[-1].text.strip("«» ")
        after = self._row[self._end + (self._row[self._end].kind == "e")]
        return after.text.strip("«» ") if after.kind == "w" else ""

    @property
    def _source(self) -> str:
        return self._passage[self.tokens[0].start : self.tokens[-1].end] if self.tokens else ""

    def read(self, size: Callable[[str], Fraction | None] | None = None) -> Node | None:
        """The tree. With `size`, each value is multiplied by the size of its unit."""
        row = self.tokens
        if not 0 < len(row) <= _LONGEST or "z" in self.kinds or "r" in self.kinds:
            return None
        if row[0].kind == "o" and is_cut_from_term(self._row[self._start - 1], row):
            return None
        if size and self.unit and row[-1].kind != "u":
            row = [*row, row[-1]._replace(kind="u", text=self.unit)]
        return tree(source(row, size))

    def respelled(self, spellings: Mapping[str, str]) -> Node | None:
        """The tree, with some tokens replaced."""
        row = [token._replace(text=spellings.get(token.text, token.text)) for token in self.tokens]
        return self.node and tree(source(row))


def source(row: Sequence[Token], size: Callable[[str], Fraction | None] | None = None) -> str:
    """The tokens as the grammar reads them."""
    parts: list[str] = []
    for at, token in enumerate(row):
        if token.kind == "n":
            parts.append(_number(token.text))
            if _ends_divisor(row, at):
                parts[-3:] = [rf"\frac{{{parts[-3]}}}{{{parts[-1]}}}"]
        elif token.kind != "u":
            is_name = len(token.text) > 1 and token.text.isupper() and token.text.isalpha()
            parts.append(f"«{token.text}»" if is_name else token.text.replace(OF, "*"))
        elif size and parts and (factor := size(token.text)):
            scale = rf"\frac{{{factor.numerator}}}{{{factor.denominator}}}"
            parts[-1] = f"({parts[-1]} * {scale})" if row[at - 1].kind == "n" else f"{parts[-1]} ({scale})"
    return " ".join(parts)


@lru_cache(maxsize=4096)
def tree(text: str) -> Node | None:
    if _PLAIN_NUMBER.fullmatch(text):
        return ("number", Fraction(text if "." in text else int(text)))
    if len(text) == 1 and text.isascii() and text.isalpha():
        return ("symbol", text)
    try:
        # The braces keep "5 - 3" and "x y" from being taken for a range or for words.
        return parse(f"{{{text}}}") if len(text) <= 10 * _LONGEST else None
    except (RecursionError, ValueError):
        return None


def _number(text: str) -> str:
    digits = text.strip("$€£¥₹ ").replace(",", "")
    if "e" in digits and "\\" not in digits:
        return "({} * 10^{{{}}})".format(digits.partition("e")[0], int(digits.partition("e")[2]))
    return f"{{{digits}}}" if "/" in digits else digits


def _ends_divisor(row: Sequence[Token], at: int) -> bool:
    """In "6 / 3/4" and "6 ÷ 3/4", the divisor is the fraction."""
    if at < 3 or row[at - 1].text != "/" or row[at - 2].kind != "n" or row[at - 2].end + 1 != row[at].start:
        return False
    return row[at - 3].text == "÷" or (row[at - 3].text == "/" and row[at - 3].end < row[at - 2].start)
