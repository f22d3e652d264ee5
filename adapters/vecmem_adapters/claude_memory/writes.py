"""What a file would hold after a host's tool call. A ValueError means that we cannot tell."""

from __future__ import annotations

TYPE_CHECKING = False  # this runs before every write, and importing `typing` would slow it
if TYPE_CHECKING:
    from typing import Any

    Arguments = dict[str, Any]


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def argument(arguments: Arguments, *spellings: str) -> str:
    """Claude Code writes `file_path` where OpenCode writes `filePath`."""
    for name in spellings:
        if isinstance(value := arguments.get(name), str):
            return unix_lines(value)
    raise ValueError(f"no {spellings[0]}")


def _written(before: str, arguments: Arguments) -> str:
    return argument(arguments, "content").lstrip("\ufeff")


def _edited(before: str, arguments: Arguments) -> str:
    old = argument(arguments, "old_string", "oldString")
    new = argument(arguments, "new_string", "newString")
    if not old and not before.strip():  # how an edit makes a new file
        return new
    everywhere = arguments.get("replace_all", arguments.get("replaceAll")) in (True, "true")
    matches = before.count(old) if old else 0
    if matches == 0 or (matches > 1 and not everywhere):
        raise ValueError("the host will refuse this edit, or match it loosely")
    return before.replace(old, new)


def _edited_in_turn(before: str, arguments: Arguments) -> str:
    edits = arguments.get("edits")
    if not isinstance(edits, list) or not all(isinstance(edit, dict) for edit in edits):
        raise ValueError("no edits")
    for edit in edits:
        before = _edited(before, edit)
    return before


FILE_TOOLS = {"write": _written, "edit": _edited, "multiedit": _edited_in_turn}


def saved(before: str, arguments: Arguments) -> str:
    """opencode-claude-memory's `memory_save` keeps one entry for a file, and no blank lines."""
    file = argument(arguments, "file_name").removesuffix(".md") + ".md"
    entry = f"- [{argument(arguments, 'name')}]({file}) — {argument(arguments, 'description')}"
    lines = [line for line in before.split("\n") if line.strip()]
    at = next((n for n, line in enumerate(lines) if f"({file})" in line), len(lines))
    lines[at : at + 1] = [entry]
    return "\n".join(lines) + "\n"
