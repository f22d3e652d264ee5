"""The files in which a repository gives its agents their rules. Nothing here opens a file."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from vecmem.core.repositories import find_repository
from vecmem_adapters.machine import homes

_NAMES = (
    "AGENTS.md",
    "AGENTS.override.md",
    "CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    "QWEN.md",
)
_HIDDEN_NAMES = (".cursorrules", ".clinerules", ".windsurfrules")  # .clinerules may be a folder
# The entries that hold rules, in each agent's folder within a repository.
PARTS = {
    ".claude": ("CLAUDE.md", "rules"),
    ".cursor": ("rules",),
    ".github": ("copilot-instructions.md", "instructions"),
    ".windsurf": ("rules",),
}
HIDDEN = (*_HIDDEN_NAMES, *PARTS)


def governed_folder(path: Path) -> Path | None:
    """The folder that a file's rules are for. None if it is no file of rules."""
    names = path.parts
    for at in reversed(range(len(names))):
        is_a_part = at + 1 < len(names) and names[at + 1] in PARTS.get(names[at], ())
        if is_a_part or names[at] in _HIDDEN_NAMES:
            return Path(*names[:at])
    return path.parent if path.name in _NAMES else None


def are_the_users_own(path: Path) -> bool:
    """Rules in a host's own folder hold in every project."""
    folders = (homes.claude(), homes.codex(), homes.opencode(), homes.gemini(), homes.qwen())
    return path.parent in folders or (homes.claude() / "rules") in path.parents


def is_hidden_file(name: str) -> bool:
    """These have no suffix, and are Markdown."""
    return name in _HIDDEN_NAMES


def in_repository(here: Path) -> Iterator[Path]:
    """Where rules may be, from the root of the repository that we are in down to here."""
    repository = find_repository(here)
    if repository is None or repository.root == Path.home():
        return
    inner = [f"{agent}/{part}" for agent, parts in PARTS.items() for part in parts]
    for folder in (*reversed(here.parents), here):
        if folder.is_relative_to(repository.root):
            yield from (folder / name for name in (*_NAMES, *_HIDDEN_NAMES, *inner))
