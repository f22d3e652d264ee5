"""OpenCode. Its plugin registers the MCP server, so a commented opencode.jsonc is not touched."""

from __future__ import annotations

import json
from pathlib import Path

from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Host, own_file
from vecmem_adapters.machine import homes, launch

_SETTINGS = 'const VECMEM = { program: ["vecmem"], options: [] };'


def _edits(folder: Path, home: Path) -> list[Edit]:
    settings = {"program": launch.executable(), "options": ["--home", str(home)]}
    source = Path(__file__).with_name("plugin.js").read_text("utf-8")
    plugin = source.replace(_SETTINGS, f"const VECMEM = {json.dumps(settings)};")
    return [
        skill.edit(folder / "skills", home),
        own_file(folder / "plugins/vecmem.js", "injection, guard and MCP server", plugin),
    ]


HOST = Host(
    "opencode",
    "OpenCode",
    homes.opencode,
    _edits,
)
