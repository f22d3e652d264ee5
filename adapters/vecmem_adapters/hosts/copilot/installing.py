"""GitHub Copilot CLI: a hooks file of vecmem's own, the skill, and the MCP server."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.contract import DONE, PROMPT, START, STOP
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup, Start, own_json
from vecmem_adapters.machine import launch

# Not FAILED: a command that fails comes as DONE, and that event's note is lost on a resume.
_EVENTS = START, PROMPT, DONE, STOP
# By Copilot's names and by Claude Code's, since it matches some events by each.
_ACTION_TOOLS = "bash|powershell|view|create|edit|apply_patch|Bash|Read|Write|Edit"


def _edits(folder: Path, home: Path) -> list[Edit]:
    program, *arguments = launch.command(home, "hook", "copilot")
    handler: dict[str, Any] = {"type": "command", "exec": program, "args": arguments}
    handler["timeoutSec"] = wiring.TIMEOUT_SECONDS
    handlers = {event: [handler] for event in _EVENTS}
    hooks = {"version": 1, "hooks": handlers | {DONE: [handler | {"matcher": _ACTION_TOOLS}]}}
    return [
        skill.edit(folder / "skills", home),
        own_json(folder / "hooks/vecmem.json", "hooks", hooks),
        wiring.servers_file(folder / "mcp-config.json", home, type="local", tools=["*"]),
    ]


def _starts(home: Path) -> list[Start]:
    return [wiring.hook_process(home, "copilot", _EVENTS, shell=False), wiring.server(home)]


def _advice(folder: Path, home: Path) -> list[str]:
    return wiring.hooks_turned_off(folder / "settings.json", folder / "config.json")


SETUP = Setup(_edits, _starts, _advice)
