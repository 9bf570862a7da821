"""Programs of three shapes, and a model that gets "hard" questions right only once it has been taught."""

import re
from collections import Counter
from threading import Lock

import dspy

from sc_modules.testing import Reply, ScriptedLM
from tests.support.programs import exactly, says

TRAIN = [
    dspy.Example(question=f"{kind} {number}", answer="A").with_inputs("question")
    for number in range(2)
    for kind in ("easy", "hard")
]

HALL = "A hall has 20 + 3 rows of 47 seats, and 4 are broken. How many can be used?"
SEATS = dspy.Example(question=HALL, answer="1077").with_inputs("question")
OPENING = "There are 20 + 3 = 23 rows.\n"
REST = "That is 23 * 47 = 1081 seats.\nSo 1081 - 4 = 1077 can be used."
SOUND = {"reasoning": OPENING + REST, "answer": "1077"}
SLIPPED = {
    "reasoning": OPENING + "That is 23 * 47 = 1071 seats.\nSo 1071 - 4 = 1067 can be used.",
    "answer": "1067",
}


class TwoStages(dspy.Module):
    def __init__(self):
        self.draft = dspy.ChainOfThought("question -> draft", rationale_field_type=str)
        self.finish = dspy.ChainOfThought("question, draft -> answer", rationale_field_type=str)

    def forward(self, question):
        return self.finish(question=question, draft=self.draft(question=question).draft)


class Larger(dspy.Module):
    def __init__(self, solve):
        self.restate = dspy.Predict("question -> restated")
        self.solve = solve

    def forward(self, question):
        result = self.solve(question=self.restate(question=question).restated)
        return dspy.Prediction(answer="escalated") if result.hallucination else result


def thrice(program=None, **options):
    return exactly(3, program, min_confidence=0.1, **options)


SHAPES = {"one stage": thrice, "two stages": lambda: thrice(TwoStages()), "inside": lambda: Larger(thrice())}


def output_names(request):
    return re.findall(r"^\d+\. `(\w+)`", request.system.partition("Your output fields are:")[2], re.MULTILINE)


def learner(**options):
    """Every third sample is a LOSER. At temperature 1, every other wave gets a hard question right."""
    asked, lock = Counter(), Lock()

    def reply(request):
        prompt, wanted = request.messages[-1].text, output_names(request)[-1]
        question = re.search(r"(?:easy|hard) \d+", prompt)[0]
        if wanted == "restated":
            return {"restated": question}
        with lock:
            wave, place = divmod(asked[question, wanted], 3)
            asked[question, wanted] += 1
        if wanted == "draft":
            return dict.fromkeys(("reasoning", "draft"), "Fine." if place else "LOSER")
        if "LOSER" in prompt or not (place or "<draft>" in prompt):
            return Reply(says("LOSER"), logprob=-0.123)
        is_taught = "HINT" in request.system or len(request.messages) > 1
        is_lucky = request.config.temperature == 1 and wave % 2
        return Reply(says("A" if is_taught or is_lucky or "easy" in question else "B"), logprob=-0.123)

    return ScriptedLM(reply, batches=True, **options)


def adviser():
    """Writes HINT, whatever an optimizer asks for."""

    def reply(request):
        fields = dict.fromkeys(output_names(request), "HINT")
        if "module_advice" in fields:
            names = re.findall(r"^Module (\S+)", request.messages[-1].text, re.MULTILINE)
            fields["module_advice"] = "".join(f'<entry key="{name}">HINT</entry>' for name in names)
        return fields

    return ScriptedLM(reply)


def slipping(**options):
    """Always slips, and gets it right when it is asked to continue."""
    mended = {"reasoning": REST, "answer": "1077"}
    return ScriptedLM(
        lambda request: mended if "already worked out" in request.messages[-1].text else SLIPPED, **options
    )


def bootstrap(student, metric, prompter, trainset=TRAIN, threads=1):
    return dspy.BootstrapFewShot(metric, max_labeled_demos=0).compile(student, trainset=trainset)


def mipro(student, metric, prompter, trainset=TRAIN, threads=1):
    optimizer = dspy.MIPROv2(
        metric, prompt_model=prompter, auto=None, num_candidates=3, max_labeled_demos=0, num_threads=threads
    )
    return optimizer.compile(student, trainset=trainset, valset=trainset[:2], num_trials=4, minibatch=False)


def gepa(student, metric, prompter, trainset=TRAIN, threads=1, **options):
    optimizer = dspy.GEPA(
        metric,
        max_metric_calls=3 * len(trainset[:2]),
        reflection_minibatch_size=len(trainset[:2]),
        component_selector="all",
        num_threads=threads,
        reflection_lm=prompter,
        track_stats=True,
        **options,
    )
    return optimizer.compile(student, trainset=trainset[:2])


def simba(student, metric, prompter, trainset=TRAIN, threads=1, **options):
    optimizer = dspy.SIMBA(
        metric=metric,
        bsize=len(trainset[:2]),
        num_candidates=2,
        max_steps=1,
        prompt_model=prompter,
        num_threads=threads,
        **options,
    )
    return optimizer.compile(student, trainset=trainset[:2])


OPTIMIZERS = [bootstrap, mipro, gepa, simba]


def prompts(lm):
    return "\n".join(message.text for request in lm.requests for message in request.messages)


def demos(program):
    return [demo.toDict() for one in program.predictors() for demo in one.demos]
