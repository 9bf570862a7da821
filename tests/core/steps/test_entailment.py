"""The real small model."""

import pytest

from sc_modules.core.steps.entailment import Entailment
from sc_modules.evidence import CrossEncoderEntailer

QUESTION = "Maria lives in Oslo. The shop is closed on Sundays. Every cat is a mammal. Can Maria go shopping?"


def verdicts(*steps, question=QUESTION):
    return [found and found.verdict for found in Entailment(CrossEncoderEntailer()).verify(question, steps)]


def test_what_the_question_entails_is_verified():
    assert verdicts("Step 1: Oslo is where Maria lives.") == ["verified"]


def test_earlier_steps_are_premises_too():
    assert verdicts("Tom is a cat.", "So Tom is a mammal.") == [None, "verified"]


def test_a_contradiction_is_refuted_with_the_sentence_that_it_contradicts():
    (found,) = Entailment(CrossEncoderEntailer()).verify(QUESTION, ["So the shop is open on Sundays."])
    assert found == ("refuted", 'It contradicts "The shop is closed on Sundays."')


def test_a_refuted_step_is_no_premise():
    assert verdicts("Maria lives in Rome.", "Maria lives in Rome.") == ["refuted", "refuted"]


@pytest.mark.parametrize(
    "step",
    [
        "Let's think step by step.",
        "The moon orbits the Earth.",
        "Peter lives in Rome.",
        "The bank is open on Sundays.",
        "Maria can go shopping.",
        "2 + 2 = 5.",
    ],
)
def test_an_unrelated_step_gets_no_finding(step):
    assert verdicts(step) == [None]


def test_a_contradiction_under_a_supposition_or_after_a_change_is_not_refuted():
    assert verdicts("Suppose that Maria moved.", "Maria lives in Rome.") == [None, None]
    assert verdicts("Maria now lives in Rome.") == [None]


@pytest.mark.parametrize(
    "posed", ["True or false? Max is sour.", "Prove that Max is sour.", "Options:\nMax is sour."]
)
def test_what_is_to_be_decided_is_no_premise(posed):
    assert verdicts("Max is sour.", question=f"Max is a dog. {posed}") == [None]
