"""The memories whose chunks were cut by an earlier release's rules."""

from __future__ import annotations

from vecmem.store.database import Sql, column, one


def keys(sql: Sql, limit: int, *, sealed: bool, archived: bool) -> list[int]:
    """Some of them. `sealed` and `archived` say whether those may be among them."""
    query = """SELECT o.memory FROM outdated o CROSS JOIN memories m ON m.key = o.memory
        WHERE (:sealed OR m.sealed IS NULL) AND (:archived OR NOT EXISTS
            (SELECT 1 FROM chunks c WHERE c.memory = m.key AND c.place = 'archived'))
        ORDER BY o.memory DESC LIMIT :limit"""
    return column(sql, query, {"limit": limit, "sealed": sealed, "archived": archived})


def holds(sql: Sql, memory: int) -> bool:
    return bool(one(sql, "SELECT 1 FROM outdated WHERE memory = ?", (memory,)))


def remove(sql: Sql, memory: int) -> bool:
    """Whether it was one."""
    sql.execute("DELETE FROM outdated WHERE memory = ?", (memory,))
    return bool(sql.changes())
