"""Numbers, times and names as people say them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from datetime import datetime

from vecmem.core import clock
from vecmem_cli.screen import Part, Screen

TIER_STYLES = {
    "hot": "red",
    "warm_procedural": "magenta",
    "warm_semantic": "yellow",
    "warm_episodic": "green",
    "cold": "blue",
}
_UNITS = ((365 * clock.DAY, "y"), (30 * clock.DAY, "mo"), (clock.DAY, "d"), (3600, "h"), (60, "m"))


def counted(number: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def age(when: datetime) -> str:
    elapsed = clock.now() - when.timestamp()
    for seconds, unit in _UNITS:
        if abs(elapsed) >= seconds * (2 if seconds > clock.DAY else 1):
            amount = f"{int(abs(elapsed) // seconds)}{unit}"
            return f"{amount} ago" if elapsed > 0 else f"in {amount}"
    return "just now"


def day(when: datetime) -> str:
    return f"{clock.local(when):%Y-%m-%d}"


def minute(when: datetime) -> str:
    """In local time. A bare day has none."""
    return (
        day(when) if clock.is_bare_day(when.timestamp()) else f"{clock.local(when):%Y-%m-%d %H:%M}"
    )


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.1f} {unit}" if unit == "MB" else f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


def place(project: str | None) -> str:
    return "global" if project is None else f"project {project}"


def short_paths(text: str, here: str | os.PathLike[str] | None = None) -> str:
    """With its paths as they would be typed in this folder, which `--source` takes too."""
    folders = (os.fspath(here or os.path.abspath("")), ""), (os.path.expanduser("~"), f"~{os.sep}")
    for folder, short in folders:
        if folder != os.sep:
            text = short.join(re.split(rf"(?<!\S){re.escape(folder + os.sep)}", text))
    return text


def quoted(id: str) -> str:
    """An id as it would be typed in a shell."""
    import shlex

    return shlex.quote(id)


def separated(screen: Screen, facts: Iterable[Part]) -> Iterator[Part]:
    """Facts that follow something else on a line."""
    for fact in facts:
        yield " · " if screen.fancy else " | ", "dim"
        yield fact


def dotted(facts: Iterable[Part]) -> list[Part]:
    return [part for fact in facts for part in ((" · ", "dim"), fact)][1:]
