"""Read the Markdown files of a memory folder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import NamedTuple

import yaml

from vecmem.errors import VecmemError
from vecmem.transfer.decoding import decode
from vecmem_adapters.claude_memory.dates import dates_in
from vecmem_adapters.claude_memory.markdown import Block, blocks
from vecmem_adapters.claude_memory.places import INDEX

MAX_BYTES = 2 << 20
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(?=\s*[#\w\"'])(.*?\n)[ \t]*---[ \t]*(?=\n|\Z)", re.S)
_KEY = re.compile(r"^[ \t]*[\"']?(\w[\w-]*)[\"']?[ \t]*:(.*)", re.MULTILINE)


class Note(NamedTuple):
    path: Path
    file: str  # the path within the folder
    text: str
    header: str  # the front matter, from the file's first line
    blocks: list[Block]

    @property
    def is_index(self) -> bool:
        return self.path.name == INDEX and (self.file == INDEX or self.path.parent.name == "memory")

    def field(self, key: str) -> str:
        try:
            value = next(yaml.load_all(self.header, yaml.BaseLoader))[key]
        except (yaml.YAMLError, RecursionError, StopIteration, LookupError, TypeError):
            # Models write these headers, and do not always quote what YAML needs quoted.
            value = dict(_KEY.findall(self.header)).get(key, "").strip().strip("\"'")
        return value if isinstance(value, str) else ""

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
    found = _FRONT_MATTER.match(text)
    header = found[0] if found and _KEY.search(found[1]) else ""
    body = "\n" * header.count("\n") + text[len(header) :]
    return Note(path, path.relative_to(folder).as_posix(), text, header, list(blocks(body)))
