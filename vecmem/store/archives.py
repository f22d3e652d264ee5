"""The register of Parquet files. A file that is not in it holds nothing that counts."""

from __future__ import annotations

from typing import NamedTuple

from vecmem.store.database import Sql, rows


class ArchiveFile(NamedTuple):
    key: int
    name: str
    rows: int
    sha256: str


def every(sql: Sql) -> list[ArchiveFile]:
    query = "SELECT key, name, rows, sha256 FROM archives ORDER BY key"
    return [ArchiveFile._make(row) for row in rows(sql, query)]


def live_rows(sql: Sql) -> dict[int, int]:
    """How many rows of each file still count; the rest were revived, edited or purged."""
    return dict(
        rows(sql, "SELECT archive, count(*) FROM chunks WHERE archive IS NOT NULL GROUP BY 1")
    )


def add(sql: Sql, name: str, size: int, sha256: str) -> int:
    sql.execute("INSERT INTO archives (name, rows, sha256) VALUES (?, ?, ?)", (name, size, sha256))
    return sql.last_insert_rowid()


def drop_unused(sql: Sql) -> None:
    sql.execute(
        "DELETE FROM archives WHERE NOT EXISTS (SELECT 1 FROM chunks WHERE archive = archives.key)"
    )
