"""OpenClaw: the skill and the MCP server."""

from __future__ import annotations

import json
from pathlib import Path

from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Host
from vecmem_adapters.install.settings import json_edit, server_entry
from vecmem_adapters.machine import homes, launch


def _edits(folder: Path, home: Path) -> list[Edit]:
    command = launch.command(home, "mcp")
    server = json.dumps({"command": command[0], "args": command[1:]})
    return [
        skill.edit(Path("~/.agents/skills").expanduser(), home),
        json_edit(
            folder / "openclaw.json",
            "MCP server",
            *server_entry(["mcp", "servers", "vecmem"], command),
            otherwise=f"set mcp.servers.vecmem to {server} by hand",
        ),
    ]


HOST = Host("openclaw", "OpenClaw", homes.openclaw, _edits)
