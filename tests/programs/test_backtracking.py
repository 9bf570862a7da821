import dspy
import pytest
from dspy.lm15 import Message, Response, ThinkingPart, Usage

from sc_modules import Finding, Report, SelfConsistent
from sc_modules.testing import Reply, ScriptedLM
from tests.support.chat_server import choice, completion, error
from tests.support.programs import ask, chain, exactly, failures, program, votes

QUESTION = "A hall has 20 + 3 rows of 47 seats, and 4 are broken. How many can be used?"
OPENING = "There are 20 + 3 = 23 rows.\n"
SLIP = "That is 23 * 47 = 1071 seats.\nSo 1071 - 4 = 1067 can be used."
REST = "That is 23 * 47 = 1081 seats.\nSo 1081 - 4 = 1077 can be used."
WRONG = {"reasoning": OPENING + SLIP, "answer": "1067"}
RIGHT = {"reasoning": OPENING + REST, "answer": "1077"}


def is_continuation(request):
    return "already worked out" in request.messages[-1].text


def slipping(first=WRONG, then=None, **options):
    """Always gives `first`, and `then` when it is asked to continue."""
    then = then or {"reasoning": REST, "answer": "1077"}
    return ScriptedLM(lambda request: then if is_continuation(request) else first, **options)


def test_a_refuted_step_is_regenerated_after_the_steps_before_it(call):
    lm = slipping()
    result = call(exactly(1), lm, question=QUESTION)
    assert (result.answer, result.reasoning) == ("1077", OPENING + REST)
    assert OPENING.strip() in lm.requests[1].messages[-1].text
    assert "1071" not in lm.requests[1].messages[-1].text
    (cut,) = result.consistency.backtracks
    assert (cut.sample, cut.step, cut.outcome) == (0, 1, "repaired")
    assert cut.reason == "23 * 47 is 1081, not 1071"
    assert (cut.original.answer, cut.continuation.answer) == ({"answer": "1067"}, {"answer": "1077"})
    assert "from step 2: 23 * 47 is 1081, not 1071\n  repaired: 1067 -> 1077" in str(result.consistency)
    assert result.consistency.cost.requests == 2
    assert Report.model_validate_json(result.consistency.model_dump_json()) == result.consistency


def test_sound_work_costs_no_extra_request(call):
    lm = ScriptedLM([RIGHT], batches=True)
    result = call(SelfConsistent(chain()), lm, question=QUESTION)
    assert (len(lm.requests), result.hallucination, result.consistency.backtracks) == (1, False, ())


def test_a_unanimous_slip_is_flagged_and_named_without_backtracking():
    lm = slipping()
    result = ask(exactly(5, backtrack=False), lm, question=QUESTION)
    assert (result.answer, result.confidence, result.hallucination) == ("1067", 0, True)
    assert (failures(result), len(lm.requests)) == (["refuted"] * 5, 5)
    assert result.consistency.check.first_error == 1
    assert result.consistency.answer == "1067"


def test_a_sound_minority_beats_a_refuted_majority():
    result = ask(
        exactly(5, backtrack=False), ScriptedLM([WRONG, WRONG, WRONG, RIGHT, RIGHT]), question=QUESTION
    )
    assert (result.answer, votes(result)) == ("1077", [2])


def test_a_slip_that_the_answer_does_not_use_costs_nothing():
    aside = RIGHT | {"reasoning": "Tickets would cost 6 * 7 = 41 dollars.\n" + RIGHT["reasoning"]}
    lm = ScriptedLM([aside])
    result = ask(exactly(3), lm, question=QUESTION)
    assert (result.hallucination, len(lm.requests)) == (False, 3)
    assert "Step 1 is refuted (the answer doesn't depend on it)" in str(result.consistency)


def test_a_minoritys_slip_is_not_backtracked():
    assert not ask(exactly(3), ScriptedLM([RIGHT, WRONG, RIGHT]), question=QUESTION).consistency.backtracks


def test_continuations_of_one_prefix_are_one_vote():
    result = ask(exactly(8), slipping(), question=QUESTION)
    assert (result.answer, votes(result), result.hallucination) == ("1077", [1], True)


def test_samples_with_prefixes_of_their_own_are_each_repaired_in_one_wave():
    openings = iter(["Rows: 20 + 3 = 23.\n", "It has 20 + 3 = 23 rows.\n", "We get 3 + 20 = 23 rows.\n"])

    def script(request):
        if is_continuation(request):
            return {"reasoning": REST, "answer": "1077"}
        return WRONG | {"reasoning": next(openings) + SLIP}

    result = ask(exactly(3), ScriptedLM(script), question=QUESTION)
    assert (result.answer, votes(result), result.consistency.cost.waves) == ("1077", [3], 2)


