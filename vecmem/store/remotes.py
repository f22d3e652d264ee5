"""Remotes, what is shared with each, and what each holds."""

from __future__ import annotations

import json
from enum import IntEnum
from typing import Any, NamedTuple

from vecmem.store.database import Sql, column, one, rows

NEVER_SENT = -1  # as an epoch
SWITCHES = ("turns", "all_notes", "agents_may_share")  # the options that the user turns on and off


class RemoteRow(NamedTuple):
    key: int
    name: str
    location: str
    audience: str
    project: int | None
    options: dict[str, Any]
    pushed: int = 0
    cursor: str | None = None
    synced_at: float | None = None
    failure: str | None = None

    @property
    def is_team(self) -> bool:
        return self.project is not None


class Due(IntEnum):
    """Whether a memory is to be sent, whatever the log of changes says."""

    NO = 0
    AGAIN = 1
    AFRESH = 2  # in a new epoch, so that all that was sent before is erased


class Carried(NamedTuple):
    """What one remote holds of one memory. The defaults are for one that it never had."""

    uid: bytes
    remote: int
    epoch: int = NEVER_SENT
    gone: bool = True  # withdrawn or purged
    plain: bool = False  # whether it has been there unsealed in this epoch
    since: float | None = None  # a team gets only the texts that were replaced after this
    level: str | None = None  # the stamp of its privacy level when `since` was set
    due: int = Due.NO
    erase: bool = False  # whether earlier epochs may still be there


def every(sql: Sql) -> list[RemoteRow]:
    """One's own come first, since they tell which memories on a team's are one's own."""
    query = f"SELECT {', '.join(RemoteRow._fields)} FROM remotes ORDER BY project IS NOT NULL, name"
    found = map(RemoteRow._make, rows(sql, query))
    return [row._replace(options=json.loads(str(row.options))) for row in found]


def add(sql: Sql, row: RemoteRow) -> int:
    sql.execute(
        "INSERT INTO remotes (name, location, audience, project, options) VALUES (?, ?, ?, ?, ?)",
        (row.name, row.location, str(row.audience), row.project, json.dumps(row.options)),
    )
    return sql.last_insert_rowid()


def remove(sql: Sql, key: int) -> None:
    sql.execute("DELETE FROM remotes WHERE key = ?", (key,))


def mark(sql: Sql, key: int, **columns: str | float | None) -> None:
    assignments = ", ".join(f"{name} = :{name}" for name in columns)
    sql.execute(f"UPDATE remotes SET {assignments} WHERE key = :key", columns | {"key": key})


def set_options(sql: Sql, key: int, **options: Any) -> None:
    """None takes one away."""
    query = "UPDATE remotes SET options = json_patch(options, ?) WHERE key = ?"
    sql.execute(query, (json.dumps(options), key))


def shared_with(sql: Sql, memory: int) -> list[int]:
    return column(sql, "SELECT remote FROM shares WHERE memory = ?", (memory,))


def share(sql: Sql, memory: int, remote: int, at: float) -> None:
    sql.execute("INSERT OR REPLACE INTO shares VALUES (?, ?, ?)", (memory, remote, at))


def unshare(sql: Sql, memory: int, remote: int) -> None:
    sql.execute("DELETE FROM shares WHERE memory = ? AND remote = ?", (memory, remote))


def share_count(sql: Sql, remote: int) -> int:
    return int(one(sql, "SELECT count(*) FROM shares WHERE remote = ?", (remote,)))


def carried(sql: Sql, uid: bytes, remote: int) -> Carried:
    found = rows(sql, "SELECT * FROM carried WHERE uid = ? AND remote = ?", (uid, remote))
    return Carried._make(found[0]) if found else Carried(uid, remote)


def carry(sql: Sql, row: Carried) -> None:
    sql.execute(f"INSERT OR REPLACE INTO carried VALUES ({', '.join('?' * len(row))})", row)


def has_travelled(sql: Sql, uid: bytes | None) -> bool:
    """Whether another store may know a memory by this uid."""
    query = (
        """SELECT 1 FROM carried WHERE uid = ?1 UNION ALL SELECT 1 FROM arrivals WHERE uid = ?1"""
    )
    return bool(one(sql, f"{query} LIMIT 1", (uid,)))


