"""The size of MEMORY.md. Claude Code counts characters, not bytes, and an entry is a line."""

from __future__ import annotations

LOADED_LINES, LOADED_CHARACTERS = 200, 25_000
LOADED = (
    f"Claude Code loads only its first {LOADED_LINES} lines or {LOADED_CHARACTERS:,} characters"
)


def line_count(text: str) -> int:
    """Blank lines at the end are not loaded, and do not count."""
    return text.rstrip().count("\n") + 1 if text.strip() else 0


def entries(text: str) -> list[tuple[int, str]]:
    """Each line that is not blank, with its number, longest first."""
    found = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    return sorted(found, key=lambda entry: -len(entry[1]))


def added_long_entries(before: str, after: str, limit: int) -> list[tuple[int, str]]:
    """Entries over the limit that are new. One that replaces a longer one is only an edit."""
    old = [line for _, line in entries(before) if len(line) > limit]
    changed = []
    for number, line in entries(after):
        if line in old:
            old.remove(line)
        elif len(line) > limit:
            changed.append((number, line))
    added = []
    for number, line in changed:
        if old and len(old[0]) >= len(line):
            del old[0]
        else:
            added.append((number, line))
    return added
