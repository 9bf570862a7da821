"""One side of an equation: its tree, its units, and whether the words round it may change its meaning."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, lru_cache

from sc_modules.core.answers.maths import Node, parse
from sc_modules.core.answers.maths.evaluation import is_variable, variables
from sc_modules.core.steps.exact.flattening import OF
from sc_modules.core.steps.exact.tokens import Token

_LONGEST = 200
_PLAIN_NUMBER = re.compile(r"(?:0|[1-9]\d{0,200})(?:\.\d{1,200})?")
_GRAMMAR_WORDS = (
    r"is|are|was|were|be|has|have|had|and|or|but|so|then|which|that|who|when|if|because|since|as|than|will|"
    r"would|can|not|we|he|she|they|it|you|get|gets|gives|equals?|makes?|where|while|thus|therefore"
)
_CHANGES_VALUE = (
    r"times|plus|minus|over|divided|multiplied|twice|double[ds]?|triple[ds]?|half|halves|thirds?|quarters?|"
    r"\w+ths|squared|cubed|factorial|choose|mod|modulo|remainder|rem|negative|root|sqrt|log|ln|sin|cos|tan|pi|"
    r"power|raised|percent|point"
)
_NO_UNIT = re.compile(rf"\b(?:{_GRAMMAR_WORDS}|(?!months){_CHANGES_VALUE})\b|«[^»]*[\d=]", re.I)
_LEADS_ON = re.compile(
    rf"\b(?:{_CHANGES_VALUE}|than|less|into|out)(?: (?:of|by|the|to|sum|difference|total))*\W*$"
    r"|\b(?:digits?|remainders?|divisors?|factors?|multiples?|roots?|reciprocal|inverse|squares?|cube|floor|"
    r"ceiling|part|exponent|power|coefficient|degree|gcd|lcm|zero(?:e?s)?|terms?|magnitude|modulus|conjugate|"
    r"numerator|denominator|complement|supplement|mean|average|logarithm|order|sine|cosine)"
    r"(?: \w+){0,2} (?:of|in|for)(?: the \w+)?\W*$",
    re.I,
)
_RUNS_ON = re.compile(
    rf"\W*(?:(?!months)(?:{_CHANGES_VALUE})\b|R\b|(?:\w+ )?(?:more|less|fewer|greater|short) (?:\w+ )?than"
    r"|(?:\w+ )?(?:out of|and a (?:half|third|quarter)))",
    re.I,
)


@dataclass(frozen=True, eq=False)
class Side:
    tokens: tuple[Token, ...]
    text: str
    whole: bool = True
    """False if this may be only a part of what the writer meant, as "3 + 4" is in "half of 3 + 4"."""
    unit: str = ""
    """The words after the last value."""

    @cached_property
    def kinds(self) -> str:
        return "".join(token.kind for token in self.tokens)

    @cached_property
    def node(self) -> Node | None:
        """None if it can't be read."""
        return self.read()

    @cached_property
    def variables(self) -> frozenset[Node]:
        return frozenset(variables(self.node)) if self.node and "s" in self.kinds else frozenset()

    @cached_property
    def has_letters(self) -> bool:
        """Known without parsing. e and i count, since either may be a variable."""
        return any(token.kind == "s" and len(token.text) == 1 for token in self.tokens)

    @cached_property
    def is_number(self) -> bool:
        return bool(re.fullmatch(r"b*o?(?:b?nd?)d*m?u?", self.kinds)) and "!" not in self.text

    @property
    def units(self) -> list[str]:
        return [token.text for token in self.tokens if token.kind == "u"]

    @property
    def is_name(self) -> bool:
        """Whether it is a lone variable, such as x or a_1."""
        is_short = self.kinds == "s" or (self.kinds.startswith("so") and self.tokens[1].text == "_")
        return is_short and self.node is not None and is_variable(self.node)

    def with_unit(self) -> "Side":
        """With the words after its last value as a token, where they weren't one."""
        if not self.unit or self.kinds.endswith("u"):
            return self
        return replace(self, tokens=(*self.tokens, self.tokens[-1]._replace(kind="u", text=self.unit)))

    def respelled(self, spellings: Mapping[str, str]) -> "Side":
        row = tuple(token._replace(text=spellings.get(token.text, token.text)) for token in self.tokens)
        return replace(self, tokens=row)

    def read(self, size: Callable[[str], Fraction | None] | None = None) -> Node | None:
        """The tree. With `size`, each value is multiplied by the size of its unit."""
        if not self.tokens or len(self.tokens) > _LONGEST or "z" in self.kinds or "r" in self.kinds:
            return None
        return tree(source(self.tokens, size))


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
        return ("number", Fraction(text))
    if len(text) == 1 and text.isascii() and text.isalpha():
        return ("symbol", text)
    try:
        # The braces keep "5 - 3" and "x y" from being taken for a range or for words.
        return parse(f"{{{text}}}") if len(text) <= 10 * _LONGEST else None
    except (RecursionError, ValueError):
        return None


def is_unit(words: str) -> bool:
    return words.startswith("(") or (words.count(" ") < 5 and not _NO_UNIT.search(words))


def leads_on(words: str) -> bool:
    """Whether words before a value make something else of it: "the last digit of"."""
    return bool(_LEADS_ON.search(words[-60:]))


def runs_on(words: str) -> bool:
    """Whether words after a value make something else of it: "more than"."""
    return bool(_RUNS_ON.match(words))


def _number(text: str) -> str:
    digits = text.strip("$€£¥₹ ").replace(",", "")
    if "e" in digits and "\\" not in digits:
        return "({} * 10^{{{}}})".format(digits.partition("e")[0], int(digits.partition("e")[2]))
    return digits


def _ends_divisor(row: Sequence[Token], at: int) -> bool:
    """In "6 / 3/4" and "6 ÷ 3/4", the divisor is the fraction."""
    if at < 3 or row[at - 1].text != "/" or row[at - 2].kind != "n" or row[at - 2].end + 1 != row[at].start:
        return False
    return row[at - 3].text == "÷" or (row[at - 3].text == "/" and row[at - 3].end < row[at - 2].start)
