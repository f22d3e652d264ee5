"""What purged memories leave behind."""

from __future__ import annotations

from typing import NamedTuple

from vecmem.store.database import Sql, column, one, rows


class Tombstone(NamedTuple):
    salt: bytes
    mark: bytes
    project: int
    at: float


def add(sql: Sql, tombstone: Tombstone) -> None:
    sql.execute("INSERT OR IGNORE INTO tombstones VALUES (?, ?, ?, ?)", tombstone)


def salts(sql: Sql) -> list[bytes]:
    """This store's own, and those of stores whose tombstones were imported."""
    return column(sql, "SELECT DISTINCT salt FROM tombstones")


def exists(sql: Sql, salt: bytes, mark: bytes, project: int) -> bool:
    query = "SELECT 1 FROM tombstones WHERE salt = ? AND mark = ? AND project = ?"
    return bool(one(sql, query, (salt, mark, project)))


def every(sql: Sql) -> list[Tombstone]:
    return [Tombstone._make(row) for row in rows(sql, "SELECT * FROM tombstones ORDER BY at, mark")]
