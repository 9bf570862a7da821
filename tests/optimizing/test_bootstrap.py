import re
from itertools import count

import dspy
import pytest

from sc_modules import SelfConsistent
from sc_modules.optimizing import BootstrapConfident, NoDemosError, one_sample
from sc_modules.testing import Reply, ScriptedLM
from tests.optimizing.tasks import (
    HALL,
    SHAPES,
    SLIPPED,
    SOUND,
    Larger,
    demos,
    learner,
    prompts,
    slipping,
    thrice,
)
from tests.support.programs import answering, ask, chain, exactly, says, votes


def unlabelled(*questions):
    return [dspy.Example(question=question).with_inputs("question") for question in questions]


def compiled(student, lm, *questions, teacher=None, **options):
    with dspy.context(lm=lm):
        return BootstrapConfident(**options).compile(
            student, trainset=unlabelled(*questions), teacher=teacher
        )


def asked(program):
    return [demo["question"] for demo in demos(program)]


def by_first_word():
    numbers = count(10)

    def reply(request):
        replies = {
            "sound": SOUND,
            "slipped": SLIPPED,
            "aside": SOUND | {"reasoning": "Tickets would cost 6 * 7 = 41 dollars.\n" + SOUND["reasoning"]},
            "unsure": says(str(next(numbers))),
            "garbled": "No fields.",
            "cut": Reply("So", finish_reason="length"),
            "down": ConnectionError("The server is down."),
        }
        word = re.search(r"question\W+(\w+)", request.messages[-1].text)[1]
        return replies.get(word, says(word))

    return ScriptedLM(reply, batches=True)


def test_only_confident_faultless_answers_become_demos():
    student, kinds = (
        exactly(4, backtrack=False),
        ("slipped", "unsure", "garbled", "sound", "aside", "cut", "down"),
    )
    result = compiled(student, by_first_word(), *kinds)
    assert demos(result) == [{"augmented": True, "question": "sound", **SOUND}]
    assert demos(student) == []


def test_steps_are_checked_even_if_the_wrapper_does_not():
    assert asked(compiled(exactly(4, check_steps=False), by_first_word(), "slipped", "sound")) == ["sound"]


def test_with_no_demo_the_error_says_why():
    why = "None of 4 examples gave a demo: 2 had a flagged answer, 1 had a faulty step, 1 failed with Adapter"
    with pytest.raises(NoDemosError, match=why):
        compiled(exactly(4, backtrack=False), by_first_word(), "unsure a", "unsure b", "slipped", "garbled")
    with pytest.raises(NoDemosError, match=r"below min_confidence=0\.8"):
        compiled(exactly(4, min_confidence=0), by_first_word(), "unsure")
    with pytest.raises(NoDemosError, match="verified_only"):
        compiled(exactly(4), by_first_word(), "yes", verified_only=True)


def test_a_broken_model_raises_its_own_error_and_poor_replies_never_do():
    with pytest.raises(dspy.LMError, match="server is down"):
        compiled(exactly(2), by_first_word(), "down a", "down b")
    cut = [f"cut {number}" for number in range(12)]
    assert asked(compiled(exactly(2), by_first_word(), *cut, "sound")) == ["sound"]


def test_verified_answers_come_first_and_then_those_unlike_the_ones_before():
    questions = (
        "yes the film was good",
        "yes the film was very good",
        "yes nice music",
        "no it was dull",
        "sound",
    )
    result = compiled(exactly(4), by_first_word(), *questions, max_demos=4)
    assert asked(result)[0] == "sound"
    assert set(asked(result)[1:]) == {"yes the film was good", "yes nice music", "no it was dull"}


def test_a_mended_path_is_the_demo():
    result = compiled(exactly(1, min_confidence=0.1), slipping(), HALL, min_confidence=0.1)
    assert demos(result) == [{"augmented": True, "question": HALL, **SOUND}]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_voted_stage_learns_from_the_winner_and_no_other_does(shape, tmp_path):
    result, loaded = compiled(SHAPES[shape](), learner(), "easy 1", min_confidence=0.1), SHAPES[shape]()
    result.save(tmp_path / "saved.json")
    loaded.load(tmp_path / "saved.json")
    counts = [len(one.demos) for one in loaded.predictors()]
    assert counts == {"one stage": [1], "two stages": [1, 1], "inside": [0, 1]}[shape]
    assert "LOSER" not in str(demos(result))
    assert ask(loaded, learner(), question="hard 1").answer == "A"


def test_an_outer_vote_decides_for_the_wrappers_inside_it():
    result = compiled(exactly(4, Larger(exactly(4))), ScriptedLM([{"restated": "r", **says("A")}]), "q")
    assert asked(result) == ["q", "r"]


def test_a_wrapped_teacher_teaches_a_bare_student():
    student = chain()
    assert asked(compiled(student, answering("A"), "q", teacher=SelfConsistent(student))) == ["q"]
    assert student.predict.demos == []


def test_it_votes_even_in_one_sample_mode():
    with one_sample():
        result = compiled(exactly(4), by_first_word(), "unsure", "yes", min_confidence=0)
    assert (asked(result), votes(ask(result, answering("A")))) == (["yes"], [4])


def test_labels_are_never_shown_and_repeats_are_left_out():
    lm, example = answering("A"), dspy.Example(question="q", answer="SECRET").with_inputs("question")
    with dspy.context(lm=lm), pytest.warns(UserWarning, match="Left out 1 example"):
        result = BootstrapConfident().compile(exactly(4), trainset=[example, example])
    assert [demo["answer"] for demo in demos(result)] == ["A"]
    assert "SECRET" not in prompts(lm)


def test_mistakes_are_named_before_any_request():
    frozen, lm = chain(), answering("A")
    frozen._compiled = True
    for student, teacher, questions, message in [
        (chain(), None, ["q"], "teacher=SelfConsistent"),
        (thrice(frozen), None, ["q"], "frozen"),
        (dspy.Predict("question -> label"), thrice(), ["q"], "student's predictors"),
        (thrice(), None, [], "no example"),
    ]:
        with pytest.raises(ValueError, match=message):
            compiled(student, lm, *questions, teacher=teacher)
    for options in ({"max_demos": 0}, {"min_confidence": 80}, {"num_threads": 0}):
        with pytest.raises(ValueError, match=next(iter(options))):
            BootstrapConfident(**options)
    assert lm.requests == []
