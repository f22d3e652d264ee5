"""The files that a host reads into every conversation by itself, so that no note repeats them."""

from __future__ import annotations

import os
from filecmp import cmp as have_same_bytes
from functools import lru_cache
from pathlib import Path

from vecmem.core.repositories import Repository, find_repository
from vecmem_adapters.hosts import registry
from vecmem_adapters.hosts.instructions import is_under, present, read, upwards
from vecmem_adapters.machine import homes

_OFTEN_LINKED = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")


def _copies(loaded: set[str], folders: list[str]) -> set[str]:
    """People give each host the same text under its own name, and may have imported any of them."""
    users = map(str, (homes.claude(), homes.codex(), homes.opencode(), homes.gemini()))
    others = set(present([*folders, *users], _OFTEN_LINKED)) - loaded
    return {other for other in others for path in loaded if have_same_bytes(other, path, False)}


def _in_other_checkouts(paths: set[str], repository: Repository) -> set[str]:
    """Worktrees share a project, and what this one's file says outranks what another's did."""
    root, checkouts = str(repository.root), []
    if repository.common.name == ".git":
        checkouts.append(str(repository.common.parent))
    for pointer in repository.common.glob("worktrees/*/gitdir"):
        marker = os.path.join(pointer.parent, read(str(pointer)).strip())
        checkouts.append(os.path.dirname(marker))
    inside = [path.removeprefix(root) for path in paths if is_under(path, root)]
    return {os.path.normpath(checkout + path) for checkout in checkouts for path in inside}


def loaded_files(host: str, cwd: str | os.PathLike[str]) -> list[str]:
    """For `hot_context(loaded=...)`: each file by every path that it may have been imported under."""
    if not (finder := registry.part(host, "loading")):
        return []
    folder = os.path.realpath(cwd)
    repository = find_repository(Path(folder))
    root = str(repository.root) if repository else None
    try:
        found = set(finder.loaded(folder, root))
        if found:
            found |= _copies(found, upwards(folder, root or folder))
    except (OSError, TypeError):  # a file has just gone, or a host's setting has the wrong type
        return []
    if found and repository:
        found |= _in_other_checkouts(found, repository)
    return sorted(found)


@lru_cache(maxsize=64)
def _loaded_at_first(host: str, cwd: Path, session: str) -> list[str]:
    return loaded_files(host, cwd)


def loaded_in_conversation(host: str, cwd: Path, session: str | None) -> list[str]:
    """A host reads them as a conversation starts, so a server need not look again at each prompt."""
    return _loaded_at_first(host, cwd, session) if session else loaded_files(host, cwd)
