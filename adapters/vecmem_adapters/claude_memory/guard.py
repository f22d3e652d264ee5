"""Deny a write that would bloat MEMORY.md. It runs before every write, so imports come late."""

from __future__ import annotations

import os

from vecmem_adapters.claude_memory.writes import FILE_TOOLS, argument, saved, unix_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from vecmem.core.config import Config

_FIELDS = {"claude": ("tool_name", "tool_input"), "opencode": ("tool", "args")}
_LARGEST_BYTES = 16 << 20


def _read(path: Path) -> str:
    import json

    if not path.exists():
        return ""
    if not path.is_file() or path.stat().st_size > _LARGEST_BYTES:
        raise ValueError("not a file that could be an index")
    # Only the length matters here, so any other byte may count as one unknown character.
    raw = path.read_bytes()
    return unix_lines(raw.decode(json.detect_encoding(raw), "replace"))


def _index_at(name: str, cwd: str) -> Path | None:
    if not name.upper().endswith("MEMORY.MD"):
        return None
    from pathlib import Path

    from vecmem_adapters.machine.claude_folders import is_index

    path = Path(cwd, os.path.expanduser(name)).absolute()
    return path if is_index(path, Path(cwd)) else None


def _changes(tool: str, arguments: dict[str, Any], cwd: str) -> Iterator[tuple[str, str]]:
    """The text before and after, of each index that the call writes."""
    if tool in FILE_TOOLS:
        if index := _index_at(argument(arguments, "file_path", "filePath"), cwd):
            before = _read(index)
            yield before, FILE_TOOLS[tool](before, arguments)
    elif tool == "memory_save":
        from pathlib import Path

        from vecmem_adapters.machine.claude_folders import INDEX, default_folder

        before = _read(default_folder(Path(cwd)) / INDEX)  # that plugin reads no settings
        yield before, saved(before, arguments)
    elif tool in ("patch", "apply_patch"):
        from pathlib import Path

        from vecmem_adapters.claude_memory.patches import patched, sections

        for source, target, hunks in sections(argument(arguments, "patchText")):
            if index := _index_at(target, cwd):
                yield _read(index), patched(_read(Path(cwd, source)) if source else "", hunks)


def _excesses(before: str, after: str, config: Config) -> Iterator[str]:
    from vecmem_adapters.claude_memory.index import added_long_entries, line_count

    for unit, was, would_be, limit in (
        ("characters", len(before), len(after), config.guard_max_characters),
        ("lines", line_count(before), line_count(after), config.guard_max_lines),
    ):
        if would_be > max(was, limit):
            yield f"grow it to {would_be:,} {unit} (the limit is {limit:,})"
    if len(after) >= len(before) and (
        added := added_long_entries(before, after, config.guard_max_entry)
    ):
        number, entry = added[0]
        yield (
            f"add an entry of {len(entry):,} characters at line {number} "
            f"(the limit is {config.guard_max_entry:,})"
        )


def judge(before: str, after: str, config: Config) -> str | None:
    """Why the index may not change from one text to the other, if there is a reason."""
    excesses = list(_excesses(before, after, config))
    if not excesses:
        return None
    from vecmem.text.safe import one_line
    from vecmem_adapters.claude_memory.index import LOADED, entries, line_count

    def size(text: str) -> str:
        return f"{len(text):,} characters in {line_count(text):,} lines"

    reason = [
        f"vecmem denied this write to MEMORY.md: it would {' and '.join(excesses)}.",
        f"The file has {size(before)}, and would have {size(after)}. {LOADED}.",
        "Its longest entries would be:",
        *(
            f"  line {number}, {len(entry):,} characters: {one_line(entry, 80)}"
            for number, entry in entries(after)[:5]
        ),
        "Keep each entry to one short line, move detail into topic files, and merge or drop "
        "entries that are out of date. A write that shrinks the file always passes.",
    ]
    return "\n".join(reason).encode(errors="replace").decode()


def denial(host: str, payload: dict[str, Any], home: Path) -> str | None:
    """The reason to deny a host's tool call. None lets it pass, as for any that is unclear."""
    if host not in _FIELDS or not isinstance(payload, dict):
        return None
    tool, arguments = map(payload.get, _FIELDS[host])
    cwd = payload.get("cwd") or "."
    if not (isinstance(tool, str) and isinstance(arguments, dict) and isinstance(cwd, str)):
        return None
    try:
        changes = list(_changes(tool.lower(), arguments, cwd))
    except (ValueError, OSError, RuntimeError):  # the last: a loop of links, or an unknown ~user
        return None
    for before, after in changes:
        from vecmem.core.config import load_config

        if reason := judge(before, after, load_config(home)):
            return reason
    return None
