"""Time. The store keeps seconds since the epoch; callers see datetimes in UTC.

Days that people type or read are local. A time of exactly midnight in UTC is a bare day, as a file's
`2026-03-01` is stored, and is that day in every zone.
"""

from __future__ import annotations

import os
import time
from datetime import UTC, date, datetime, timedelta
from typing import overload

from vecmem.core.errors import invalid, quoted

DAY = 86_400.0
FIRST_YEAR, LAST_YEAR = 1000, 9000  # these leave room to reckon in both directions
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EARLIEST = datetime(1, 1, 2, tzinfo=UTC).timestamp()
_LATEST = datetime(9999, 12, 30, tzinfo=UTC).timestamp()
_DRIFT = 60.0  # seconds by which another writer may be ahead, with nothing wrong


def now() -> float:
    """The time, or VECMEM_NOW where that is set."""
    fixed = os.environ.get("VECMEM_NOW")
    try:
        at = seconds(datetime.fromisoformat(fixed)) if fixed else round(time.time(), 6)
    except ValueError:
        raise invalid(
            f"VECMEM_NOW is not an ISO 8601 time: {quoted(fixed)}", "try 2026-03-01T12:00:00Z"
        ) from None
    if not FIRST_YEAR <= (year := moment(at).year) <= LAST_YEAR:
        raise invalid(
            f"{'VECMEM_NOW' if fixed else 'the clock'} says that it is the year {year}",
            f"set it right: vecmem works from {FIRST_YEAR} to {LAST_YEAR}",
        )
    return at


def microseconds() -> int:
    return round(now() * 1e6)


def is_ahead(at: float, now: float) -> bool:
    """Whether a time that the store took from the clock shows that it has been set back since."""
    return at > now + _DRIFT


def seconds(when: datetime) -> float:
    """A time with no zone is taken as UTC, so that a file reads the same on every machine."""
    return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()


@overload
def moment(at: float) -> datetime: ...
@overload
def moment(at: float | None) -> datetime | None: ...
def moment(at: float | None) -> datetime | None:
    """A time beyond the calendar, such as a broken file's, becomes the calendar's end."""
    return None if at is None else _EPOCH + timedelta(seconds=min(max(at, _EARLIEST), _LATEST))


def _offset(at: float) -> float:
    """Seconds by which the local zone is then ahead of UTC."""
    try:
        return time.localtime(at).tm_gmtoff
    except (OSError, OverflowError, ValueError):  # Windows knows no time before 1970
        return -time.timezone


def on_the_wall(at: float) -> float:
    """What local clocks say at that time, written as if it were UTC."""
    return at + _offset(at)


def from_the_wall(reading: float) -> float:
    """The inverse of `on_the_wall`. An hour that summer time skips counts as the next."""
    guess = reading - _offset(reading)
    first = reading - _offset(guess)
    return first if on_the_wall(first) == reading else max(first, reading - _offset(first))


def is_bare_day(at: float) -> bool:
    return at % DAY == 0


def local(when: datetime) -> datetime:
    """With no zone, for showing."""
    at = when.timestamp()
    return moment(at if is_bare_day(at) else on_the_wall(at)).replace(tzinfo=None)


def today(now: float) -> date:
    return moment(on_the_wall(now)).date()


def days_until(day: date) -> int:
    return (day - today(now())).days
