"""Batches, and the steps by which they are undone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from vecmem.store.database import Sql, column, keys_json, one, rows
from vecmem.store.memories import encode_list

_BATCH = "SELECT key, at, kind, reach, undone_at FROM batches"
_STEP = "SELECT memory, earlier, result FROM undo_steps"


class BatchRow(NamedTuple):
    key: int
    at: float
    kind: str
    reach: str | None
    undone_at: float | None


class Step(NamedTuple):
    memory: int
    earlier: str | bytes | None
    result: bytes


def add(sql: Sql, kind: str, at: float) -> int:
    """It gets no label, since words from a source or a selector would outlive a purge."""
    sql.execute("INSERT INTO batches (at, kind, label) VALUES (?, ?, '')", (at, str(kind)))
    return sql.last_insert_rowid()


def get(sql: Sql, key: int) -> BatchRow | None:
    return next(map(BatchRow._make, rows(sql, f"{_BATCH} WHERE key = ?", (key,))), None)


def with_steps(sql: Sql) -> list[BatchRow]:
    """Newest first."""
    has_steps = "EXISTS (SELECT 1 FROM undo_steps WHERE batch = key)"
    return list(map(BatchRow._make, rows(sql, f"{_BATCH} WHERE {has_steps} ORDER BY key DESC")))


def set_reach(sql: Sql, key: int, reach: str) -> None:
    sql.execute("UPDATE batches SET reach = ? WHERE key = ?", (reach, key))


def mark_undone(sql: Sql, key: int, at: float) -> None:
    sql.execute("UPDATE batches SET undone_at = ?, reach = NULL WHERE key = ?", (at, key))


def expire(sql: Sql, last: int) -> None:
    """The batches up to this one can no longer be undone."""
    sql.execute("DELETE FROM undo_steps WHERE batch <= ?", (last,))
    sql.execute("UPDATE batches SET reach = NULL WHERE key <= ? AND reach IS NOT NULL", (last,))


def put_steps(sql: Sql, batch: int, steps: Iterable[Step]) -> None:
    query = "INSERT OR REPLACE INTO undo_steps VALUES (?, ?, ?, ?)"
    sql.executemany(query, [(batch, *step) for step in steps])


def remove_steps(sql: Sql, batch: int, memories: Iterable[int]) -> None:
    query = "DELETE FROM undo_steps WHERE batch = ? AND memory IN (SELECT value FROM json_each(?))"
    sql.execute(query, (batch, keys_json(memories)))


def steps(sql: Sql, batch: int, memories: Iterable[int]) -> list[Step]:
    query = f"{_STEP} WHERE batch = ? AND memory IN (SELECT value FROM json_each(?))"
    return list(map(Step._make, rows(sql, query, (batch, keys_json(memories)))))


def steps_of_memory(sql: Sql, memory: int) -> list[tuple[int, Step]]:
    """Each with its batch."""
    query = "SELECT batch, memory, earlier, result FROM undo_steps WHERE memory = ?"
    return [(batch, Step._make(step)) for batch, *step in rows(sql, query, (memory,))]


def members(sql: Sql, batch: int, hidden: Iterable[str]) -> list[int]:
    """The memories that have a step in it, less those of the `hidden` privacy levels."""
    query = """SELECT memory FROM undo_steps WHERE batch = ? AND memory NOT IN (
        SELECT key FROM memories INDEXED BY memories_sealed
        WHERE sealed IS NOT NULL AND privacy IN (SELECT value FROM json_each(?)))"""
    return column(sql, query, (batch, encode_list(hidden)))


def has_steps(sql: Sql, batch: int) -> bool:
    return bool(one(sql, "SELECT 1 FROM undo_steps WHERE batch = ? LIMIT 1", (batch,)))


def plain_sources(sql: Sql, batch: int) -> list[str]:
    """Those of its memories that are not encrypted."""
    query = """SELECT DISTINCT m.source FROM undo_steps s CROSS JOIN memories m ON m.key = s.memory
        WHERE s.batch = ? AND m.source IS NOT NULL"""
    return column(sql, query, (batch,))
