"""The pairs are model-labelled."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.steps.prose import content_words, same_claims
from sc_modules.evidence import CrossEncoderEntailer, SentenceEmbedder

SAME = [
    ("The capital of France is Paris.", "So Paris is the capital of France."),
    ("Step 2: She bought three apples.", "She purchased 3 apples."),
    ("Shakespeare wrote Hamlet.", "Hamlet was written by Shakespeare."),
    ("Max is not sour.", "Therefore, Max isn't sour."),
    ("Every wumpus is red.", "We know that each wumpus is red."),
    ("Alice has the ball.", "Bob has the book and Alice has the ball."),
    ("Alice and Bob swap books.", "Bob and Alice swap books."),
    ("Write n = 2k + 1.", r"Then \(1+2k = n\)."),
    (r"Hence $x \geq \dfrac{a+b}{2}$.", "We get (a + b)/2 <= x."),
    ("Squaring gives p² = 2q².", "So $p^{2} = 2 q^2$."),
    ("So a = c.", "We have a = b = c."),
]
ALTERED = [
    ("Max is sour.", "Max is not sour."),
    ("Max is sour.", "Rex is sour."),
    ("The report was written by Jon last week.", "The report was written by John last week."),
    ("The refund takes 14 days.", "The refund takes 15 days."),
    ("The temperature is 5 degrees.", "The temperature is -5 degrees."),
    ("The dose is 5 mg daily.", "The dose is 5 g daily."),
    ("The ball in the big box on the shelf is red.", "The ball in the big box on the shelf is blue."),
    ("The sequence is bounded and increasing.", "The sequence is bounded and decreasing."),
    ("This number is rational.", "This number is irrational."),
    ("The claim is true.", "The claim is false."),
    ("Alice is taller than Bob.", "Bob is taller than Alice."),
    ("Every wumpus is a zumpus.", "Every zumpus is a wumpus."),
    ("The cat chased the dog.", "The cat was chased by the dog."),
    ("All birds fly.", "Some birds fly."),
    ("Alice has the book.", "Alice has the ball and Bob has the book."),
    ("If it rains, the ground is wet.", "If the ground is wet, it rains."),
    ("The ground is wet.", "If it rains, the ground is wet."),
    ("The answer is (A).", "The answer is (B)."),
    ("The answer is yes.", "The answer is no."),
    ("So n = 2k + 1.", "So n = 2k - 1."),
    ("So x < y.", "So x > y."),
    ("So x < y.", "So x <= y."),
    (r"So $x = y$.", r"So $x \neq y$."),
    (r"So $y = \frac{a+b}{2}$.", "So y = a + b/2."),
    ("Then 3 divides n.", "Then n divides 3."),
    ("Triangle ABC is isosceles.", "Triangle ABD is isosceles."),
    ("Tom is a cat. Cats purr. So Tom purrs.", "Tom is a cat. Cats purr. So Tom doesn't purr."),
]


def test_content_words_are_stems_without_grammar_or_narration():
    assert content_words(r"Hence we get that she bought 3 boxes, \quad") == content_words("buying a box")
    assert len(content_words("buying a box")) == 2


@pytest.mark.parametrize(("a", "b"), SAME)
def test_a_claim_is_found_in_other_words(a, b):
    assert same_claims([a], ["Birds have feathers.", b]) == [True]


@pytest.mark.parametrize("embedder", [None, SentenceEmbedder()], ids=["words", "embedder"])
@pytest.mark.parametrize(("a", "b"), ALTERED)
def test_an_altered_claim_is_not(a, b, embedder):
    assert same_claims([a], [b], embedder) == [False]


@pytest.mark.parametrize(
    "step", ["", "---", "Let's think step by step.", "**Step 3:**", "Hmm, let me double-check.", "Is it red?"]
)
def test_filler_claims_nothing(step):
    assert same_claims([step], [step]) == [None]


def test_how_the_steps_are_divided_does_not_matter():
    divided, joined = ["Tom is a cat.", "Cats purr."], ["Cats purr, and Tom is a cat."]
    assert same_claims(divided, joined) + same_claims(joined, divided) == [True] * 3


def test_an_embedder_finds_a_paraphrase():
    pair = ["Penguins are unable to fly."], ["Penguins are flightless birds."]
    assert same_claims(*pair) == [False]
    assert same_claims(*pair, SentenceEmbedder()) == [True]


def test_an_entailer_tells_a_synonym_from_another_word():
    steps, other = ["The meeting was postponed.", "The meeting was short."], ["The meeting was delayed."]
    assert same_claims(steps, other, SentenceEmbedder(), CrossEncoderEntailer()) == [True, False]


@given(st.lists(st.text("ab XY12=<+-(){}$\\^_.,\n", max_size=40) | st.text(max_size=20), max_size=4))
def test_a_rationale_makes_all_of_its_own_claims_in_any_order(steps):
    assert False not in same_claims(steps, steps[::-1])


@pytest.mark.parametrize(
    "piece", ["The box {} holds a red ball. ", "x_{} + ", "( ", "$ ", "if a ", "Ab, ", "9"]
)
def test_a_long_trace_takes_little_time(piece):
    a, b = ("".join(piece.format(at + offset) for at in range(5000)) for offset in (0, 2500))
    start = time.process_time()
    same_claims([a], [b])
    assert time.process_time() - start < 3
