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


def _bare(lines: list[str]) -> str:
    """Each line between line breaks, so that a search for some finds only whole ones."""
    return "".join(f"\n{line.strip()}" for line in lines) + "\n"


def patched(before: str, hunks: str) -> str:
    lines = before.removesuffix("\n").split("\n") if before else []
    bare, after = _bare(lines), []
    at = offset = 0  # how far the hunks have come, in `lines` and in `bare`
    for hunk in re.split(r"^@@.*\n?", hunks, flags=re.MULTILINE):
        rows = hunk.removesuffix("\n").split("\n")
        old = [row[1:] for row in rows if row.startswith((" ", "-"))]
        new = [row[1:] for row in rows if row.startswith((" ", "+"))]
        if not (old or new):
            continue
        sought = _bare(old)
        found = bare.index(sought, offset) if old else len(bare) - 1  # a ValueError if nowhere
        start = at + bare.count("\n", offset, found)
        after += lines[at:start] + new
        at, offset = start + len(old), found + len(sought) - 1
    return "".join(f"{line}\n" for line in after + lines[at:])
