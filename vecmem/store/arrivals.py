"""What is known of memories and projects that came through a remote."""

from __future__ import annotations

from typing import NamedTuple

from vecmem.store import memories
from vecmem.store.database import Sql, column, one, rows
from vecmem.store.memories import Row


class Arrival(NamedTuple):
    uid: bytes
    owner: str | None = None  # the teammate who shared it; None: it is the user's own
    origins: str = ""  # for a text that lost to a concurrent edit, the uids that it split from
    sent_id: str | None = None  # its id elsewhere, while it is `local_id` here
    local_id: str | None = None
    unjudged: bool = False  # whether it waits to be checked against the user's own


def of(sql: Sql, uid: bytes | None) -> Arrival:
    found = rows(sql, "SELECT * FROM arrivals WHERE uid = ?", (uid,))
    return Arrival._make(found[0]) if found else Arrival(uid or b"")


def put(sql: Sql, arrival: Arrival) -> None:
    if arrival == Arrival(arrival.uid):
        sql.execute("DELETE FROM arrivals WHERE uid = ?", (arrival.uid,))
    else:
        sql.execute("INSERT OR REPLACE INTO arrivals VALUES (?, ?, ?, ?, ?, ?)", arrival)


def memory(sql: Sql, uid: bytes) -> Row | None:
    key = one(sql, "SELECT key FROM memories WHERE uid = ?", (uid,))
    return None if key is None else memories.by_keys(sql, [key])[0]


def secret_splits(sql: Sql, origin: bytes) -> list[Row]:
    """The losing edits of a memory that no remote has heard of, because they are P0."""
    query = """SELECT m.key FROM memories m INDEXED BY memories_sealed CROSS JOIN arrivals a USING (uid)
        WHERE m.sealed IS NOT NULL AND m.privacy = 'P0' AND instr(a.origins, ?)
        AND NOT EXISTS (SELECT 1 FROM carried WHERE uid = m.uid)"""
    return memories.by_keys(sql, column(sql, query, (origin.hex(),)))


def take_uid(sql: Sql, row: Row, uid: bytes) -> None:
    """It is another machine's too from now on, so undoing its import here no longer removes it."""
    sql.execute("UPDATE memories SET uid = ? WHERE key = ?", (uid, row.key))
    sql.execute("UPDATE changes SET uid = ? WHERE uid = ?", (uid, row.uid))
    sql.execute("DELETE FROM undo_steps WHERE memory = ? AND earlier IS NULL", (row.key,))


def unjudged(sql: Sql, project: int) -> list[int]:
    query = """SELECT m.key FROM arrivals a CROSS JOIN memories m USING (uid)
        WHERE a.unjudged AND m.project = ? ORDER BY m.key DESC"""
    return column(sql, query, (project,))


def judged(sql: Sql, keys: list[int]) -> None:
    query = "UPDATE arrivals SET unjudged = 0 WHERE uid = (SELECT uid FROM memories WHERE key = ?)"
    sql.executemany(query, [(key,) for key in keys])


def own_notes(sql: Sql, project: int) -> list[int]:
    """The user's notes that hold in a project."""
    query = """SELECT key FROM memories m WHERE project IN (0, ?) AND thread IS NULL
        AND forgotten_at IS NULL AND retired_at IS NULL AND privacy != 'P0'
        AND NOT EXISTS (SELECT 1 FROM supersessions WHERE old = m.key)
        AND NOT EXISTS (SELECT 1 FROM arrivals WHERE uid = m.uid AND owner IS NOT NULL)"""
    return column(sql, query, (project,))


def wait(sql: Sql, uid: bytes, waiter: bytes) -> None:
    sql.execute("INSERT OR IGNORE INTO awaited VALUES (?, ?)", (uid, waiter))


def take_waiters(sql: Sql, uid: bytes) -> list[bytes]:
    return column(sql, "DELETE FROM awaited WHERE uid = ? RETURNING waiter", (uid,))


def project_by_uid(sql: Sql, uid: bytes) -> int | None:
    query = """SELECT key FROM projects WHERE uid = ?1
        UNION ALL SELECT project FROM project_aliases WHERE uid = ?1"""
    key: int | None = one(sql, query, (uid,))
    return key


def project_uid(sql: Sql, project: int) -> bytes:
    return bytes(one(sql, "SELECT uid FROM projects WHERE key = ?", (project,)))


def set_project_uid(sql: Sql, project: int, uid: bytes) -> None:
    sql.execute("UPDATE projects SET uid = ? WHERE key = ?", (uid, project))


def add_project_alias(sql: Sql, project: int, uid: bytes) -> None:
    sql.execute("INSERT OR REPLACE INTO project_aliases VALUES (?, ?)", (uid, project))
