"""The span of time that a query asks about, and how near a memory is to it."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

from vecmem.core.clock import DAY, from_the_wall, is_bare_day, moment, on_the_wall
from vecmem.core.date_mentions import IN_A_QUESTION, MONTHS, Mention, bounds, mentions

_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_COUNTS = "a two three four five six seven eight nine ten".split()
# How many of which unit ago.
_RELATIVE = {
    (2, "day"): "day before yesterday|그저께|그제|前天|一昨日",
    (1, "day"): "yesterday|last night|어제|昨天|昨日|昨晚",
    (0, "day"): "today|this morning|오늘|今天|今日",
    (1, "week"): "last week|last weekend|지난주|지난 주|上周|上星期|先週",
    (0, "week"): "this week|이번 주|이번주|本周|这周|今週",
    (1, "month"): "last month|지난달|지난 달|上个月|先月",
    (0, "month"): "this month|이번 달|이번달|本月|这个月|今月",
    (1, "year"): "last year|작년|去年",
}
# Most queries name no time, and need none of the patterns compiled.
_CUES = {*"ago last this today yesterday sept".split(), *MONTHS, *(name[:3] for name in MONTHS)}
# People speak of an event for days afterwards, and of a plan shortly before.
DAYS_AFTER, DAYS_BEFORE = 7.0, 2.0
_YEAR_LENGTH = 365.25 * DAY


class Period(NamedTuple):
    """Local days, and where the query names them. `yearly` when no year was given."""

    start: float
    end: float
    span: tuple[int, int]
    yearly: bool = False

    def _in_its_year(self, at: float) -> float:
        at = from_the_wall(at) if is_bare_day(at) else at
        return at - round((at - self.start) / _YEAR_LENGTH) * _YEAR_LENGTH if self.yearly else at

    def holds(self, at: float) -> bool:
        return self.start <= self._in_its_year(at) < self.end

    def closeness(self, at: float) -> float:
        """1 within the period, falling away outside it. A whole year says only half as much."""
        at = self._in_its_year(at)
        sharpness = 0.5 if self.end - self.start > 60 * DAY else 1.0
        if at < self.start:
            return sharpness * 0.8 * math.exp((at - self.start) / DAY / DAYS_BEFORE)
        if at >= self.end:
            return sharpness * 0.8 * math.exp((self.end - at) / DAY / DAYS_AFTER)
        return sharpness


def _absolute(named: Mention, latest: float) -> Period:
    start, end = bounds(named.year or moment(latest).year, named.month, named.day)
    if not named.year and start > latest + 31 * DAY:
        start, end = bounds(moment(latest).year - 1, named.month, named.day)
    return Period(start, end, named.span, yearly=not named.year)


def _ago(count: int, unit: str, now: float) -> tuple[float, float]:
    today = moment(now)
    if unit == "year":
        return bounds(today.year - count, None, None)
    if unit == "month":
        year, month = divmod(today.year * 12 + today.month - 1 - count, 12)
        return bounds(year, month + 1, None)
    start = now // DAY - (count if unit == "day" else today.weekday() + 7 * count)
    return start * DAY, (start + (1 if unit == "day" else 7)) * DAY


def find_period(text: str, now: float, latest: float) -> Period | None:
    """A date with no year is placed at or before `latest`, the newest memory's time."""
    found = _on_the_wall(text, on_the_wall(now), on_the_wall(latest))
    return found and found._replace(start=from_the_wall(found.start), end=from_the_wall(found.end))


def _on_the_wall(text: str, now: float, latest: float) -> Period | None:
    """All times here are as local clocks show them, so that every day has 24 hours."""
    words = set(re.findall(r"[a-z]+|\d{4}", text.lower()))
    if text.isascii() and words.isdisjoint(_CUES) and not any(w[:2] in ("19", "20") for w in words):
        return None
    for form in IN_A_QUESTION:
        if named := next(mentions(text, form), None):
            try:
                return _absolute(named, latest)
            except ValueError:  # 31 February, or a version number
                continue
    counted = rf"\b(\d\d?|{'|'.join(_COUNTS)}) (day|week|month|year)s? ago\b"
    if match := re.search(counted, text, re.IGNORECASE | re.ASCII):
        count = int(match[1]) if match[1].isdigit() else _COUNTS.index(match[1].lower()) + 1
        return Period(*_ago(count, match[2].lower(), now), match.span())
    if match := re.search(rf"\blast ({'|'.join(_WEEKDAYS)})\b", text, re.IGNORECASE | re.ASCII):
        back = (moment(now).weekday() - _WEEKDAYS.index(match[1].lower()) - 1) % 7 + 1
        return Period(*_ago(back, "day", now), match.span())
    for (count, unit), phrases in _RELATIVE.items():
        if match := re.search(rf"(?<![a-z])(?:{phrases})(?![a-z])", text, re.IGNORECASE):
            return Period(*_ago(count, unit, now), match.span())
    return None
