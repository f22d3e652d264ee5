"""The days, months and years that a question, a note or a title names."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import NamedTuple

from vecmem.core import clock

MONTHS = (
    "january february march april may june july august september october november december".split()
)
MONTH_NAME = f"(?:{'|'.join(f'{name[:3]}(?:{name[3:]})?' for name in MONTHS)}|sept)"
_MONTH = rf"(?P<m>{MONTH_NAME})\b\.?"
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?\b"
_YEAR = r"(?P<y>(?:19|20)\d\d)(?!\d)"
# Three sets of forms, since what passes for a date depends on where it stands. They are compiled
# on first use. A question may leave out the year; its most exact forms come first.
IN_A_QUESTION = (
    rf"(?<![\w.]){_YEAR}[-/.](?P<m>\d\d?)[-/.](?P<d>\d\d?)(?!\d)",
    rf"\b{_DAY} (?:of )?{_MONTH}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH} (?:the )?{_DAY}(?:,? ?{_YEAR})?",
    rf"\b{_MONTH},? (?:of )?{_YEAR}",
    rf"(?:{_YEAR} ?[年년] ?)?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일号])?",
    rf"(?<![\w.]){_YEAR}-(?P<m>\d\d)\b",
    rf"\b(?:in|of|during|last|early|late|mid)[ -]{_MONTH}",
    rf"\b(?:in|of|during|summer|winter|spring|autumn|fall) {_YEAR}",
    rf"{_YEAR} ?[年년]",
)
# Notes are full of versions and addresses, so a date there has a year and no digits around it.
_IN_A_NOTE = tuple(
    rf"(?<![\dA-Za-z])(?<!\d\.){form}(?!\.?\d)"
    for form in (
        rf"{_YEAR}(?P<s>[-/._]|\. )(?P<m>\d\d?)(?P=s)(?P<d>\d\d?)",
        rf"{_YEAR} ?[年년] ?(?P<m>\d\d?) ?[月월](?: ?(?P<d>\d\d?) ?[日일号])?",
        rf"{_MONTH} {_DAY},? {_YEAR}",
        rf"(?:{_DAY}(?:\.? | of |-))?{_MONTH},?[ -]{_YEAR}",
        rf"(?P<d>\d\d?)(?P<s>[-/.])(?P<m>\d\d?)(?P=s){_YEAR}",
        rf"(?P<m>\d\d?)(?P<s>[-/])(?P<d>\d\d?)(?P=s){_YEAR}",
    )
)
IN_A_TITLE = rf"(?<!\d){_YEAR}[-_.](?P<m>\d\d)[-_.](?P<d>\d\d)(?!\d)"
_RUN_TOGETHER = r"(?<![\dA-Za-z#])(?P<y>20\d\d)(?P<m>\d\d)(?P<d>\d\d)(?![\dA-Za-z])"


class Mention(NamedTuple):
    """A day, month or year that a text names, and where. None is a part that it leaves out."""

    year: int | None
    month: int | None
    day: int | None
    span: tuple[int, int]


def mentions(text: str, form: str) -> Iterator[Mention]:
    for found in re.finditer(form, text, re.IGNORECASE | re.ASCII):
        year, month, day = map(found.groupdict().get, "ymd")
        yield Mention(_number(year), _number(month), _number(day), found.span())


def _number(part: str | None) -> int | None:
    if part and part.isalpha():
        return next(n for n, name in enumerate(MONTHS, 1) if name.startswith(part.lower()))
    return int(part) if part else None


def bounds(year: int, month: int | None, day: int | None) -> tuple[float, float]:
    """When a day, month or year starts and ends in UTC. A ValueError if the calendar has no such day."""
    start = datetime(year, month or 1, day or 1, tzinfo=UTC)
    end = start + timedelta(days=1 if day else 31 if month else 366)
    return start.timestamp(), (end if day else end.replace(day=1)).timestamp()


def _last_days(text: str, forms: Iterable[str]) -> Iterator[datetime]:
    for form in forms:
        for found in mentions(text, form):
            if found.year and found.month and found.day != 0:
                with suppress(ValueError):
                    _, end = bounds(found.year, found.month, found.day)
                    yield clock.moment(end - clock.DAY)


def dates_in(line: str) -> Iterator[date]:
    """Both readings of 03/04/2026, and a bare month's last day, so that doubt never ages a note."""
    if "20" in line:
        prose = re.sub(r"://\S+", " ", line.replace("\xa0", " "))
        yield from (day.date() for day in _last_days(prose, _IN_A_NOTE) if day.year >= 2000)


def date_in_title(title: str) -> datetime | None:
    """The day in a file's name or a heading, such as 2026-03-01-standup.md."""
    return next(_last_days(title, [IN_A_TITLE]), None)


def day_named(title: str) -> datetime | None:
    """The day that a heading or a file's name is of, in any form that has one meaning.

    One that is still to come is a deadline, unless the title starts with it.
    """
    if opening := date_in_title(title[:16]):
        return opening
    title, days = title[:300], set[tuple[int, datetime]]()
    if not re.search(r"(?:19|20)\d\d", title):
        return None
    for form in (*_IN_A_NOTE, _RUN_TOGETHER):
        for found in mentions(title, form):
            if found.year and found.month and found.day:
                with suppress(ValueError):
                    days.add(
                        (found.span[0], datetime(found.year, found.month, found.day, tzinfo=UTC))
                    )
    first = {day for start, day in days if start == min(days)[0]}
    return next(
        (day for day in first if len(first) == 1 and clock.days_until(day.date()) <= 1), None
    )
