"""What the lint reports."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple


class Flaw(StrEnum):
    """What can be wrong in a memory folder. The most pressing comes first."""

    OVERSIZED_INDEX = "oversized_index"
    UNREADABLE = "unreadable"
    BROKEN_LINK = "broken_link"
    CONTRADICTION = "contradiction"
    REPEAT = "repeat"
    LONG_ENTRY = "long_entry"
    STALE = "stale"


class Finding(NamedTuple):
    file: str  # the path within the folder
    line: int
    kind: Flaw
    message: str
    suggestion: str


class Linted(NamedTuple):
    folder: Path
    files: int
    findings: list[Finding]
    notices: list[str]
