"""Grok Build: the skill and the MCP server. It ignores what a hook prints, so none is added."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Host
from vecmem_adapters.install.settings import server_entry, toml_edit
from vecmem_adapters.machine import homes, launch


def _edits(folder: Path, home: Path) -> list[Edit]:
    entry = server_entry(["mcp_servers", "vecmem"], launch.command(home, "mcp"))
    return [
        skill.edit(folder / "skills", home),
        toml_edit(folder / "config.toml", "MCP server", *entry),
    ]


HOST = Host("grok", "Grok Build", lambda: homes.folder("GROK_HOME", "~/.grok"), _edits)
