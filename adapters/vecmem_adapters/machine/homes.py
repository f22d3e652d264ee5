"""Each host's own folder, and what its settings say. Cheap to import: the guard uses it."""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


def folder(variable: str, default: str | Path) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or default)).absolute()


def claude() -> Path:
    return folder("CLAUDE_CONFIG_DIR", "~/.claude")


def codex() -> Path:
    return folder("CODEX_HOME", "~/.codex")


def hermes_root(platform: str = sys.platform) -> Path:
    """The folder of Hermes's default profile, or the one that HERMES_HOME names."""
    if platform == "win32":
        return folder("HERMES_HOME", folder("LOCALAPPDATA", "~/AppData/Local") / "hermes")
    return folder("HERMES_HOME", "~/.hermes")


def hermes() -> Path:
    """The folder of the profile that a plain `hermes` starts in: `hermes profile use` moves it."""
    root = hermes_root()
    sticky = peek(root / "active_profile", str.strip)
    if sticky and sticky != "default" and os.path.isdir(root / "profiles" / sticky.lower()):
        return Path(root, "profiles", sticky.lower())
    return root


def opencode() -> Path:
    return folder("XDG_CONFIG_HOME", "~/.config") / "opencode"


def gemini() -> Path:
    return folder("GEMINI_CLI_HOME", "~") / ".gemini"


def copilot() -> Path:
    return folder("COPILOT_HOME", "~/.copilot")


def pi() -> Path:
    return folder("PI_CODING_AGENT_DIR", "~/.pi/agent")


def openclaw() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE") or "default"
    name = ".openclaw" if profile.lower() == "default" else f".openclaw-{profile}"
    return folder("OPENCLAW_STATE_DIR", folder("OPENCLAW_HOME", "~") / name)


def openclaw_settings() -> Path:
    return folder("OPENCLAW_CONFIG_PATH", openclaw() / "openclaw.json")


def cursor() -> Path:
    return Path.home() / ".cursor"


def qwen() -> Path:
    return folder("QWEN_HOME", "~/.qwen")


def cline() -> Path:
    return folder("CLINE_DIR", "~/.cline")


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
