"""Gemini CLI. It loads an extension that lies in its folder, so no setting is touched."""

from __future__ import annotations

from pathlib import Path

from vecmem import __version__
from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.contract import DONE
from vecmem_adapters.hosts.gemini.hooking import DIALECT
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup, Start, own_json
from vecmem_adapters.install.settings import look_up, parse_json
from vecmem_adapters.machine import homes, launch

_ACTION_TOOLS = "^(read_file|write_file|replace|run_shell_command)$"


def _edits(folder: Path, home: Path) -> list[Edit]:
    extension = folder / "extensions/vecmem"
    program, *arguments = launch.command(home, "mcp")
    manifest = {
        "name": "vecmem",
        "version": __version__,
        "description": wiring.DESCRIPTION,
        "mcpServers": {"vecmem": {"command": program, "args": arguments}},
    }
    handler = {
        "name": "vecmem",
        "type": "command",
        "command": wiring.hook_line(home, "gemini"),
        "timeout": wiring.TIMEOUT_SECONDS * 1000,
    }
    hooks = {
        name: [({"matcher": _ACTION_TOOLS} if event == DONE else {}) | {"hooks": [handler]}]
        for name, event in DIALECT.events.items()
    }
    return [
        skill.edit(extension / "skills", home),
        own_json(extension / "hooks/hooks.json", "hooks", {"hooks": hooks}),
        own_json(extension / "gemini-extension.json", "extension and MCP server", manifest),
    ]


def _starts(home: Path) -> list[Start]:
    # It keeps from an MCP server whatever is named like a secret. The event shows what that costs.
    server = wiring.server(home, ["BeforeAgent"])._replace(passed_on=wiring.PLACES)
    return [wiring.hook_process(home, "gemini", DIALECT.events), server]


def _advice(folder: Path, home: Path) -> list[str]:
    path, notes = folder / "settings.json", []
    if look_up(homes.peek(path, parse_json), ["hooksConfig", "enabled"]) is False:
        notes.append(f"hooksConfig.enabled is false in {path}, so nothing is injected or captured")
    enablement = homes.peek(folder / "extensions/extension-enablement.json", parse_json)
    overrides = look_up(enablement, ["vecmem", "overrides"])
    if isinstance(overrides, list) and f"!{Path.home().as_posix()}/*" in overrides:
        notes.append("the extension is turned off; `gemini extensions enable vecmem` turns it on")
    return notes


SETUP = Setup(_edits, _starts, _advice)
