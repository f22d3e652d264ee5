"""The notes that arrive with a tool's result. Most calls have none, so imports come late."""

from __future__ import annotations

import json
import re
from contextlib import suppress

from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hosts.contract import FAILED, text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vecmem import Vecmem

_SHELLS = (
    "bash",
    "terminal",
    "shell",
    "powershell",
    "exec",
    "run_shell_command",
    "execute_command",
)
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path")
_FOLDER_FIELDS = ("workdir", "dir_path", "directory")
_PATCH_FIELDS = ("command", "patch", "patchText", "input")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$"
# The exit code of `make 2>&1 | tail` is that of `tail`, so only the output can tell.
_HIDES_EXIT_CODE = r"2>&1\s*\|(?!\|)"


def _arguments(payload: dict[str, Any]) -> dict[str, Any]:
    given = payload.get("tool_input")
    if isinstance(given, str) and given.startswith("{"):  # as Claude Code passes it to a server
        with suppress(ValueError):
            given = json.loads(given)
    if isinstance(given, str):  # a tool that takes free text, as Copilot's `apply_patch` does
        return {"input": given}
    return given if isinstance(given, dict) else {}


def _failure(attempt: Attempt, payload: dict[str, Any], command: str) -> str:
    if (error := text(payload, "error")) or attempt.event == FAILED:
        return error
    hidden = "2>&1" in command and re.search(_HIDES_EXIT_CODE, command)
    output = text(payload, "tool_response") or text(payload, "tool_response", "stdout")
    return output if hidden else ""


def _action(attempt: Attempt, payload: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `hot_context` for a call of any host's tool."""
    arguments = _arguments(payload)
    if text(payload, "tool_name").lower() in _SHELLS:
        command = text(arguments, "command")
        failure = _failure(attempt, payload, command)
        if folder := next(filter(None, (text(arguments, name) for name in _FOLDER_FIELDS)), ""):
            import shlex

            command = f"cd {shlex.quote(folder)}\n{command}"
        return {"files": [], "command": command, "failure": failure}
    files = [path for name in _PATH_FIELDS if (path := text(arguments, name))]
    for patch in filter(None, (text(arguments, name) for name in _PATCH_FIELDS)):
        files += re.findall(_PATCHED, patch)
    return {"files": files}


def _session(payload: dict[str, Any]) -> str | None:
    """A subagent comes under its parent's session, but holds nothing that the parent was shown."""
    return "/".join(filter(None, (text(payload, "session_id"), text(payload, "agent_id")))) or None


def notes(
    attempt: Attempt,
    payload: dict[str, Any],
    warm: Vecmem | None,
    promise: Callable[[str, str], bool],
) -> tuple[str, str]:
    """The text for the model, and the line for the person."""
    action, session = _action(attempt, payload), _session(payload)
    folder = text(payload, "cwd") or (warm.cwd if warm else ".")
    if not any(action.values()):
        return "", ""
    from vecmem import may_have_notes

    if not may_have_notes(attempt.home, cwd=folder, session=session, **action):
        return "", ""
    from vecmem_adapters.hooks.announcing import announcement
    from vecmem_adapters.hooks.loaded import loaded_files
    from vecmem_adapters.hooks.opening import opened

    with opened(attempt.home, warm) as memory:
        loaded = loaded_files(attempt.host, folder)
        found = memory.at(folder).hot_context(
            session=session,
            loaded=loaded,
            deliver=lambda block: promise(block.context, announcement(block, attempt.home)),
            **action,
        )
    return found.context, announcement(found, attempt.home)
