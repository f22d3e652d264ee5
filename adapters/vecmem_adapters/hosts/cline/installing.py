"""Cline: the skill, the MCP server, and a script for each event, which Windows cannot run."""

from __future__ import annotations

from pathlib import Path

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.cline.hooking import DIALECT
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import MARK, Edit, Setup, Start, is_users, own_file
from vecmem_adapters.machine import launch

_ENABLE = "turn on Enable Hooks and Enable Skills in Cline's settings"


def _scripts() -> dict[str, Path]:
    events = () if launch.WINDOWS else DIALECT.events
    return {event: Path.home() / "Documents/Cline/Hooks" / event for event in events}


def _edits(folder: Path, home: Path) -> list[Edit]:
    script = f"#!/bin/sh\n# {MARK}.\nexec {wiring.hook_line(home, 'cline')}\n"
    return [
        skill.edit(folder / "skills", home),
        *(own_file(path, "hook", script)._replace(executable=True) for path in _scripts().values()),
        wiring.servers_file(folder / "data/settings/cline_mcp_settings.json", home),
    ]


def _starts(home: Path) -> list[Start]:
    ours = {event: path for event, path in _scripts().items() if not is_users(path)}
    return [*(Start([str(path)], [event]) for event, path in ours.items()), wiring.server(home)]


def _advice(folder: Path, home: Path) -> list[str]:
    """Cline runs one script for an event, and the user's own is never replaced."""
    return [
        f"{path} is your own: have it pass its input to `{wiring.hook_line(home, 'cline')}`"
        for path in _scripts().values()
        if is_users(path) and b" hook cline" not in path.read_bytes()
    ]


SETUP = Setup(_edits, _starts, _advice, [_ENABLE])
