"""Links that lead nowhere."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from functools import cached_property
from pathlib import Path, PurePosixPath
from unicodedata import normalize
from urllib.parse import unquote

from vecmem.text.safe import one_line
from vecmem_adapters.claude_memory.findings import Finding, Flaw
from vecmem_adapters.claude_memory.notes import Note

_ELSEWHERE = re.compile(r"(?:[a-z][a-z0-9+-]+:|//|www\.)", re.IGNORECASE)
_PLACE_IN_FILE = re.compile(r"(?:[#?].*|:\d+(?:[-:]\d+)?)$")
_MOST_GUESSES = 200  # each compares a name with every file's


def _key(name: str) -> str:
    """Claude spells a wiki link with dashes as often as with the file's own underscores."""
    return re.sub(r"[\s_-]+", "-", normalize("NFC", name).casefold().strip().removesuffix(".md"))


class Targets:
    """What a link may lead to: the folder's files, or files under `roots`."""

    def __init__(self, paths: Sequence[Path], notes: Sequence[Note], roots: Sequence[Path]) -> None:
        self._notes, self._roots = notes, roots
        self._by_stem = {_key(path.name): path for path in paths}
        self._guesses: dict[str, list[str]] = {}

    @cached_property
    def _names(self) -> set[str]:
        return {_key(note.name) for note in self._notes}

    def has_file(self, target: str, note: Note) -> bool:
        if _ELSEWHERE.match(target):
            return True
        whole = unquote(target).replace("\\", "/")
        return any(
            os.path.exists(os.path.join(root, os.path.expanduser(normalize(form, name))))
            for root in (note.path.parent, *self._roots)
            for name in (_PLACE_IN_FILE.sub("", whole), whole, target)
            for form in ("NFC", "NFD")
            if "\0" not in name
        )

    def has_page(self, target: str, note: Note) -> bool:
        whole = target.partition("|")[0]
        page = whole.partition("#")[0]
        return (
            not page
            or _key(page.rpartition("/")[2]) in self._by_stem
            or not self._names.isdisjoint((_key(page), _key(whole)))
            or (("." in page or "://" in page) and self.has_file(page, note))
        )

    def closest(self, target: str) -> Path | None:
        key = _key(re.split("[#|]", target)[0].rpartition("/")[2])
        if key not in self._guesses and len(self._guesses) < _MOST_GUESSES:
            self._guesses[key] = get_close_matches(key, self._by_stem, 1, 0.85)
        return next((self._by_stem[close] for close in self._guesses.get(key, ())), None)


def _is_no_file(target: str, targets: Targets) -> bool:
    """`/blog/slug` and `/img/logo.png` are addresses on a site, and `url` stands for one."""
    path = PurePosixPath(_PLACE_IN_FILE.sub("", target))
    if path.is_absolute():
        on_this_disk = len(path.parts) > 3 and os.path.isdir(PurePosixPath(*path.parts[:3]))
        return path.suffix.lower() != ".md" and not on_this_disk
    return not (path.suffix or target.endswith("/") or targets.closest(target))


def broken_links(note: Note, targets: Targets) -> Iterator[Finding]:
    for link in dict.fromkeys(link for block in note.blocks for link in block.links):
        if (targets.has_page if link.wiki else targets.has_file)(link.target, note):
            continue
        target = link.target if link.wiki else unquote(link.target)
        if not link.wiki and _is_no_file(target, targets):
            continue
        shown = f"[[{one_line(target, 120)}]]" if link.wiki else one_line(target, 120)
        suggestion = "correct the link, write the missing file, or remove the link"
        if close := targets.closest(target):
            meant = close.stem if link.wiki else os.path.relpath(close, note.path.parent)
            suggestion = f"link to {one_line(meant)} if that was meant, or remove the link"
        yield Finding(
            note.file, link.line, Flaw.BROKEN_LINK, f"the link to {shown} is broken", suggestion
        )
