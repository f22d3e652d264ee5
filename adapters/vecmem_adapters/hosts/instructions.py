"""Find the instruction files that a host reads into every conversation by itself.

A file that may have been left out or cut short does not count: a repeated note costs less than a
lost one. Paths are strings, since this runs before every prompt and pathlib is slow.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator

_CODE_OR_COMMENT = r"(?s)```.*?```|~~~.*?~~~|`[^`\n]*`|<!--.*?-->"
_IMPORT = r"@(?<!\S@)((?:\\ |[^\s\0])+)"
_ONLY_FOR_SOME_PATHS = r"---\s*\n(?:(?!---).*\n)*?paths\s*:"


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


def standing_rules(folder: str) -> list[str]:
    """Those in a `.claude` folder that hold for every path."""
    rules = markdown_under(os.path.join(folder, "rules"))
    return [path for path in rules if not re.match(_ONLY_FOR_SOME_PATHS, read(path))]


def imports(path: str, *, with_anchors: bool = True) -> Iterator[str]:
    """The files that one names with `@`. Not every host follows `@file#anchor`."""
    text = read(path)
    for target in re.findall(_IMPORT, re.sub(_CODE_OR_COMMENT, " ", text)) if "@" in text else ():
        target = target.partition("#")[0] if with_anchors else target
        name = os.path.expanduser(target.replace("\\ ", " "))
        if os.path.isfile(imported := os.path.normpath(os.path.join(os.path.dirname(path), name))):
            yield imported
