"""Read a host's transcript, and on later runs only what it has gained."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass, field
from itertools import islice
from typing import Any

from vecmem.core.errors import VecmemError
from vecmem.formats.items import Bookmark, Item
from vecmem_adapters.readers.dialects import Context, Dialect, dialect_of
from vecmem_adapters.readers.json_lines import Cursor, values
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.turns import Conversation, Turn

_OPENING_LINES = 50
_CHECKED_BYTES = 4096


@dataclass
class _Progress:
    """What a bookmark holds."""

    stamp: list[int] = field(default_factory=list)  # the file's size, inode and time
    checksum: int = 0
    cursor: Cursor = field(default_factory=Cursor)
    context: Context = field(default_factory=Context)
    position: int = 0
    matched: list[str] = field(default_factory=list)


def opening(source: Source) -> Iterator[Any]:
    """A file's first values, by which its format is told."""
    with closing(values(source, Cursor())) as found:
        yield from (value for _, value in islice(found, _OPENING_LINES))


def recognise(source: Source) -> type[Dialect] | None:
    for value in opening(source):
        if isinstance(value, dict) and "text" in value:
            break
        if dialect := dialect_of(value):
            return dialect
    return None


def _checksum(source: Source, offset: int) -> int:
    """Of both ends of what was read: enough to tell a file that grew from one rewritten."""
    with source.open() as file:
        head = file.read(min(offset, _CHECKED_BYTES))
        file.seek(max(0, offset - _CHECKED_BYTES))
        return zlib.crc32(head + file.read(min(offset, _CHECKED_BYTES)))


def _saved(reading: Reading, key: str) -> _Progress:
    try:
        state = json.loads(reading.memory.bookmark(key) or "{}")
        state |= {"cursor": Cursor(**state["cursor"]), "context": Context(**state["context"])}
        return _Progress(**state)
    except (ValueError, KeyError, TypeError):  # none, or another version's: reading again is safe
        return _Progress()


def _only_grew(source: Source, before: _Progress, stamp: list[int]) -> bool:
    return bool(
        before.cursor.offset
        and stamp[0] > before.stamp[0]
        and stamp[1] == before.stamp[1]
        and _checksum(source, before.cursor.offset) == before.checksum
    )


def _turns(source: Source, dialect: Dialect, cursor: Cursor) -> Iterator[Turn | Item]:
    for number, value in values(source, cursor):
        if isinstance(value, VecmemError):
            yield Item(value, source.name, number)
        elif isinstance(value, dict) and (turn := dialect.read(value)):
            yield turn._replace(line=number)
    yield from dialect.finish()


def read_transcript(reading: Reading, source: Source, kind: type[Dialect]) -> Iterator[Item]:
    key, progress = reading.bookmark_key(source.name), _Progress()
    if source.content is None:
        stat, before = source.path.stat(), _saved(reading, key)
        stamp = [stat.st_size, stat.st_ino, stat.st_mtime_ns]
        if stamp == before.stamp:
            reading.unchanged += 1
            return
        progress = before if _only_grew(source, before, stamp) else progress
        progress.stamp = stamp
    context, conversation = progress.context, None
    for turn in _turns(source, kind(context), progress.cursor):
        if isinstance(turn, Item):
            yield turn
            continue
        if context.subagent:
            break
        if conversation is None:
            project = reading.project_at(context.folder, context.remote, context.branch)
            if reading.leaves_out(project, context.folder):
                return  # with no bookmark: `import` may still want it
            conversation = Conversation(
                reading,
                kind.host,
                context.thread or source.path.name.partition(".")[0],
                project,
                source.name,
                position=progress.position,
                matched=progress.matched,
            )
        yield from conversation.from_transcript(turn)
    if conversation:
        progress.position, progress.matched = conversation.position, conversation.matched
    elif not progress.position:
        yield source.skipped("it holds no turn between a person and their agent")
        return
    if source.content is None:
        progress.checksum = _checksum(source, progress.cursor.offset)
        yield Item(Bookmark(key, json.dumps(asdict(progress))), source.name)
