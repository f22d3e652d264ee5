"""Read a host's transcript or database, and on later runs only what it has gained."""

from __future__ import annotations

import json
import zlib
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from typing import Any

from vecmem.formats.items import Bookmark, Item
from vecmem_adapters.readers.dialects.base import Context, Dialect
from vecmem_adapters.readers.dialects.registry import DIALECTS, TABLES, Tables
from vecmem_adapters.readers.dialects.sessions import Reached, session_items
from vecmem_adapters.readers.json_lines import Cursor, values
from vecmem_adapters.readers.reading import Reading, Source
from vecmem_adapters.readers.sqlite import Database

_OPENING_LINES = 50
_TELLING_LINES = 3
_CHECKED_BYTES = 4096


@dataclass
class _Progress(Reached):
    """What a bookmark holds."""

    stamp: list[int] = field(default_factory=list)  # the file's size, inode and time
    checksum: int = 0
    cursor: Cursor = field(default_factory=Cursor)
    context: Context = field(default_factory=Context)


def opening(source: Source) -> Iterator[Any]:
    """A file's first values, by which its format is told."""
    with closing(values(source, Cursor())) as found:
        yield from (value for _, value in islice(found, _OPENING_LINES))


def _dialect_of(line: dict[str, Any], source: Source) -> type[Dialect] | None:
    fitting = (kind for kind in DIALECTS if kind.has_text or "text" not in line)
    return next((kind for kind in fitting if kind.wrote(line, source.path)), None)


def recognise(source: Source) -> type[Dialect] | None:
    """One line may look like a host's by chance, so a record among the first few rules that out."""
    found = []
    for line in opening(source):
        if isinstance(line, dict) and (kind := _dialect_of(line, source)):
            found.append(kind)
        elif isinstance(line, dict) and "text" in line:
            return None
        if len(found) == _TELLING_LINES:
            break
    return min(found, key=DIALECTS.index, default=None)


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


def read_transcript(reading: Reading, source: Source, kind: type[Dialect]) -> Iterator[Item]:
    key, start = reading.bookmark_key(source.name), _Progress()
    is_marked = source.content is None and kind.stands_alone
    if is_marked:
        stat, before = source.path.stat(), _saved(reading, key)
        stamp = [stat.st_size, stat.st_ino, stat.st_mtime_ns]
        if stamp == before.stamp:
            reading.unchanged += 1
            return
        resumes = kind.appends and _only_grew(source, before, stamp)
        start = replace(before if resumes else start, stamp=stamp)
    progress, is_wanted, has_turns = deepcopy(start), True, False
    dialect = kind(progress.context, source)
    for session in dialect.sessions(progress.cursor):
        reached = progress if kind.appends else Reached()
        is_wanted &= yield from session_items(reading, source, session, reached)
        has_turns |= reached.position > 0
    if is_wanted and not has_turns:
        yield source.skipped(kind.empty)
    elif is_wanted and is_marked:  # one that was left out gets none: `import` may still want it
        progress = progress if dialect.is_settled else start
        progress.checksum = _checksum(source, progress.cursor.offset)
        yield Item(Bookmark(key, json.dumps(asdict(progress))), source.name)


def history_in(db: Database) -> Tables | None:
    return next((tables for tables in TABLES if tables.holds(db)), None)


def read_history(
    reading: Reading,
    source: Source,
    db: Database,
    tables: Tables,
    since: float = 0,
    thread: str | None = None,
) -> Iterator[Item]:
    """A database's conversations: all, those that went on after `since`, or one."""
    is_empty = not since and thread is None
    for each in tables.listed(db, source):
        if thread not in (None, each.thread) or each.latest < since:
            continue
        key, state = (
            reading.bookmark_key(f"{source.name}#{each.thread}"),
            json.dumps(each.state(), default=str),
        )
        if reading.memory.bookmark(key) == state:
            reading.unchanged += 1
            is_empty = False
            continue
        reached = Reached()
        is_wanted = yield from session_items(reading, source, each.load(), reached)
        is_empty &= is_wanted and not reached.position
        if is_wanted and reached.position:
            yield Item(Bookmark(key, state), source.name)
    if is_empty:
        yield source.skipped(Dialect.empty)
