"""The imported files and folders that are watched, and the notes that came from them."""

from __future__ import annotations

import os
from typing import Any

from vecmem.core.records import Watch
from vecmem.store.database import Sql, column, one, rows

_COLUMNS = "root, is_folder, stamp, device, chosen, discovered, encoding"
# A reader of notes keys each by its file. Records from JSON or CSV bring sources of their own.
_FROM_A_FILE = """thread IS NULL AND imported IS NOT NULL
    AND substr(source_key, 1, length(source) + 1) = source || '#'"""


def _watch(path: bytes, project: str | None, root: bytes, *rest: Any) -> Watch:
    return Watch(os.fsdecode(path), project, os.fsdecode(root), *rest)


def every(sql: Sql) -> list[Watch]:
    query = f"SELECT path, name, {_COLUMNS} FROM watches JOIN projects ON key = project"
    return [_watch(*row) for row in rows(sql, f"{query} ORDER BY path")]


def put(sql: Sql, watch: Watch, project: int, source: str) -> None:
    values = watch._asdict() | {"project": project, "source": source}
    values |= {"path": os.fsencode(watch.path), "root": os.fsencode(watch.root)}
    given = ", ".join(f":{name}" for name in _COLUMNS.split(", "))
    sql.execute(
        f"""INSERT INTO watches (path, project, source, {_COLUMNS})
        VALUES (:path, :project, :source, {given})
        ON CONFLICT DO UPDATE SET ({_COLUMNS}) = ({given})""",
        values,
    )


def remove(sql: Sql, path: str, project: int) -> None:
    sql.execute("DELETE FROM watches WHERE path = ? AND project = ?", (os.fsencode(path), project))


def place(sql: Sql, path: str, project: int, placed: int) -> int | None:
    """Note the project that a file's notes went to; gives the one that they were in before."""
    where, key = "WHERE path = ? AND project = ?", (os.fsencode(path), project)
    before: int | None = one(sql, f"SELECT placed FROM watches {where}", key)
    sql.execute(f"UPDATE watches SET placed = ? {where}", (placed, *key))
    return before


def mark_unread(sql: Sql, source: str) -> None:
    sql.execute("UPDATE watches SET stamp = '' WHERE source = ?", (source,))


def paths_of(sql: Sql, source: str) -> list[bytes]:
    return column(sql, "SELECT path FROM watches WHERE source = ?", (source,))


def notes_of(sql: Sql, project: int, source: str) -> list[int]:
    """The plain notes that a file gave, in any state."""
    query = f"SELECT key FROM memories WHERE project = ? AND source = ? AND {_FROM_A_FILE}"
    return column(sql, query, (project, source))


def notes_from_files(sql: Sql, project: int) -> list[tuple[int, str, bool]]:
    """The key and source of each plain note that a file gave, and whether it is retired."""
    query = f"""SELECT key, source, retired_at IS NOT NULL FROM memories
        INDEXED BY memories_notes_by_source WHERE project = ? AND {_FROM_A_FILE}"""
    return rows(sql, query, (project,))


def retired_count(sql: Sql) -> int:
    query = """SELECT count(*) FROM memories INDEXED BY memories_notes
        WHERE thread IS NULL AND retired_at IS NOT NULL AND forgotten_at IS NULL"""
    return int(one(sql, query))
