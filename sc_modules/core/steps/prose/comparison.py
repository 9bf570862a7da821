"""What the words of two clauses show, before any model is asked."""

from sc_modules.core.steps.prose.clauses import Clause
from sc_modules.core.steps.prose.words import has_opposites

_MOST = 0.6


def says_the_same(claim: Clause, other: Clause) -> bool:
    """Whether `other` makes the claim, in much the same words or with the same formula."""
    if claim.asserted:
        return claim.asserted <= other.implied and not differs_in_fact(claim, other)
    shared = len(claim.terms & other.terms)
    return (
        shared >= _MOST * len(claim.terms)
        and 2 * shared >= len(other.terms)
        and could_say_the_same(claim, other)
        and not replaces_a_word(claim, other)
    )


def could_say_the_same(claim: Clause, other: Clause) -> bool:
    """What a paraphrase must keep, whatever a model thinks."""
    return (
        claim.facts <= other.terms
        and claim.asserted <= other.implied
        and claim.partial >= other.partial
        and bool(claim.condition) >= bool(other.condition)
        and not differs_in_fact(claim, other)
    )


def is_altered_copy(claim: Clause, other: Clause) -> bool:
    """Whether they are one sentence but for a negation, a name, a number, a formula or one word."""
    changed = max(len(claim.terms - other.terms), len(other.terms - claim.terms))
    if changed > 1 or changed >= len(claim.terms):
        return False
    return differs_in_fact(claim, other) or bool(claim.asserted and other.asserted - claim.implied)


def differs_in_fact(a: Clause, b: Clause) -> bool:
    return (
        a.negated != b.negated
        or bool(a.facts - b.terms and b.facts - a.terms)
        or bool(a.condition and b.condition and a.condition.isdisjoint(b.condition))
        or has_opposites(a.terms, b.terms)
        or swaps_roles(a, b)
    )


def swaps_roles(a: Clause, b: Clause) -> bool:
    """Whether two terms have changed places, as they should only between the active and the passive."""
    if a.asserted or b.asserted:
        return False
    one = [term for term in a.sequence if term in b.terms]
    other = [term for term in b.sequence if term in a.terms]
    moved = [at for at, pair in enumerate(zip(one, other, strict=True)) if pair[0] != pair[1]]
    if len(moved) == 2 and moved[1] - moved[0] == 1 and len(one) > 2:
        # Neighbours in a longer sentence commute: "Alice and Bob", "quickly ran".
        return " and " not in a.text and {one[at] for at in moved} <= a.facts
    if a.passive != b.passive:
        return not moved and len(one) > 2 and a.terms == b.terms
    return len(moved) == 2


def replaces_a_word(a: Clause, b: Clause) -> bool:
    """Whether they have different words in one place, which may as well be "red" and "blue" as synonyms."""
    return not _own_places(a, b).isdisjoint(_own_places(b, a))


def _own_places(clause: Clause, other: Clause) -> set[tuple[str, str]]:
    padded = ("", *clause.sequence, "")
    return {
        (before, after)
        for before, term, after in zip(padded, padded[1:], padded[2:], strict=False)
        if term not in other.terms
    }
