"""What the model is told for each task. The worked examples are the same at every level."""

from collections.abc import Mapping
from typing import NamedTuple


class Example(NamedTuple):
    question: str
    work: str
    answer: str = ""
    """A proof has none."""


class Prompt(NamedTuple):
    instructions: str
    examples: tuple[Example, ...]


_NUMBER = "Work step by step. The answer is one exact number."

PROMPTS: Mapping[str, Prompt] = {
    "proving": Prompt(
        "Prove the goal, one step a line, as in the examples, with no other words. A step cites at most two "
        "facts, each a premise or the result of an earlier step, and states one formula that follows from "
        "them. Make no assumptions.",
        (
            Example(
                "Premises: m -> k; d; d -> m. Prove k.",
                "Since d and d -> m, we get m.\nSince m and m -> k, we get k.",
            ),
            Example(
                "Premises: r -> s; p -> q; w -> r; q -> r; p. Prove s.",
                "Since p and p -> q, we get q.\nSince q and q -> r, we get r.\nSince r and r -> s, we get s.",
            ),
        ),
    ),
    "simplifying": Prompt(
        "Work step by step. The answer is a polynomial with no brackets, and with like terms collected.",
        (
            Example(
                "Simplify 7(x + 5) - 3(x - 2).",
                "7(x + 5) = 7x + 35.\n-3(x - 2) = -3x + 6.\nCollecting terms, 7x + 35 - 3x + 6 = 4x + 41.",
                "4x + 41",
            ),
        ),
    ),
    "solving": Prompt(
        "Work step by step. The answer is every solution, as exact numbers with commas between them.",
        (
            Example(
                "Solve 7x + 5 = 3x + 29.",
                "Subtracting 3x, 4x + 5 = 29.\nSubtracting 5, 4x = 24.\nDividing by 4, x = 6.",
                "x = 6",
            ),
        ),
    ),
    "factoring": Prompt(
        "Work step by step. The answer is the polynomial, factored fully over the integers.",
        (
            Example(
                "Factor x^2 + 3x - 10.",
                "We need two numbers with product -10 and sum 3.\n5 * (-2) = -10 and 5 + (-2) = 3.\n"
                "Factoring, x^2 + 3x - 10 = (x + 5)(x - 2).",
                "(x + 5)(x - 2)",
            ),
        ),
    ),
    "arithmetic": Prompt(
        _NUMBER, (Example("What is 24 * 16 - 37?", "24 * 16 = 384.\n384 - 37 = 347.", "347"),)
    ),
    "algebra": Prompt(
        _NUMBER,
        (
            Example(
                "If x = -7, what is 2x^2 + 3x - 9?",
                "2 * (-7)^2 = 98.\n3 * (-7) = -21.\n98 - 21 - 9 = 68.",
                "68",
            ),
        ),
    ),
    "calculus": Prompt(
        _NUMBER,
        (
            Example(
                "If f(x) = 2x^3 + 7x, what is f'(6)?",
                "The derivative is f'(x) = 6x^2 + 7.\nf'(6) = 6 * 6^2 + 7 = 216 + 7 = 223.",
                "223",
            ),
        ),
    ),
}