def shared_uids(sql: Sql, remote: int) -> dict[bytes, int]:
    """Each with its memory's key."""
    query = "SELECT m.uid, m.key FROM shares JOIN memories m ON m.key = memory WHERE remote = ?"
    return dict(rows(sql, query, (remote,)))


def holders(sql: Sql, uid: bytes | None) -> list[str]:
    """The names of the remotes that have a memory."""
    query = """SELECT r.name FROM carried c JOIN remotes r ON r.key = c.remote
        WHERE c.uid = ? AND NOT c.gone ORDER BY 1"""
    return column(sql, query, (uid,))


def carries_project(sql: Sql, remote: int, project: int) -> bool:
    query = """SELECT 1 FROM memories m JOIN carried c ON c.uid = m.uid
        WHERE m.project = ? AND c.remote = ? AND c.plain AND NOT c.gone LIMIT 1"""
    return bool(one(sql, query, (project, remote)))


def due(sql: Sql, remote: int) -> list[bytes]:
    return column(sql, "SELECT uid FROM carried WHERE remote = ? AND due", (remote,))


def make_own_due(sql: Sql, remote: int) -> None:
    """All that the remote has had, except what teammates own."""
    query = """UPDATE carried SET due = max(due, 1) WHERE remote = ?
        AND uid NOT IN (SELECT uid FROM arrivals WHERE owner IS NOT NULL)"""
    sql.execute(query, (remote,))


def sent(sql: Sql, remote: int, uids: list[bytes]) -> None:
    query = "UPDATE carried SET due = 0 WHERE uid = ? AND remote = ?"
    sql.executemany(query, [(uid, remote) for uid in uids])


def to_erase(sql: Sql, remote: int) -> dict[bytes, int]:
    """Not those that are still due: their last state would be erased with the rest."""
    query = "SELECT uid, epoch FROM carried WHERE remote = ? AND erase AND NOT due"
    return dict(rows(sql, query, (remote,)))


def erased(sql: Sql, remote: int) -> None:
    sql.execute("UPDATE carried SET erase = 0 WHERE remote = ? AND erase AND NOT due", (remote,))


def _unsent(remote: RemoteRow) -> str:
    """The changes `c` that this remote has not had, and that concern it."""
    held = "EXISTS (SELECT 1 FROM carried WHERE uid = c.uid AND remote = :remote AND {})"
    if remote.is_team:
        concerns = """c.field NOT IN ('pinned', 'unmasked') AND c.field NOT LIKE 'uses%'
            AND NOT (a.owner IS NOT NULL AND c.field IN ('forgotten_at', 'retired_at', 'privacy'))"""
        travels = "EXISTS (SELECT 1 FROM shares WHERE memory = m.key AND remote = :remote)"
        withdrawn = f"a.owner IS NULL AND {held.format('NOT gone')}"
    else:
        concerns = "c.field != 'shared' AND a.owner IS NULL"
        travels = "c.field = 'name' OR m.privacy != 'P0' AND (m.thread IS NULL OR :turns)"
        withdrawn = held.format("NOT gone")
    return f"""FROM changes c LEFT JOIN memories m USING (uid) LEFT JOIN arrivals a USING (uid)
        WHERE c.key > :after AND c.remote IS NOT :remote AND {concerns}
        AND ({travels} OR {withdrawn} OR c.field = 'purged' AND {held.format("epoch >= 0")})"""


def _values(remote: RemoteRow, after: int) -> dict[str, Any]:
    return {"remote": remote.key, "after": after, "turns": remote.options.get("turns", False)}


def unsent(sql: Sql, remote: RemoteRow, after: int, limit: int) -> list[tuple[int, bytes]]:
    """The key and the uid of each, oldest first."""
    query = f"SELECT c.key, c.uid {_unsent(remote)} ORDER BY c.key LIMIT {limit}"
    return rows(sql, query, _values(remote, after))


def waiting(sql: Sql, remote: RemoteRow) -> int:
    """How many memories have something to be sent or erased."""
    query = f"""SELECT count(*) FROM (SELECT c.uid {_unsent(remote)}
        UNION SELECT uid FROM carried WHERE remote = :remote AND due
        UNION SELECT uid FROM carried WHERE remote = :remote AND erase)"""
    return int(one(sql, query, _values(remote, remote.pushed)))
