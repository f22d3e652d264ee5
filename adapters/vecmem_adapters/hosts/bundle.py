"""The plugin folder that Claude Code and Codex both load: skill, MCP server and hooks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from vecmem_adapters.hosts import wiring
from vecmem_adapters.hosts.contract import PROMPT, START, STOP, TOOL
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import MARK, Edit, own_json
from vecmem_adapters.machine import launch


@dataclass(frozen=True)
class Actions:
    """The `events` that follow a call of these `tools`, and the `fields` of them that vecmem needs.

    A field's value is the path of its placeholder.
    """

    events: Sequence[str]
    tools: str
    fields: Mapping[str, str]


def _hooks(
    host: str, command: Mapping[str, Any], server: str, actions: Actions, guarded: str | None
) -> dict[str, Any]:
    def group(**handler: Any) -> dict[str, Any]:
        return {"hooks": [handler | {"timeout": wiring.TIMEOUT_SECONDS}]}

    def warm(*names: str, **others: str) -> dict[str, Any]:
        """As a tool call, so that no process starts and a prompt finds the model already loaded."""
        paths = {name: name for name in (*names, "session_id", "cwd")} | others
        fields = {name: f"${{{path}}}" for name, path in paths.items()}
        return group(
            type="mcp_tool", server=server, tool="hot_context", input={"host": host} | fields
        )

    process = group(type="command", **command)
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
    command: Mapping[str, Any],
    server: str,
    actions: Actions,
    guarded: str | None = None,
    variables: Sequence[str] = (),
) -> list[Edit]:
    """`command` is how the host is told to run `vecmem hook`, and `server` is its name for the
    plugin's MCP server. `guarded` matches tool names.
    """
    program, *arguments = launch.command(home, "mcp")
    entry = {"command": program, "args": arguments} | ({"env_vars": variables} if variables else {})
    manifest = {"name": "vecmem", "description": wiring.DESCRIPTION, "author": {"name": "vecmem"}}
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
            {"description": f"{MARK}.", "hooks": _hooks(host, command, server, actions, guarded)},
        ),
        own_json(folder / ".claude-plugin/plugin.json", "plugin", manifest),
    ]
