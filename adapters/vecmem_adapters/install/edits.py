"""What a host needs, as edits: each a pure function from a file's text to its new text."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

MARK = "`vecmem init` manages this file"
BEGIN, END = "<!-- vecmem:begin -->", "<!-- vecmem:end -->"
_BLOCK = re.compile(rf"(?P<gap>\r?\n)?(?P<block>{BEGIN}.*?{END}(?:\r?\n)?)", re.DOTALL)


class Unusable(Exception):
    """A user's file that cannot be edited safely. The message says why."""


class Edit(NamedTuple):
    """A file that is absent has the text "". Both functions are idempotent."""

    path: Path
    what: str
    add: Callable[[str], str]
    remove: Callable[[str], str]
    shared: bool = True  # whether the user's own settings are in the same file
    executable: bool = False
    is_blank: Callable[[str], bool] = lambda text: not text.strip()  # whether it sets nothing


class Start(NamedTuple):
    """A process that a host starts, and the events, by the host's names, that it sends there."""

    words: Sequence[str]
    events: Sequence[str] = ()
    # A process for each event; or one MCP server, which gets them by a method or by a tool call.
    via: Literal["stdin", "method", "tool"] = "stdin"
    passed_on: Sequence[str] | None = None  # the variables beyond the basic ones, if not all


class Setup(NamedTuple):
    """What a host needs."""

    edits: Callable[[Path, Path], Sequence[Edit]]  # from its folder and vecmem's home
    starts: Callable[[Path], Sequence[Start]] = lambda home: ()  # what the edits have it run
    advice: Callable[[Path, Path], Sequence[str]] = lambda folder, home: ()  # left to the user
    after_change: Sequence[str] = ()  # what they must also do whenever its files change
    profiles: Callable[[], Sequence[Path]] = lambda: ()  # other folders that init may have set up


class Host(NamedTuple):
    """An agent host. `name` is also its executable's."""

    name: str
    title: str
    folder: Path
    setup: Setup


def own_file(path: Path, what: str, text: str) -> Edit:
    """A file that is all vecmem's. If it bears the mark, a copy without one is the user's."""

    def is_theirs(present: str) -> bool:
        return bool(present) and MARK in text and MARK not in present

    return Edit(
        path,
        what,
        lambda present: present if is_theirs(present) else text,
        lambda present: present if is_theirs(present) else "",
        shared=False,
    )


def own_json(path: Path, what: str, data: object) -> Edit:
    return own_file(path, what, json.dumps(data, indent=2, ensure_ascii=False) + "\n")


def is_users(path: Path) -> bool:
    """Whether a file that would bear the mark is there without it."""
    return path.is_file() and MARK.encode() not in path.read_bytes()


def retired(edit: Edit) -> Edit:
    """A file of vecmem's that an earlier release wrote, and that now only has to go."""
    return edit._replace(add=edit.remove)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def ended(text: str) -> str:
    """The text, ready for another line."""
    return text if not text or text.endswith("\n") else text + newline_of(text)


def managed_block(path: Path, what: str, body: str) -> Edit:
    """Some lines between two markers, in a Markdown file of the user's."""

    def find(text: str) -> re.Match[str] | None:
        found = _BLOCK.search(text)
        if (text.count(BEGIN), text.count(END)) != ((1, 1) if found else (0, 0)):
            raise Unusable(f"its {BEGIN} and {END} markers are not one pair")
        return found

    def add(text: str) -> str:
        newline = newline_of(text)
        block = f"{BEGIN}\n{body.strip()}\n{END}\n".replace("\n", newline)
        if found := find(text):
            return text[: found.start("block")] + block + text[found.end() :]
        return ended(text) + newline + block if text else block

    def remove(text: str) -> str:
        if not (found := find(text)):
            return text
        before = text[: found.start()]
        # The gap goes only if it is a blank line, not if it ends a line of the user's.
        kept = "" if before.endswith("\n") else found["gap"] or ""
        return before + kept + text[found.end() :]

    return Edit(path, what, add, remove)
