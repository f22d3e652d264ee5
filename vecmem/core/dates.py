"""The date in a field, as people and programs write it."""

from __future__ import annotations

import re
import warnings
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache

from vecmem.core import clock
from vecmem.core.errors import invalid, quoted

_HINT = "write it as 2026-03-01 or 2026-03-01T14:30:00Z"
_EAST_ASIAN = r"(\d{4})\s*[年년.]\s*(\d{1,2})\s*[月월.]\s*(\d{1,2})\s*(?:[日일号]|\.(?!\d))?"
_EITHER_ORDER = r"(\d{1,2})([/-])(\d{1,2})\2(\d{4}|\d\d)(?!\d)(.*)"
_SHORT_YEAR = r"(\d\d)([./-]) ?(\d\d?)\2 ?(\d\d?)(?![\d:])\.?(.*)"
_HALF_DAY = r"(?:(오전|午前|上午|早上|凌晨)|오후|午後|下午|晚上)\s*(\d\d?)((?::\d\d){0,2})"
_CLOCK_IN_WORDS = r"(\d\d?)\s*[시時时点](?:\s*(\d\d?)\s*[분分])?(?:\s*(\d\d?)\s*[초秒])?"
_DOTTED_CLOCK = r"(?<=[./]\d{4} )\d\d?(?:\.\d\d){1,2}$"  # as in Finnish and Danish
_WEEKDAY = r"[월화수목금토일]요일|[月火水木金土日]曜日?|(?:星期|周)[一二三四五六日天]"
_ZONE_IN_BRACKETS = (
    r"[(\[]\s*((?:GMT|UTC)? ?[+-]\d[\d:]*|(?-i:[A-Z]{3,5})|[A-Z]{4,}/[\w/+-]+|[a-z ]+ time)\s*[)\]]"
)
_ZONES = {"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7, "CDT": -5}
_ZONES |= {"CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9}


class _AmbiguousError(ValueError):
    """Its text says what could come first."""


def _from_epoch(value: float) -> datetime:
    if not value >= 1e8:  # before 1973: more likely a year or a spreadsheet's day number
        raise ValueError(value)
    for _ in range(3):  # milliseconds, microseconds, nanoseconds
        value = value / 1000 if value >= 1e11 else value
    return clock.moment(value)


def _in_english(written: str) -> str:
    """The dates and times that spreadsheets write in Korean, Japanese and Chinese."""

    def on_the_clock(found: re.Match[str]) -> str:
        return ":".join(f"{int(part or 0):02}" for part in found.groups())

    def half_day(found: re.Match[str]) -> str:
        return f" {found[2]}{found[3]} {'AM' if found[1] else 'PM'} "

    written = re.sub(_WEEKDAY, " ", re.sub(_EAST_ASIAN, r"\1-\2-\3 ", written))
    return re.sub(_HALF_DAY, half_day, re.sub(_CLOCK_IN_WORDS, on_the_clock, written))


def _without_brackets(written: str) -> tuple[str, str]:
    """The rest, and the zone in brackets. They may also hold a weekday, or repeat the offset."""
    zones = re.findall(_ZONE_IN_BRACKETS, written, re.IGNORECASE)
    zone = next((z for z in zones if z not in "MON TUE WED THU FRI SAT SUN".split()), "")
    rest = re.sub(r"\([^)]*\)|\[[^]]*\]", " ", written).strip()
    needs_zone = ":" in rest and not re.search(r":\d.*(?:[+-]\d\d?:?(?:\d\d)?|Z)$", rest)
    return rest, zone if needs_zone else ""


def _short_year_readings(written: str) -> tuple[date | None, date | None]:
    """The day that 26.03.05 is with its year first, and with its year last."""

    def day(year: int, month: int, day: int) -> date | None:
        with suppress(ValueError):
            return date(year + (2000 if year < 70 else 1900), month, day)
        return None

    if not (found := re.fullmatch(_SHORT_YEAR, written)):
        return None, None
    first, middle, last = map(int, found.group(1, 3, 4))
    year_last = day(last, middle, first) or (day(last, first, middle) if found[2] != "." else None)
    return day(first, middle, last), year_last if len(found[4]) == 2 else None


def _may_be_year_first(written: str) -> bool:
    """The year is taken to be last where that gives the later day, and one that has come."""
    year_first, year_last = _short_year_readings(written)
    if year_first is None or year_first == year_last or clock.days_until(year_first) > 365:
        return False
    return year_last is None or clock.days_until(year_last) > 1 or year_first > year_last


@lru_cache(maxsize=1_000)  # every turn of a conversation may carry the same one
def _from_words(written: str) -> datetime:
    from dateutil import parser

    written = re.sub(_DOTTED_CLOCK, lambda found: found[0].replace(".", ":"), written)
    written, zone = _without_brackets(_in_english(written))
    if "/" in zone:
        from zoneinfo import ZoneInfo

        return _from_words(written).replace(tzinfo=ZoneInfo(zone))
    written = f"{written} {zone}"
    # The parser reads GMT+9 as POSIX does, nine hours behind; people mean ahead.
    written = re.sub(r"\b(?:GMT|UTC) ?(?=[+-]\d)", "", written).strip()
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
        raise _AmbiguousError("day or month")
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
    if _may_be_year_first(written):
        raise _AmbiguousError("the year or the day")
    return _from_words(written)


def parse_time(field: str, value: object) -> datetime:
    """A moment in UTC, from ISO 8601, an epoch number, or words. It never guesses the order."""
    try:
        parsed = _parse(value)
        if not clock.FIRST_YEAR <= parsed.year <= clock.LAST_YEAR:
            raise ValueError(value)
        return parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
    except _AmbiguousError as either:
        raise invalid(
            f"{field} {quoted(value)} is ambiguous: {either} could come first", _HINT
        ) from None
    except (ValueError, OverflowError, KeyError, OSError, Warning):  # KeyError: no such zone
        raise invalid(f"{field} is not a date: {quoted(value)}", _HINT) from None


def parse_bound(field: str, value: object, now: float, *, end: bool = False) -> float:
    """One end of a date filter. `7d` is a week ago, and a whole day counts as an end.

    A day, or a time that is typed with no zone, is local.
    """
    if isinstance(value, str):
        value = value.strip()
        if ago := re.fullmatch(r"(\d{1,5})\s*([hdw])", value):
            return now - int(ago[1]) * {"h": 1 / 24, "d": 1, "w": 7}[ago[2]] * clock.DAY
        if value.lower() in ("today", "yesterday"):
            value = clock.today(now) - timedelta(days=0 if value.lower() == "today" else 1)
    at = clock.seconds(parse_time(field, value))
    if isinstance(value, datetime) or _parse(value).tzinfo:
        return at
    if end and at % clock.DAY == 0 and ":" not in str(value):
        return clock.from_the_wall(at + clock.DAY) - 1e-6
    return clock.from_the_wall(at)


def _with_full_years(column: list[str]) -> list[str]:
    """Dates such as 26.03.05, where one that is impossible in some order settles it for all."""
    short = {written: _short_year_readings(written) for written in column}
    short = {written: days for written, days in short.items() if any(days)}
    if not (doubtful := next(filter(_may_be_year_first, short), None)):
        return column
    is_first = all(first and clock.days_until(first) <= 365 for first, _ in short.values())
    is_last = all(last and clock.days_until(last) <= 365 for _, last in short.values())
    if is_first == is_last:
        message = f"the date {quoted(doubtful)} is ambiguous: the year or the day could come first"
        raise invalid(message, _HINT)

    def in_full(written: str) -> str:
        found, (first, last) = re.fullmatch(_SHORT_YEAR, written), short.get(written, (None, None))
        if found and is_first and first:
            return f"{first}{found[5]}"
        return found.expand(rf"\1\2\3\g<2>{last.year}\5") if found and last else written

    return list(map(in_full, column))


def in_one_order(column: list[str]) -> list[str]:
    """Dates such as 03/04/2026 made unambiguous, if others in their column agree on the order."""
    column = _with_full_years(column)
    found = [re.fullmatch(_EITHER_ORDER, written, re.DOTALL) for written in column]
    day_first = {int(m[1]) > 12 for m in found if m and (int(m[1]) > 12) != (int(m[3]) > 12)}
    if len(day_first) != 1:
        return column
    dotted = r"\1.\3.\4\5" if day_first.pop() else r"\3.\1.\4\5"  # with dots, the day is first
    return [m.expand(dotted) if m else written for m, written in zip(found, column, strict=True)]
