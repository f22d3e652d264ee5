"""Marks between two memories: supersessions and conflicts."""

from __future__ import annotations

import json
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
    took_pin: bool = False


Span = tuple[int, int]


class Clash(NamedTuple):
    older: int
    newer: int
    at: float
    reason: str
    dismissed: bool
    confirmed: bool = True  # False: a scan suggests it, and nobody has agreed yet
    score: float | None = None
    claims: tuple[Span, Span] | None = None  # where the older and the newer disagree


def supersede(
    sql: Sql, old: int, project: int, new: int | None, at: float, took_pin: bool = False
) -> None:
    query = "INSERT OR REPLACE INTO supersessions VALUES (?, ?, ?, ?, ?)"
    sql.execute(query, (old, project, new, at, took_pin))


def unsupersede(sql: Sql, old: int, project: int) -> None:
    sql.execute("DELETE FROM supersessions WHERE old = ? AND project = ?", (old, project))


def supersessions(sql: Sql, keys: Iterable[int], side: str = "old") -> list[Supersession]:
    """Those in which one of these memories is the `old` one, or the `new`."""
    query = f"""SELECT s.old, s.project, s.new, s.at, m.id, p.name, s.took_pin FROM supersessions s
        LEFT JOIN memories m ON m.key = s.new LEFT JOIN projects p ON p.key = m.project
        WHERE s.{side} IN (SELECT value FROM json_each(?))"""
    return [Supersession._make(row) for row in rows(sql, query, (keys_json(keys),))]


def add_clash(sql: Sql, clash: Clash) -> None:
    """Record a conflict. One that is known, either way round, stays dismissed or confirmed."""
    sql.execute(
        """INSERT INTO conflicts (older, newer, at, reason, dismissed, confirmed, score, claims)
        SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8
        WHERE NOT EXISTS (SELECT 1 FROM conflicts WHERE older = ?2 AND newer = ?1)
        ON CONFLICT DO UPDATE SET reason = ?4, confirmed = ?6, score = ?7, claims = ?8
        WHERE NOT confirmed AND NOT dismissed""",
        clash._replace(claims=clash.claims and json.dumps(clash.claims)),  # type: ignore[arg-type]
    )


def _clash(
    older: int, newer: int, at: float, reason: str, dismissed: int, confirmed: int,
    score: float | None, claims: str | None,
) -> Clash:  # fmt: skip
    spans = None
    if claims:
        first, second = map(tuple, json.loads(claims))
        spans = first, second
    return Clash(older, newer, at, reason, bool(dismissed), bool(confirmed), score, spans)


def clashes(
    sql: Sql,
    keys: Iterable[int] | None = None,
    *,
    open_only: bool = True,
    suggested: bool = False,
    private: bool = False,
) -> list[Clash]:
    """A conflict is open until it is dismissed, or a side is forgotten, retired or superseded.

    One that a scan has only suggested counts as open with `suggested`, and then the surest come
    first, after those confirmed. One with a P0 side tells what that is about, so it is given only
    with `private`.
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
    if open_only and not suggested:
        where.append("c.confirmed")
    query = f"""SELECT c.older, c.newer, c.at, c.reason, c.dismissed, c.confirmed, c.score, c.claims
        FROM conflicts c
        CROSS JOIN memories a ON a.key = c.older CROSS JOIN memories b ON b.key = c.newer
        WHERE {" AND ".join(where)}
        ORDER BY c.confirmed DESC, iif(c.confirmed, 0, c.score) DESC, c.at DESC, c.newer DESC, c.older"""
    return [_clash(*row) for row in rows(sql, query, {"keys": keys_json(keys or ())})]


def settle(sql: Sql, clash: Clash) -> None:
    """Save whether it is dismissed, and whether it is confirmed."""
    query = "UPDATE conflicts SET dismissed = ?, confirmed = ? WHERE older = ? AND newer = ?"
    sql.execute(query, (clash.dismissed, clash.confirmed, clash.older, clash.newer))


def withdraw(sql: Sql, suggestions: Iterable[Clash]) -> None:
    """Remove these, but for any that someone has confirmed or dismissed."""
    sql.executemany(
        "DELETE FROM conflicts WHERE older = ? AND newer = ? AND NOT confirmed AND NOT dismissed",
        [(clash.older, clash.newer) for clash in suggestions],
    )


def clear_clashes(sql: Sql, key: int) -> None:
    sql.execute("DELETE FROM conflicts WHERE older = ?1 OR newer = ?1", (key,))


def hide_reasons(sql: Sql, key: int) -> None:
    sql.execute(
        "UPDATE conflicts SET reason = ?2 WHERE older = ?1 OR newer = ?1", (key, HIDDEN_REASON)
    )
