"""Where an expression in prose begins and ends, and whether the words round it change its value."""

import re
from collections.abc import Sequence

from sc_modules.core.steps.exact.flattening import OF
from sc_modules.core.steps.exact.tokens import Token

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
    rf"\W*(?:(?!months)(?:{_CHANGES_VALUE})\b|(?:R|digits?|away|as an?)\b"
    r"|(?:\w+ )?(?:more|less|fewer|greater|short) (?:\w+ )?than"
    r"|(?:\w+ )?(?:out of|and a (?:half|third|quarter)))",
    re.I,
)
_TWO_MEANINGS = re.compile(
    "|".join(
        [
            rf"{OF}[^-+]{{0,40}}[-+]",  # 3/4 of 120 - 36
            r"(?:log|ln|sin|cos|tan) [\w.]+ ?\(",
            r"% ?\d|!!|\^\d+/\d|\d-\d/\d\b(?!\))|\d ?\\frac.*%",
            r"^\\pi ?\(\d+\)$",  # a count of primes
            r"^\( ?\\frac\{[^{}]*\}\{[^{}]*\} ?\)$",  # a Legendre symbol
            r"^\(\d\) ?[-+] ?\(\d\)$",  # numbered equations
        ]
    )
)
_NUMBERED = re.compile(
    r"\b(?:day|week|month|year|step|page|case|part|equation|round|question|chapter|level|number)s?$"
    r"|\b(?-i:Jan(?:uary)?|Feb(?:ruary)?|March|April|May|June|July|Aug(?:ust)?|Sept?(?:ember)?|Oct(?:ober)?|"
    r"Nov(?:ember)?|Dec(?:ember)?)$",
    re.I,
)
_GRAMMAR = re.compile(rf"\b(?:{_GRAMMAR_WORDS})\b", re.I)
_OPERATOR_BEFORE = re.compile(r"[-+*/][ \x03]*\n[ \x02;]*\Z")
_OPERATOR_AFTER = re.compile(r"[ \x03]*\n[ \x02;]*[-+*] ")
_SMALLER_UNIT = re.compile(r"\W*(?:\w+|\w+ and|and|with)\W*")


def is_unit(words: str) -> bool:
    return words.startswith("(") or (words.count(" ") < 5 and not _NO_UNIT.search(words))


def is_ambiguous(text: str, in_latex: bool) -> bool:
    """In prose, "12 (3 * 4)" may be a number and its explanation."""
    return bool(_TWO_MEANINGS.search(text) or (not in_latex and re.search(r"\d%? \([-$\d]", text)))


def is_broken_over_lines(passage: str, start: int, end: int) -> bool:
    before = passage[max(0, start - 8) : start]
    starts_with_operator = passage.startswith(("+", "- "), start) and before.rstrip(" \x02;").endswith("\n")
    return starts_with_operator or bool(
        _OPERATOR_BEFORE.search(before) or _OPERATOR_AFTER.match(passage, end)
    )


def is_cut_from_term(before: Token, own: Sequence[Token]) -> bool:
    """The sign in "total - 3 + 4" isn't the sign of a negative number."""
    is_tight = len(own) > 1 and own[0].text == "-" and own[0].end == own[1].start
    return before.kind == "d" or (before.kind == "w" and (not is_tight or before.end == own[0].start))


def starts_cleanly(row: Sequence[Token], start: int) -> bool:
    """False after "the last digit of"."""
    before = row[start - 2] if row[start - 1].kind == "e" else row[start - 1]
    if before.kind == "w":
        joined = before.end == row[start].start or (before.in_latex and ":" not in before.text)
        # "5 feet 6 inches" and "3 at $2" are each one quantity.
        continues = (
            row[start - 2].kind == "n" and before.text.count(" ") < 3 and not _GRAMMAR.search(before.text)
        )
        words = before.text[-60:]
        return not (joined or continues or _LEADS_ON.search(words) or _NUMBERED.search(words))
    if before.kind == "c":
        return not (row[start - 2].kind == "n" and before.end == row[start].start)
    return before.kind != "d" and before.text != "{"


def ends_cleanly(row: Sequence[Token], end: int) -> bool:
    """False before "more than"."""
    after, last = row[end], row[end - 1]
    if after.kind == "r":
        return True
    if last.text == "!" and not last.in_latex:
        return False
    if after.kind == "e":
        after, end = row[end + 1], end + 1
    if after.kind == "w":
        # "1 hour 30 minutes" and "3 and 1/2" are one quantity.
        continues = row[end + 1].kind == "n" and _SMALLER_UNIT.fullmatch(after.text)
        stands_alone = "r" in (token.kind for token in row[end + 2 : end + 8]) and "and" in after.text
        return not _RUNS_ON.match(after.text) and (not continues or stands_alone) and row[end + 1].kind != "o"
    if after.kind == "c":
        return not (row[end + 1].kind == "n" and after.end == row[end + 1].start)
    return not (after.kind == "b" and (after.text == "{" or last.end == after.start))
