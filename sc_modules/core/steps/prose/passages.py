"""Find the few sentences of many passages that bear on a claim."""

import heapq
import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass
from textwrap import wrap

from sc_modules.core.steps.prose.facts import name_terms, names_in, terms_of

REFERS_BACK = re.compile(r"(?:[^,]{0,30}?[,\d] )?(?:it|its|he|his|she|her|they|their|this|these)\b", re.I)

_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?:(?<!\b[A-Z]\.)|(?<=°[CF]\.)|(?= (?:The|It|This|They) ))"
    r"(?<!\b(?:Mr|Ms|Dr|St|Mt|Jr|vs)\.)(?<!\b(?:Mrs|e\.g|i\.e|Inc|Ltd)\.)"
    r"(?<!^\d\.)[ \t]++(?![a-z])|\n(?![a-z])\s*+",
    re.MULTILINE,
)
_SUBJECT_END = re.compile(r"[,(:]| (?:is|are|was|were|ha[sd]|have|[a-z]{2,}(?:ed|(?<![su])s))\b")
_LONGEST_SENTENCE = 600
_LONGEST_SUBJECT = 60
_PLACES_A_TERM = 5000
_CONTEXT_WEIGHT = 0.6


@dataclass(frozen=True, eq=False)
class Sentence:
    text: str
    passage: int
    position: int
    """Among the sentences of all the passages."""
    terms: frozenset[str]
    antecedent: "Sentence | None"
    """The earlier sentence that names what this one is about, if it doesn't itself."""

    @property
    def with_context(self) -> "tuple[Sentence, ...]":
        return (self.antecedent, self) if self.antecedent else (self,)


def sentences_of(text: str) -> list[str]:
    sentences = (" ".join(sentence.split()) for sentence in _SENTENCE_END.split(text))
    return [
        piece
        for sentence in filter(None, sentences)
        for piece in (wrap(sentence, _LONGEST_SENTENCE) if len(sentence) > _LONGEST_SENTENCE else [sentence])
    ]


def subject_of(sentence: str) -> str:
    """Roughly: the words before its first verb."""
    return _SUBJECT_END.split(sentence[:_LONGEST_SUBJECT], maxsplit=1)[0]


class Passages:
    def __init__(self, passages: Iterable[str], *, on_one_subject: bool = False) -> None:
        self._on_one_subject = on_one_subject
        self.sentences: list[Sentence] = []
        self.openings: list[Sentence] = []
        """Each passage's first sentence or title, which says what it is about."""
        self._vocabularies: list[set[str]] = []
        self._topics: list[frozenset[str]] = []
        self._any_topic: set[str] = set()
        self._with: defaultdict[str, list[Sentence]] = defaultdict(list)
        for passage in passages:
            self.add(passage)

    def add(self, passage: str) -> None:
        first, named = len(self.sentences), None
        for text in sentences_of(passage):
            stands_alone = not named or (not REFERS_BACK.match(text) and names_in(subject_of(text)))
            antecedent = None if stands_alone else named
            sentence = Sentence(text, len(self.openings), len(self.sentences), terms_of(text), antecedent)
            named = antecedent or sentence
            self.sentences.append(sentence)
            for term in sentence.terms:
                self._with[term].append(sentence)
        if own := self.sentences[first:]:
            self.openings.append(own[0])
            self._vocabularies.append(set().union(*(sentence.terms for sentence in own)))
            self._topics.append(terms_of(subject_of(own[0].text)))
            self._any_topic |= self._topics[-1]

    def best(self, terms: Set[str], count: int) -> list[Sentence]:
        """By the rarity of the terms that a sentence shares, and less so of those that its context does."""
        places = {term: self._with[term] for term in sorted(terms) if term in self._with}
        rarity = {term: math.log(1 + len(self.sentences) / len(found)) for term, found in places.items()}

        def merit(sentence: Sentence) -> tuple[float, int]:
            own = sentence.terms & rarity.keys()
            context = (sentence.with_context[0].terms | self._topics[sentence.passage]) & rarity.keys() - own
            weights = [*(rarity[term] for term in own), *(_CONTEXT_WEIGHT * rarity[term] for term in context)]
            return math.fsum(weights), -sentence.position

        candidates = {sentence for found in places.values() for sentence in found[-_PLACES_A_TERM:]}
        return heapq.nlargest(count, candidates, key=merit)

    def known(self, terms: Set[str]) -> set[str]:
        return {term for term in terms if term in self._with}

    def are_linked(self, a: Sentence, b: Sentence) -> bool:
        """Whether they may be read together. Passages on different subjects need a name in common."""
        ours, theirs = ({name for one in side.with_context for name in names_in(one.text)} for side in (a, b))
        return self._on_one_subject or a.passage == b.passage or not ours.isdisjoint(theirs)

    def around(self, sentence: Sentence) -> list[Sentence]:
        near = self.sentences[max(sentence.position - 1, 0) : sentence.position + 2]
        return [self.openings[sentence.passage], *(one for one in near if one.passage == sentence.passage)]

    def is_about_another(self, window: Sequence[Sentence], wanted: Set[str]) -> bool:
        """Whether what is wanted is the subject of some other passage, and unknown to the window's."""
        passages = {sentence.passage for sentence in window}
        if any(self._topics[at] and self._topics[at] <= wanted for at in passages):
            return False
        return any(
            all(term not in self._vocabularies[at] for at in passages) for term in wanted & self._any_topic
        )

    def setting(self, window: Sequence[Sentence]) -> frozenset[str]:
        """The window's terms, and the names that its passages open with."""
        titles = (name_terms(self.openings[one.passage].text) | self._topics[one.passage] for one in window)
        return frozenset().union(*(sentence.terms for sentence in window), *titles)
