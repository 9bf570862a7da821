"""The calls that one turn's samples propose, counted."""

import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sc_modules.core.gating.arguments import Schema
from sc_modules.core.gating.comparison import Gist, gists
from sc_modules.core.gating.decisions import Candidate, ToolCall
from sc_modules.core.gating.rules import Gate
from sc_modules.core.samples import Sample
from sc_modules.core.text import as_text


class Proposal(NamedTuple):
    calls: Sequence[ToolCall]
    sample: Sample
    """Its answer is empty unless it gives one in this turn."""


class Proposals:
    def __init__(self, proposals: Sequence[Proposal], gate: Gate, schemas: Mapping[str, Schema]) -> None:
        self.calls, self.samples = [one.calls for one in proposals], [one.sample for one in proposals]
        found = iter(gists([call for calls in self.calls for call in calls], gate, schemas))
        self.gists = [[next(found) for _ in calls] for calls in self.calls]
        self._voters = [at for at, sample in enumerate(self.samples) if not sample.failure]

    @property
    def failed(self) -> int:
        """A refuted sample isn't one of them: it is evidence against its call, which a retry can't undo."""
        return sum(not one.is_discredited for one in self.samples if one.failure)

    def best_supported(self) -> int | None:
        """First the choice of tools, so that many wordings of one search outvote a few identical payments."""
        samples = self.samples
        voters = self._voters or [at for at, one in enumerate(samples) if one.answer or self.calls[at]]
        ways = {
            at: (
                (frozenset(gist.tool for gist in self.gists[at]), bool(samples[at].answer)),
                frozenset(Counter(self.gists[at]).items()),
                as_text(self.calls[at]),
            )
            for at in voters
        }
        counts = Counter(way for own in ways.values() for way in own)
        backing = Counter(gist for at in voters for gist in set(self.gists[at]))

        def merit(at: int) -> tuple[float, ...]:
            tools, calls, spelling = (counts[way] for way in ways[at])
            weakest = min((backing[gist] for gist in self.gists[at]), default=tools)
            likelihood = samples[at].mean_logprob or 0
            return tools, calls, weakest, spelling, likelihood, zlib.crc32(ways[at][-1].encode())

        return max(voters, key=merit, default=None)

    def alike(self, sample: int) -> list[bool]:
        """For each sample, whether it makes the same calls as this one, in any order."""
        return [Counter(own) == Counter(self.gists[sample]) for own in self.gists]

    def votes(self, sample: int, position: int) -> int:
        """The second of two identical calls is backed only by samples that make it twice."""
        gist = self.gists[sample][position]
        times = self.gists[sample][: position + 1].count(gist)
        return sum(self.gists[at].count(gist) >= times for at in self._voters)

    def candidates(self, winner: int) -> dict[Gist, Candidate]:
        """The best supported first. The winner's calls are spelt as it spells them."""
        votes = Counter(gist for at in self._voters for gist in dict.fromkeys(self.gists[at]))
        spellings = {
            gist: call
            for at in [*range(len(self.calls)), winner]
            for gist, call in zip(self.gists[at], self.calls[at], strict=True)
        }
        ranked = sorted(spellings, key=lambda gist: -votes[gist])
        return {gist: Candidate(call=spellings[gist], votes=votes[gist]) for gist in ranked}
