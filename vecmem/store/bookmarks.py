"""How far each source has been imported."""

from __future__ import annotations

from vecmem.store.database import Sql, one


def get(sql: Sql, source: str) -> str | None:
    state: str | None = one(
        sql, "SELECT state FROM bookmarks WHERE source = ?", (_storable(source),)
    )
    return state


def put(sql: Sql, source: str, state: str) -> None:
    sql.execute("INSERT OR REPLACE INTO bookmarks VALUES (?, ?)", (_storable(source), state))


def remove(sql: Sql, source: str) -> None:
    sql.execute("DELETE FROM bookmarks WHERE source = ?", (_storable(source),))


def _storable(source: str) -> str:
    """A file's name need not be valid Unicode."""
    return source.encode(errors="backslashreplace").decode()
