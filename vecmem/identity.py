"""Keyed digests by which a record is recognised again, stored or purged."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from hashlib import blake2b

from vecmem.records import Record
from vecmem.store import memories, meta, tombstones
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.tombstones import Tombstone

Parts = tuple[str | None, ...]


def digest(salt: bytes, parts: Parts) -> bytes:
    joined = "\0".join(part or "" for part in parts)
    return blake2b(joined.encode(), key=salt, digest_size=16).digest()


def saying(text: str, thread: str | None, speaker: str | None) -> Parts:
    """What makes two records without ids the same: their words, and for a turn, who and where."""
    return "text", thread, speaker if thread else None, text.strip().replace("\r\n", "\n")


def has_own_id(record: Record) -> bool:
    return record.id is not None and not (record.past and record.past.auto_id)


def _marks(id: str | None, source_key: str | None, sayings: Iterable[Parts]) -> Iterator[Parts]:
    if id is not None:
        yield "id", id
    if source_key is not None:
        yield "source", source_key
    yield from sayings


def bury(sql: Sql, row: Row, texts: Iterable[str], now: float) -> None:
    """Leave a tombstone for a memory that has had these texts."""
    salt = meta.get(sql, meta.SALT)
    sayings = [saying(text, row.thread, row.speaker) for text in texts]
    for parts in _marks(row.id, row.source_key, sayings):
        tombstones.add(sql, Tombstone(salt, digest(salt, parts), row.project, now))


class Recogniser:
    """Finds what the store already knows of a record, within one transaction."""

    def __init__(self, sql: Sql) -> None:
        self._sql = sql
        self.salt: bytes = meta.get(sql, meta.SALT)
        self._tombstone_salts: list[bytes] | None = None

    def identity(self, record: Record) -> bytes | None:
        if has_own_id(record):
            return None
        first = record.past.history[0].text if record.past and record.past.history else record.text
        return digest(self.salt, saying(first, record.thread, record.speaker))

    def was_purged(self, record: Record, project: int) -> bool:
        if self._tombstone_salts is None:
            self._tombstone_salts = tombstones.salts(self._sql)
        if has_own_id(record):
            marks = list(_marks(record.id, None, ()))
        else:
            marks = list(
                _marks(
                    record.id,
                    record.source_key,
                    [saying(record.text, record.thread, record.speaker)],
                )
            )
        return any(
            tombstones.exists(self._sql, salt, digest(salt, parts), project)
            for salt in self._tombstone_salts
            for parts in marks
        )

    def by_name(self, record: Record, project: int) -> Row | None:
        """The memory with this record's id, or else with its source key."""
        row = memories.by_id(self._sql, project, record.id) if record.id is not None else None
        if row is None and record.source_key is not None and not has_own_id(record):
            return memories.by_source_key(self._sql, project, record.source_key)
        return row

    def alike(self, record: Record, project: int) -> list[Row]:
        """Memories that came in with these same words, and no id, oldest first."""
        identity = self.identity(record)
        found = memories.by_identity(self._sql, project, identity) if identity else []
        if record.thread is None:
            return found
        return [
            row
            for row in found
            if record.position in (None, row.position)
            and (
                record.created_at is None
                or abs(record.created_at.timestamp() - row.created_at) < 1e-3
            )
            and (None in (record.source_key, row.source_key))
        ]


def same_words(row: Row, record: Record) -> bool:
    return saying(row.text, None, None) == saying(record.text, None, None)
