"""What a repository's .gitignore files name, of the things inside an imported folder."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


def _patterns(folder: Path) -> GitIgnoreSpec | None:
    files = [f for f in (folder / ".git/info/exclude", folder / ".gitignore") if os.path.isfile(f)]
    if not files:
        return None
    from pathspec import GitIgnoreSpec

    valid = []
    for file in files:
        with suppress(OSError):
            for line in file.read_text("utf-8-sig", errors="surrogateescape").splitlines():
                with suppress(ValueError):  # git passes over a bad pattern too
                    GitIgnoreSpec.from_lines([line])
                    valid.append(line)
    return GitIgnoreSpec.from_lines(valid)


class Ignored:
    """For one imported path. It was asked for by name, so a rule that names it has no say in it.

    With no path, nothing is ignored.
    """

    def __init__(self, root: Path | None) -> None:
        self._root = root
        self._read: dict[Path, GitIgnoreSpec | None] = {}

    def _folders(self, root: Path, path: Path) -> list[Path]:
        """Those whose rules bear on a path, the nearest first."""
        for number, folder in enumerate(path.parents, 1):
            if os.path.exists(folder / ".git"):
                return list(path.parents[:number])
        return [folder for folder in path.parents if folder.is_relative_to(root)]

    def _verdict(self, folder: Path, path: Path) -> bool | None:
        if folder not in self._read:
            self._read[folder] = _patterns(folder)
        if (patterns := self._read[folder]) is None:
            return None
        relative = path.relative_to(folder).as_posix() + ("/" if os.path.isdir(path) else "")
        return patterns.check_file(relative).include

    def __contains__(self, path: Path) -> bool:
        if self._root is None:
            return False
        for folder in self._folders(self._root, path):
            if (verdict := self._verdict(folder, path)) is not None:
                is_above = folder in self._root.parents
                return verdict and not (is_above and self._verdict(folder, self._root))
        return False
