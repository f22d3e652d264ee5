"""Rows of `memories`, with their earlier texts."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from vecmem.core.clock import moment
from vecmem.core.records import LearntCue
from vecmem.store.database import Sql, column, keys_json, one, rows
from vecmem.store.scope import Scope


class Lesson(NamedTuple):
    """A learnt cue. `strength` is below zero for a prompt that the memory did not belong with."""

    text: str
    strength: float
    at: float

    def as_cue(self) -> LearntCue:
        return LearntCue(self.text, helpful=self.strength > 0, at=moment(self.at))


class Row(NamedTuple):
    """A memory as the table holds it; schema.py explains the columns."""

    key: int
    project: int
    id: str
    kind: str
    privacy: str
    created_at: float
    entered_at: float
    touched_at: float
    edited_at: float | None = None
    forgotten_at: float | None = None
    last_used_at: float | None = None
    use_count: int = 0
    use_weight: float = 0.0
    importance: float = 0.5
    emotion: float = 0.0
    pinned: bool = False
    protected: bool = False
    thread: str | None = None
    position: int | None = None
    speaker: str | None = None
    source_key: str | None = None
    identity: bytes | None = None
    imported: bytes | None = None
    source: str | None = None
    file: str | None = None
    file_digest: str | None = None
    tags: str = "[]"
    sealed: bytes | None = None
    text: str = ""
    uid: bytes | None = None
    title: str | None = None
    cues: str = "[]"
    lessons: str = "[]"
    author: str | None = None
    batch: int | None = None
    retired_at: float | None = None
    given: str | None = None
    unmasked: bool = False

    @property
    def tag_list(self) -> tuple[str, ...]:
        return decode_list(self.tags)

    @property
    def cue_list(self) -> tuple[str, ...]:
        return decode_list(self.cues)

    @property
    def lesson_list(self) -> list[Lesson]:
        return [Lesson(*lesson) for lesson in decode_list(self.lessons)]

    @property
    def stated_at(self) -> float:
        """When its present text was said."""
        return self.created_at if self.edited_at is None else self.edited_at


def decode_list(column: str) -> tuple[Any, ...]:
    return () if column == "[]" else tuple(json.loads(column))


def encode_list(items: Iterable[object]) -> str:
    return json.dumps(list(items), ensure_ascii=False)


_COLUMNS = ", ".join(f"m.{name}" for name in Row._fields)
_SELECT = f"SELECT {_COLUMNS} FROM memories m"
_BY_KEYS = f"SELECT {_COLUMNS} FROM json_each(?) j CROSS JOIN memories m ON m.key = j.value"
_WRITTEN = [name for name in Row._fields if name != "key"]
_written = attrgetter(*_WRITTEN)
_INSERT = f"INSERT INTO memories ({', '.join(_WRITTEN)}) VALUES ({', '.join('?' * len(_WRITTEN))})"
_UPDATE = f"UPDATE memories SET {', '.join(f'{name} = ?' for name in _WRITTEN)} WHERE key = ?"
ORDERS = {
    "newest": "m.created_at DESC, m.thread DESC, m.position DESC, m.key DESC",
    "oldest": "m.created_at, m.thread, m.position, m.key",
    "used": "m.last_used_at DESC, m.key DESC",
    "uses": "m.use_count DESC, m.key DESC",
    "importance": "m.importance DESC, m.key DESC",
    "id": "m.id, m.project",
}
# A turn's time may be that of its capture, or of its conversation's start.
_IN_A_THREAD = {"newest": "m.position DESC, m.key DESC", "oldest": "m.position, m.key"}


def _select(sql: Sql, where: str, parameters: Any) -> list[Row]:
    return [Row._make(row) for row in sql.execute(f"{_SELECT} WHERE {where}", parameters)]


def by_keys(sql: Sql, keys: Iterable[int]) -> list[Row]:
    """Those that exist, in the order asked for."""
    wanted = keys_json(keys)
    return list(map(Row._make, sql.execute(_BY_KEYS, (wanted,)))) if wanted != "[]" else []


def by_id(sql: Sql, project: int, id: str) -> Row | None:
    return next(iter(_select(sql, "project = ? AND id = ?", (project, id))), None)


def by_source_key(sql: Sql, project: int, plain: str, hidden: str) -> list[Row]:
    return _select(sql, "+project = ? AND source_key IN (?, ?)", (project, plain, hidden))


def by_identity(sql: Sql, project: int, identity: bytes) -> list[Row]:
    return _select(sql, "+project = ? AND identity = ? ORDER BY key", (project, identity))


def unusual_ids(sql: Sql, project: int) -> list[str]:
    """Those with anything but ASCII letters, digits and simple punctuation."""
    query = "SELECT id FROM memories WHERE project = ? AND id GLOB '*[^A-Za-z0-9_.:/-]*'"
    return column(sql, query, (project,))


def projects_with_id(sql: Sql, id: str) -> list[str | None]:
    return column(
        sql,
        "SELECT name FROM projects p WHERE EXISTS (SELECT 1 FROM memories WHERE project = p.key AND id = ?)",
        (id,),
    )


def projects_of(sql: Sql, keys: Iterable[int]) -> list[str | None]:
    query = """SELECT name FROM projects WHERE key IN (
        SELECT m.project FROM json_each(?) j CROSS JOIN memories m ON m.key = j.value)"""
    return column(sql, query, (keys_json(keys),))


def keys_in(sql: Sql, scope: Scope, order: str = "newest", limit: int | None = None) -> list[int]:
    where, values = scope.where()
    by = ORDERS[order] if scope.thread is None else _IN_A_THREAD.get(order, ORDERS[order])
    index = ""
    if limit and order in ("newest", "oldest") and not scope.filtered and scope.turns is None:
        # So SQLite reads no more than the limit from each project. Left to itself, it sorts them all.
        index = "INDEXED BY memories_by_time"
        where += " AND m.project IN (SELECT key FROM projects)" if scope.projects is None else ""
    return column(
        sql,
        f"SELECT m.key FROM memories m {index} WHERE {where} ORDER BY {by} LIMIT :limit",
        values | {"limit": -1 if limit is None else limit},
    )


def among(sql: Sql, scope: Scope, keys: Iterable[int]) -> list[int]:
    """Those of these memories that are in scope."""
    where, values = scope.where()
    query = f"SELECT m.key FROM json_each(:keys) j CROSS JOIN memories m ON m.key = j.value WHERE {where}"
    return column(sql, query, values | {"keys": keys_json(keys)})


def sealed_count(sql: Sql, at_most: int = -1) -> int:
    query = "SELECT count(*) FROM (SELECT 1 FROM memories INDEXED BY memories_sealed WHERE sealed IS NOT NULL LIMIT ?)"
    return int(one(sql, query, (at_most,)))


def at_levels(sql: Sql, levels: Iterable[str]) -> set[int]:
    """The encrypted memories of these levels."""
    query = """SELECT key FROM memories INDEXED BY memories_sealed
        WHERE sealed IS NOT NULL AND privacy IN (SELECT value FROM json_each(?))"""
    return set(column(sql, query, (encode_list(levels),)))


def any_sealed_import(sql: Sql) -> bool:
    query = """SELECT 1 FROM memories INDEXED BY memories_sealed
        WHERE sealed IS NOT NULL AND imported IS NOT NULL LIMIT 1"""
    return bool(one(sql, query))


def sealed_rows(sql: Sql, *, turns_only: bool = False) -> list[Row]:
    query = f"{_SELECT} INDEXED BY memories_sealed WHERE sealed IS NOT NULL AND (thread IS NOT NULL OR NOT ?)"
    return [Row._make(row) for row in sql.execute(query, (turns_only,))]


def taught(sql: Sql) -> list[Row]:
    """Those with learnt cues."""
    query = f"{_SELECT} INDEXED BY memories_taught WHERE lessons != '[]'"
    return [Row._make(row) for row in sql.execute(query)]


def recent_openings(sql: Sql, count: int) -> list[str]:
    """How the newest plain texts begin."""
    query = (
        "SELECT substr(text, 1, 200) FROM memories WHERE sealed IS NULL ORDER BY key DESC LIMIT ?"
    )
    return column(sql, query, (count,))


def forgotten_keys(sql: Sql) -> set[int]:
    return set(column(sql, "SELECT key FROM memories WHERE forgotten_at IS NOT NULL"))


def pages(sql: Sql, size: int = 200) -> Iterator[list[Row]]:
    """Every memory, in the order stored."""
    after = 0
    while page := _select(sql, "key > ? ORDER BY key LIMIT ?", (after, size)):
        yield page
        after = page[-1].key


class Listed(NamedTuple):
    """Enough of a memory to find it in a copy of the store, and to see how it is kept."""

    uid: bytes
    project: str | None
    id: str
    privacy: str
    forgotten: bool


def listed(sql: Sql) -> list[Listed]:
    query = """SELECT m.uid, p.name, m.id, m.privacy, m.forgotten_at IS NOT NULL
        FROM memories m JOIN projects p ON p.key = m.project ORDER BY m.key"""
    return [Listed._make(row) for row in sql.execute(query)]


def last_key(sql: Sql) -> int:
    """0 in an empty store. It works on the schema of any release."""
    return one(sql, "SELECT max(key) FROM memories") or 0


def sealed_or_not(sql: Sql, last: int) -> list[tuple[int, int]]:
    """Each key up to `last`, and whether it is sealed. It works on the schema of any release."""
    query = "SELECT key, sealed IS NOT NULL FROM memories WHERE key <= ? ORDER BY key"
    return rows(sql, query, (last,))


def next_position(sql: Sql, project: int, thread: str) -> int:
    query = "SELECT max(position) + 1 FROM memories WHERE project = ? AND thread = ?"
    return one(sql, query, (project, thread)) or 0


def insert(sql: Sql, row: Row) -> int:
    sql.execute(_INSERT, _written(row))
    return sql.last_insert_rowid()


def update(sql: Sql, row: Row) -> None:
    sql.execute(_UPDATE, (*_written(row), row.key))


def mark(sql: Sql, key: int, **columns: str | float | bytes | None) -> None:
    """Set a few columns, and leave the text alone."""
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    sql.execute(f"UPDATE memories SET {assignments} WHERE key = :key", columns | {"key": key})


def touch(sql: Sql, keys: Iterable[int], now: float) -> None:
    query = "UPDATE memories SET touched_at = max(touched_at, ?) WHERE key IN (SELECT value FROM json_each(?))"
    sql.execute(query, (now, keys_json(keys)))


def delete(sql: Sql, key: int) -> None:
    sql.execute("DELETE FROM memories WHERE key = ?", (key,))


def add_revision(sql: Sql, key: int, replaced_at: float, text: str | bytes) -> None:
    sql.execute("INSERT INTO revisions VALUES (?, ?, ?)", (key, replaced_at, text))


def clear_revisions(sql: Sql, key: int) -> None:
    sql.execute("DELETE FROM revisions WHERE memory = ?", (key,))


def remove_revision(sql: Sql, key: int, replaced_at: float, text: str | bytes) -> None:
    query = "DELETE FROM revisions WHERE memory = ? AND replaced_at = ? AND text = ?"
    sql.execute(query, (key, replaced_at, text))


def revisions(sql: Sql, key: int) -> list[tuple[float, Any]]:
    """When each earlier text was replaced, and that text; oldest first."""
    return rows(
        sql, "SELECT replaced_at, text FROM revisions WHERE memory = ? ORDER BY rowid", (key,)
    )
