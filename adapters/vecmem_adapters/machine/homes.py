"""Each host's own folder, and what its settings say. Cheap to import: the guard uses it."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any


def folder(variable: str, default: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def claude() -> Path:
    return folder("CLAUDE_CONFIG_DIR", "~/.claude")


def codex() -> Path:
    return folder("CODEX_HOME", "~/.codex")


def hermes() -> Path:
    return folder("HERMES_HOME", "~/.hermes")


def opencode() -> Path:
    return folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def openclaw() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE") or "default"
    name = ".openclaw" if profile == "default" else f".openclaw-{profile}"
    return folder("OPENCLAW_STATE_DIR", f"~/{name}")


def peek(path: Path, parse: Callable[[str], Any]) -> Any:
    """A file's settings, to go by and not to change: one that cannot be read has none."""
    try:
        return parse(path.read_text("utf-8-sig"))
    except (OSError, ValueError):
        return None


def configured_folder(file: Path, *keys: str) -> Path | None:
    """The absolute folder that a JSON file names under these keys."""
    value = peek(file, json.loads)
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    named = Path(os.path.expanduser(value)) if isinstance(value, str) else None
    return named if named and named.is_absolute() else None
