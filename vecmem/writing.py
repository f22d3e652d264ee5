"""Put one record into the store, as a new memory or over an old one, inside a transaction."""

from __future__ import annotations

import os
from datetime import datetime
from typing import Any

from vecmem import clock
from vecmem.active_model import is_active, stored_model
from vecmem.errors import VecmemError
from vecmem.records import Kind, Past, Place, Privacy, Record
from vecmem.store import chunks, links, memories, uses
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.chunks import chunk_spans
from vecmem.text.terms import index_terms

_ID_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # none that can be read as another
_ID_LENGTH = 7
_COPIED = (
    "kind", "privacy", "thread", "position", "speaker", "source", "source_key",
    "importance", "emotion", "pinned", "file", "file_digest",
)  # fmt: skip


def _new_id(sql: Sql, project: int) -> str:
    while True:
        id = "".join(_ID_LETTERS[byte % len(_ID_LETTERS)] for byte in os.urandom(_ID_LENGTH))
        if not memories.by_id(sql, project, id):
            return id


def _seconds(when: datetime | None) -> float | None:
    return None if when is None else clock.seconds(when)


def _given(record: Record) -> dict[str, Any]:
    """The columns that a record sets."""
    if record.privacy in (Privacy.P0, Privacy.P1):
        raise VecmemError(
            "unsupported", f"privacy {record.privacy} needs encryption, which this release lacks"
        )
    columns = {name: getattr(record, name) for name in _COPIED}
    columns["created_at"] = _seconds(record.created_at)
    columns["tags"] = None if record.tags is None else memories.encode_tags(record.tags)
    return {name: value for name, value in columns.items() if value is not None}


def _placed(sql: Sql, row: Row) -> Row:
    if row.thread is None or row.position is not None:
        return row
    return row._replace(position=memories.next_position(sql, row.project, row.thread))


def index(sql: Sql, row: Row) -> list[int]:
    """Make a text findable by keyword. Its chunks wait, pending, for their vectors."""
    return [
        chunks.add(sql, row.key, start, stop, index_terms(row.text[start:stop]), Place.PENDING)
        for start, stop in chunk_spans(row.text)
    ]


def _reuse_vectors(sql: Sql, keys: list[int], record: Record) -> None:
    if not (record.vectors and len(record.vectors) == len(keys) and is_active(sql, record.model)):
        return
    model = stored_model(sql)
    if model and all(len(vector) == 4 * model.dimensions for vector in record.vectors):
        chunks.make_hot(sql, dict(zip(keys, record.vectors, strict=True)))


def create(sql: Sql, record: Record, project: int, now: float, **columns: Any) -> Row:
    past = record.past or Past()
    entered = _seconds(past.entered_at) or now
    row = Row(
        key=0,
        project=project,
        id=record.id or _new_id(sql, project),
        kind=Kind.SEMANTIC,
        privacy=Privacy.P3 if record.thread is None else Privacy.P2,
        created_at=now,
        entered_at=entered,
        touched_at=_seconds(past.touched_at) or entered,
        edited_at=_seconds(past.edited_at),
        forgotten_at=_seconds(past.forgotten_at) or (now if past.forgotten else None),
        text=record.text,
    )._replace(**columns | _given(record))
    row = memories.insert(sql, _placed(sql, row))
    for revision in past.history:
        memories.add_revision(sql, row.key, clock.seconds(revision.replaced_at), revision.text)
    for use in past.use_log:
        uses.add(sql, row.key, clock.seconds(use.at), use.layer, use.weight)
    _reuse_vectors(sql, index(sql, row), record)
    return row


def merged(row: Row, record: Record) -> Row:
    """What a row becomes under a record, which leaves alone the fields that it lacks."""
    return row._replace(text=record.text, **_given(record))


def revise(sql: Sql, old: Row, record: Record, now: float, **columns: Any) -> Row:
    """Apply a record to a memory. A text that it replaces goes to the history."""
    row = _placed(sql, merged(old, record))._replace(touched_at=max(now, old.touched_at), **columns)
    if row.text == old.text:
        memories.update(sql, row)
        return row
    row = row._replace(edited_at=now)
    memories.add_revision(sql, row.key, now, old.text)
    chunks.remove(sql, row.key)
    links.clear_clashes(sql, row.key)
    memories.update(sql, row)
    _reuse_vectors(sql, index(sql, row), record)
    return row
