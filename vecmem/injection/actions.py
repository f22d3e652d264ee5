"""The notes that are about exactly what an agent has just done. No model is involved.

A hook runs this after every call of a tool, so it imports little.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from vecmem.core.repositories import find_repository
from vecmem.store import triggers
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.text import globs
from vecmem.text.triggers import (
    COMMAND,
    CUE,
    ENTRY,
    FILE,
    FOLDER,
    GLOB,
    QUOTE,
    RULE,
    SHORTEST_QUOTE,
    SORT,
    SYMBOL,
    Trigger,
    command_key,
    path_keys,
    quote_key,
    sorts,
    symbol_key,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from vecmem.text.failures import Error
    from vecmem.text.shell import Command

# How surely a trigger shows that its note is about the action. Less than SURE brings nothing.
CUED = 9.0
QUOTED = 8.0
PATH = 5.0
NAME = 4.0  # of a file, a class or a command
DEEP_FOLDER = 3.6
LISTED = SURE = 3.5
SHALLOW_FOLDER = 3.0
_FOR_A_RULE = 1.0
MOST_NOTES = 2
_MOST_FILES = 50
_LONGEST_PATH = 1_000

# Many folders have a file of such a name, so it alone does not say which one a note means.
_COMMON_STEMS = frozenset(
    """index main mod lib app types utils util helpers config constants settings models views routes
    route page layout schema client server test tests conftest __init__ __main__ readme claude
    agents skill package module cargo tsconfig dockerfile makefile""".split()
)
_NOT_OWN = frozenset(("node_modules", "vendor", ".venv", "site-packages"))
_CODE = frozenset(
    "py ts tsx js jsx mjs go rs cs java kt swift rb php c cc cpp h vue svelte".split()
)


Match = tuple[float, int, Trigger]  # how sure, the memory, and its best trigger


class Action:
    """What an agent did in a folder. `paths` has each file's absolute path, and that from the root."""

    def __init__(
        self, folder: Path, files: Iterable[str], command: str | None, failure: str | None
    ) -> None:
        named = list(files)
        self.commands: list[Command] = []
        self.errors: list[Error] = []
        if command:
            from vecmem.text.shell import read_line

            self.commands, used = read_line(command)
            named += used
        if failure:
            from vecmem.text.failures import errors_in

            self.errors = errors_in(failure)
        usable = [name for name in named if 0 < len(name) <= _LONGEST_PATH and "\0" not in name]
        self.paths = _from_root(folder, list(dict.fromkeys(usable))[:_MOST_FILES])

    def keys(self) -> set[str]:
        keys = {key for path in self.paths for key in path_keys(path)}
        for command in self.commands:
            words = command.name.split()
            keys.update(command_key(" ".join(words[: n + 1])) for n in range(len(words)))
        for words in (error.words for error in self.errors):
            for length in (1, SHORTEST_QUOTE):
                keys.update(quote_key(words[at : at + length]) for at in range(len(words)))
        return keys


def _from_root(folder: Path, names: Sequence[str]) -> list[str]:
    """A file has the same path in every worktree of its repository."""
    here = find_repository(folder) if names else None
    paths = []
    for name in names:
        parent, base = os.path.split(os.path.abspath(folder / os.path.expanduser(name)))
        path = Path(os.path.realpath(parent), base)
        there = find_repository(path.parent)
        root = here.root if here else folder
        if here and there and there.common == here.common:
            root = there.root
        paths += [path, path.relative_to(root)] if path.is_relative_to(root) else [path]
    return [path.as_posix().encode(errors="replace").decode() for path in paths]


def _is_cued_path(glob: str, path: str) -> bool:
    """As in .gitignore: a glob with a slash starts at the root, and a folder covers all in it."""
    if os.path.isabs(path):
        glob = os.path.expanduser(glob)
        if not os.path.isabs(glob):
            return False
    else:
        glob = glob.lstrip("/") if "/" in glob.rstrip("/") else f"**/{glob}"
    may_be_folder = glob.endswith("/") or not (
        globs.is_glob(glob.rpartition("/")[2]) or glob.startswith("**/")
    )
    if may_be_folder and globs.matches(f"{glob.rstrip('/')}/*/**", path):
        return True
    return globs.matches(glob, path)


