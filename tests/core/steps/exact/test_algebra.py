import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.core.steps.exact.verdicts import finding, refutations, verdict

# The steps, split at "|", with a right ending and a wrong one.
WORKINGS = [
    ("", "Expanding, (x + 1)^2 = @.", "x^2 + 2x + 1", "x^2 + 1"),
    ("", "Factoring gives $x^2 - 5x + 6 = @$.", "(x - 2)(x - 3)", "(x - 1)(x - 6)"),
    ("", r"This simplifies: \(\frac{x^2 - 1}{x - 1} = @\)", "x + 1", "x - 1"),
    ("", "Combining like terms, 3a + 2b - a = @", "2a + 2b", "4a + 2b"),
    ("", "f(x) = 2(x + 3) + x = @", "3x + 6", "3x + 3"),
    ("Expand (a - b)^2.", "(a - b)^2 = @", "a^2 - 2ab + b^2", "a^2 - b^2"),
    ("Multiply the complex numbers.", "$(1 + 2i)(3 - i) = @$", "5 + 5i", "1 + 5i"),
    ("", "2x + 3 = 11|Subtract 3 from both sides: 2x = @", "8", "14"),
    ("", "3x = 12, so x = @.", "4", "9"),
    ("", r"\[ 5y - 2 = 3y + 8 \implies 2y = @ \]", "10", "6"),
    ("", "4(x - 1) = 20\n4x - 4 = 20\n4x = @", "24", "16"),
    ("", "20/x = 4|Solving, x = @.", "5", "80"),
    ("", "x^2 - 5x + 6 = 0|Factoring: @ = 0", "(x - 2)(x - 3)", "(x + 2)(x + 3)"),
    ("", "x^2 - 5x + 6 = 0|Solving gives x = @.", "3", "5"),
    ("", "2x + 4y = 10|Dividing both sides by 2: x + 2y = @", "5", "10"),
    ("Solve 2x + 3 = 11.", "We undo each operation in turn.|The answer is x = @.", "4", "7"),
    ("Solve x^2 = 9.", "Take roots of it.|The solutions are x = 3 and x = @.", "-3", "0"),
    ("", "a = 3 and b = 4.|Substituting, a * b = 3 * @.", "4", "5"),
    ("(2 + 3) * (4 - 1) =", "A = 2 + 3 = 5|B = 4 - 1 = 3|A * B = @", "15", "18"),
    ("What is 23 * 47?", "The answer is @.", "1081", "1071"),
    ("", r"$\frac{d}{dx}(x^3 + 2x) = @$", "3x^2 + 2", "3x^2"),
    ("", "d/dx (x sin(x)) = @", "sin(x) + x cos(x)", "cos(x)"),
    ("", "The derivative of $e^{2x}$ is $@$.", "2e^{2x}", "e^{2x}"),
    ("Let $f(x) = x^2 \\ln x$.", "$f'(x) = @$", r"2x \ln x + x", r"2x \ln x"),
    ("", r"$y = \sqrt{x}$|$\frac{dy}{dx} = @$", r"\frac{1}{2\sqrt{x}}", r"\frac{1}{\sqrt{x}}"),
    ("", r"$\int x^2 \, dx = @ + C$", r"\frac{x^3}{3}", "2x"),
    ("", r"$\int \frac{1}{x} dx = @ + C$", r"\ln|x|", r"-\frac{1}{x^2}"),
    ("", r"$\int_0^{\pi} \sin x \, dx = @$", "2", "0"),
    ("", r"$\int_1^2 2x\,dx = [x^2]_1^2 = @$", "3", "4"),
    ("", r"$\sum_{i=1}^{10} i^2 = @$", "385", "355"),
    ("", r"$\sum_{k=1}^{n} k = @$", r"\frac{n(n+1)}{2}", r"\frac{n(n-1)}{2}"),
    ("", r"$\lim_{x \to 0} \frac{\sin 3x}{x} = @$", "3", "1"),
    ("", r"$\lim_{n \to \infty} \frac{2n + 1}{n + 5} = @$", "2", r"\frac15"),
]


@pytest.mark.parametrize(("question", "steps", "right", "wrong"), WORKINGS)
def test_working_is_verified_or_refuted(question, steps, right, wrong):
    def judged(ending):
        *before, last = steps.split("|")
        return verdict(*before, last.replace("@", ending), question=question)

    assert (judged(right), judged(wrong)) == ("verified", "refuted")


