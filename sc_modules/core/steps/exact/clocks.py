"""Sums of clock times: "2:30 pm + 45 minutes = 3:15 pm", and "5 pm - 9 am = 8 hours"."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction

from sc_modules.core.steps.exact.assertion import is_plainly_said
from sc_modules.core.steps.exact.findings import DOUBT, refuted, verified
from sc_modules.core.steps.exact.values import written
from sc_modules.core.steps.verifier import Finding

_TIME = r"(?:[012]?\d:[0-5]\d(?: ?[ap]\.?m\b\.?)?|1?\d ?[ap]\.?m\b\.?)"
_LENGTH = (
    r"(?:\d{1,3}(?:\.\d\d?)? (?:hours?|hrs?)(?:,? (?:and )?\d\d? min(?:ute)?s?)?|\d{1,4} min(?:ute)?s?)\b"
)
_SUM = re.compile(
    rf"(?<![\d:.])(?<![-+*/] )({_TIME}) ([-+]) ({_TIME}|{_LENGTH}) = ({_TIME}|{_LENGTH})"
    r"(?![\d:]|,? (?:and )?[\d+*/-])",
    re.I,
)
_HALF_DAY = 12 * 60


def clock_findings(steps: Sequence[str], at: int) -> Iterator[Finding]:
    step = steps[at]
    if not re.search(r"\d(?::\d| ?[apAP]\.?[mM]\b)", step):
        return
    for found in _SUM.finditer(step):
        start, sign, change, result = found.groups()
        is_interval = _is_time(change) and sign == "-" and not _is_time(result)
        if not is_interval and (_is_time(change) or not _is_time(result)):
            continue
        times = [part for part in (start, change, result) if _is_time(part)]
        cycle = _HALF_DAY * (2 if all("m" in time.lower() for time in times) else 1)
        actual = (_minutes(start) + _minutes(change) * (1 if sign == "+" else -1)) % cycle
        stated, claim = _minutes(result) % cycle, f"{start} {sign} {change}"
        lead = step[max(0, found.start() - 200) : found.start()].rpartition(". ")[2]
        # "9 am - 5 pm = 8 hours" is a range.
        if stated == actual or (is_interval and stated == cycle - actual):
            yield verified(f"{claim} is {result}")
        elif is_plainly_said(lead, step[found.end() : found.end() + 600], "".join(steps[at + 1 : at + 2])):
            truth = (
                f"{written(min(actual, cycle - actual))} minutes" if is_interval else _shown(actual, cycle)
            )
            yield refuted(f"{claim} is {truth}, not {result}") if "m" in "".join(times).lower() else DOUBT
        else:
            yield DOUBT


def _is_time(text: str) -> bool:
    return bool(re.fullmatch(_TIME, text, re.I))


def _minutes(text: str) -> Fraction:
    first, second, *_ = [*map(Fraction, re.findall(r"\d+(?:\.\d+)?", text)), Fraction(0)]
    if not _is_time(text):
        return first * 60 + second if "h" in text.lower() else first
    hour = first % 12 + 12 * ("p" in text.lower()) if "m" in text.lower() else first
    return hour * 60 + second


def _shown(minutes: Fraction, cycle: int) -> str:
    hour, minute = divmod(int(minutes), 60)
    half = "" if cycle == _HALF_DAY else " pm" if hour >= 12 else " am"
    return f"{hour % 12 or 12}:{minute:02}{half}"