def _for_path(trigger: Trigger, path: str) -> float:
    pattern, names = os.path.expanduser(trigger.pattern), path.split("/")
    if trigger.voice == CUE:
        return CUED if _is_cued_path(trigger.pattern, path) else 0
    if pattern == path:
        return PATH if trigger.kind == FILE else 0
    if os.path.isabs(path) or _NOT_OWN.intersection(names) - set(pattern.split("/")):
        return 0
    if trigger.kind == SORT:
        return SHALLOW_FOLDER if pattern in sorts(path) else 0
    if trigger.kind == SYMBOL:
        is_code = names[-1].rpartition(".")[2] in _CODE
        in_parts = re.search("[_-]|.[A-Z]", names[-1].partition(".")[0].strip("_"))
        return NAME if is_code and in_parts and trigger.key == symbol_key(names[-1]) else 0
    if trigger.kind == FILE and path.endswith(f"/{pattern}"):
        is_common = pattern.partition(".")[0].lower() in _COMMON_STEMS
        return PATH if "/" in pattern else 0 if is_common else NAME
    if trigger.kind == FOLDER and f"/{pattern}/" in f"/{path}":
        return DEEP_FOLDER if pattern.count("/") > 1 else SHALLOW_FOLDER
    if trigger.kind == GLOB and globs.matches(f"**/{pattern}", path):
        return DEEP_FOLDER
    return 0


def _may_be_same_subcommand(named: Command, command: Command) -> bool:
    """For a program of which it is not known whether it has subcommands."""
    words = [each.arguments[0] for each in (named, command) if each.arguments]
    are_subcommands = " " not in command.name and all(re.fullmatch("[a-z]+", w) for w in words)
    return len(set(words)) < 2 or not are_subcommands


def _for_command(trigger: Trigger, command: Command) -> float:
    from vecmem.text.shell import read_line

    if not f"{command_key(command.name)} ".startswith(f"{trigger.key} "):
        return 0
    if trigger.voice != CUE and trigger.key != command_key(command.name):
        return 0
    for named in read_line(trigger.pattern).commands[-1:]:
        if trigger.voice == CUE:
            spelt = [*command.arguments, *command.options, ""]
            if all(any(fnmatchcase(word, wanted) for word in spelt) for wanted in named.arguments):
                return CUED
        elif named.options <= command.options and _may_be_same_subcommand(named, command):
            shared = set(named.arguments) & set(command.arguments) - set(command.name.split())
            aimed_elsewhere = any("/" in word and word not in shared for word in named.operands)
            if trigger.voice == RULE or not aimed_elsewhere:
                return NAME + min(len(shared), 2) / 2
    return 0


def _strength(trigger: Trigger, action: Action) -> float:
    if trigger.kind == QUOTE:
        quoted = any(f" {trigger.pattern} " in f" {' '.join(e.words)} " for e in action.errors)
        return 0 if not quoted else CUED if trigger.voice == CUE else QUOTED
    # An entry for a file may lead to a lesson. One for a command only restates it, and one for a
    # document says what the agent is reading anyway.
    may_lead = trigger.kind in (FILE, SYMBOL) and not trigger.pattern.endswith(".md")
    if trigger.voice == ENTRY and not may_lead:
        return 0
    if trigger.kind == COMMAND:
        found = max((_for_command(trigger, command) for command in action.commands), default=0)
    else:
        found = max((_for_path(trigger, path) for path in action.paths), default=0)
    if found and trigger.voice == ENTRY:
        return LISTED + found / 100  # below all that is named, and in the same order
    return found + _FOR_A_RULE if found and trigger.voice == RULE else found


def matches(sql: Sql, action: Action, scope: Scope) -> list[Match]:
    """The notes that are surely about an action, the best first."""
    best: dict[int, Match] = {}
    places: dict[int, set[int]] = {}
    for memory, trigger in sorted(triggers.under(sql, action.keys(), scope)):
        strength = _strength(trigger, action)
        # A folder in which the notes know other folders may hold the whole program.
        if trigger.kind == FOLDER and strength >= SURE and trigger.voice != RULE:
            strength = 0 if triggers.has_subfolders(sql, trigger.pattern, scope) else strength
        if strength >= SURE:
            places.setdefault(memory, set()).add(trigger.start)
            if memory not in best or strength > best[memory][0]:
                best[memory] = strength, memory, trigger
    # Among equals, a note that returns to the subject comes first, and then the newer.
    return sorted(best.values(), key=lambda m: (m[0], len(places[m[1]]), m[1]), reverse=True)
