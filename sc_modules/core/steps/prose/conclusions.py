"""Whether two proofs end in different places."""

import re

from sc_modules.core.answers.extraction import extract_answer
from sc_modules.core.answers.texts import read
from sc_modules.core.steps.prose.clauses import Clause, clauses_of
from sc_modules.core.steps.prose.comparison import denies, is_altered_copy

_ENDING = 400
_ASKS_FOR_A_VALUE = re.compile(r"\b(?:find|determine|compute|calculate|evaluate|solve|how many)\b|\?", re.I)
_DISPROOF = re.compile(
    r"\b(?:statement|claim|conjecture|proposition|theorem|assertion|it) (?:as stated )?"
    r"(?:is (?:\w+ )?(?:false|wrong|incorrect|not true)|does(?: not|n't) hold|fails)"
    r"\W*(?:[.:,;]|in general|$)|\bdisprove[sd]\b|\b(?:is|as|gives) a counterexample",
    re.IGNORECASE,
)
_SUPPOSITION = re.compile(r"\b(?:suppose|assume|if)\b[^.]*", re.IGNORECASE)


def conclude_differently(statement: str, a: str, b: str) -> bool:
    if _disproves(a) != _disproves(b):
        return True
    asks_for_a_value = _ASKS_FOR_A_VALUE.search(statement)
    answers = [extract_answer(proof[-_ENDING:]) for proof in (a, b)]
    if answers[0] and answers[1]:
        one, other = read(answers[0]), read(answers[1])
        # A proof of a given statement may box any formula that it is proud of.
        if asks_for_a_value or (one.number is not None and other.number is not None):
            return not one.matches(other)
    ends = [_last_claims(proof) for proof in (a, b)]
    if not all(ends):
        return False
    if asks_for_a_value or not statement:
        given = frozenset().union(*(clause.terms for clause in clauses_of(statement)))
        values = [_values(end, given) for end in ends]
        if values[0] - values[1] and values[1] - values[0]:
            return True
    return _is_contradicted(ends[0][-1], ends[1]) or _is_contradicted(ends[1][-1], ends[0])


def _disproves(proof: str) -> bool:
    return any(_DISPROOF.search(_SUPPOSITION.sub("", part)) for part in (proof[:_ENDING], proof[-_ENDING:]))


def _last_claims(proof: str) -> tuple[Clause, ...]:
    return clauses_of(proof)[-3:]


def _values(ending: tuple[Clause, ...], given: frozenset[str]) -> frozenset[str]:
    """The new numbers of the last claim that has any."""
    numbers = (
        frozenset(fact for fact in claim.facts - given if re.fullmatch(r"-?[\d./]+", fact))
        for claim in reversed(ending)
    )
    return next(filter(None, numbers), frozenset())


def _is_contradicted(conclusion: Clause, ending: tuple[Clause, ...]) -> bool:
    if any(claim.terms == conclusion.terms and claim.negated == conclusion.negated for claim in ending[-1:]):
        return is_altered_copy(conclusion, ending[-1])
    return denies(conclusion, ending[-1]) or (
        conclusion.negated == ending[-1].negated and is_altered_copy(conclusion, ending[-1])
    )
