"""Where hosts keep their configuration, and what is in it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any


def folder(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def peek(path: Path, parse: Callable[[str], Any]) -> Any:
    """A file's settings, for advice only: one that cannot be read has none."""
    try:
        return parse(path.read_text("utf-8-sig"))
    except (OSError, ValueError):
        return None
