"""The memories whose chunks were cut by an earlier release's rules."""

from __future__ import annotations

from vecmem.store.database import Sql, column, one


def keys(sql: Sql, *, sealed: bool, archived: bool) -> list[int]:
    """The sealed ones or the plain ones, and the `archived` too if asked. Notes come first."""
    query = """SELECT o.memory FROM outdated o CROSS JOIN memories m ON m.key = o.memory
        WHERE (m.sealed IS NOT NULL) = :sealed AND (:archived OR NOT EXISTS
            (SELECT 1 FROM chunks c WHERE c.memory = m.key AND c.place = 'archived'))
        ORDER BY m.thread IS NOT NULL, o.memory DESC"""
    return column(sql, query, {"sealed": sealed, "archived": archived})


def any_plain(sql: Sql) -> bool:
    query = """SELECT 1 FROM outdated o CROSS JOIN memories m ON m.key = o.memory
        WHERE m.sealed IS NULL LIMIT 1"""
    return bool(one(sql, query))


def holds(sql: Sql, memory: int) -> bool:
    return bool(one(sql, "SELECT 1 FROM outdated WHERE memory = ?", (memory,)))


def remove(sql: Sql, memory: int) -> bool:
    """Whether it was one."""
    sql.execute("DELETE FROM outdated WHERE memory = ?", (memory,))
    return bool(sql.changes())
