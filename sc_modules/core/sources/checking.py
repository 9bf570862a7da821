"""Give each claim of an answer a verdict."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice

from sc_modules.core.answers.markup import normalized
from sc_modules.core.models import Entailer
from sc_modules.core.sources.assertions import Assertion, assertions
from sc_modules.core.sources.claims import Claim
from sc_modules.core.steps.prose.passages import Passages
from sc_modules.core.steps.prose.support import Support, support_for
from sc_modules.core.text import as_text, one_line

MOST_CLAIMS = 200
"""The rest of a longer answer is one unchecked claim."""
LONGEST_SOURCES = 2_000_000
"""Characters, in all. What is past this isn't read."""

_QUOTED = 160


def check_claims(question: str, answer: object, sources: Sequence[str], entailer: Entailer) -> list[Claim]:
    """At least one claim, so that an answer never passes for saying nothing."""
    sources = (sources,) if isinstance(sources, str) else tuple(sources)
    passages, is_cut = _read(sources), sum(map(len, sources)) > LONGEST_SOURCES
    asserted = assertions(question, answer)
    claims = [_checked(one, passages, entailer, is_cut) for one in islice(asserted, MOST_CLAIMS)]
    if rest := next(asserted, None):
        claims.append(_unchecked(rest.text, f"Claims after the first {MOST_CLAIMS} aren't checked."))
    return claims or [_unchecked(one_line(as_text(answer), _QUOTED), "The answer claims nothing.")]


@lru_cache(maxsize=4)
def _read(sources: tuple[str, ...]) -> Passages:
    """Every sample of a question has the same sources."""
    return Passages(_within_limit(sources))


def _within_limit(sources: Sequence[str]) -> Iterator[str]:
    room = LONGEST_SOURCES
    for source in sources:
        yield normalized(as_text(source[:room]))
        room = max(room - len(source), 0)


def _checked(assertion: Assertion, passages: Passages, entailer: Entailer, is_cut: bool) -> Claim:
    if assertion.hypothesis is None:
        return _unchecked(assertion.text, "The answer says that it can't tell.")
    if not passages.sentences:
        return _unchecked(assertion.text, "There are no sources.")
    support = support_for(assertion.hypothesis, passages, entailer)
    if not assertion.affirmed:
        support = Support(support.contradicted_by, support.entailed_by)
    quotes = [f'"{one_line(quote, _QUOTED)}"' for quote in support if quote]
    if not quotes:
        unread = f" Only their first {LONGEST_SOURCES:,} characters were read." if is_cut else ""
        return _unchecked(assertion.text, f"The sources neither support nor contradict it.{unread}")
    opening = "The sources conflict:" if len(quotes) > 1 else "The sources say"
    return Claim(text=assertion.text, verdict=support.verdict, reason=f"{opening} {' but '.join(quotes)}")


def _unchecked(text: str, reason: str) -> Claim:
    return Claim(text=text, verdict="unchecked", reason=reason)
