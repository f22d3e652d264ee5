"""Triggers: the files, commands and errors for which a note may come back.

A trigger is filed under a `key` that an action can work out by itself, such as a file's name or
a program and its subcommand. Its `pattern` then says exactly what it covers.
"""

from __future__ import annotations

import re
from itertools import pairwise
from typing import NamedTuple

from vecmem.text import globs

FILE, FOLDER, GLOB, SYMBOL = "file", "folder", "glob", "symbol"
SORT = "sort"  # all tests, migrations or components
COMMAND, QUOTE = "command", "quote"
# How the note speaks of it: as a cue, in a rule, in other prose, or only as an entry of a list.
CUE, RULE, PROSE, ENTRY = "cue", "rule", "prose", "entry"
SHORTEST_QUOTE = 3  # words, unless it is an error's code
ANY_PATH = "*"  # the key of a glob with no fixed name in it


class Trigger(NamedTuple):
    """`start` and `stop` are those of the passage to show, or of the entry; a cue has none."""

    key: str
    kind: str
    pattern: str
    voice: str
    start: int
    stop: int


def symbol_key(name: str) -> str:
    """`ShareDialog`, `share-dialog.tsx` and `share_dialog_test.go` have the same."""
    stem = re.sub(r"^test_|[_.-](?:test|spec)$|Tests?$", "", name.partition(".")[0])
    return "=" + re.sub("[_-]", "", stem).lower()


def path_key(path: str) -> str:
    """Its last two names, since the last alone may be as common as `index.ts`."""
    return "/".join(path.rstrip("/").split("/")[-2:])


def glob_key(glob: str) -> str:
    """The last name in it that is fixed, or else its extension."""
    parts = glob.split("/")
    fixed = [part for part in parts if part and not globs.is_glob(part) and "[" not in part]
    if fixed:
        return fixed[-1]
    extension = parts[-1].rpartition(".")[2]
    return f"*.{extension}" if "." in parts[-1] and extension.isalnum() else ANY_PATH


def sorts(path: str) -> set[str]:
    """A test of a component is only a test."""
    *folders, name = path.split("/")
    if re.search(r"^test_|[_.](?:test|spec)\.|Tests?\.", name):
        return {"tests"}
    return {"migrations", "components"}.intersection(folders)


def path_keys(path: str) -> set[str]:
    """The keys of all triggers that may cover a path."""
    names = path.split("/")
    return {
        *names,
        *map("/".join, pairwise(names)),
        *sorts(path),
        symbol_key(names[-1]),
        f"*.{names[-1].rpartition('.')[2]}",
        ANY_PATH,
    }


def command_key(name: str) -> str:
    return f"$ {name}"


def quote_key(words: list[str]) -> str:
    return "! " + " ".join(words)
