"""A calibration as it stands for one call: in force, or stale because something has changed."""

import warnings
from dataclasses import dataclass
from weakref import WeakValueDictionary

from sc_modules.core.calibration import Calibration
from sc_modules.core.confidence import Estimate
from sc_modules.core.gating import Gate
from sc_modules.core.gating.thresholds import ToolCalibration
from sc_modules.core.report import Report
from sc_modules.core.stopping import Settled
from sc_modules.core.voting import Tally
from sc_modules.errors import StaleCalibrationWarning
from sc_modules.programs.calibration.setups import changes, gate_setup, setup_of
from sc_modules.programs.options import Options
from sc_modules.sampling import Job, Run

_NO_GUARANTEE = "The confidence is calibrated, but no risk is guaranteed."
_warned_about = WeakValueDictionary[int, Calibration | ToolCalibration]()


@dataclass(frozen=True)
class Standing:
    calibration: Calibration
    changed: tuple[str, ...] = ()

    @classmethod
    def of(cls, calibration: Calibration, job: Job, options: Options, enclosing: Run | None) -> "Standing":
        now = setup_of(job.program, options, job.inputs, enclosing.lm if enclosing else None)
        if changed := changes(calibration.setup, now):
            _warn_once(calibration, changed)
        return cls(calibration, changed)

    def sampling(self, options: Options) -> Options:
        """The options to sample with. `min_confidence` stays: the threshold was tested on those samples."""
        effort = self.calibration.effort
        if self.changed:
            effort = max(effort, options.effort) if is_effort_open(options) else options.effort
        return options.model_copy(update={"effort": effort})

    def revised(self, report: Report, tally: Tally) -> Report:
        calibration, default = self.calibration, Estimate(report.confidence, report.reasons)
        (chance, reasons), threshold = calibration.verdict(
            tally, default, report.min_confidence, is_stale=bool(self.changed)
        )
        revisions = {
            "confidence": chance,
            "min_confidence": threshold,
            "hallucination": chance < threshold,
            "reasons": reasons,
            "guarantee": None if self.changed else calibration.guarantee,
            "changed_since_calibration": self.changed,
            "notes": report.notes
            if calibration.guarantee or self.changed
            else (*report.notes, _NO_GUARANTEE),
        }
        return report.model_copy(update=revisions)


def gate_in_force(calibration: ToolCalibration | None, gate: Gate, job: Job, options: Options) -> Gate:
    if not calibration:
        return gate
    if changed := changes(calibration.setup, gate_setup(job.program, options, job.inputs, gate)):
        _warn_once(calibration, changed)
    return calibration.applied(gate, is_stale=bool(changed))


def is_effort_open(options: Options) -> bool:
    """Whether the user has left it to us to say when to stop."""
    return options.stop == Settled() and options.effort == 1 and options.min_samples != options.max_samples


def _warn_once(calibration: Calibration | ToolCalibration, changed: tuple[str, ...]) -> None:
    """Python's own "once" is forgotten whenever a library touches the filters."""
    if id(calibration) not in _warned_about:
        _warned_about[id(calibration)] = calibration
        warnings.warn(
            f"Changed since this module was calibrated: {', '.join(changed)}. No guarantee is claimed, and "
            "an answer passes only if it would pass both with and without the calibration. Calibrate again.",
            StaleCalibrationWarning,
            stacklevel=2,
        )