@pytest.mark.parametrize(
    ("options", "tried"), [({}, 2), ({"max_backtracks": 1}, 1), ({"max_backtracks": 0}, 0)]
)
def test_backtracks_are_capped(options, tried):
    lm = slipping(then={"reasoning": SLIP, "answer": "1067"})
    result = ask(exactly(3, **options), lm, question=QUESTION)
    assert [one.outcome for one in result.consistency.backtracks] == ["no better"] * tried
    assert (len(lm.requests), result.hallucination) == (3 + tried, True)


@pytest.mark.parametrize("most", [1, 2, 8])
def test_backtracks_never_outnumber_max_samples(most):
    lm = ScriptedLM([{"reasoning": SLIP, "answer": "1067"}])
    assert 1 <= len(ask(SelfConsistent(chain(), max_samples=most), lm).consistency.backtracks) <= most


def test_a_failed_continuation_leaves_its_sample_as_it_was():
    result = ask(exactly(1), slipping(then=Reply("", finish_reason="length")), question=QUESTION)
    assert (result.answer, result.consistency.backtracks[0].outcome) == ("1067", "failed")


@pytest.mark.parametrize("cap", range(450, 1500, 150))
def test_backtracks_stay_within_the_token_cap(cap):
    lm = slipping(then={"reasoning": SLIP, "answer": "1067"})
    cost = ask(SelfConsistent(chain(), max_total_tokens=cap), lm, question=QUESTION).consistency.cost
    assert cost.input_tokens + cost.output_tokens <= cap
    assert cost.requests == len(lm.requests)


def test_a_slow_continuation_is_cut_off_at_max_seconds(call):
    result = call(exactly(1, max_seconds=2), slipping(then=Reply(RIGHT, seconds=60)), question=QUESTION)
    assert (result.answer, result.consistency.stopped) == ("1067", "max_seconds")


def test_a_disputed_step_is_backtracked_when_that_is_the_trigger():
    class Doubter:
        def verify(self, question, steps):
            return [Finding("disputed", "Doubtful") if "guess" in step else None for step in steps]

    first = {"reasoning": OPENING + "I guess that most are fine.\nSo 1000.", "answer": "1000"}
    assert ask(
        exactly(8, verifiers=Doubter(), backtrack=False), slipping(first), question=QUESTION
    ).hallucination
    for trigger, answer in (("disputed", "1077"), ("refuted", "1000")):
        module = exactly(1, verifiers=Doubter(), backtrack=trigger)
        assert ask(module, slipping(first), question=QUESTION).answer == answer


@pytest.mark.parametrize("adapter", [dspy.XMLAdapter, dspy.ChatAdapter, dspy.JSONAdapter])
@pytest.mark.parametrize("repeats", [False, True])
@pytest.mark.parametrize("solver", [chain, lambda: dspy.ChainOfThought("question -> answer")])
def test_the_kept_steps_appear_once_under_any_adapter(adapter, repeats, solver):
    with dspy.context(adapter=adapter()):
        result = ask(exactly(1, solver()), slipping(then=RIGHT if repeats else None), question=QUESTION)
    assert str(result.reasoning) == OPENING + REST


def test_a_list_of_steps_is_checked_and_continued():
    first = {"steps": (OPENING + SLIP).split("\n"), "answer": 1067}
    lm = slipping(first, {"steps": REST.split("\n"), "answer": 1077})
    with dspy.context(adapter=dspy.JSONAdapter()):
        result = ask(
            exactly(1, dspy.Predict("question -> steps: list[str], answer: int")), lm, question=QUESTION
        )
    assert (result.steps, result.answer) == ((OPENING + REST).split("\n"), 1077)
    assert result.consistency.not_voted == ("steps",)


@pytest.mark.parametrize("inline", [False, True])
def test_native_thinking_is_checked_and_continued(inline):
    class Thinker:
        def complete(self, request):
            thought, answer = (REST, 1077) if is_continuation(request) else (OPENING + SLIP, 1067)
            text = f"<answer>\n{answer}\n</answer>"
            parts = [f"<think>{thought}</think>\n{text}"] if inline else [ThinkingPart(thought), text]
            return Response(None, "m", Message.assistant(parts), "stop", Usage())

    lm = dspy.LM("my/thinker", engine=Thinker(), cache=False)
    result = ask(exactly(1, dspy.Predict("question -> answer")), lm, question=QUESTION)
    assert (result.answer, result.consistency.samples[0].rationale) == ("1077", OPENING + REST)


def test_earlier_stages_are_not_asked_again_and_later_ones_are():
    def forward(self, question):
        solved = self.solve(question=self.tidy(text=question).question)
        return self.word(number=solved.answer)

    def script(request):
        asked = request.messages[-1].text
        if "<text>" in asked:
            return {"question": QUESTION}
        if "<number>" in asked:
            return {"sentence": "1077 seats" if "1077" in asked else "1067 seats"}
        return {"reasoning": REST, "answer": "1077"} if is_continuation(request) else WRONG

    stages = {"tidy": dspy.Predict("text -> question"), "word": dspy.Predict("number -> sentence")}
    lm = ScriptedLM(script)
    result = ask(exactly(1, program(forward, solve=chain(), **stages)), lm)
    assert (result.sentence, len(lm.requests)) == ("1077 seats", 3 + 2)
    assert [(list(inputs), list(outputs.keys())[-1]) for _, inputs, outputs in dspy.settings.trace] == [
        (["text"], "question"),
        (["question"], "answer"),
        (["number"], "sentence"),
    ]
    assert dspy.settings.trace[1][2].reasoning == OPENING + REST


