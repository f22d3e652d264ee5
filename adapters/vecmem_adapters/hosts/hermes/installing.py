"""The directory plugin, which works whichever environment Hermes runs in."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from pathlib import Path

from vecmem import __version__
from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.hermes import enabling
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import MARK, Edit, Setup, Unusable, own_file, own_json
from vecmem_adapters.machine import homes, launch

_MANIFEST = f"""\
# {MARK}.
name: vecmem
version: "{__version__}"
description: {wiring.DESCRIPTION}
kind: standalone
provides_hooks: [pre_llm_call, post_llm_call, transform_tool_result]
"""


def _edits(folder: Path, home: Path) -> list[Edit]:
    plugin = folder / "plugins/vecmem"
    source = Path(__file__).with_name("plugin.py").read_text("utf-8")
    enable, disable = partial(enabling.switch, on=True), partial(enabling.switch, on=False)
    return [
        skill.edit(plugin / "skills", home),
        own_json(plugin / "vecmem.json", "how to start", {"command": launch.command(home, "mcp")}),
        own_file(plugin / "__init__.py", "tools and hooks", source),
        own_file(plugin / "plugin.yaml", "plugin", _MANIFEST),
        Edit(folder / "config.yaml", "plugin on", enable, disable),
    ]


def _advice(folder: Path, home: Path) -> list[str]:
    with suppress(Unusable, TypeError):
        settings, _ = enabling.load(homes.peek(folder / "config.yaml", str) or "")
        if enabling.NAME in settings["plugins"].get("disabled", ()):
            return ["the plugin is turned off; `hermes plugins enable vecmem` turns it on"]
    return []


def _profiles() -> list[Path]:
    root = homes.hermes_root()
    return [root, *sorted(root.glob("profiles/*/"))]


SETUP = Setup(_edits, wiring.plugin_starts, _advice, profiles=_profiles)
