"""The plugin folder that Claude Code and Codex both load: skill, MCP server and hooks."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vecmem_adapters.hooks.names import PROMPT, START, STOP, TOOL
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import MARK, Edit, own_json
from vecmem_adapters.machine import launch

DESCRIPTION = "Local long-term memory for coding agents."
_TIMEOUT_SECONDS = 30  # the host's own limit, behind hook_deadline_seconds


@dataclass(frozen=True)
class Actions:
    """The `events` that follow a call of these `tools`, and the `fields` of them that vecmem needs.

    A field's value is the path of its placeholder.
    """

    events: Sequence[str]
    tools: str
    fields: Mapping[str, str]


def _hooks(
    host: str, home: Path, server: str, actions: Actions, guarded: str | None
) -> dict[str, Any]:
    def group(**handler: Any) -> dict[str, Any]:
        return {"hooks": [handler | {"timeout": _TIMEOUT_SECONDS}]}

    def warm(*names: str, **others: str) -> dict[str, Any]:
        """As a tool call, so that no process starts and a prompt finds the model already loaded."""
        paths = {name: name for name in (*names, "session_id", "cwd")} | others
        fields = {name: f"${{{path}}}" for name, path in paths.items()}
        return group(
            type="mcp_tool", server=server, tool="hot_context", input={"host": host} | fields
        )

    process = group(type="command", command=shlex.join(launch.command(home, "hook", host)))
    hooks = {START: [process], PROMPT: [warm("prompt")], STOP: [process]}
    if guarded:
        hooks[TOOL] = [{"matcher": guarded} | process]
    after_call = warm("hook_event_name", "tool_name", "tool_input", **actions.fields)
    return hooks | {event: [{"matcher": actions.tools} | after_call] for event in actions.events}


def plugin(
    folder: Path,
    host: str,
    home: Path,
    *,
    server: str,
    actions: Actions,
    guarded: str | None = None,
    variables: Sequence[str] = (),
) -> list[Edit]:
    """`server` is the host's name for the plugin's MCP server; `guarded` matches tool names."""
    program, *arguments = launch.command(home, "mcp")
    entry = {"command": program, "args": arguments} | ({"env_vars": variables} if variables else {})
    manifest = {"name": "vecmem", "description": DESCRIPTION, "author": {"name": "vecmem"}}
    return [
        skill.edit(folder / "skills", home),
        own_json(
            folder / ".mcp.json",
            "MCP server",
            {"mcpServers": {"vecmem": entry}},
        ),
        own_json(
            folder / "hooks/hooks.json",
            "hooks",
            {"description": f"{MARK}.", "hooks": _hooks(host, home, server, actions, guarded)},
        ),
        own_json(folder / ".claude-plugin/plugin.json", "plugin", manifest),
    ]
