"""Givens, proofs, sources and the judge, through `SelfConsistent`."""

import dspy
import pytest

from sc_modules import LanguageJudge, SelfConsistent, check_steps
from sc_modules.testing import ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, failures, program, votes


def test_every_input_is_a_given():
    class Spy:
        def verify(self, question, steps):
            seen.append(question)
            return [None] * len(steps)

    seen = []
    solver = dspy.ChainOfThought(
        "rows: int, prices: dict[str, float], notes: list[str], photo: dspy.Image -> answer"
    )
    photo = dspy.Image(url="data:image/png;base64,AAAA")
    ask(
        exactly(1, solver, verifiers=Spy()),
        answering("4"),
        rows=23,
        prices={"tea": 2.5},
        notes=["a"],
        photo=photo,
    )
    assert seen == ["23\ntea: 2.5\na"]


@pytest.mark.parametrize(
    ("signature", "options", "voted"),
    [
        ("question -> steps, answer", {}, ["answer"]),
        ("question -> answer, steps", {}, ["answer", "steps"]),
        ("question -> answer, proof", {}, ["answer"]),
        ("question -> explanation, answer", {}, ["answer"]),
        ("question -> solution, topic", {}, ["solution", "topic"]),
        ("question -> scratch, answer", {"rationale": "scratch"}, ["answer"]),
    ],
)
def test_which_outputs_are_a_rationale(signature, options, voted):
    lm = ScriptedLM([dict.fromkeys(dspy.Signature(signature).output_fields, "2 + 2 = 4")])
    report = ask(exactly(2, dspy.Predict(signature), **options), lm).consistency
    assert (list(report.agreement), report.check is not None) == (voted, voted == ["answer"])


def test_checks_can_be_turned_off():
    result = ask(
        SelfConsistent(chain(), check_steps=False), ScriptedLM([{"reasoning": "2 + 2 = 5", "answer": "5"}])
    )
    assert (result.hallucination, result.consistency.check) == (False, None)


STATEMENT = "The sum of two odd integers is even."
ONE_ARGUMENT = [
    "Write the integers as 2a + 1 and 2b + 1. Their sum is 2a + 2b + 2 = 2(a + b + 1). "
    "That is a multiple of 2, so it is even.",
    "Let the odd integers be 2a + 1 and 2b + 1. Adding them gives 2a + 2b + 2 = 2(a + b + 1), "
    "which is a multiple of 2. Hence the sum is even.",
    "Take odd integers 2m + 1 and 2n + 1. The sum is 2m + 2n + 2 = 2(m + n + 1). "
    "It is a multiple of 2, and so even.",
]
UNRELATED = [
    "Colour a chessboard. Dominoes cover squares of both colours, and the pigeonhole principle finishes it.",
    "By Fermat's little theorem, every prime residue has an inverse, and the multiplicative group is cyclic.",
    "Integrate the continuous density over a compact interval, and apply the mean value theorem.",
]


def proving(proofs, solver=None, **options):
    lm = ScriptedLM([{"reasoning": "Use the definition.", "proof": proof} for proof in proofs])
    if solver is None:
        lm = ScriptedLM([{"proof": proof} for proof in proofs])
    module = exactly(len(proofs), solver or dspy.Predict("statement -> proof"), **options)
    return ask(module, lm, statement=STATEMENT)


@pytest.mark.parametrize(
    "solver", [None, dspy.ChainOfThought("statement -> proof", rationale_field_type=str)]
)
def test_the_most_consistent_proof_is_returned(solver):
    result = proving([UNRELATED[0], *ONE_ARGUMENT, ONE_ARGUMENT[0] + " Done."], solver)
    assert (votes(result), result.hallucination) == ([4, 1], False)
    report = result.consistency
    assert report.check.path_score == max(sample.check.path_score for sample in report.samples)
    assert report.check.steps[0].text in result.proof


def test_unrelated_proofs_are_flagged():
    assert proving(UNRELATED).hallucination


def test_a_proof_with_a_refuted_step_is_flagged_however_often_it_is_given():
    result = proving([ONE_ARGUMENT[0] + " For example, 3 + 5 = 10."] * 4, backtrack=False)
    assert (failures(result), result.hallucination) == (["refuted"] * 4, True)


