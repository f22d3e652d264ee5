"""Why hooks failed. A hook cannot tell its host, so it writes here and `vecmem check` reads it."""

from __future__ import annotations

import json
import os
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from vecmem.core import clock
from vecmem.core.errors import VecmemError
from vecmem.core.home import make_folder

LOG, OLDER_LOG = "hooks.log", "hooks.log.1"
MAX_BYTES = 64_000
MAX_CAUSE = 400
RECENT_DAYS = 7


class Failure(NamedTuple):
    """One cause, how often it struck, and when it last did."""

    host: str
    event: str
    cause: str
    times: int
    last_at: datetime


def cause_of(error: BaseException) -> str:
    """An error in words that are safe to log: an unforeseen one might quote the prompt."""
    if isinstance(error, VecmemError):
        return error.code if error.code == "invalid_input" else error.message
    if isinstance(error, OSError | ImportError):
        return f"{type(error).__name__}: {error}"
    trace, place = error.__traceback__, ""
    while trace:
        place = f" at {os.path.basename(trace.tb_frame.f_code.co_filename)}:{trace.tb_lineno}"
        trace = trace.tb_next
    return f"{type(error).__name__}{place}"


def record(home: Path, host: str, event: str, cause: str) -> None:
    """Never raises. `cause` must hold no prompt or memory text: a purge does not reach here."""
    try:
        entry = {
            "at": clock.now(),
            "host": host[:40],
            "event": event[:40],
            "cause": cause[:MAX_CAUSE],
        }
        path = make_folder(home) / LOG
        # One appending write, so that the lines of concurrent hooks do not interleave.
        descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, f"{json.dumps(entry)}\n".encode())
            full = os.fstat(descriptor).st_size > MAX_BYTES
        finally:
            os.close(descriptor)
        if full:
            path.replace(home / OLDER_LOG)
    except (OSError, VecmemError):
        return


def _lines(path: Path) -> list[bytes]:
    try:
        return path.read_bytes().splitlines()
    except OSError:
        return []


def recent(home: Path) -> list[Failure]:
    """The last week's failures, newest first."""
    since = clock.now() - RECENT_DAYS * clock.DAY
    found: dict[tuple[str, str, str], Failure] = {}
    for line in _lines(home / OLDER_LOG) + _lines(home / LOG):
        try:
            entry = json.loads(line)
            key = str(entry["host"]), str(entry["event"]), str(entry["cause"])
            if entry["at"] >= since:
                times = found[key].times + 1 if key in found else 1
                found[key] = Failure(*key, times, clock.moment(entry["at"]))
        except (ValueError, KeyError, TypeError, OverflowError):
            continue  # a line that a full disk cut short
    return sorted(found.values(), key=lambda failure: failure.last_at, reverse=True)
