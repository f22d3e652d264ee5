"""Read the Markdown files of a memory folder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

from vecmem.core.date_mentions import dates_in
from vecmem.core.errors import VecmemError
from vecmem.text.decoding import decode
from vecmem_adapters.claude_memory.markdown import Block, blocks
from vecmem_adapters.machine.claude_folders import INDEX
from vecmem_adapters.readers.markdown import parse

MAX_BYTES = 2 << 20
# These paragraphs tell the story behind a rule, in words that seem to repeat, deny or date it.
BACKGROUND = re.compile(
    r"^[*_ -]{0,9}(?:why|how to apply)[*_ ]{0,9}:.*(?:\n[^\n#*-].*)*", re.IGNORECASE | re.MULTILINE
)


class Note(NamedTuple):
    path: Path
    file: str  # the path within the folder
    text: str
    header: str  # the front matter, from the file's first line
    name: str  # this and the next are from the front matter
    description: str
    blocks: list[Block]

    @property
    def type(self) -> str:
        """From the front matter, at its top or under `metadata`."""
        found = re.search(r"^[ \t]*type:[ \t]*[\"']?(\w+)", self.header, re.MULTILINE)
        return found[1].lower() if found else ""

    @property
    def is_index(self) -> bool:
        return self.path.name == INDEX and (self.file == INDEX or self.path.parent.name == "memory")

    def newest_date(self) -> tuple[date, int] | None:
        """With its line. The file's own time is not used: a copy or a checkout resets it."""
        lines = [(1, self.path.stem), *enumerate(self.header.split("\n"), 1)]
        for block in self.blocks:
            lines += enumerate(block.prose.split("\n"), block.line)
        return max(((day, n) for n, line in lines for day in dates_in(line)), default=None)


def markdown_files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    seen = set()
    for parent, folders, files in os.walk(folder, onerror=on_error, followlinks=True):
        if (real := os.path.realpath(parent)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(n for n in folders if not n.startswith(".") and n != "node_modules")
        for name in sorted(files):
            if name.lower().endswith(".md") and not name.startswith("."):
                yield Path(parent, name)


def read_note(path: Path, folder: Path) -> Note:
    if path.stat().st_size > MAX_BYTES:
        raise VecmemError("too_large", "it is over 2 MB", "split it by topic")
    if not path.is_file():
        raise VecmemError("invalid_input", "it is not a regular file", "move it elsewhere")
    try:
        text = decode(path.read_bytes())
    except VecmemError as error:
        raise VecmemError(error.code, error.message, "save it as UTF-8") from None
    document = parse(text)
    header = text[: len(text) - len(document.body)]
    body = "\n" * header.count("\n") + document.body
    file = path.relative_to(folder).as_posix()
    return Note(
        path,
        file,
        text,
        header,
        document.field("name"),
        document.field("description"),
        list(blocks(body)),
    )
