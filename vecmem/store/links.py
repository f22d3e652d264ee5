"""Marks between two memories: supersessions and conflicts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from vecmem.core.records import Privacy
from vecmem.store.database import Sql, keys_json, rows

HIDDEN_REASON = "they seem to disagree, and one is encrypted"


class Supersession(NamedTuple):
    old: int
    project: int
    new: int | None
    at: float
    new_id: str | None = None
    new_project: str | None = None


class Clash(NamedTuple):
    older: int
    newer: int
    at: float
    reason: str
    dismissed: bool


def supersede(sql: Sql, old: int, project: int, new: int | None, at: float) -> None:
    sql.execute("INSERT OR REPLACE INTO supersessions VALUES (?, ?, ?, ?)", (old, project, new, at))


def unsupersede(sql: Sql, old: int, project: int) -> None:
    sql.execute("DELETE FROM supersessions WHERE old = ? AND project = ?", (old, project))


def supersessions(sql: Sql, keys: Iterable[int], side: str = "old") -> list[Supersession]:
    """Those in which one of these memories is the `old` one, or the `new`."""
    query = f"""SELECT s.old, s.project, s.new, s.at, m.id, p.name FROM supersessions s
        LEFT JOIN memories m ON m.key = s.new LEFT JOIN projects p ON p.key = m.project
        WHERE s.{side} IN (SELECT value FROM json_each(?))"""
    return [Supersession._make(row) for row in rows(sql, query, (keys_json(keys),))]


def add_clash(sql: Sql, clash: Clash) -> None:
    """Record a conflict, unless this pair is known already, either way round."""
    sql.execute(
        "INSERT OR IGNORE INTO conflicts (older, newer, at, reason, dismissed)"
        " SELECT ?1, ?2, ?3, ?4, ?5"
        " WHERE NOT EXISTS (SELECT 1 FROM conflicts WHERE older = ?2 AND newer = ?1)",
        clash,
    )


def clashes(
    sql: Sql, keys: Iterable[int] | None = None, *, open_only: bool = True, private: bool = False
) -> list[Clash]:
    """A conflict is open until it is dismissed, or a side is forgotten, retired or superseded.

    One with a P0 side tells what that is about, so it is given only with `private`.
    """
    where = ["true" if private else f"'{Privacy.P0}' NOT IN (a.privacy, b.privacy)"]
    if keys is not None:
        among = "IN (SELECT value FROM json_each(:keys))"
        where.append(f"(c.older {among} OR c.newer {among})")
    if open_only:
        where.append("""NOT c.dismissed AND a.forgotten_at IS NULL AND b.forgotten_at IS NULL
            AND a.retired_at IS NULL AND b.retired_at IS NULL
            AND NOT EXISTS (SELECT 1 FROM supersessions s
                WHERE s.old IN (a.key, b.key) AND s.project IN (0, a.project, b.project))""")
    query = f"""SELECT c.older, c.newer, c.at, c.reason, c.dismissed FROM conflicts c
        CROSS JOIN memories a ON a.key = c.older CROSS JOIN memories b ON b.key = c.newer
        WHERE {" AND ".join(where)} ORDER BY c.at DESC, c.newer DESC, c.older"""
    return [Clash._make(row) for row in rows(sql, query, {"keys": keys_json(keys or ())})]


def dismiss(sql: Sql, clash: Clash, dismissed: bool) -> None:
    query = "UPDATE conflicts SET dismissed = ? WHERE older = ? AND newer = ?"
    sql.execute(query, (dismissed, clash.older, clash.newer))


def clear_clashes(sql: Sql, key: int) -> None:
    sql.execute("DELETE FROM conflicts WHERE older = ?1 OR newer = ?1", (key,))


def hide_reasons(sql: Sql, key: int) -> None:
    sql.execute(
        "UPDATE conflicts SET reason = ?2 WHERE older = ?1 OR newer = ?1", (key, HIDDEN_REASON)
    )
