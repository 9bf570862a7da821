"""Cut a step into the smallest parts that claim something, since samples divide their steps differently."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from sc_modules.core.answers.markup import normalized
from sc_modules.core.answers.numerals import in_digits, numeral
from sc_modules.core.steps.prose.formulas import formula_spans, read_formula
from sc_modules.core.steps.prose.words import NEGATION, stem_of, words_of

_LABEL = re.compile(
    r"^[ \t#*>-]*+(?:(?:Step|Case|Part|Thought) \d+\b[.:)]?|\d{1,2}[.)](?= )"
    r"|(?:First|Second|Third|Last)(?:ly)?,)|<<[^<>]*>>|\b[Ss]tep \d+",
    re.MULTILINE,
)
# Private-use characters stand in for formulas, whose punctuation ends no clause.
_FIRST_MARK, _MARKS = 0xF0000, 0xFFFE
_MARK = re.compile("[\U000f0000-\U000ffffd]")
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<!\b[ie]\.[eg]\.)\s++|\n\s*+")
_CONNECTIVE = "and|but|so|because|since|hence|thus|therefore|which|while|whereas|although"
_JOINT = re.compile(rf"((?=[,;: ])(?:[,;:]|(?= (?:{_CONNECTIVE}) ))(?: (?:{_CONNECTIVE})(?= ))*+ )")
_CONDITION = re.compile(r"\b(?:if|unless|whenever)\b((?:(?!\bthen\b)[^,])*+)", re.IGNORECASE)
_PRONOUN_ONE = re.compile(
    r"\b[Oo]ne(?= (?:of|can|has|gets|another)\b)|(?:(?<=\b[Nn]o )|(?<=\bthe )|(?<=\bthis ))one\b"
)
_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?<![\d.])\d+(?:,\d{3})*(?:\.\d+)?")
_TOKEN = re.compile(rf"{_MARK.pattern}|{_NUMBER.pattern}|\([A-Z]\)|(?!^A [a-z]{{3}})[\\'\w]+")
_YES_OR_NO = re.compile(r"\banswer(?: is|:) \W{0,2}(?:(yes)|no)\b(?! \w)", re.IGNORECASE)
_PASSIVE = re.compile(r"\b(?:is|are|was|were|been|be)\b(?: \w+){1,2} by\b")
_SOME = re.compile(r"\b(?:some|sometimes|might|may|possibly|perhaps)\b", re.IGNORECASE)
_FEWEST_TERMS = 2
_MOST_DIGITS = 100


@dataclass(frozen=True)
class Clause:
    text: str
    sequence: tuple[str, ...]
    """Its stems, numbers and formulas, in the order in which they first appear."""
    terms: frozenset[str]
    facts: frozenset[str]
    """The terms that no paraphrase changes: names, numbers and the sides of formulas."""
    asserted: frozenset[str]
    implied: frozenset[str]
    condition: frozenset[str]
    negated: bool
    passive: bool
    partial: bool
    """Whether it speaks of some cases only."""

    def __hash__(self) -> int:
        """A string keeps its hash, and matching asks for this one very often."""
        return hash(self.text)


@lru_cache(maxsize=8192)
def clauses_of(step: str) -> tuple[Clause, ...]:
    """None at all for a step that claims nothing."""
    text, formulas = _masked(_MARK.sub("", unlabelled(step)))
    text = _YES_OR_NO.sub(lambda found: "true" if found[1] else "false", text)
    text = in_digits(_PRONOUN_ONE.sub("", text))
    sentences = (one for one in _SENTENCE_END.split(text) if not one.endswith("?"))
    clauses = (_read(part, formulas) for sentence in sentences for part in _parts(sentence, formulas))
    return tuple(clause for clause in clauses if clause.terms)


def unlabelled(step: str) -> str:
    return _LABEL.sub("", normalized(step))


def _masked(text: str) -> tuple[str, list[str]]:
    pieces: list[str] = []
    formulas: list[str] = []
    position = 0
    for start, end in formula_spans(text)[:_MARKS]:
        pieces += [text[position:start], chr(_FIRST_MARK + len(formulas))]
        formulas.append(text[start:end])
        position = end
    return "".join([*pieces, text[position:]]), formulas


def _parts(sentence: str, formulas: list[str]) -> list[str]:
    """A fragment too short to stand alone stays with its neighbour, and a condition with its consequence."""
    pieces = _JOINT.split(sentence)
    if len(pieces) == 1 or _CONDITION.search(sentence):
        return [sentence]
    parts: list[list[str]] = [[]]
    terms = 0
    for joint, piece in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        parts[-1] += [joint, piece] if parts[-1] else [piece]
        terms += sum(1 for _ in islice(_terms(piece, formulas), _FEWEST_TERMS))
        if terms >= _FEWEST_TERMS:
            parts.append([])
            terms = 0
    if len(parts) > 1 and (rest := parts.pop()):
        parts[-1] += [", ", *rest]
    return ["".join(part) for part in parts]


def _terms(text: str, formulas: list[str]) -> Iterator[tuple[str, bool]]:
    """Each term, and whether it is a fact."""
    for token in _TOKEN.findall(text):
        if ord(token[0]) >= _FIRST_MARK:
            yield from ((side, True) for side in sorted(read_formula(_formula(token, formulas)).sides))
        elif term := _term(token):
            yield term


@lru_cache(maxsize=16384)
def _term(token: str) -> tuple[str, bool] | None:
    if _NUMBER.fullmatch(token):
        return str(numeral(token) or token) if len(token) <= _MOST_DIGITS else token, True
    if len(letter := token.strip("()")) == 1:
        return (letter, True) if letter.isupper() and letter != "I" else None
    word = next(iter(words_of(token.lstrip("'"))), "")
    return (stem_of(word), word[0].isupper() and not word.endswith("ing")) if stem_of(word) else None


def _read(text: str, formulas: list[str]) -> Clause:
    terms = list(_terms(text, formulas))
    own = [read_formula(_formula(mark, formulas)) for mark in _MARK.findall(text)]
    condition = _CONDITION.search(text)
    return Clause(
        text=_MARK.sub(lambda mark: _formula(mark[0], formulas), text).strip(),
        sequence=tuple(dict(terms)),
        terms=frozenset(dict(terms)),
        facts=frozenset(term for term, is_fact in terms if is_fact),
        asserted=frozenset().union(*(formula.asserted for formula in own)),
        implied=frozenset().union(*(formula.implied for formula in own)),
        condition=frozenset(dict(_terms(condition[1], formulas)) if condition else ()),
        negated=len(NEGATION.findall(text)) % 2 == 1,
        passive=bool(_PASSIVE.search(text)),
        partial=bool(_SOME.search(text)),
    )


def _formula(mark: str, formulas: list[str]) -> str:
    return formulas[ord(mark) - _FIRST_MARK]
