"""pi. It loads an extension that lies in its folder, so no setting is touched."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup


def _edits(folder: Path, home: Path) -> list[Edit]:
    return [
        skill.edit(folder / "skills", home),
        wiring.javascript(folder / "extensions/vecmem.js", "hooks and MCP server", "pi", home),
    ]


SETUP = Setup(_edits, wiring.plugin_starts)
