"""Time. The store keeps seconds since the epoch; callers see datetimes in UTC."""

from __future__ import annotations

import os
import time
from datetime import UTC, datetime, timedelta
from typing import overload

from vecmem.core.errors import invalid, quoted

DAY = 86_400.0
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def now() -> float:
    """The time, or VECMEM_NOW where that is set."""
    fixed = os.environ.get("VECMEM_NOW")
    if not fixed:
        return round(time.time(), 6)
    try:
        return seconds(datetime.fromisoformat(fixed))
    except ValueError:
        raise invalid(
            f"VECMEM_NOW is not an ISO 8601 time: {quoted(fixed)}", "try 2026-03-01T12:00:00Z"
        ) from None


def seconds(when: datetime) -> float:
    """A time with no zone is taken as UTC, so that a file reads the same on every machine."""
    return (when if when.tzinfo else when.replace(tzinfo=UTC)).timestamp()


@overload
def moment(at: float) -> datetime: ...
@overload
def moment(at: float | None) -> datetime | None: ...
def moment(at: float | None) -> datetime | None:
    return None if at is None else _EPOCH + timedelta(seconds=at)
