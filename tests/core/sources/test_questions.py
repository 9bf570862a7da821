import pytest

from sc_modules.core.sources.questions import closed_statement, open_statement


@pytest.mark.parametrize(
    ("question", "answer", "statement"),
    [
        ("Who wrote Hamlet?", "Shakespeare", "Shakespeare wrote Hamlet."),
        ("What's the capital of France?", "Paris", "The capital of France is Paris."),
        ("When was the bridge built?", "1889", "The bridge was built in 1889."),
        ("Where is Ann Lee from?", "Peru", "Ann Lee is from Peru."),
        ("Which river flows through Paris?", "the Seine", "The Seine flows through Paris."),
        ("Which plan is cheapest?", "Basic", "Basic is cheapest."),
        ("How many moons does Mars have?", "2", "Mars have 2 moons."),
        ("How many people live in Oslo?", "700,000", "700,000 people live in Oslo."),
        ("How long is the warranty?", "2 years", "The warranty is 2 years."),
        ("Name the capital of France.", "Paris", "Name the capital of France: Paris."),
    ],
)
def test_a_short_answer_takes_the_place_of_the_question_word(question, answer, statement):
    assert open_statement(question, answer) == statement


@pytest.mark.parametrize(
    ("question", "statement"),
    [
        ("Is the shop open on Sundays?", "The shop is open on Sundays."),
        ("Can sale items be returned?", "Sale items can be returned."),
        ("Can I cancel my plan?", "You can cancel your plan."),
        ("Is Pluto a planet?", "Pluto is a planet."),
        ("Who wrote Hamlet?", None),
    ],
)
def test_yes_stands_for_the_question_as_a_statement(question, statement):
    assert closed_statement(question) == statement
