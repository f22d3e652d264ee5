"""The plugin folder that Claude Code and Codex both load: skill, MCP server and hooks."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vecmem_adapters.hooks.names import PROMPT, START, STOP, TOOL
from vecmem_adapters.hosts.skill import installing as skill
from vecmem_adapters.install.edits import MARK, Edit, own_json
from vecmem_adapters.machine import launch

DESCRIPTION = "Local long-term memory for coding agents."
_TIMEOUT_SECONDS = 30  # the host's own limit, behind hook_deadline_seconds


def _hooks(host: str, home: Path, server: str, guarded: str | None) -> dict[str, Any]:
    def group(**handler: Any) -> dict[str, Any]:
        return {"hooks": [handler | {"timeout": _TIMEOUT_SECONDS}]}

    process = group(type="command", command=shlex.join(launch.command(home, "hook", host)))
    fields = {name: f"${{{name}}}" for name in ("prompt", "session_id", "cwd")}
    # As a tool call, so that each prompt finds the model already loaded.
    warm = group(type="mcp_tool", server=server, tool="hot_context", input={"host": host} | fields)
    hooks = {START: [process], PROMPT: [warm], STOP: [process]}
    return hooks | ({TOOL: [{"matcher": guarded} | process]} if guarded else {})


def plugin(
    folder: Path,
    host: str,
    home: Path,
    *,
    server: str,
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
            {"description": f"{MARK}.", "hooks": _hooks(host, home, server, guarded)},
        ),
        own_json(folder / ".claude-plugin/plugin.json", "plugin", manifest),
    ]
