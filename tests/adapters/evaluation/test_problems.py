from collections import Counter
from itertools import product

import pytest
import sympy
from sympy.parsing.sympy_parser import parse_expr

from sc_adapters.evaluation.metrics import is_right, means
from sc_adapters.evaluation.problems import MOST_QUESTIONS, problems
from sc_adapters.evaluation.prompts import PROMPTS
from sc_adapters.evaluation.proof_grading import _theorem, grade_proof
from sc_modules import check_steps

LEVELS = ["easy", "medium", "hard"]
x, y = sympy.symbols("x y")


def ours(text):
    """Our own generated text, read without the project's parser."""
    return parse_expr(text, transformations="all")


def solved_afresh(problem):
    text = problem.question.rstrip(".?")
    first, _, rest = text.partition(" ")
    if first in ("Simplify", "Factor"):
        return sympy.cancel(ours(rest) - ours(problem.reference)) == 0
    if first == "Solve":
        left, right = map(ours, rest.split(" = "))
        roots = {ours(root[4:]) for root in problem.reference.split(", ")}
        return set(sympy.roots(left - right)) == roots
    givens, _, wanted = text.lower().partition("what is ")
    if problem.task == "arithmetic":
        value = ours(wanted)
    elif problem.task == "algebra":
        equations = [sympy.Eq(*map(ours, one.split(" = "))) for one in givens[3:-2].split(" and ")]
        value = ours(wanted).subs(sympy.solve(equations, dict=True)[0])
    elif givens:
        value = ours(givens[10:-2]).diff(x).subs(x, int(wanted[3:-1]))
    else:
        integrand, bounds = wanted.removeprefix("the integral of ").split(" from x = ")
        value = sympy.integrate(ours(integrand), (x, *map(int, bounds.split(" to x = "))))
    return value == sympy.Rational(problem.reference)


@pytest.mark.parametrize("level", LEVELS)
def test_references_are_right_and_get_full_marks_where_the_question_gets_none(level):
    for problem in problems(27, level, seed=1):
        assert problem.domain == "proofs" or solved_afresh(problem), problem
        assert set(means(problem, [[problem.reference]]).values()) == {1}, problem
        echo = problem.question.partition(" ")[2].removeprefix("is ").rstrip(".?")
        assert not is_right(problem, echo), problem


def holds(node, truth):
    if node[0] == "atom":
        return truth[node[1]]
    a, *b = (holds(part, truth) for part in node[1:])
    return {"not": not a, "and": a and all(b), "or": a or any(b), "implies": not a or all(b)}[node[0]]


@pytest.mark.parametrize("level", LEVELS[:2])
def test_a_truth_table_finds_the_premises_consistent_and_the_goal_true(level):
    for problem in problems(30, level, seed=2)[::3]:
        premises, goal = _theorem(problem.question)
        letters = sorted(set(filter(str.isalpha, problem.question[10:].replace("Prove", ""))))
        rows = (dict(zip(letters, row, strict=True)) for row in product([0, 1], repeat=len(letters)))
        models = [truth for truth in rows if all(holds(premise, truth) for premise in premises)]
        assert models
        assert all(holds(goal, truth) for truth in models)


@pytest.mark.parametrize("level", LEVELS)
def test_no_line_of_a_reference_proof_can_be_left_out(level):
    for problem in problems(6, level, seed=3)[::3]:
        lines = problem.reference.splitlines()
        for at in range(len(lines)):
            shorter = "\n".join(lines[:at] + lines[at + 1 :])
            assert not grade_proof(problem.question, shorter, problem.reference).is_valid


def test_problems_are_seeded_distinct_and_take_the_domains_in_turn():
    everything = problems(MOST_QUESTIONS, "easy", seed=0)
    assert problems(10, "easy", seed=0) == everything[:10] != problems(10, "easy", seed=1)
    assert [one.domain for one in everything[:6]] == ["proofs", "symbolic", "numeric"] * 2
    assert sorted(Counter(one.task for one in everything).values()) == [100] * 6 + [300]
    examples = {example.question for prompt in PROMPTS.values() for example in prompt.examples}
    assert len({one.question for one in everything} - examples) == MOST_QUESTIONS


@pytest.mark.parametrize("task", PROMPTS)
def test_the_worked_examples_are_sound(task):
    for question, work, _ in PROMPTS[task].examples:
        check = check_steps(question, work)
        assert check.first_error is None
        assert check.steps[-1].verdict == "verified"
        assert task != "proving" or grade_proof(question, work, work).is_valid
