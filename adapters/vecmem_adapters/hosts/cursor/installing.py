"""Cursor: the skill, and entries in its lists of hooks and of MCP servers."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.cursor.hooking import DIALECT
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import (
    Edit,
    Setup,
    Start,
)
from vecmem_adapters.install.settings import (
    Table,
    hook_entries,
    json_edit,
    server_entry,
    together,
)
from vecmem_adapters.machine import launch


def _add_version(root: Table) -> None:
    root.setdefault("version", 1)


def _remove_version(root: Table) -> None:
    if list(root) == ["version"]:
        root.clear()


def _edits(folder: Path, home: Path) -> list[Edit]:
    handler = {"command": wiring.hook_line(home, "cursor"), "timeout": wiring.TIMEOUT_SECONDS}
    hooks = hook_entries("cursor", dict.fromkeys(DIALECT.events, handler))
    server = server_entry(["mcpServers", "vecmem"], launch.command(home, "mcp"))
    return [
        skill.edit(folder / "skills", home),
        json_edit(
            folder / "hooks.json", "hooks", *together(hooks, (_add_version, _remove_version))
        ),
        json_edit(folder / "mcp.json", "MCP server", *server),
    ]


def _starts(home: Path) -> list[Start]:
    return [wiring.hook_process(home, "cursor", DIALECT.events), wiring.server(home)]


SETUP = Setup(_edits, _starts)
