import pytest
from hypothesis import given
from hypothesis import strategies as st

from sc_modules.core.steps.splitting import split_steps, step_starts

CASES = {
    "sentences": ["Dr. Lee pays $3.50 each.", "That is 2 * 3.50 = 7.", "So 7 it is."],
    "lines": ["A box has 4. Two have 8.\n", "8 - 1 = 7\n", "So 7."],
    "numbered": ["1. Add them. It is 5.\n   - 2 + 3 = 5\n", "2. Double it.\n\n", "So the answer is 10."],
    "numbered in a line": ["1. Add 2 and 3 to get 5. ", "2. Double it. It is 10."],
    "named, with parts": ["Step 1: Costs.\n1. Tea is 2.\n2. Cake is 3.\n", "Step 2: The sum is 5."],
    "nested numbers": ["1. Costs.\n   1. Tea is 2.\n   2. Cake is 3.\n", "2. The sum is 5."],
    "markdown": ["We add.\n\n", "### Step 1: Tea\nIt is 2.\n\n", "### Step 2: Cake\nIt is 3."],
    "bold": ["**Step 1:** Tea is 2.\n", "**Step 2:** Cake is 3."],
    "headings": ["## Tea\nIt is 2.\n", "## Cake\nIt is 3.\n", "#### 5"],
    "bullets": ["- Tea is 2\n", "- Cake is 3\n", "- Both are 5"],
    "display": ["Expand:\n\\[\n(x+1)^2\n\n= x^2 + 2x + 1. Y\n\\]\n", "Then set x = 1.\n$$\n4\n$$\n", "Done."],
    "align": ["We have\n\\begin{align*}\na &= 1 \\\\\nb &= 2\n\\end{align*}\n", "So a < b.\n", "Done."],
    "chain": ["A = 2 * 3 + 1\n= 6 + 1\n= 7\n", "B = 2\n", "So 9."],
    "code": ["Run:\n```\nx = 1\n\n1. y\n2. z\n```\n", "It prints 1.\n", "So 1."],
    "wrapped": [f"{'word ' * 14}and\nthen some more.\n", "Next.\n", "Last."],
    "windows": ["1. Tea is 2.\r\n", "2. Cake is 3.\r\n\r\n", "So 5."],
    "a factorial": ["There are 5! Arrangements."],
    "chinese": ["甲有三个。", "乙有两个。"],
}


@pytest.mark.parametrize("name", CASES)
def test_steps_follow_the_writers_structure(name):
    steps = CASES[name]
    text = (" " if name == "sentences" else "").join(steps)
    assert split_steps(text) == [step.strip() for step in steps]


def test_a_long_paragraph_is_split_into_sentences():
    assert len(split_steps("One.\n\nTwo.\n\n" + "This is a sentence. " * 100)) == 102


@given(
    st.lists(st.sampled_from(["1. ", "2. ", "Step 1: ", "\n", "\n\n", "A b. ", "$$", "\\[", "\\]", " ", ":"]))
)
def test_no_text_is_lost_and_no_step_is_empty(pieces):
    text = "".join(pieces)
    steps = split_steps(text)
    assert "".join("".join(steps).split()) == "".join(text.split())
    assert all(steps)
    assert all(text[start:].startswith(step) for start, step in zip(step_starts(text), steps, strict=True))


def test_a_sentence_may_begin_with_a_capital_of_another_alphabet():
    sentences = ["Es gibt 3.", "Über 4 sind da.", "Итого 7.", "¿Y ahora?"]
    assert split_steps(" ".join(sentences)) == sentences
