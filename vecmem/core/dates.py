"""Read a date as people and programs write one, and never guess between two readings."""

from __future__ import annotations

import re
import warnings
from datetime import UTC, date, datetime
from functools import lru_cache

from vecmem.core import clock
from vecmem.core.errors import invalid, quoted

_HINT = "write it as 2026-03-01 or 2026-03-01T14:30:00Z"
_EAST_ASIAN = re.compile(
    r"(\d{4})\s*[年년.]\s*(\d{1,2})\s*[月월.]\s*(\d{1,2})\s*(?:[日일号]|\.(?!\d))?"
)
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CDT": -5}
_ZONES |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}
_FIRST_YEAR, _LAST_YEAR = 1000, 9000


class _AmbiguousError(ValueError):
    pass


def _from_epoch(value: float) -> datetime:
    if not value >= 1e8:  # before 1973: more likely a year or a spreadsheet's day number
        raise ValueError(value)
    for _ in range(3):  # milliseconds, microseconds, nanoseconds
        value = value / 1000 if value >= 1e11 else value
    return clock.moment(value)


@lru_cache(maxsize=1_000)  # every turn of a conversation may carry the same one
def _from_words(written: str) -> datetime:
    from dateutil import parser

    written = _EAST_ASIAN.sub(r"\1-\2-\3 ", written)
    written = re.sub(r"\([^)]*\)", " ", written)
    # The parser reads GMT+9 as POSIX does, nine hours behind; people mean ahead.
    written = re.sub(r"\b(?:GMT|UTC)(?=[+-]\d)", "", written).strip()
    zones = {zone: hours * 3600 for zone, hours in _ZONES.items()}

    def read(default: datetime, dayfirst: bool) -> datetime:
        with warnings.catch_warnings():
            warnings.simplefilter("error")  # an unknown zone is only a warning there
            return parser.parse(written, default=default, dayfirst=dayfirst, tzinfos=zones)

    dotted = re.match(r"\d{1,2}\.\s?\d{1,2}\.", written) is not None  # always day first
    reading = read(datetime(2000, 1, 1), dotted)
    if reading != read(datetime(2004, 3, 2), dotted):
        raise ValueError("a part of the date is missing")
    if re.search(r"(?<![\d/-])\d{1,2}[/-]\d{1,2}[/-]\d", written) and reading != read(
        datetime(2000, 1, 1), True
    ):
        raise _AmbiguousError
    return reading


def _parse(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    if isinstance(value, date):
        return datetime(value.year, value.month, value.day)
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(value)
    written = str(value).strip()
    if len(written) > 80:
        raise ValueError(value)
    numeric = re.fullmatch(r"[-+]?\d+(\.\d+)?(e\+?\d+)?", written)
    if numeric and not re.fullmatch(r"(19|20)\d{6}(\d{6})?", written):
        return _from_epoch(float(written))
    try:
        if not (numeric and len(written) > 8):
            return datetime.fromisoformat(written)
    except ValueError:
        pass
    return _from_words(written)


def parse_time(field: str, value: object) -> datetime:
    """A moment in UTC, from ISO 8601, an epoch number, or a date in words."""
    try:
        parsed = _parse(value)
        if not _FIRST_YEAR <= parsed.year <= _LAST_YEAR:
            raise ValueError(value)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except _AmbiguousError:
        raise invalid(
            f"{field} {quoted(value)} is ambiguous: day or month could come first", _HINT
        ) from None
    except (ValueError, OverflowError, Warning):
        raise invalid(f"{field} is not a date: {quoted(value)}", _HINT) from None


def parse_bound(field: str, value: object, now: float, *, end: bool = False) -> float:
    """One end of a date filter. `7d` is a week ago, and a whole day counts as an end."""
    if isinstance(value, str):
        value = value.strip()
        if ago := re.fullmatch(r"(\d{1,5})\s*([hdw])", value):
            return now - int(ago[1]) * {"h": 1 / 24, "d": 1, "w": 7}[ago[2]] * clock.DAY
        if value.lower() in ("today", "yesterday"):
            value = clock.moment(now - (value.lower() == "yesterday") * clock.DAY).date()
    at = clock.seconds(parse_time(field, value))
    whole_day = at % clock.DAY == 0 and ":" not in str(value)
    return at + clock.DAY - 1e-6 if end and whole_day else at
