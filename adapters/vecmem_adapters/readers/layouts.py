"""Where each host keeps its memory, and which parts of its folder are worth reading."""

from __future__ import annotations

import os
from pathlib import Path

from vecmem_adapters.machine import homes

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
TEXT = (".txt", ".text", ".rst", ".org", ".adoc")
_OPENCLAW_PARTS = ("MEMORY.md", "USER.md", "DREAMS.md", "memory", "sessions")
_CODEX_PARTS = ("sessions", "archived_sessions", "memories")


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def openclaw_home() -> Path:
    """A profile may have only a workspace of its own, inside the usual folder."""
    own = homes.openclaw()
    return own if _has(own, ".") else homes.folder("OPENCLAW_STATE_DIR", "~/.openclaw")


def openclaw_workspace() -> Path:
    if os.environ.get("OPENCLAW_WORKSPACE_DIR"):
        return homes.folder("OPENCLAW_WORKSPACE_DIR", "")
    home = openclaw_home()
    by_profile = home / f"workspace-{os.environ.get('OPENCLAW_PROFILE', '')}"
    configured = homes.configured_folder(home / "openclaw.json", "agents", "defaults", "workspace")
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


def holds_only_conversations(folder: Path) -> bool:
    """Hosts add such folders every day, and no note is ever among them."""
    if folder.parent.parent == homes.claude() / "projects":
        return folder.name != "memory" and folder.is_dir()
    is_codexs = folder.parent == homes.codex()
    is_openclaws = folder.parent.parent.name == "agents"
    return folder.name in ("sessions", "archived_sessions") and (is_codexs or is_openclaws)


def parts_of(folder: Path) -> tuple[str, tuple[str, ...]] | None:
    """A host's name and the entries that hold its memory. The rest is settings and credentials."""
    if folder.name == ".claude" or folder == homes.claude():
        return "Claude Code", ("projects", "memory", "agent-memory")
    if folder.name == ".codex" or folder == homes.codex():
        return "Codex", _CODEX_PARTS
    if folder.name == ".hermes" or folder == homes.hermes():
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