def test_an_inner_wrapper_does_its_own_backtracking():
    result = ask(exactly(1, exactly(1, backtrack=False)), slipping(), question=QUESTION)
    assert (result.consistency.backtracks, result.hallucination) == ((), True)
    assert ask(exactly(1, exactly(1)), slipping(), question=QUESTION).answer == "1077"


def test_a_sample_is_continued_by_the_model_that_wrote_it():
    lm = slipping()
    assert ask(exactly(1, lms=[lm]), ScriptedLM([ValueError()]), question=QUESTION).answer == "1077"


def test_a_repeated_call_takes_its_backtracks_from_the_cache_too():
    lm = slipping(cache=True)
    first, second = (ask(exactly(2), lm, question=QUESTION) for _ in range(2))
    assert (first.answer, second.answer, second.consistency.cost.requests) == ("1077", "1077", 0)


def serving(continuation):
    def respond(body):
        last = body["messages"][-1]
        if last["role"] == "assistant":
            return continuation(last["content"])
        if "already worked out" in last["content"]:
            return completion([choice("1077", REST)])
        return completion([choice("1067", OPENING + SLIP)])

    return respond


def writing(text):
    return completion([choice(message={"role": "assistant", "content": text})])


ENDING = f"{REST}\n</reasoning>\n\n<answer>\n1077\n</answer>"
SERVERS = {
    "vLLM gives the rest": lambda prefix: writing(ENDING),
    "llama.cpp repeats the prefix": lambda prefix: writing(prefix + ENDING),
    "another starts again": lambda prefix: completion([choice("1077", OPENING + REST)]),
    "another refuses": lambda prefix: error(400, "The last message must be the user's."),
}


@pytest.mark.parametrize("engine", ["litellm", "auto"])
@pytest.mark.parametrize("name", SERVERS)
def test_a_server_continues_the_prefix_itself(server, name, engine):
    server.respond = serving(SERVERS[name])
    result = ask(exactly(1), server.lm(engine=engine, extra_body={"top_a": 1}), question=QUESTION)
    assert (result.answer, result.reasoning) == ("1077", OPENING + REST)
    asked = server.bodies[1]
    assert asked["messages"][-1] == {"role": "assistant", "content": f"<reasoning>\n{OPENING}"}
    assert (asked["continue_final_message"], asked["add_generation_prompt"]) == (True, False)
    assert asked.keys() >= server.bodies[0].keys()


def test_a_hosted_model_gets_the_kept_steps_as_input(server):
    server.respond = serving(None)
    result = ask(exactly(1), server.lm("openai/m", model_type="chat", api_key="k"), question=QUESTION)
    assert result.answer == "1077"
    assert "continue_final_message" not in server.bodies[1]


@pytest.mark.parametrize(
    "rest", ["That makes 1067 seats.", "It has 1071 seats.\nSo 1071 - 4 = 1067 can be used."]
)
def test_a_continuation_that_only_hides_the_slip_is_no_better(rest):
    result = ask(exactly(4), slipping(then={"reasoning": rest, "answer": "1067"}), question=QUESTION)
    assert {cut.outcome for cut in result.consistency.backtracks} == {"no better"}
    assert result.confidence == 0


def test_a_refuted_number_does_not_pass_on_samples_that_show_no_work():
    unworked = {"reasoning": "Multiply rows by seats, and take off four.", "answer": "1067"}
    result = ask(exactly(8), ScriptedLM([WRONG, *[unworked] * 7]), question=QUESTION)
    assert (votes(result), result.hallucination) == ([7], True)


def test_a_slip_that_lands_on_the_right_number_does_not_taint_sound_work():
    lucky = {"reasoning": "It has 23 * 47 = 1081 seats.\nSo 1081 - 5 = 1077.", "answer": "1077"}
    assert not ask(exactly(8), ScriptedLM([lucky, *[RIGHT] * 7]), question=QUESTION).hallucination


@pytest.mark.parametrize(
    ("answer", "flagged"),
    [("1067", True), ("1077 seats", False), ("about 1100", False), ("2154", False), ("yes", False)],
)
def test_an_answer_that_strays_from_its_own_work_is_flagged(answer, flagged):
    lm = ScriptedLM([RIGHT | {"answer": answer}])
    assert ask(exactly(8), lm, question=f"{QUESTION} There are 2 halls.").hallucination == flagged
