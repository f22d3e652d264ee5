"""Grok Build: the skill and the MCP server. It ignores what a hook prints, so none is added."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup
from vecmem_adapters.install.settings import server_entry, toml_edit
from vecmem_adapters.machine import launch


def _edits(folder: Path, home: Path) -> list[Edit]:
    entry = server_entry(["mcp_servers", "vecmem"], launch.command(home, "mcp"))
    return [
        skill.edit(folder / "skills", home),
        toml_edit(folder / "config.toml", "MCP server", *entry),
    ]


SETUP = Setup(_edits, lambda home: [wiring.server(home)])
