import datetime
from itertools import count
from typing import Literal

import dspy
import pytest
from pydantic import BaseModel

from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import answering, ask, chain, exactly, program, says, votes


class Invoice(BaseModel):
    total: float
    due: datetime.date


class Extract(dspy.Signature):
    question: str = dspy.InputField()
    invoice: Invoice = dspy.OutputField()
    tags: list[str] = dspy.OutputField()
    kind: Literal["bill", "refund"] = dspy.OutputField()


def extracted(kind):
    return {"invoice": {"total": 2.5, "due": "2027-01-31"}, "tags": ["a"], "kind": kind}


def test_types_survive_and_each_field_has_its_agreement():
    lm = ScriptedLM([extracted("bill")] * 3 + [extracted("refund")])
    result = ask(exactly(4, dspy.Predict(Extract)), lm)
    assert (result.invoice, result.tags) == (Invoice(total=2.5, due=datetime.date(2027, 1, 31)), ["a"])
    assert result.consistency.agreement == {"invoice": 1, "tags": 1, "kind": 0.75}


def test_the_user_can_name_the_fields_that_matter():
    lm = ScriptedLM([extracted("bill"), extracted("refund")])
    result = ask(exactly(4, dspy.Predict(Extract), fields=["invoice"]), lm)
    assert (votes(result), result.consistency.not_voted) == ([4], ("tags", "kind"))


def test_an_unknown_field_of_a_custom_program_is_named():
    module = program(lambda self, question: self.solve(question=question), solve=chain())
    with pytest.raises(ValueError, match="no output 'total'"):
        ask(exactly(3, module, fields="total"), answering("A"))


def test_a_bare_chain_of_thoughts_plan_is_no_part_of_the_vote():
    lm = ScriptedLM([{"reasoning": plan, "answer": "A"} for plan in "xyz"])
    result = ask(exactly(3, dspy.ChainOfThought("question -> answer")), lm)
    assert (votes(result), type(result.reasoning)) == ([3], dspy.Reasoning)


def test_log_probabilities_are_evidence_and_not_an_output():
    result = ask(exactly(2), ScriptedLM([Reply(says("A"), logprob=-0.25)]))
    assert [sample.mean_logprob for sample in result.consistency.samples] == [-0.25, -0.25]
    assert "logprobs" not in result
    assert "logprobs" not in dspy.settings.trace[-1][2]


def test_log_probabilities_that_the_user_asked_for_are_kept_and_not_voted_on():
    lm = ScriptedLM([Reply(says("A"), logprob=-1), Reply(says("A"), logprob=-2)], logprobs=True)
    result = ask(exactly(2), lm)
    assert (result.logprobs[0].logprob, votes(result)) == (-1, [2])


def with_extra(make, read=False):
    """A program that returns `extra` beside its answer, after showing it to the model or not."""
    serial = count()

    def forward(self, question):
        extra = make(next(serial))
        return dspy.Prediction(**self.solve(context=extra if read else "", question=question), extra=extra)

    return program(forward, solve=dspy.Predict("context, question -> answer"))


@pytest.mark.parametrize(
    ("make", "read"),
    [
        (lambda i: [f"A is in passage {i}"], True),
        (lambda i: f"this is passage {i}", True),
        (lambda i: [f"passage {i}"], False),
        (lambda i: [{"id": i, "text": "a passage"}], False),
        (lambda i: i / 7, False),
    ],
)
def test_what_no_model_wrote_is_returned_but_not_voted_on(make, read):
    result = ask(exactly(5, with_extra(make, read)), ScriptedLM([{"answer": "A"}]))
    assert (votes(result), result.consistency.not_voted) == ([5], ("extra",))
    assert result.extra in map(make, range(5))


