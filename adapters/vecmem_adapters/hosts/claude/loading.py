"""The files that Claude Code reads by itself."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from vecmem_adapters.claude_memory.index import LOADED_CHARACTERS, LOADED_LINES, line_count
from vecmem_adapters.hosts.instructions import (
    imports,
    is_under,
    present,
    read,
    standing_rules,
    upwards,
)
from vecmem_adapters.machine import claude_folders, homes

_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_IMPORT_HOPS = 4


def _with_imports(paths: list[str], within: str) -> set[str]:
    found = newest = set(paths)
    for _ in range(_IMPORT_HOPS):
        newest = {new for path in newest for new in imports(path) if is_under(new, within)} - found
        found = found | newest
    return found


def _index(folder: str, settings: list[dict[str, Any]]) -> list[str]:
    switched_off = any(each.get("autoMemoryEnabled") is False for each in settings)
    if switched_off or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return []
    path = str(claude_folders.memory_folder(Path(folder)) / claude_folders.INDEX)
    text = read(path)
    fits = len(text) <= LOADED_CHARACTERS and line_count(text) <= LOADED_LINES
    return [path] if text and fits else []


def loaded(folder: str, root: str | None) -> list[str]:
    folder = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or folder)  # where it started
    own, folders = str(homes.claude()), upwards(folder)
    files = present([own, f"{folder}/.claude"], ("settings.json", "settings.local.json"))
    parsed = (homes.peek(Path(file), json.loads) for file in files)
    settings = [each for each in parsed if isinstance(each, dict)]
    excluded = [str(glob) for each in settings for glob in each.get("claudeMdExcludes") or ()]

    def wanted(paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not any(fnmatch(path, glob) for glob in excluded)]

    users = wanted([*present([own], ["CLAUDE.md"]), *standing_rules(own)])
    projects = [path for path in present(folders, _NAMES) if path not in users]
    projects = projects or present(folders, ["AGENTS.md"])
    projects += [path for each in folders for path in standing_rules(f"{each}/.claude")]
    return [
        *_with_imports(users, within=os.sep),
        # An import from outside the folder is loaded only if the user has approved it.
        *_with_imports(wanted(projects), within=folder),
        *_index(folder, settings),
    ]
