"""Whether two proofs end in different places."""

import re

from sc_modules.core.answers.extraction import extract_answer
from sc_modules.core.answers.markup import undressed
from sc_modules.core.answers.texts import read
from sc_modules.core.steps.prose.clauses import Clause, clauses_of
from sc_modules.core.steps.prose.comparison import is_altered_copy, swaps_roles
from sc_modules.core.steps.prose.ideas import ideas_of
from sc_modules.core.steps.prose.words import content_words, has_opposites

_ENDING = 400
_ASKS_FOR_A_VALUE = re.compile(r"\b(?:find|determine|compute|calculate|evaluate|solve|how many)\b|\?", re.I)
_DISPROOF = re.compile(
    r"\b(?:statement|claim|conjecture|proposition|theorem|assertion) (?:as stated )?"
    r"(?:is (?:\w+ ){0,2}(?:false|wrong|incorrect|not true)|does(?: not|n't) hold|fails)"
    r"(?:[.:,;]| in general| as stated|$)|\bdisprove[sd]\b|\b(?:is|as|gives) a counterexample",
    re.IGNORECASE,
)
_SUPPOSITION = re.compile(r"\b(?:suppose|assume|if)\b[^.]*", re.IGNORECASE)
_NUMBER = re.compile(r"-?[\d./]+")
_CONTRADICTION = content_words("contradiction impossible")


def conclude_differently(statement: str, a: str, b: str) -> bool:
    if _disproves(statement, a) != _disproves(statement, b):
        return True
    asks_for_a_value = _ASKS_FOR_A_VALUE.search(statement)
    ours, theirs = (extract_answer(proof[-_ENDING:]) for proof in (a, b))
    if ours and theirs:
        one, other = read(ours), read(theirs)
        # A proof of a given statement may box any formula that it is proud of.
        if asks_for_a_value or (one.number is not None and other.number is not None):
            return not (one.matches(other) or _are_worded_alike(ours, theirs))
    if asks_for_a_value:
        values = _last_values(statement, a), _last_values(statement, b)
        if values[0] - values[1] and values[1] - values[0]:
            return True
    return any(_clash(statement, one, other) for one in clauses_of(a)[-1:] for other in clauses_of(b)[-1:])


def _disproves(statement: str, proof: str) -> bool:
    if any(_DISPROOF.search(_SUPPOSITION.sub("", part)) for part in (proof[:_ENDING], proof[-_ENDING:])):
        return True
    goal, ending = clauses_of(statement)[-1:], clauses_of(proof)[-1:]
    return bool(goal and ending) and _denies(ending[0], goal[0])


def _denies(a: Clause, b: Clause) -> bool:
    """Whether they end in opposite predicates. "Not rational" agrees with "irrational"."""
    ours, theirs = {a.sequence[-1]}, {b.sequence[-1]}
    if (a.terms | b.terms) & _CONTRADICTION or not (ours == theirs or has_opposites(ours, theirs)):
        return False
    return has_opposites(a.terms, b.terms) == (a.negated == b.negated)


def _clash(statement: str, a: Clause, b: Clause) -> bool:
    if _denies(a, b) or (a.terms == b.terms and swaps_roles(a, b)):
        return True
    is_only_renamed = ideas_of(statement, a.text) == ideas_of(statement, b.text)
    return a.negated == b.negated and is_altered_copy(a, b) and not is_only_renamed


def _are_worded_alike(a: str, b: str) -> bool:
    one, other = (re.findall(r"[^\s{}\\,.$]+", undressed(answer).casefold()) for answer in (a, b))
    return one == other and all(map(str.isalpha, one))


def _last_values(statement: str, proof: str) -> set[str]:
    """The numbers, other than the statement's, of the last claim that has any, if that is near the end."""
    given = frozenset().union(*(clause.terms for clause in clauses_of(statement)))
    numbers = (set(filter(_NUMBER.fullmatch, claim.facts - given)) for claim in clauses_of(proof)[:-4:-1])
    return next(filter(None, numbers), set())
