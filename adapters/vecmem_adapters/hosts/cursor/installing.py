"""Cursor: the skill, and entries in its lists of hooks and of MCP servers."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.cursor.hooking import DIALECT
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup, Start
from vecmem_adapters.install.settings import hook_entries, json_edit


def _edits(folder: Path, home: Path) -> list[Edit]:
    handler = {"command": wiring.hook_line(home, "cursor"), "timeout": wiring.TIMEOUT_SECONDS}
    hooks = hook_entries("cursor", dict.fromkeys(DIALECT.events, handler))
    return [
        skill.edit(folder / "skills", home),
        json_edit(folder / "hooks.json", "hooks", *hooks, version=1, hooks={}),
        wiring.servers_file(folder / "mcp.json", home),
    ]


def _starts(home: Path) -> list[Start]:
    return [wiring.hook_process(home, "cursor", DIALECT.events), wiring.server(home)]


SETUP = Setup(_edits, _starts)
