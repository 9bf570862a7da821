"""The real small models. The pairs are model-labelled."""

import pytest

from sc_modules import Sample, equivalent, vote
from sc_modules.core.answers import Meaning, SameAnswer
from sc_modules.evidence import CrossEncoderEntailer, SentenceEmbedder, loading


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The shop is closed on Sundays.", "On Sundays the shop is shut."),
        ("Shakespeare wrote Hamlet.", "Hamlet was written by Shakespeare."),
        ("The meeting was postponed.", "The meeting was put off."),
        ("She bought three apples.", "She purchased 3 apples."),
        ("The capital of France is Paris.", "Paris is the capital of France."),
    ],
)
def test_paraphrases_agree(a, b):
    assert equivalent(a, b)
    assert equivalent(b, a)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("The shop is open on Sundays.", "The shop is not open on Sundays."),
        ("The shop is open on Sundays.", "The shop is closed on Sundays."),
        ("The refund takes 14 days.", "The refund takes 15 days."),
        ("The report was written by Jon.", "The report was written by John."),
        ("Alice defeated Bob in the final.", "Bob defeated Alice in the final."),
        ("The dose is 5 mg daily.", "The dose is 5 g daily."),
        ("The dose should be increased.", "The dose should be decreased."),
        ("The cat chased the dog.", "The cat was chased by the dog."),
        ("The patient has a fever.", "The patient has a fever and a rash."),
        ("The train leaves before noon.", "The train leaves after noon."),
    ],
)
def test_a_changed_fact_does_not(a, b):
    assert not equivalent(a, b)


def test_the_end_of_a_long_rationale_is_embedded():
    opening = "We begin by reading the question. " * 60
    sums, birds = SentenceEmbedder().embed(
        [opening + end * 60 for end in ("Add the numbers. ", "Birds fly south. ")]
    )
    assert sums @ birds < 0.9
    assert sums @ sums == pytest.approx(1)


def test_the_end_of_a_long_premise_is_read():
    premise = "The weather was mild that week. " * 75 + "The bridge collapsed."
    assert CrossEncoderEntailer().entails([(premise, "The bridge collapsed.")])[0] > 0.5


def test_a_model_loads_once_and_embeds_new_texts_in_one_batch(monkeypatch):
    SentenceEmbedder().embed(["seen"])
    model, batches = loading.load("SentenceTransformer", SentenceEmbedder().model).model, []
    encode = model.encode
    monkeypatch.setattr(
        model, "encode", lambda texts, **options: batches.append(texts) or encode(texts, **options)
    )
    SentenceEmbedder().embed(["b new", "seen", "a new", "b new"])
    assert batches == [["a new", "b new"]]


@pytest.mark.parametrize("voter", ["cpw", "scw", "isolation_forest+scw"])
def test_like_rationales_outweigh_unlike_ones(voter):
    reasons = {
        "A": ["Two plus two makes four.", "Adding two and two gives four."],
        "B": ["Cats purr.", "It rains."],
    }
    assert vote([Sample.of(a, why) for a in reasons for why in reasons[a]], voter=voter).answer == "A"


def test_a_model_that_cannot_load_leaves_wording_and_says_so(tmp_path):
    compare = SameAnswer(meaning=Meaning(SentenceEmbedder(str(tmp_path)), CrossEncoderEntailer()))
    report = vote(["The shop is closed.", "The shop is shut."], compare=compare)
    assert len(report.votes) == 2
    assert "wording. Can't load" in report.notes[0]


def test_one_pass_of_the_model_gives_entailment_and_contradiction():
    pairs = [("The shop is closed.", "The shop is open."), ("The shop is closed.", "The shop is shut.")]
    entailer = CrossEncoderEntailer()
    assert [round(chance) for chance in entailer.contradicts(pairs)] == [1, 0]
    assert [round(chance) for chance in entailer.entails(pairs)] == [0, 1]