@pytest.mark.parametrize(
    ("question", "steps", "reason"),
    [
        ("", ["Expanding, (x + 1)^2 = x^2 + 1"], "(x + 1)^2 isn't x^2 + 1: at x = 1, they are 4 and 2"),
        ("", ["2x + 3 = 11, so 2x = 14"], "2x = 14 doesn't follow from 2x + 3 = 11, which gives x = 4"),
        ("Solve x^2 = 9.", ["The only solution is x = 3."], "x^2 = 9 has another solution, -3"),
        ("", ["a = 3, b = 4", "Plugging in, a + b = 3 + 5"], "b is 4, but 5 is put for it"),
        ("", [r"$\frac{d}{dx} x^3 = 2x^2$"], r"\frac{d}{dx} x^3 is 3*x^2, not 2x^2"),
    ],
)
def test_the_reason_shows_what_is_wrong(question, steps, reason):
    assert finding(*steps, question=question).reason == reason


@pytest.mark.parametrize(
    ("question", "steps"),
    [
        ("", ["2x + 3 = x + 10"]),
        ("", ["Simplifying the equation, 3x + 2 = x + 10"]),
        ("", ["Simplifying, 3x + 2 = x + 10", "x = 4"]),
        ("", ["y = 2x + 1 = 3x - 4"]),
        ("", ["Combining the two amounts: 2x + 3 = 5x - 6"]),
        ("Let w be a cube root of unity.", ["Simplifying, w^4 + w = 2w"]),
        ("", ["There are two cases:\nx - 2 = 3\nx - 2 = -3"]),
        ("", ["First solve 2x = 8. Next, solve 3x = 15."]),
        ("", ["2x = 3, so x = 90 minutes"]),
        ("", ["x/100 = 0.25, so x = 25%"]),
        ("", ["y = 2x + 1. Adding 3 gives y = 2x + 4."]),
        ("p and q are primes.", ["$pq = 15 \\implies p + q = 8$"]),
        ("", ["The derivative of x^2 is 6 at that point."]),
        ("", [r"$\lim_{n \to \infty} \frac{n}{n + 10^{20}} = 1$"]),
        ("Given x^2 = x + 1.", ["Simplifying, x^3 = 2x + 1"]),
        ("A and B are matrices.", ["Expanding, (A + B)(A - B) = A^2 - A B + B A - B^2 + A"]),
        ("", ["x + y = 10\nx - y = 2"]),
        ("", ["x + y = 10", "x - y = 2", "Adding, 2x = 12"]),
        ("", ["(x - 1)(x - 2) = 0, so x - 1 = 0 or x - 2 = 0"]),
        ("", ["(x - 1)(x + 2) = 0", "x - 1 = 0\nx + 2 = 0"]),
        ("", ["2x = 10", "For the second box, 3x = 12"]),
        ("", ["3x = 10, so x = 3.33"]),
        ("", ["12n = 50, so n = 5 vans"]),
        ("Work mod 7.", ["3x = 1, so x = 5"]),
        ("Solve x^2 = 9 for positive x.", ["The only solution is x = 3."]),
        ("Solve x^2 = 9.", [r"The solutions are $x = \pm 3$."]),
        ("", ["a = 3, b = 4", "In the other triangle, a + b = 5 + 12"]),
        ("Let f(x) = x^2 - 2x.", ["f'(x) = 0"]),
        ("", [r"$\frac{d}{dx}(y^2) = 2y y'$"]),
        ("", [r"$\int_{-1}^{1} \frac{1}{x} dx = 3$"]),
        ("", [r"$\sum_{k=1}^{n} k = 55$"]),
        ("", [r"$\lim_{x \to 0} \sin(1/x) = 0$"]),
    ],
)
def test_constraints_systems_and_roundings_are_not_refuted(question, steps):
    assert not any(refutations(*steps, question=question))


@pytest.mark.parametrize("step", [r"$\sqrt{x^2} = x$", "|x - 50| = 50 - x", "x + 1 = x + 1"])
def test_what_holds_only_in_places_or_trivially_is_not_verified(step):
    assert finding(step) is None


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 3))
def test_an_expansion_is_verified_exactly_when_right(a, b, slip):
    step = f"Expanding, (x + {a})(x + {b}) = x^2 + {a + b + slip}x + {a * b}"
    assert verdict(step) == ("refuted" if slip else "verified")
