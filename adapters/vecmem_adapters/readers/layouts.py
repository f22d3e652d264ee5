"""Where each host keeps its memory, and which parts of its folder are worth reading."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from vecmem_adapters.machine import homes

MARKDOWN = (".md", ".markdown", ".mdx", ".mdc")
TEXT = (".txt", ".text", ".rst", ".org", ".adoc")
_OPENCLAW_PARTS = ("MEMORY.md", "USER.md", "DREAMS.md", "memory", "sessions")
_CODEX_PARTS = ("sessions", "archived_sessions", "memories")


def _has(folder: Path, *names: str) -> bool:
    return any(os.path.exists(folder / name) for name in names)


def editor_data(name: str, platform: str = sys.platform) -> Path:
    """Where VS Code, or an editor made from it, keeps its users' data."""
    if platform == "darwin":
        return Path.home() / "Library/Application Support" / name
    if platform == "win32":
        return homes.folder("APPDATA", "~/AppData/Roaming") / name
    return homes.folder("XDG_CONFIG_HOME", "~/.config") / name


def openclaw_homes() -> list[Path]:
    """The state folder in use, and then those of the other profiles."""
    if os.environ.get("OPENCLAW_STATE_DIR"):
        return [homes.openclaw()]
    user = homes.folder("OPENCLAW_HOME", "~")
    others = sorted(filter(os.path.isdir, user.glob(".openclaw-*")))
    return list(dict.fromkeys((homes.openclaw(), user / ".openclaw", *others)))


@lru_cache(maxsize=8)  # it is asked for at each folder of a walk, and the parser is slow
def _json5(text: str) -> Any:
    import json5

    return json5.loads(text)


def _openclaw_settings() -> dict[Path, Any]:
    paths = (homes.openclaw_settings(), *(home / "openclaw.json" for home in openclaw_homes()[1:]))
    return {path: homes.peek(path, _json5) for path in paths if os.path.isfile(path)}


def unreadable_openclaw_settings() -> list[Path]:
    return [path for path, settings in _openclaw_settings().items() if settings is None]


def _workspaces_in(agents: Any) -> Iterator[str]:
    """Under `defaults`, and under each agent of `list` or `entries`."""
    if isinstance(agents, dict) and isinstance(agents.get("workspace"), str):
        yield agents["workspace"]
    elif isinstance(agents, dict | list):
        for each in agents.values() if isinstance(agents, dict) else agents:
            yield from _workspaces_in(each)


def openclaw_workspaces() -> list[Path]:
    """Those of every profile and agent."""
    user = str(homes.folder("OPENCLAW_HOME", "~"))
    named = [os.environ.get("OPENCLAW_WORKSPACE_DIR", "")]
    for settings in _openclaw_settings().values():
        named += _workspaces_in(settings.get("agents") if isinstance(settings, dict) else None)
    found = [Path(user + name[1:] if name.startswith("~") else name) for name in named]
    for home in openclaw_homes():
        found += (home / "workspace", *sorted(home.glob("workspace-*/")))
    return [folder for folder in dict.fromkeys(found) if folder.is_absolute()]


def is_openclaw_workspace(folder: Path) -> bool:
    return (
        (folder.name.startswith("workspace") and folder.parent.name.startswith(".openclaw"))
        or _has(folder, "memory/longterm")
        or (_has(folder, "SOUL.md", "IDENTITY.md") and _has(folder, "memory", "MEMORY.md"))
    )


def openclaw_workspace_of(path: Path) -> Path | None:
    """A configured workspace may be any folder, so only its memory files count there."""
    for folder in path.parents[:4]:
        is_memory = path.relative_to(folder).parts[0] in _OPENCLAW_PARTS
        if is_openclaw_workspace(folder) or (is_memory and folder in openclaw_workspaces()):
            return folder
    return None


def in_openclaw_workspace(path: Path) -> bool:
    return openclaw_workspace_of(path) is not None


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
    if _has(folder, "user.json", "users.json", "chat.html") and any(
        folder.glob("conversations*.json")
    ):
        chats = (path.name for path in folder.glob("conversations*.json"))
        # The rest is attachments.
        return "the export", (*chats, "memories.json", "projects.json", "projects")
    if _has(folder, "db.sqlite") and _has(folder, "archive"):  # that holds forgotten memories too
        return "ForgetForge", ("db.sqlite",)
    if is_openclaw_workspace(folder) or folder in openclaw_workspaces():
        return "OpenClaw", _OPENCLAW_PARTS
    return _history_parts(folder)


def _history_parts(folder: Path) -> tuple[str, tuple[str, ...]] | None:
    """The hosts whose folders hold conversations, among tool output, plans and credentials."""
    if folder == homes.gemini():
        return "Gemini CLI", ("tmp", "GEMINI.md")
    if _has(folder, ".project_root") or (_has(folder, "logs.json") and _has(folder, "chats")):
        return "Gemini CLI", ("chats", "logs.json", "memory")
    if folder == homes.copilot():
        return "Copilot CLI", ("session-state", "copilot-instructions.md")
    if folder.parent.name == "session-state" and _has(folder, "events.jsonl"):
        return "Copilot CLI", ("events.jsonl",)
    if folder == homes.pi():
        return "pi", ("sessions", "AGENTS.md")
    if folder == homes.qwen():
        return "Qwen Code", ("projects", "QWEN.md")
    if folder == homes.cursor():
        return "Cursor", ("projects", "rules")
    if _has(folder, "agent-transcripts"):
        return "Cursor", ("agent-transcripts",)
    if _has(folder, "ui_messages.json"):
        return "Cline", ("ui_messages.json",)
    if _has(folder, "opencode.db") or (folder.name == "opencode" and _has(folder, "storage")):
        return "OpenCode", ("opencode.db", "storage")
    if _has(folder, "openclaw-agent.sqlite"):
        return "OpenClaw", ("openclaw-agent.sqlite",)
    if _has(folder, "openclaw.json") and folder.name.startswith(".openclaw"):
        return "OpenClaw", ("agents", *(path.name for path in folder.glob("workspace*")))
    return None
