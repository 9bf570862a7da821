"""Read a program's runs as the core's samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from sc_modules.core.answers import abstention
from sc_modules.core.samples import Sample
from sc_modules.core.sources.grounding import grounded
from sc_modules.programs.bypasses import BypassWatch
from sc_modules.programs.checks import check_outputs, check_sources
from sc_modules.programs.failures import failure_of, raise_misconfiguration
from sc_modules.programs.givens import givens, passages
from sc_modules.programs.options import Options
from sc_modules.programs.outputs import Outputs, voted_fields
from sc_modules.programs.rationales import Rationale
from sc_modules.sampling import Job, Run


class Reader:
    def __init__(self, job: Job, options: Options) -> None:
        self.outputs: dict[Run, Outputs] = {}
        """Of the runs that finished."""
        self.fields: Sequence[str] = ()
        self.types: Mapping[str, object] = {}
        self._job, self._options = job, options
        self._watch = BypassWatch(job.program)
        self._samples: dict[Run, Sample] = {}

    def take(self, runs: Sequence[Run]) -> None:
        """Read new runs. Each may show more of what the program's answer is."""
        options = self._options
        raise_misconfiguration(runs)
        self.outputs |= {run: Outputs(run, options.rationale) for run in runs if not run.error}
        if finished := list(self.outputs.values()):
            names = dict.fromkeys(name for outputs in finished for name in outputs.values)
            check_outputs(names, options, written={name for one in finished for name in one.types})
            check_sources([*self._job.inputs, *names], options)
            fields = options.fields or voted_fields(finished, options.sources, options.proof_names)
            if fields != self.fields:
                self._samples.clear()
            self.fields, self.types = fields, finished[0].types
            self._watch.check(list(self.outputs), fields)

    def views(self, runs: Sequence[Run]) -> list[Sample]:
        self.take(runs)
        return [self.sample(run) for run in runs]

    def sample(self, run: Run) -> Sample:
        if run not in self._samples:
            self._samples[run] = self._read(run)
        return self._samples[run]

    def rationale(self, run: Run) -> Rationale:
        """Where the answer is itself a proof, its steps are the ones to check."""
        outputs = self.outputs[run]
        proofs = {name: outputs.values.get(name) for name in self.fields if name in self._options.proof_names}
        return Rationale.of_proofs(run, proofs) if proofs else outputs.rationale

    def _read(self, run: Run) -> Sample:
        sample = bare_sample(run)
        if run.error:
            return sample
        values, rationale, options = self.outputs[run].values, self.rationale(run), self._options
        answer = {name: values[name] for name in self.fields if name in values}
        steps = rationale.steps if options.check_steps else ()
        sample = replace(
            sample, answer=answer, rationale=rationale.text, steps=steps, failure=abstention(answer)
        )
        if sample.failure or not options.entailer:
            return sample
        inputs = self._job.inputs
        question = givens(*self._job.args, *(inputs[name] for name in inputs if name not in options.sources))
        sources = passages(*(inputs.get(name, values.get(name)) for name in options.sources))
        return grounded(sample, question, sources, options.entailer)


def bare_sample(run: Run) -> Sample:
    """All but what the run returned."""
    return Sample(
        failure=failure_of(run) if run.error else None,
        model=run.model,
        mean_logprob=fmean(run.logprobs) if run.logprobs else None,
        tokens=run.tokens,
        trust=run.trust,
        output_tokens=run.output_tokens,
    )
