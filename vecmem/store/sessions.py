"""Each conversation's working memory, and the handoff that waits for the next one."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

from vecmem.core.clock import DAY
from vecmem.core.records import MAX_TEXT_BYTES
from vecmem.store.database import Sql, keys_json, one, rows

KEPT_DAYS = 30
WHOLE = 0, MAX_TEXT_BYTES


class Session(NamedTuple):
    started_at: float
    compacted_at: float


class Seen(NamedTuple):
    """`version` changes when the memory does. `parts` are the spans shown: none, if only offered."""

    id: str
    version: str
    parts: tuple[tuple[int, int], ...]


def find(sql: Sql, session: str) -> Session | None:
    found = rows(sql, "SELECT started_at, compacted_at FROM sessions WHERE id = ?", (session,))
    return Session._make(found[0]) if found else None


def save(sql: Sql, session: str, state: Session, now: float) -> None:
    if find(sql, session) is None:
        sql.execute("DELETE FROM sessions WHERE seen_at < ?", (now - KEPT_DAYS * DAY,))
    sql.execute(
        "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT DO UPDATE SET compacted_at = ?3, seen_at = ?4",
        (session, *state, now),
    )


def seen(sql: Sql, session: str) -> dict[int, Seen]:
    """What a conversation has been shown or offered, by each memory's key."""
    query = """SELECT key, id, version, parts FROM shown JOIN memories ON key = memory
        WHERE session = ?"""
    return {
        key: Seen(
            id, version, (WHOLE,) if parts == "whole" else tuple(map(tuple, json.loads(parts)))
        )
        for key, id, version, parts in rows(sql, query, (session,))
    }


def seen_by_parent(sql: Sql, ids: Collection[str]) -> dict[int, Seen]:
    """What a new conversation has of these memories: as much as the one that is most like it."""
    query = """SELECT session FROM shown JOIN sessions ON sessions.id = session
        WHERE memory IN (SELECT key FROM memories WHERE id IN (SELECT value FROM json_each(?)))
        GROUP BY session ORDER BY count(*) DESC, max(seen_at) DESC LIMIT 1"""
    parent = one(sql, query, (json.dumps(list(ids)),))
    had = seen(sql, parent) if parent else {}
    return {key: each for key, each in had.items() if each.id in ids}


def note_seen(sql: Sql, session: str, given: Mapping[int, Seen], lost: Iterable[int]) -> None:
    query = "DELETE FROM shown WHERE session = ? AND memory IN (SELECT value FROM json_each(?))"
    sql.execute(query, (session, keys_json(lost)))
    sql.executemany(
        "INSERT OR REPLACE INTO shown SELECT ?, key, ?, ? FROM memories WHERE key = ?",
        [(session, each.version, json.dumps(each.parts), key) for key, each in given.items()],
    )


def leave_handoff(sql: Sql, project: int, memory: int, now: float) -> None:
    sql.execute("INSERT OR REPLACE INTO handoffs VALUES (?, ?, ?, NULL)", (project, memory, now))


def handoff_for(sql: Sql, project: int, session: str | None, started_at: float) -> int | None:
    """A conversation that began before the handoff was written is not the next one."""
    key: int | None = one(
        sql,
        "SELECT memory FROM handoffs WHERE project = ? AND at <= ? AND coalesce(session = ?, session IS NULL)",
        (project, started_at, session),
    )
    return key


def claim_handoff(sql: Sql, memory: int, session: str) -> None:
    sql.execute(
        "UPDATE handoffs SET session = ? WHERE memory = ? AND session IS NULL", (session, memory)
    )
