"""Fit the confidence to one task, and choose a threshold with a guarantee.

`fitting`, `planning`, `risk_control` and `conclusion` need the extra `calibrate`. Using their result doesn't.
"""

from sc_modules.core.calibration.calibration import Calibration, Guarantee
from sc_modules.core.calibration.outcomes import Features, Outcome

__all__ = ["Calibration", "Features", "Guarantee", "Outcome"]