@pytest.mark.parametrize(
    "derive",
    [
        lambda n: int(n) * 100,
        lambda n: int(n) > 1,
        lambda n: ["low", "high"][int(n) - 1],
        lambda n: [n],
        lambda n: [["first document", "second document"][int(n) - 1]],
        lambda n: {"amount": int(n), "unit": "EUR"},
    ],
)
def test_what_was_derived_from_a_models_output_is_voted_on(derive):
    def forward(self, question):
        written = self.solve(question=question)
        return dspy.Prediction(kind=written.kind, derived=derive(written.n))

    lm = ScriptedLM([{"kind": "pay", "n": "1"}, {"kind": "pay", "n": "2"}])
    assert votes(ask(exactly(4, program(forward, solve=dspy.Predict("question -> kind, n"))), lm)) == [2, 2]


def test_what_a_direct_model_call_wrote_is_voted_on():
    def forward(self, question):
        return dspy.Prediction(
            answer=self.solve(question=question).answer, words=dspy.settings.lm("more")[0].split()
        )

    words = count()
    lm = ScriptedLM(lambda request: says("A") if request.system else f"word{next(words)}")
    assert votes(ask(exactly(3, program(forward, solve=chain())), lm)) == [1, 1, 1]


def test_a_renamed_rationale_is_still_the_rationale():
    def forward(self, question):
        written = self.solve(question=question)
        return dspy.Prediction(why=written.reasoning, verdict=written.answer)

    lm = ScriptedLM([{"reasoning": why, "answer": "A"} for why in ("one", "two", "three")])
    assert votes(ask(exactly(3, program(forward, solve=chain())), lm)) == [3]


def test_a_plain_return_value_is_named_output():
    module = program(lambda self, question: self.solve(question=question).answer, solve=chain())
    assert ask(exactly(3, module), answering("A", "A", "B")).output == "A"


def checked_later(self, question):
    answer = self.first(question=question).solution.split()[-1]
    return dspy.Prediction(answer=answer, valid=self.second(answer=answer).valid)


def looked_up(self, question):
    return dspy.Prediction(
        rows=[["Ada"], ["Bo"]][int(self.first(question=question).solution[-1]) - 1], ok=True
    )


def from_the_rationale(self, question):
    written = self.third(question=question)
    return dspy.Prediction(value=int(written.reasoning[-1]) * 10, valid=written.valid)


@pytest.mark.parametrize("forward", [checked_later, looked_up, from_the_rationale])
def test_an_answer_that_the_program_works_out_is_voted_on(forward):
    def respond(request):
        asked = [name for name in ("solution", "reasoning", "valid") if f"<{name}>" in request.system]
        return {name: "yes" if name == "valid" else f"it is {next(serial) % 2 + 1}" for name in asked}

    serial = count()
    stages = {
        "first": "question -> solution",
        "second": "answer -> valid",
        "third": "question -> reasoning, valid",
    }
    module = program(forward, **{name: dspy.Predict(signature) for name, signature in stages.items()})
    assert votes(ask(exactly(4, module), ScriptedLM(respond))) == [2, 2]


def test_what_each_samples_own_query_retrieved_is_not_voted_on():
    def forward(self, question):
        query = self.search(question=question).query
        found = ["Paris", f"All about {query}"]
        answer = self.read(context="\n".join(found)).answer
        return dspy.Prediction(
            answer=answer, found=found, scores=[next(serial) / 7], seconds=next(serial) / 9
        )

    serial = count()
    lm = ScriptedLM(lambda r: {"query": f"q{next(serial)}"} if "<query>" in r.system else {"answer": "Paris"})
    module = program(
        forward, search=dspy.Predict("question -> query"), read=dspy.Predict("context -> answer")
    )
    result = ask(exactly(3, module), lm)
    assert votes(result) == [3]
    assert "Not voted on: found, scores, seconds" in str(result.consistency)


def test_a_judges_own_hallucination_output_is_never_taken_for_an_inner_verdict():
    def forward(self, question):
        return dspy.Prediction(answer=self.inner(question=question).answer, **self.judge(question=question))

    lm = ScriptedLM(
        lambda request: {"hallucination": False} if "hallucination" in request.system else says("A")
    )
    module = program(forward, inner=exactly(3), judge=dspy.Predict("question -> hallucination: bool"))
    with pytest.raises(ValueError, match="prefix"):
        ask(exactly(2, module), lm)
