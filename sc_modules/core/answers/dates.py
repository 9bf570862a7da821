"""Dates and times of day. Where day and month could be either way round, neither is assumed."""

import re
from collections.abc import Hashable
from datetime import date, datetime

from dateutil import parser

from sc_modules.core.answers.maths import read_maths
from sc_modules.core.answers.reading import Reading

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
_NAMED = re.compile(
    rf"(?:on )?(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{{0,6}},? )?(?:the )?"
    rf"((?:{_MONTH} {_DAY}|{_DAY}[ -](?:of )?{_MONTH})(?:,?[ -]\d{{4}})?|{_MONTH},? \d{{4}})",
    re.IGNORECASE,
)
_YEAR_FIRST = re.compile(r"(\d{4})([-/.])(\d{1,2})\2(\d{1,2})")
_YEAR_LAST = re.compile(r"(\d{1,2})([-/.])(\d{1,2})\2(\d{4})")
_TIME = re.compile(r"(\d{1,2})(?::([0-5]\d))?(?::([0-5]\d))? ?(?:([ap])\.?m)?", re.IGNORECASE)
# These differ in every part, so a part that the text leaves out shows. The first is a leap year.
_DEFAULTS = (datetime(2000, 1, 1), datetime(2004, 3, 2))


def read_date(text: str) -> Reading | None:
    try:
        day = _date(text)
    except (ValueError, OverflowError):
        return None
    return Reading(day) if day else _time(text)


def _date(text: str) -> Hashable | None:
    if found := _YEAR_FIRST.fullmatch(text):
        return date(int(found[1]), int(found[3]), int(found[4]))
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = int(found[1]), int(found[3]), int(found[4])
        if first != second and max(first, second) <= 12:
            return "day and month", first, second, year, found[2] == "."
        return date(year, min(first, second), max(first, second))
    if found := _NAMED.fullmatch(text):
        one, other = (parser.parse(found[1], default=default).date() for default in _DEFAULTS)
        if one == other:
            return date(one.year, one.month, one.day)
        return (
            "part of a date",
            one.year == other.year and one.year,
            one.month,
            one.day == other.day and one.day,
        )
    return None


def _time(text: str) -> Reading | None:
    found = _TIME.fullmatch(text)
    if not found or not (found[2] or found[4]) or (found[4] and not 1 <= int(found[1]) <= 12):
        return None
    hour, rest = int(found[1]), (int(found[2] or 0), int(found[3] or 0))
    either_half = ("time of either half", hour % 12, rest)
    if found[4] or found[1].startswith("0"):
        hour = hour % 12 + 12 * (found[4].lower() == "p") if found[4] else hour
        return Reading(("time", hour, rest), frozenset([either_half]))
    # "5:12" may also be a ratio.
    ratio = read_maths(text)
    return Reading(("time", hour, rest) if hour > 12 else either_half, ratio.forms if ratio else frozenset())
