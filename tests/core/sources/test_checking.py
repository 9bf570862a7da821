"""The real small model, and a credulous one to show what the guards do alone. Cases are model-labelled."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from sc_modules.core.sources import checking
from sc_modules.core.sources.checking import check_claims
from sc_modules.evidence import CrossEncoderEntailer

SOURCES = [
    "The Eiffel Tower is in Paris. It was completed in 1889. The tower is 330 metres tall. "
    "Dogs are not allowed.",
    "The Tokyo Tower was completed in 1958. It has an aquarium, a museum and a shrine.",
]
WHEN = "When was the Eiffel Tower completed?"


class Tower(BaseModel):
    city: str
    year_completed: int


class Credulous:
    def __init__(self, entailment=0.0, contradiction=0.0):
        self.entailment, self.contradiction, self.pairs = entailment, contradiction, set()

    def entails(self, pairs):
        self.pairs.update(pairs)
        return [self.entailment] * len(pairs)

    def contradicts(self, pairs):
        self.pairs.update(pairs)
        return [self.contradiction] * len(pairs)


def verdicts(question, answer, sources=SOURCES, entailer=None):
    return [
        one.verdict for one in check_claims(question, answer, sources, entailer or CrossEncoderEntailer())
    ]


@pytest.mark.parametrize(
    ("question", "answer", "expected"),
    [
        (WHEN, "1889", ["verified"]),
        (WHEN, 1958, ["refuted"]),
        (WHEN, {"answer": "In 1889."}, ["verified"]),
        (f"{WHEN}\n(A) 1958\n(B) 1889", "B", ["verified"]),
        (f"{WHEN} Answer briefly.", "The answer is **1889** [1].", ["verified"]),
        ("Where is the Eiffel Tower?", "Paris", ["verified"]),
        ("Where is the Eiffel Tower?", "Rome", ["refuted"]),
        ("Are dogs allowed?", "No", ["verified"]),
        ("Are dogs allowed?", True, ["refuted"]),
        ("Are cats allowed?", False, ["unchecked"]),
        ("What does the Tokyo Tower have?", ["a shrine", "a casino"], ["verified", "unchecked"]),
        ("Describe the Eiffel Tower.", Tower(city="Paris", year_completed=1899), ["verified", "refuted"]),
        ("How tall is the Eiffel Tower?", "It is over 300 metres tall.", ["verified"]),
        ("How tall is the Tokyo Tower?", "330 metres", ["unchecked"]),
    ],
)
def test_a_short_answer_is_read_with_its_question(question, answer, expected):
    assert verdicts(question, answer) == expected


def test_each_claim_of_a_long_answer_is_checked_through_its_pronouns():
    answer = "Sure! The Eiffel Tower stands in Paris. It was completed in 1958. It is painted brown."
    assert verdicts("Tell me about a tower.", answer) == ["verified", "refuted", "unchecked"]


@pytest.mark.parametrize("line", ["# It is painted brown", "It has three lifts:", "It is brown, you know?"])
def test_a_claim_is_checked_however_it_is_dressed(line):
    answer = f"## Overview\nHere is a summary:\n- The Eiffel Tower is in Paris.\n{line}"
    assert verdicts("", answer) == ["verified", "unchecked"]


def test_what_a_passage_reports_as_a_myth_is_not_verified():
    sources = ["A popular myth holds that a village lies beneath the lake."]
    assert verdicts("", "A village lies beneath the lake.", sources, Credulous(entailment=1)) == ["unchecked"]


def test_support_may_span_sentences():
    assert verdicts("", "The Eiffel Tower, completed in 1889, is 330 metres tall.") == ["verified"]


def test_the_reason_quotes_the_deciding_sentence():
    (claim,) = check_claims(WHEN, "1890", SOURCES, CrossEncoderEntailer())
    assert (claim.text, claim.reason) == ("1890", 'The sources say "It was completed in 1889."')


def test_passages_that_conflict_settle_nothing():
    sources = [*SOURCES, "The Eiffel Tower was completed in 1887."]
    (claim,) = check_claims(WHEN, "1889", sources, CrossEncoderEntailer())
    assert claim.verdict == "unchecked"
    assert all(word in claim.reason for word in ("conflict", "1887", "1889"))


@pytest.mark.parametrize(
    "answer",
    [
        "The Eiffel Tower was completed in 1899.",
        "The Eiffel Tower is 330 feet tall.",
        "The Eiffel Tower is in Lyon.",
        "The Eiffel Tower has an aquarium in Tokyo Bay.",
        "Dogs are allowed.",
        "The Eiffel Tower is -330 metres tall.",
    ],
)
def test_no_model_can_verify_a_changed_number_unit_name_or_negation(answer):
    assert verdicts("", answer, entailer=Credulous(entailment=1)) == ["unchecked"]


@pytest.mark.parametrize(
    "answer", ["The Blackpool Tower was completed in 1894.", "The Eiffel Tower sways in strong wind."]
)
def test_no_model_can_refute_what_the_passages_do_not_speak_of(answer):
    assert verdicts("", answer, entailer=Credulous(contradiction=1)) == ["unchecked"]


@pytest.mark.parametrize("answer", ["The passages don't say.", "I don't know.", "", [], None, "Sure!"])
def test_an_answer_that_tells_nothing_is_unchecked(answer):
    assert verdicts(WHEN, answer, entailer=Credulous(entailment=1)) == ["unchecked"]


@pytest.mark.parametrize("sources", [[], [""], [" \n"]])
def test_nothing_is_verified_without_sources(sources):
    assert verdicts(WHEN, "1889", sources, Credulous(entailment=1)) == ["unchecked"]


def test_the_model_sees_few_pairs_of_many_long_passages():
    others = [
        f"The Number{at} Tower was completed in {at}. " + "It is a tall tower. " * 20 for at in range(500)
    ]
    entailer, start = Credulous(entailment=1), time.process_time()
    assert verdicts(WHEN, "1889", [*others[:250], *SOURCES, *others[250:]], entailer) == ["verified"]
    assert len(entailer.pairs) <= 6
    assert time.process_time() - start < 3


def test_what_is_past_a_limit_is_unchecked(monkeypatch):
    monkeypatch.setattr(checking, "MOST_CLAIMS", 2)
    answer = "The Eiffel Tower is in Paris. " * 5
    assert verdicts("", answer, entailer=Credulous(entailment=1)) == ["verified", "verified", "unchecked"]
    monkeypatch.setattr(checking, "LONGEST_SOURCES", 20)
    (claim,) = check_claims(WHEN, "1889", ["Some other text comes first.", *SOURCES], Credulous(entailment=1))
    assert "first 20 characters" in claim.reason


TEXT = st.text(max_size=30) | st.lists(st.sampled_from(f"{WHEN} {SOURCES[0]} ? , - no and".split())).map(
    " ".join
)
ANSWERS = st.recursive(
    TEXT | st.booleans() | st.floats() | st.integers() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


@given(TEXT, ANSWERS, st.lists(TEXT, max_size=3))
def test_any_answer_has_a_claim_and_none_is_settled_without_the_model(question, answer, sources):
    assert set(verdicts(question, answer, sources, Credulous())) == {"unchecked"}


def test_a_name_from_the_next_sentence_is_not_taken_for_the_answer():
    sources = ["Acme was founded in 1998 by Jane Doe. Its CEO is Tom Ray."]
    believer = Credulous(entailment=1.0)
    assert verdicts("Who founded Acme?", "Tom Ray", sources, believer) == ["unchecked"]
    assert verdicts("Who founded Acme?", "Jane Doe", sources, believer) == ["verified"]
    assert verdicts("Who is the CEO of Acme?", "Tom Ray", sources, believer) == ["verified"]


@pytest.mark.parametrize(("period", "expected"), [("year", "unchecked"), ("month", "refuted")])
def test_a_rate_for_another_period_is_not_contradicted(period, expected):
    question, sources = f"What does Pro cost a {period}?", ["The Pro plan costs $25 a month."]
    assert verdicts(question, "$300", sources, Credulous(contradiction=1.0)) == [expected]
