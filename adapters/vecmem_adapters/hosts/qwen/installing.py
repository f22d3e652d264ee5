"""Qwen Code: the skill, and in its settings the hooks and the MCP server."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.contract import DONE, FAILED, PROMPT, START, STOP
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import Edit, Setup, Start
from vecmem_adapters.install.settings import (
    hook_entries,
    json_edit,
    server_entry,
    together,
)
from vecmem_adapters.machine import launch

_ACTION_TOOLS = "^(read_file|write_file|edit|run_shell_command)$"
_EVENTS = START, PROMPT, DONE, FAILED, STOP


def _edits(folder: Path, home: Path) -> list[Edit]:
    handler = {
        "type": "command",
        "command": wiring.hook_line(home, "qwen"),
        "timeout": wiring.TIMEOUT_SECONDS * 1000,  # so large a one is milliseconds in every release
    }
    hooks = {
        event: ({"matcher": _ACTION_TOOLS} if event in (DONE, FAILED) else {})
        | {"hooks": [handler]}
        for event in _EVENTS
    }
    server = server_entry(["mcpServers", "vecmem"], launch.command(home, "mcp"))
    changes = together(hook_entries("qwen", hooks), server)
    return [
        skill.edit(folder / "skills", home),
        json_edit(folder / "settings.json", "hooks and MCP server", *changes),
    ]


def _starts(home: Path) -> list[Start]:
    return [wiring.hook_process(home, "qwen", _EVENTS), wiring.server(home)]


def _advice(folder: Path, home: Path) -> list[str]:
    return wiring.hooks_turned_off(folder / "settings.json")


SETUP = Setup(_edits, _starts, _advice)
