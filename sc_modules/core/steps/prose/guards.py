"""What the text must show before an entailment model is believed.

Small models overlook a changed name or number, and call unrelated sentences contradictions.
"""

import re
from collections.abc import Set

from sc_modules.core.steps.prose.clauses import Clause, clauses_of
from sc_modules.core.steps.prose.comparison import replaces_a_word
from sc_modules.core.steps.prose.facts import absent, has_numbers_of, name_terms, numbers_in, terms_of
from sc_modules.core.steps.prose.passages import subject_of
from sc_modules.core.steps.prose.words import content_words, has_opposites

_MEASURES = content_words("many much long tall high big old year date number amount name time")
_HEARSAY = re.compile(
    r"\b(?:myth|legend has|rumou?r|allege|falsely|wrongly|misconception|denie[sd] that)", re.I
)
_RATE = re.compile(r"\b(?:an?|per|each|every) (hour|day|week|month|quarter|year)\b", re.I)
_LONE_NAME = re.compile(r"[A-Z][\w-]*+(?<!ing)(?<![^s]s)")


def could_entail(premise: str, setting: Set[str], claim: str) -> bool:
    """`setting` has the premise's terms, and those of the heading that it stands under."""
    return (
        not absent(_names(claim), setting)
        and has_numbers_of(claim, premise)
        and (_HEARSAY.search(premise) is None or _HEARSAY.search(claim) is not None)
        and not _changes_a_negation(premise, claim)
    )


def could_contradict(sentence: str, setting: Set[str], claim: str) -> bool:
    """Whether a clause of the claim is about what the sentence is about, and differs from it in one way."""
    rivals, subject = clauses_of(sentence), content_words(subject_of(claim))
    for clause in clauses_of(claim) if rivals else ():
        rival = max(rivals, key=lambda one: len(one.terms & clause.terms))
        missing = absent(terms_of(clause.text), setting) - _MEASURES
        names, numbers = missing & _names(claim), missing & numbers_in(claim)
        words = missing - names - numbers
        differences = bool(names or numbers) + len(words) + (clause.negated != rival.negated)
        if (
            differences <= 1
            and clause.terms & rival.terms
            and (not names or _names(sentence) - terms_of(claim))
            and (not numbers or numbers_in(sentence) - terms_of(claim))
            and not (numbers and _has_another_period(sentence, claim))
            and (not words or (words.isdisjoint(subject) and _has_a_rival_word(clause, rival)))
        ):
            return True
    return False


def _has_another_period(sentence: str, claim: str) -> bool:
    """So much a month and another amount a year may be the same rate."""
    given, claimed = (set(_RATE.findall(text.lower())) for text in (sentence, claim))
    return bool(given and claimed) and given.isdisjoint(claimed)


def _has_a_rival_word(clause: Clause, rival: Clause) -> bool:
    return has_opposites(clause.terms, rival.terms) or replaces_a_word(clause, rival)


def _names(text: str) -> frozenset[str]:
    """A subject of one word may be a name too, though only its place gives it a capital."""
    subject = subject_of(text)
    return name_terms(text) | (content_words(subject) if _LONE_NAME.fullmatch(subject) else frozenset())


def _changes_a_negation(premise: str, claim: str) -> bool:
    """Whether the claim affirms what the premise only denies, with no word of its own, such as "avoid"."""
    given = clauses_of(premise)
    affirmed = frozenset().union(*(clause.terms for clause in given if not clause.negated))
    denied = frozenset().union(*(clause.terms for clause in given if clause.negated)) - affirmed
    return any(
        not clause.negated and clause.terms & denied and clause.terms <= affirmed | denied
        for clause in clauses_of(claim)
    )
