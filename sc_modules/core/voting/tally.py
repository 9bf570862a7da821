"""Group the samples that have a vote, and rank the groups."""

import math
import zlib
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle, islice
from statistics import fmean

from sc_modules.core.answers import Comparer, Field, SameAnswer
from sc_modules.core.samples import Sample
from sc_modules.core.text import as_text
from sc_modules.core.voting.guessing import is_guessable
from sc_modules.core.voting.majority import Majority
from sc_modules.core.voting.voter import Voter, checked_weights


@dataclass(frozen=True)
class Group:
    members: tuple[int, ...]
    """Positions in `Tally.samples`. The first speaks for the group."""
    weight: float


@dataclass(frozen=True)
class Tally:
    samples: tuple[Sample, ...]
    """Every sample drawn, failed ones too."""
    groups: tuple[Group, ...] = ()
    """The winner first."""
    agreement: Mapping[str, float] = field(default_factory=dict)
    """For each field, the share of all samples that gave the winner's value."""
    notes: tuple[str, ...] = ()
    is_guessable: bool = False
    """Whether samples could agree on the winner by chance, as on a label or a multiple-choice letter."""

    @property
    def votes(self) -> int:
        return sum(len(group.members) for group in self.groups)

    @property
    def weighted_votes(self) -> list[float]:
        """The votes, shared out among the groups by weight."""
        total = math.fsum(group.weight for group in self.groups)
        return [self.votes * group.weight / total if total else 0.0 for group in self.groups]

    @property
    def has_lead(self) -> bool:
        """Whether the winner has several votes, and more than any rival and than the samples with none."""
        winner, *rivals = [len(group.members) for group in self.groups] or [0]
        return winner > max([1, len(self.samples) - self.votes, *rivals])

    @property
    def top_counts(self) -> tuple[int, int]:
        """The sizes of the two biggest groups."""
        first, second, *_ = sorted([0, 0, *(len(group.members) for group in self.groups)], reverse=True)
        return first, second

    @property
    def winner(self) -> Sample | None:
        return self.samples[self.groups[0].members[0]] if self.groups else None

    def repeated(self, size: int) -> "Tally":
        """What a unanimous tally would be if more samples like its own were drawn."""
        samples = tuple(islice(cycle(self.samples), size))
        return replace(self, samples=samples, groups=(Group(tuple(range(size)), size),))


def count(
    samples: Sequence[Sample],
    voter: Voter | None = None,
    compare: Comparer | None = None,
    types: Mapping[str, object] | None = None,
    question: str = "",
) -> Tally:
    """Samples are in one group when all their fields agree. The order of the samples decides nothing."""
    voting = {position: sample for position, sample in enumerate(samples) if sample.failure is None}
    if not voting:
        return Tally(tuple(samples))
    weights = dict(zip(voting, checked_weights(voter or Majority(), list(voting.values())), strict=True))
    labels, notes = _labels(voting, compare or SameAnswer(), types or {}, question)
    members: defaultdict[Hashable, list[int]] = defaultdict(list)
    for position, fields in labels.items():
        members[frozenset(fields.items())].append(position)
    groups = _ranked(list(members.values()), voting, weights)
    agreement = {
        name: sum(name in fields and fields[name] == label for fields in labels.values()) / len(samples)
        for name, label in labels[groups[0].members[0]].items()
    }
    guessable = is_guessable([samples[at] for at in groups[0].members], types or {})
    return Tally(tuple(samples), tuple(groups), agreement, tuple(sorted(notes)), guessable)


def _labels(
    samples: Mapping[int, Sample], compare: Comparer, types: Mapping[str, object], question: str
) -> tuple[dict[int, dict[str, Hashable]], set[str]]:
    labels: dict[int, dict[str, Hashable]] = {position: {} for position in samples}
    notes: set[str] = set()
    for name in dict.fromkeys(name for sample in samples.values() for name in sample.answer):
        values = {
            position: sample.answer[name] for position, sample in samples.items() if name in sample.answer
        }
        grouping = compare.group(list(values.values()), Field(name, types.get(name), question))
        notes |= grouping.notes
        for position, label in zip(values, grouping.labels, strict=True):
            labels[position][name] = label
    return labels, notes


def _ranked(
    members: list[list[int]], samples: Mapping[int, Sample], weights: Mapping[int, float]
) -> list[Group]:
    spellings = {position: as_text(sample.answer) for position, sample in samples.items()}
    usage = Counter(spellings.values())

    def merit(position: int) -> tuple[float, ...]:
        logprob, spelling = samples[position].mean_logprob, spellings[position]
        # The checksum is a tie-break that depends on neither arrival nor the alphabet.
        checksum = zlib.crc32(spelling.encode())
        likelihood = -math.inf if logprob is None else logprob
        return weights[position], usage[spelling], samples[position].path_score, likelihood, checksum

    def standing(group: Group) -> tuple[float, ...]:
        known = [p for at in group.members if (p := samples[at].mean_logprob) is not None]
        return (
            group.weight,
            len(group.members),
            fmean(samples[at].path_score for at in group.members),
            fmean(known) if known else -math.inf,
            merit(group.members[0])[-1],
        )

    groups = [
        Group(tuple(sorted(positions, key=merit, reverse=True)), math.fsum(weights[at] for at in positions))
        for positions in members
    ]
    return sorted(groups, key=standing, reverse=True)
