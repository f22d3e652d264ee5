"""The notes that arrive with a tool's result. Most calls have none, so imports come late."""

from __future__ import annotations

import json
import os
import re
from contextlib import suppress

from vecmem_adapters.hooks.deadline import Attempt
from vecmem_adapters.hooks.names import FAILED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from vecmem import Vecmem

_SHELLS = ("bash", "terminal")
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path")
_PATCH_FIELDS = ("command", "patch", "patchText")
_PATCHED = r"(?m)^\*\*\* (?:(?:Add|Update|Delete) File|Move to): *(.+?)\s*$"
# The exit code of `make 2>&1 | tail` is that of `tail`, so only the output can tell.
_HIDES_EXIT_CODE = r"2>&1\s*\|(?!\|)"
_ROLLOUT_END = 4 << 20  # bytes, within which Codex has just recorded the command


def _text(fields: dict[str, Any], key: str) -> str:
    value = fields.get(key)
    return value.encode(errors="replace").decode() if isinstance(value, str) else ""


def _arguments(payload: dict[str, Any]) -> dict[str, Any]:
    given = payload.get("tool_input")
    if isinstance(given, str) and given.startswith("{"):  # as Claude Code passes it to a server
        with suppress(ValueError):
            given = json.loads(given)
    return given if isinstance(given, dict) else {}


def _failed_in_codex(payload: dict[str, Any]) -> bool:
    """Codex leaves the exit code out of the event, but has already put it in the transcript."""
    call = _text(payload, "tool_use_id")
    try:
        with open(_text(payload, "transcript_path"), "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _ROLLOUT_END))
            lines = file.read().splitlines()
        for line in reversed(lines):
            if b'"CommandExecution"' in line and call.encode() in line:
                item = json.loads(line)["payload"]["item"]
                if item["id"] == call:
                    return bool(item["exit_code"])
    except (OSError, ValueError, KeyError, TypeError):  # none is kept, or its form has changed
        pass
    return False


def _failure(attempt: Attempt, payload: dict[str, Any], command: str) -> str:
    if attempt.event == FAILED:
        return _text(payload, "error")
    response = payload.get("tool_response")
    output = (
        _text(response, "stdout") if isinstance(response, dict) else _text(payload, "tool_response")
    )
    if output and "2>&1" in command and re.search(_HIDES_EXIT_CODE, command):
        return output
    return output if output and attempt.host == "codex" and _failed_in_codex(payload) else ""


def _action(attempt: Attempt, payload: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `hot_context` for a call of any host's tool."""
    arguments = _arguments(payload)
    if _text(payload, "tool_name").lower() in _SHELLS:
        command = _text(arguments, "command")
        failure = _failure(attempt, payload, command)
        if folder := _text(arguments, "workdir"):
            import shlex

            command = f"cd {shlex.quote(folder)}\n{command}"
        return {"files": [], "command": command, "failure": failure}
    files = [path for name in _PATH_FIELDS if (path := _text(arguments, name))]
    for patch in filter(None, (_text(arguments, name) for name in _PATCH_FIELDS)):
        files += re.findall(_PATCHED, patch)
    return {"files": files}


def _session(payload: dict[str, Any]) -> str | None:
    """A subagent comes under its parent's session, but holds nothing that the parent was shown."""
    return (
        "/".join(filter(None, (_text(payload, "session_id"), _text(payload, "agent_id")))) or None
    )


def notes(
    attempt: Attempt,
    payload: dict[str, Any],
    warm: Vecmem | None,
    promise: Callable[[str, str], bool],
) -> tuple[str, str]:
    """The text for the model, and the line for the person."""
    action, session = _action(attempt, payload), _session(payload)
    folder = _text(payload, "cwd") or (warm.cwd if warm else ".")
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
