"""What a hook needs of a host's transcript. These grow to many megabytes, so few lines are parsed."""

from __future__ import annotations

import json
import os

TYPE_CHECKING = False  # Codex's hook needs this after every command
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

FENCE = b"vecmem-memories"  # without its brackets, which some hosts escape
_END_BYTES = 4 << 20


def _records(lines: Iterable[bytes], marks: tuple[bytes, ...]) -> Iterator[dict[str, Any]]:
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
