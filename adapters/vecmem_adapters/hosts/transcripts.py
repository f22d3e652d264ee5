"""What a hook needs of a host's transcript. These grow to many megabytes, so few lines are parsed."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from typing import Any

FENCE = b"vecmem-memories"  # without its brackets, which some hosts escape
_END_BYTES = 4 << 20


def _records(lines: Any, marks: tuple[bytes, ...]) -> Iterator[dict[str, Any]]:
    for line in lines:
        if any(mark in line for mark in marks):
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):  # the host is still writing it
                continue
            if isinstance(record, dict):
                yield record


def records(path: str | os.PathLike[str], *marks: bytes) -> Iterator[dict[str, Any]]:
    """The lines that hold any of the marks. A transcript that is not kept has none."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            yield from _records(file, marks)


def latest(path: str | os.PathLike[str], *marks: bytes) -> Iterator[dict[str, Any]]:
    """The same of the transcript's end, newest first."""
    if os.path.isfile(path):
        with open(path, "rb") as file:
            file.seek(max(0, os.fstat(file.fileno()).st_size - _END_BYTES))
            lines = file.read().splitlines()
        yield from _records(reversed(lines), marks)


def blocks_in(value: object) -> str:
    """The strings that hold a block, however deep they lie in a record."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return "\n".join(filter(None, map(blocks_in, value)))
    return value if isinstance(value, str) and FENCE.decode() in value else ""


class Standing:
    """What a conversation holds, as its transcript is replayed."""

    def __init__(self) -> None:
        self.blocks: dict[object, str] = {}  # by the message that they came in
        self._opened = self._just_compacted = False

    def prompted(self, message: object, blocks: str) -> None:
        self._just_compacted = False
        if blocks:
            self.blocks[message], self._opened = blocks, True

    def compacted(self) -> None:
        """Call it once the blocks that went have been taken out."""
        self._opened, self._just_compacted = False, True

    def fields(self) -> dict[str, Any]:
        """For the next prompt. Holding nothing tells of a compaction, so it is said only then."""
        known = self.blocks or self._just_compacted
        held = {"held": "\n".join(self.blocks.values())} if known else {}
        return {"opening": not self._opened} | held
