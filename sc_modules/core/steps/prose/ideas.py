"""What a proof brings to its statement, without regard to order or to the names of its variables."""

import re
from functools import lru_cache

from sc_modules.core.steps.prose.clauses import clauses_of
from sc_modules.core.steps.prose.words import content_words, stem_of, words_of

_EMPTY_ASSURANCE = """
    true holds always standard classical famous fact theorem easy easily simple simply straightforward evident
    immediate direct definition exercise reader left omitted omit details textbook verify established exactly
    wanted asked stated suffices remains outline sketch correct valid elementary basic intuitively surely
"""
_IN_ANY_PROOF = """
    condition set other value define become satisfy term write non take form equal number integer example same
    side choose equation argument solution above general possible hand analyze analysis particular specific
    equivalent combine similar check without original ensure different part substitute make choice lead right
    formula again require assumed expression way key results apply put work structure simplify once denote
    exist existence force sufficient after property involve like occur mean correspond case call up down over
    mathematical principle positive real expand rewrite rearrange
"""
_COMMONPLACE = content_words(_EMPTY_ASSURANCE + _IN_ANY_PROOF)
_LETTER = re.compile(r"\\[A-Za-z]+|[A-Za-z]")
_FEATURELESS = re.compile(r"[012]|[?_,()]*|\?_[012]")


@lru_cache(maxsize=256)
def ideas_of(statement: str, proof: str) -> frozenset[str]:
    """The stems, numbers, expressions and relations that aren't in the statement or in every proof."""
    given = frozenset().union(*(clause.terms | clause.implied for clause in clauses_of(statement)))
    # In geometry, which points are meant is the whole idea.
    points = {letter for term in given for letter in _LETTER.findall(term) if letter.isupper()}
    terms = frozenset().union(*(clause.terms | clause.asserted for clause in clauses_of(proof))) - given
    words = terms & content_words(proof)
    formulas = (
        _LETTER.sub(lambda found: found[0] if found[0] in points or len(found[0]) > 1 else "?", term)
        for term in terms - words
    )
    return (words - _COMMONPLACE) | {formula for formula in formulas if not _FEATURELESS.fullmatch(formula)}


def ideas_in_words(statement: str, proof: str) -> str:
    """Those that are words, as the proof spells them, for an embedder to read."""
    ideas = ideas_of(statement, proof)
    return " ".join(sorted({word.casefold() for word in words_of(proof) if stem_of(word) in ideas}))
