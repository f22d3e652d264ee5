"""Which repository a folder belongs to, read from git's own files without running git."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple


class Repository(NamedTuple):
    """`root` is this checkout; `common` is the git directory that all its worktrees share."""

    root: Path
    common: Path

    @property
    def name(self) -> str:
        if self.common.name.startswith("."):  # api/.git, api/.bare
            return self.common.parent.name or "root"
        return self.common.name.removesuffix(".git")


def _pointer(file: Path, prefix: str = "") -> Path | None:
    try:
        line = file.read_text(errors="surrogateescape").strip()
    except OSError:
        return None
    return (
        (file.parent / line[len(prefix) :].strip()).resolve() if line.startswith(prefix) else None
    )


def repository_at(folder: Path) -> Repository | None:
    """The repository whose checkout is exactly this folder."""
    marker = folder / ".git"
    try:
        # Like git, go by HEAD. While Codex's sandbox runs a command, it keeps an empty `.git` in
        # each folder that may be written to, /tmp among them.
        git = marker if (marker / "HEAD").exists() else _pointer(marker, "gitdir:")
    except OSError:
        return None
    return Repository(folder, _pointer(git / "commondir") or git.resolve()) if git else None


def find_repository(folder: Path) -> Repository | None:
    """The nearest repository at or above a folder.

    One that is the user's home holds dotfiles, and would make every other folder one project.
    """
    place, child = str(folder), None
    while place != child:  # as strings: this runs before every prompt, and pathlib is slow
        if os.path.exists(f"{place}/.git") and (found := repository_at(Path(place))):
            return None if child and found.root == Path.home() else found
        place, child = os.path.dirname(place), place
    return None
