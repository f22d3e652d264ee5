"""The files that a host reads into every conversation by itself, so that no note repeats them.

A file that may have been left out or cut short does not count: a repeated note costs less than a
lost one. Paths are strings, since this runs before every prompt and pathlib is slow.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Iterator
from filecmp import cmp as have_same_bytes
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import Any

from vecmem.core.repositories import Repository, find_repository
from vecmem_adapters.claude_memory.index import LOADED_CHARACTERS, LOADED_LINES, line_count
from vecmem_adapters.machine import claude_folders, homes

_CLAUDE_NAMES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CLAUDE_IMPORT_HOPS = 4
_CODEX_NAMES = ("AGENTS.override.md", "AGENTS.md")
_CODEX_BYTES = 32 * 1024  # for all of a project's files together
_HERMES_BYTES = 20_000  # for each file, with the smallest models
_OFTEN_LINKED = ("AGENTS.md", "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md")
_CODE_OR_COMMENT = r"(?s)```.*?```|~~~.*?~~~|`[^`\n]*`|<!--.*?-->"
_IMPORT = r"@(?<!\S@)((?:\\ |[^\s\0])+)"
_ONLY_FOR_SOME_PATHS = r"---\s*\n(?:(?!---).*\n)*?paths\s*:"


def _upwards(folder: str, top: str | None = None) -> list[str]:
    """A folder and those above it, as far as `top`."""
    folders = [folder]
    while folder != top and (parent := os.path.dirname(folder)) != folder:
        folders.append(folder := parent)
    return folders


def _present(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    paths = (os.path.join(folder, name) for folder in folders for name in names)
    return [path for path in paths if os.path.isfile(path)]


def _first_with_text(folders: Iterable[str], names: Iterable[str]) -> list[str]:
    return [path for path in _present(folders, names) if os.path.getsize(path)][:1]


def _read(path: str) -> str:
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def _is_under(path: str, folder: str) -> bool:
    return path.startswith(os.path.join(folder, ""))


def _claude_rules(folder: str) -> Iterator[str]:
    for parent, _, names in os.walk(os.path.join(folder, "rules")):
        for path in (os.path.join(parent, name) for name in names if name.endswith(".md")):
            if os.path.isfile(path) and not re.match(_ONLY_FOR_SOME_PATHS, _read(path)):
                yield path


def _imports(path: str) -> Iterator[str]:
    text = _read(path)
    for target in re.findall(_IMPORT, re.sub(_CODE_OR_COMMENT, " ", text)) if "@" in text else ():
        name = os.path.expanduser(target.partition("#")[0].replace("\\ ", " "))
        if os.path.isfile(imported := os.path.normpath(os.path.join(os.path.dirname(path), name))):
            yield imported


def _with_imports(paths: list[str], within: str) -> set[str]:
    found = newest = set(paths)
    for _ in range(_CLAUDE_IMPORT_HOPS):
        newest = {
            new for path in newest for new in _imports(path) if _is_under(new, within)
        } - found
        found = found | newest
    return found


def _claude_index(folder: str, settings: list[dict[str, Any]]) -> list[str]:
    switched_off = any(each.get("autoMemoryEnabled") is False for each in settings)
    if switched_off or os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY") == "1":
        return []
    path = str(claude_folders.memory_folder(Path(folder)) / claude_folders.INDEX)
    text = _read(path)
    fits = len(text) <= LOADED_CHARACTERS and line_count(text) <= LOADED_LINES
    return [path] if text and fits else []


def _claude(folder: str, root: str | None) -> list[str]:
    folder = os.path.realpath(os.environ.get("CLAUDE_PROJECT_DIR") or folder)  # where it started
    own, folders = str(homes.claude()), _upwards(folder)
    files = _present([own, f"{folder}/.claude"], ("settings.json", "settings.local.json"))
    parsed = (homes.peek(Path(file), json.loads) for file in files)
    settings = [each for each in parsed if isinstance(each, dict)]
    excluded = [str(glob) for each in settings for glob in each.get("claudeMdExcludes") or ()]

    def wanted(paths: Iterable[str]) -> list[str]:
        return [path for path in paths if not any(fnmatch(path, glob) for glob in excluded)]

    users = wanted([*_present([own], ["CLAUDE.md"]), *_claude_rules(own)])
    projects = [path for path in _present(folders, _CLAUDE_NAMES) if path not in users]
    projects = projects or _present(folders, ["AGENTS.md"])
    projects += [path for each in folders for path in _claude_rules(f"{each}/.claude")]
    return [
        *_with_imports(users, within=os.sep),
        # An import from outside the folder is loaded only if the user has approved it.
        *_with_imports(wanted(projects), within=folder),
        *_claude_index(folder, settings),
    ]


def _codex_settings() -> dict[str, Any]:
    path = homes.codex() / "config.toml"
    if "project_doc_" not in _read(str(path)):
        return {}
    import tomllib

    return homes.peek(path, tomllib.loads) or {}


def _codex(folder: str, root: str | None) -> list[str]:
    settings = _codex_settings()
    names = (*_CODEX_NAMES, *settings.get("project_doc_fallback_filenames", ()))
    room = settings.get("project_doc_max_bytes", _CODEX_BYTES)
    found = _first_with_text([str(homes.codex())], _CODEX_NAMES)
    for each in reversed(_upwards(folder, root or folder)):
        for path in _present([each], names)[:1]:
            room -= os.path.getsize(path)
            if room >= 0:
                found.append(path)
    return found


def _opencode(folder: str, root: str | None) -> list[str]:
    folders = _upwards(folder, root)
    users, projects = (
        _present([str(homes.opencode())], ["AGENTS.md"]),
        _present(folders, ["AGENTS.md"]),
    )
    switches = ("OPENCODE_DISABLE_CLAUDE_CODE", "OPENCODE_DISABLE_CLAUDE_CODE_PROMPT")
    if not any(map(os.environ.get, switches)):
        users = users or _present([os.path.expanduser("~/.claude")], ["CLAUDE.md"])
        projects = projects or _present(folders, ["CLAUDE.md"])
    return users + projects


def _hermes(folder: str, root: str | None) -> list[str]:
    nearest = _first_with_text(_upwards(folder, root or folder), (".hermes.md", "HERMES.md"))
    others = ("AGENTS.md", "agents.md", "CLAUDE.md", "claude.md", ".cursorrules")
    found = nearest or _first_with_text([folder], others)
    found += _present([str(homes.hermes())], ("SOUL.md", "memories/MEMORY.md", "memories/USER.md"))
    return [path for path in found if os.path.getsize(path) <= _HERMES_BYTES]


_FINDERS = {"claude": _claude, "codex": _codex, "opencode": _opencode, "hermes": _hermes}


def _copies(loaded: set[str], folders: list[str]) -> set[str]:
    """People give each host the same text under its own name, and may have imported any of them."""
    users = map(str, (homes.claude(), homes.codex(), homes.opencode()))
    others = set(_present([*folders, *users], _OFTEN_LINKED)) - loaded
    return {other for other in others for path in loaded if have_same_bytes(other, path, False)}


def _in_other_checkouts(paths: set[str], repository: Repository) -> set[str]:
    """Worktrees share a project, and what this one's file says outranks what another's did."""
    root, checkouts = str(repository.root), []
    if repository.common.name == ".git":
        checkouts.append(str(repository.common.parent))
    for pointer in repository.common.glob("worktrees/*/gitdir"):
        marker = os.path.join(pointer.parent, _read(str(pointer)).strip())
        checkouts.append(os.path.dirname(marker))
    inside = [path.removeprefix(root) for path in paths if _is_under(path, root)]
    return {os.path.normpath(checkout + path) for checkout in checkouts for path in inside}


def loaded_files(host: str, cwd: str | os.PathLike[str]) -> list[str]:
    """For `hot_context(loaded=...)`: each file by every path that it may have been imported under."""
    folder = os.path.realpath(cwd)
    repository = find_repository(Path(folder))
    root = str(repository.root) if repository else None
    try:
        found = set(_FINDERS[host](folder, root))
        if found:
            found |= _copies(found, _upwards(folder, root or folder))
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
