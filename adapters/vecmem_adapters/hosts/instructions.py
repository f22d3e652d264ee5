"""Find the instruction files that a host reads into every conversation by itself.

A file that may have been left out or cut short does not count: a repeated note costs less than a
lost one. Paths are strings, since this runs before every prompt and pathlib is slow.
"""

from __future__ import annotations

import os
from collections.abc import Iterable


def upwards(folder: str, top: str | None = None) -> list[str]:
    """A folder and those above it, as far as `top`."""
    folders = [folder]
    while folder != top and (parent := os.path.dirname(folder)) != folder:
        folders.append(folder := parent)
    return folders


def present(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    paths = (os.path.join(folder, name) for folder in folders for name in names)
    return [path for path in paths if os.path.isfile(path)]


def first_with_text(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    return [path for path in present(folders, names) if os.path.getsize(path)][:1]


def read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def is_under(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def markdown_under(folder: str, suffix: str = ".md") -> list[str]:
    paths = (os.path.join(up, name) for up, _, names in os.walk(folder) for name in names)
    return [path for path in paths if path.endswith(suffix) and os.path.isfile(path)]
