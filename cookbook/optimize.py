"""Learn demos with no labels, or with labels at one sample a call, and compare both on new questions."""

import dspy

from sc_adapters.models import from_environment
from sc_modules import SelfConsistent
from sc_modules.optimizing import BootstrapConfident, NoDemosError, Reward, one_sample

dspy.configure(lm=from_environment())
solve = SelfConsistent(dspy.ChainOfThought("question -> answer", rationale_field_type=str), max_samples=4)
answers = {
    "Mia has 9 pens and gives away 5. How many are left?": "4",
    "A van holds 6 crates of 12 melons. How many melons is that?": "72",
    "28 pupils sit at tables of 4. How many tables do they fill?": "7",
    "Tom reads 15 pages a day for 3 days, and then 8 more. How many has he read?": "53",
    "A rope of 50 m loses 14 m, and the rest is cut in half. How many metres long is each half?": "18",
}
examples = [dspy.Example(question=q, answer=a).with_inputs("question") for q, a in answers.items()]
train, test = examples[:3], examples[3:]

programs = {"Before": solve}
with one_sample():
    optimizer = dspy.BootstrapFewShot(Reward(), max_labeled_demos=0)
    programs["With labels"] = optimizer.compile(solve, trainset=train)
try:
    # It reads only the questions.
    programs["With no labels"] = BootstrapConfident().compile(solve, trainset=train)
except NoDemosError as error:
    print(error)

# Two questions show the calls. It takes hundreds to tell these programs apart.
evaluate = dspy.Evaluate(devset=test, metric=Reward(), num_threads=1)
for name, program in programs.items():
    print(f"{name}: {len(program.program.predict.demos)} demos, and a reward of {evaluate(program).score}")
