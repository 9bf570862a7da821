"""Sample and grade many examples side by side, each once."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import dataclass, field
from threading import Event
from typing import Literal, TypeAlias

import dspy

from sc_modules.core.calibration import Outcome
from sc_modules.core.text import counted
from sc_modules.programs.calibration.checkpoint import Checkpoint
from sc_modules.programs.calibration.examples import Examples
from sc_modules.programs.calibration.grading import Grader
from sc_modules.programs.calibration.progress import Progress
from sc_modules.programs.calibration.trials import Trial, try_example
from sc_modules.programs.calibration.values import UnstorableError
from sc_modules.programs.self_consistent import SelfConsistent
from sc_modules.sampling import Job

Part: TypeAlias = Literal["fitting", "test"]

# So many errors with no answer among them are a fault of the setup, and not of the examples.
_ERRORS_TO_GIVE_UP = 10


@dataclass
class Survey:
    module: SelfConsistent
    grader: Grader
    checkpoint: Checkpoint
    num_threads: int
    shows_progress: bool
    trials: list[Trial] = field(default_factory=list)
    unstorable: set[str] = field(default_factory=set)
    """Types of outputs that the checkpoint couldn't hold."""
    _stopping: Event = field(default_factory=Event)

    def outcomes(
        self, part: Part, examples: Examples, efforts: Sequence[float]
    ) -> dict[float, list[Outcome]]:
        """For each effort, an outcome for each example."""
        known = {key: self.checkpoint.trial(key, efforts) for key in examples}
        resumed = sum(map(bool, known.values()))
        progress = Progress(f"Calibrating, {part} part", len(examples), self.shows_progress, resumed)
        if resumed:
            progress.say(f"Resuming {counted(resumed, 'example')} from {self.checkpoint.path}")
        with ThreadPoolExecutor(self.num_threads, thread_name_prefix="sc-modules-calibrate") as pool:
            try:
                # Those that are paid for go first, so that a broken metric is found before any more are.
                futures = {
                    pool.submit(
                        copy_context().run, self._graded, part, key, examples[key], efforts, known[key]
                    ): key
                    for key in sorted(examples, key=lambda key: not known[key])
                }
                graded = {}
                for future in as_completed(futures):
                    if outcomes := future.result():
                        graded[futures[future]] = outcomes
                        if not known[futures[future]]:
                            progress.advance()
            except KeyboardInterrupt:
                progress.say(
                    "\nFinishing the examples under way, to keep them. Interrupt again to give them up."
                )
                raise
            finally:
                self._stopping.set()
        self._stopping.clear()
        return {effort: [graded[key][effort] for key in examples] for effort in efforts}

    def _graded(
        self, part: Part, key: str, example: dspy.Example, efforts: Sequence[float], trial: Trial | None
    ) -> dict[float, Outcome] | None:
        if self._stopping.is_set():
            return None
        try:
            trial = trial or self._sampled(part, key, example, efforts)
            self.trials.append(trial)
            first = self.trials[:_ERRORS_TO_GIVE_UP]
            if trial.error and len(first) == _ERRORS_TO_GIVE_UP and all(one.error for one in first):
                raise trial.error
            right = [self.grader.is_right(example, outputs) for outputs in trial.answers]
        except BaseException:
            self._stopping.set()
            raise
        return {
            effort: Outcome(
                ending.features, ending.answer is not None and right[ending.answer], ending.tokens
            )
            for effort, ending in trial.endings.items()
        }

    def _sampled(self, part: Part, key: str, example: dspy.Example, efforts: Sequence[float]) -> Trial:
        job = Job(self.module.program, dict(example.inputs().items()))
        trial = try_example(job, self.module.options, self.module._slots, efforts)
        # An error may be mended by the next run, so it counts in this one only.
        if not trial.error:
            try:
                self.checkpoint.add(key, part, trial)
            except UnstorableError as error:
                self.unstorable.add(str(error))
        return trial