PASSAGES = ["The Eiffel Tower is in Paris. It was completed in 1889.", "Mount Fuji is in Japan."]
WHEN = "When was the Eiffel Tower completed?"


@pytest.mark.parametrize(
    ("answer", "verdict", "most"),
    [
        ("1889", "verified", 1),
        ("It was completed in 1925.", "refuted", 0),
        ("Its architect liked cheese.", "unchecked", 0.5),
    ],
)
def test_a_unanimous_answer_passes_only_if_its_sources_support_it(call, answer, verdict, most):
    module = exactly(3, dspy.Predict("context: list[str], question -> answer"), sources="context")
    result = call(module, ScriptedLM([{"answer": answer}]), context=PASSAGES, question=WHEN)
    assert (result.answer, result.hallucination) == (answer, verdict != "verified")
    assert result.confidence <= most
    assert [claim.verdict for claim in result.consistency.samples[0].claims] == [verdict]


def test_the_sources_may_be_an_output():
    def forward(self, question):
        return dspy.Prediction(answer=self.read(context=PASSAGES, question=question).answer, found=PASSAGES)

    rag = program(forward, read=dspy.Predict("context: list[str], question -> answer"))
    lm = ScriptedLM([{"answer": answer} for answer in ("1925", "1925", "1889")])
    result = ask(exactly(3, rag, sources="found"), lm, question=WHEN)
    assert (result.answer, failures(result), result.consistency.not_voted) == (
        "1889",
        ["contradicted"] * 2,
        ("found",),
    )


PENGUINS = {"reasoning": "Penguins are birds.\nAll birds can fly.\nSo they can.", "answer": "yes"}


def judging(*numbers):
    return ScriptedLM([{"explanation": "Ostriches can't fly.", "first_wrong_step": n} for n in numbers])


def test_a_judge_names_the_wrong_step():
    check = check_steps("Can penguins fly?", PENGUINS["reasoning"], verifiers=LanguageJudge(judging(2)))
    assert [step.verdict for step in check.steps] == ["verified", "refuted", "unchecked"]
    assert check.steps[1].reason == "The judge says: Ostriches can't fly."


def test_the_judge_sees_only_the_winner_and_its_request_is_counted(call):
    judge = judging(0)
    result = call(SelfConsistent(chain(), verifiers=LanguageJudge(judge)), ScriptedLM([PENGUINS]))
    assert (result.hallucination, len(judge.requests), result.consistency.cost.requests) == (False, 1, 4)
    assert len(dspy.settings.trace) == 1


def test_the_step_that_the_judge_refutes_is_backtracked_and_the_new_path_is_judged():
    mended = {"reasoning": "Their wings are flippers.\nSo they can't.", "answer": "no"}
    judge = judging(2, 0)
    result = ask(exactly(1, verifiers=LanguageJudge(judge)), ScriptedLM([PENGUINS, mended]))
    assert (result.answer, len(judge.requests)) == ("no", 2)
    assert result.reasoning.startswith("Penguins are birds.\nTheir wings")


def test_refuted_steps_are_judged_again_under_another_answer():
    lm = ScriptedLM(
        [PENGUINS, PENGUINS, PENGUINS, PENGUINS | {"answer": "maybe"}, PENGUINS | {"answer": "maybe"}]
    )
    result = ask(exactly(5, verifiers=LanguageJudge(judging(2)), backtrack=False, min_confidence=0.2), lm)
    assert (failures(result), result.hallucination) == (["refuted"] * 5, True)


@pytest.mark.parametrize("judge", [judging(9), ScriptedLM(["I would rather not."])])
def test_an_answer_that_the_judge_failed_to_judge_is_flagged(judge):
    result = ask(SelfConsistent(chain(), verifiers=LanguageJudge(judge)), ScriptedLM([PENGUINS]))
    assert (result.answer, result.confidence) == ("yes", 0.49)
    assert "The judge gave no verdict" in str(result.consistency)


def test_a_proof_that_assumes_its_statement_is_flagged():
    result = proving([f"Since {STATEMENT[:-1].lower()}, we may go on. {ONE_ARGUMENT[0]}"] * 8)
    assert (votes(result), result.hallucination) == ([8], True)
    assert "circular" in str(result.consistency)
