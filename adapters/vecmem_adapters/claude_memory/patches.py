"""OpenCode's patch format: `*** Update File: PATH`, then hunks that open with `@@`."""

from __future__ import annotations

import re

_SECTION = re.compile(r"^\*\*\* (Add|Update|Delete) File:(.*)\n?", re.MULTILINE)
_MOVE = re.compile(r"\*\*\* Move to:(.*)\n")


def sections(patch: str) -> list[tuple[str | None, str, str]]:
    """For each file written: the path it is read from (None when new), its path, the hunks."""
    parts = _SECTION.split(patch.partition("\n*** End Patch")[0])
    found: list[tuple[str | None, str, str]] = []
    for action, path, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if action == "Add":
            found.append((None, path.strip(), body))
        elif action == "Update":
            moved = _MOVE.match(body)
            target, hunks = (moved[1], body[moved.end() :]) if moved else (path, body)
            found.append((path.strip(), target.strip(), hunks))
    return found


def _find(lines: list[str], wanted: list[str], start: int) -> int:
    bare, sought = [line.strip() for line in lines], [line.strip() for line in wanted]
    for at in range(start, len(lines) - len(wanted) + 1):
        if bare[at : at + len(wanted)] == sought:
            return at
    raise ValueError("the hunk does not match")


def patched(before: str, hunks: str) -> str:
    lines = before.removesuffix("\n").split("\n") if before else []
    at = 0
    for hunk in re.split(r"^@@.*\n?", hunks, flags=re.MULTILINE):
        rows = hunk.removesuffix("\n").split("\n")
        old = [row[1:] for row in rows if row.startswith((" ", "-"))]
        new = [row[1:] for row in rows if row.startswith((" ", "+"))]
        if old or new:
            at = _find(lines, old, at) if old else len(lines)
            lines[at : at + len(old)] = new
            at += len(new)
    return "".join(f"{line}\n" for line in lines)
