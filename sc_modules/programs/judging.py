"""The judge's part in one call."""

from asyncio import AbstractEventLoop
from dataclasses import dataclass, field

from sc_modules.core.review import PathKey, Review, path_key
from sc_modules.core.samples import Sample
from sc_modules.errors import UnusableReplyError
from sc_modules.programs.failures import failure_of, raise_misconfiguration
from sc_modules.programs.judge import LanguageJudge
from sc_modules.sampling import Sampler
from sc_modules.sampling.waiting import Steps


@dataclass
class Judging:
    judge: LanguageJudge
    review: Review
    _faults: dict[PathKey, str | None] = field(default_factory=dict)
    """For each path that the judge was shown, why it gave no verdict, if it didn't."""

    def awaits(self, sample: Sample) -> bool:
        return sample.check is not None and path_key(sample) not in self._faults

    def hear(self, sample: Sample, sampler: Sampler, loop: AbstractEventLoop | None) -> Steps[None]:
        (run,) = yield from sampler.consult(
            self.judge.job(self.review.givens, sample.steps), self.judge.lm, loop
        )
        raise_misconfiguration([run])
        self._faults[path_key(sample)] = failure_of(run).message if run.error else None
        try:
            if not run.error:
                self.review.add(sample, self.judge.findings(run.result, sample.steps))
        except UnusableReplyError as error:
            self._faults[path_key(sample)] = str(error)

    def doubt_about(self, sample: Sample) -> str | None:
        fault = (
            self._faults.get(path_key(sample), "The call ended first.")
            if sample.check
            else "There are no steps."
        )
        return fault and f"The judge gave no verdict. {fault}"
