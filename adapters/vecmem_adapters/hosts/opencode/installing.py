"""OpenCode. Its plugin registers the MCP server, so a commented opencode.jsonc is not touched."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, STOP, TOOL
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup


def _edits(folder: Path, home: Path) -> list[Edit]:
    return [
        skill.edit(folder / "skills", home),
        wiring.javascript(folder / "plugins/vecmem.js", "hooks and MCP server", "opencode", home),
    ]


SETUP = Setup(_edits, lambda home: [wiring.server(home, [PROMPT, TOOL, DONE, FAILED, STOP])])
