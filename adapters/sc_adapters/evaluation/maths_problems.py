"""Symbolic and numeric problems: a question and SymPy's answer to it, at a difficulty of 0, 1 or 2."""

from random import Random
from typing import Any

from sympy import Add, Mul, Rational, cancel, expand, factor, integrate, solve, sstr, symbols

x, y = symbols("x y")


def simplifying(random: Random, difficulty: int) -> tuple[str, str]:
    if difficulty == 0:
        (a, b), p, q = random.sample(range(2, 10), 2), _linear(random, 1), _linear(random, 1)
        return f"Simplify {a}({_text(p)}) - {b}({_text(q)}).", _text(expand(a * p - b * q))
    p, q, r, s = (_linear(random, 3 * difficulty) for _ in range(4))
    if difficulty == 1:
        question, value = f"({_text(p)})({_text(q)}) - ({_text(r)})^2", p * q - r**2
    else:
        question = f"({_text(expand(p * q * r))})/({_text(r)}) - ({_text(s)})^3"
        value = cancel(expand(p * q * r) / r) - s**3
    return f"Simplify {question}.", _text(expand(value))


def solving(random: Random, difficulty: int) -> tuple[str, str]:
    if difficulty == 0:
        (a, b), root = sorted(random.sample(range(2, 10), 2)), random.randint(2, 12)
        left = b * x + _nonzero(random, 20)
        right = a * x + (left - a * x).subs(x, root)
    else:
        right = _polynomial(random, difficulty - 1)
        left = _product(random, difficulty + 1, 2 * difficulty - 1) + right
    roots = sorted(solve(left - right, x))
    return f"Solve {_text(left)} = {_text(right)}.", ", ".join(f"x = {root}" for root in roots)


def factoring(random: Random, difficulty: int) -> tuple[str, str]:
    if difficulty == 0:
        polynomial = expand((x + random.randint(1, 9)) * (x + _nonzero(random, 9)))
    else:
        polynomial = _product(random, 2, 4) * (x**2 + random.randint(1, 9) if difficulty == 2 else 1)
    return f"Factor {_text(expand(polynomial))}.", _text(factor(polynomial))


def arithmetic(random: Random, difficulty: int) -> tuple[str, str]:
    if difficulty == 0:
        a, b, c = random.randint(21, 59), random.randint(11, 19), random.randint(11, 99)
        return f"What is {a} * {b} - {c}?", str(Mul(a, b) - c)
    a, b, c, d = (random.randint(10**difficulty + 1, 10 ** (difficulty + 1) - 1) for _ in range(4))
    if difficulty == 1:
        return f"What is {a} * {b} - {c} * {d}?", str(Mul(a, b) - Mul(c, d))
    e = random.randint(12, 99)
    return f"What is ({a} * {b} - {c * e} / {e}) * {d}?", str((Mul(a, b) - Rational(c * e, e)) * d)


def algebra(random: Random, difficulty: int) -> tuple[str, str]:
    if difficulty == 0:
        value, polynomial = _nonzero(random, 6), _polynomial(random, 2)
        return f"If x = {value}, what is {_text(polynomial)}?", str(polynomial.subs(x, value))
    largest = 5 if difficulty == 1 else 30
    a, b, c, d = (random.randint(2, largest) for _ in range(4))
    values = {x: _nonzero(random, 2 * largest), y: _nonzero(random, 2 * largest)}
    # The determinant is -(ad + bc), so there is one solution.
    sides = [a * x + b * y, c * x - d * y]
    equations = " and ".join(f"{_text(side)} = {side.subs(values)}" for side in sides)
    wanted = x + y if difficulty == 1 else x**2 - x * y
    return f"If {equations}, what is {_text(wanted)}?", str(wanted.subs(values))


def calculus(random: Random, difficulty: int) -> tuple[str, str]:
    point = random.randint(1, 5)
    if difficulty == 2:
        integrand, start = _polynomial(random, 3), -random.randint(1, 4)
        question = f"What is the integral of {_text(integrand)} from x = {start} to x = {point}?"
        return question, str(integrate(integrand, (x, start, point)))
    function = _polynomial(random, 5) if difficulty else random.randint(2, 5) * x**3 + _nonzero(random, 9) * x
    return f"If f(x) = {_text(function)}, what is f'({point})?", str(function.diff(x).subs(x, point))


def _nonzero(random: Random, largest: int) -> int:
    return random.choice((-1, 1)) * random.randint(1, largest)


def _linear(random: Random, steepest: int) -> Any:
    """With no common factor, so that a product of them has one full factoring."""
    return (random.randint(1, steepest) * x + _nonzero(random, 9)).primitive()[1]


def _product(random: Random, factors: int, steepest: int) -> Any:
    return expand(Mul(*(_linear(random, steepest) for _ in range(factors))))


def _polynomial(random: Random, degree: int) -> Any:
    return Add(*(_nonzero(random, 9) * x**power for power in range(degree + 1)))


def _text(expression: Any) -> str:
    """As people write it, the highest power first: 3x^2 + 1."""
    return str(sstr(expression, order="lex")).replace("**", "^").replace("*", "")
