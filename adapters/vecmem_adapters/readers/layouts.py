"""Where each host keeps its memory, and which parts of its folder are worth reading."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
_OPENCLAW_PARTS = ("MEMORY.md", "USER.md", "DREAMS.md", "memory", "sessions")
_CODEX_PARTS = ("sessions", "archived_sessions", "memories")


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def _home(variable: str, usual: str) -> Path:
    return Path(os.path.expanduser(os.environ.get(variable) or f"~/{usual}")).absolute()


def claude_home() -> Path:
    return _home("CLAUDE_CONFIG_DIR", ".claude")


def codex_home() -> Path:
    return _home("CODEX_HOME", ".codex")


def hermes_home() -> Path:
    return _home("HERMES_HOME", ".hermes")


def forgetforge_home() -> Path:
    return _home("FORGETFORGE_HOME", ".forgetforge")


def openclaw_home() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    usual = f".openclaw-{profile}"
    return _home("OPENCLAW_STATE_DIR", usual if _has(Path.home(), usual) else ".openclaw")


def _configured_folder(file: Path, *keys: str) -> Path | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        value = json.loads(file.read_bytes())
        for key in keys:
            value = value[key]
        folder = Path(os.path.expanduser(value))
        return folder if folder.is_absolute() else None
    return None


def claude_memory_override() -> Path | None:
    return _configured_folder(claude_home() / "settings.json", "autoMemoryDirectory")


def openclaw_workspace() -> Path:
    if os.environ.get("OPENCLAW_WORKSPACE_DIR"):
        return _home("OPENCLAW_WORKSPACE_DIR", "")
    home = openclaw_home()
    by_profile = home / f"workspace-{os.environ.get('OPENCLAW_PROFILE', '')}"
    configured = _configured_folder(home / "openclaw.json", "agents", "defaults", "workspace")
    return configured or (by_profile if _has(by_profile, ".") else home / "workspace")


def is_openclaw_workspace(folder: Path) -> bool:
    return (
        (folder.name.startswith("workspace") and folder.parent.name.startswith(".openclaw"))
        or _has(folder, "memory/longterm")
        or (_has(folder, "SOUL.md", "IDENTITY.md") and _has(folder, "memory", "MEMORY.md"))
    )


def in_openclaw_workspace(path: Path) -> bool:
    return any(map(is_openclaw_workspace, path.parents[:4]))


def is_hermes_notes(path: Path) -> bool:
    return path.name in ("MEMORY.md", "USER.md") and path.parent.name == "memories"


def parts_of(folder: Path) -> tuple[str, tuple[str, ...]] | None:
    """A host's name and the entries that hold its memory. The rest is settings and credentials."""
    if folder.name == ".claude" or folder == claude_home():
        return "Claude Code", ("projects", "memory", "agent-memory")
    if folder.name == ".codex" or folder == codex_home():
        return "Codex", _CODEX_PARTS
    if folder.name == ".hermes" or folder == hermes_home():
        return "Hermes", ("memories", "state.db")
    if folder.name == "memories" and _has(folder, "MEMORY.md.lock", "USER.md.lock"):
        return "Hermes", ("MEMORY.md", "USER.md")
    if folder.name == "memories" and folder.parent.name == ".hermes":
        return "Hermes", ("MEMORY.md", "USER.md")
    if _has(folder, "db.sqlite") and _has(folder, "archive"):  # that holds forgotten memories too
        return "ForgetForge", ("db.sqlite",)
    if is_openclaw_workspace(folder) or folder == openclaw_workspace():
        return "OpenClaw", _OPENCLAW_PARTS
    return None
