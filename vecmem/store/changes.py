"""The log of changes: when each field of each memory was last written, and what waits to be sent.

Triggers keep it, so a change is logged in its own transaction whatever code makes it. They are
made with the first remote, and a store that has never had one pays nothing.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from vecmem.store import meta
from vecmem.store.database import Sql, one, rows
from vecmem.store.memories import Row

OPEN_FIELDS = (
    "id", "project", "kind", "privacy", "created_at", "importance", "emotion", "pinned",
    "forgotten_at", "retired_at", "thread", "position", "unmasked",
)  # fmt: skip
SEALED_FIELDS = ("text", "title", "cues", "tags", "source", "speaker")
SUPERSEDED = "superseded"
# These are no fields, and only say that something is to be sent.
NEW, USES, SHARED, PURGED, REMOVED, NAME = "new", "uses", "shared", "purged", "removed", "name"
_RECEIVING = "receiving"
_TAG_BYTES = 4


class Entry(NamedTuple):
    """`stamp` orders changes as text does: a hybrid logical clock, and a random tie-breaker."""

    stamp: str
    replaced: str | None
    remote: int | None


def _differs(field: str) -> str:
    plain = " AND old.sealed IS NULL AND new.sealed IS NULL" if field in SEALED_FIELDS else ""
    return f"('{field}', old.{field} IS NOT new.{field}{plain})"


def _of_memory(key: str, field: str) -> str:
    return f"INSERT INTO logging SELECT uid, '{field}' FROM memories WHERE key = {key};"


_LOGGED = (*OPEN_FIELDS, *SEALED_FIELDS)
_MAY_BE_SHARED = "new.privacy >= 'P3' AND new.thread IS NULL"
# Each memory has a clock of its own, so one machine that is years ahead drags no other along.
_TRIGGERS = f"""
CREATE VIEW logging (uid, field) AS SELECT NULL, NULL WHERE false;
CREATE TRIGGER log INSTEAD OF INSERT ON logging
WHEN NOT EXISTS (SELECT 1 FROM meta WHERE name = '{_RECEIVING}') BEGIN
    INSERT INTO changes (uid, field, clock, replica, replaced) VALUES (
        new.uid,
        '',
        max(vecmem_clock(), 1 + coalesce((SELECT max(clock) FROM changes WHERE uid = new.uid), 0)),
        randomblob({_TAG_BYTES}),
        (SELECT ltrim(coalesce(replaced, '') || printf(' %016x', clock) || lower(hex(replica)))
            FROM changes WHERE uid = new.uid AND field = 'text' AND new.field = 'text')
    );
    DELETE FROM changes WHERE uid = new.uid AND field = new.field;
    UPDATE changes SET field = new.field WHERE uid = new.uid AND field = '';
END;
CREATE TRIGGER log_new AFTER INSERT ON memories BEGIN
    INSERT INTO logging VALUES (new.uid, '{NEW}');
    INSERT INTO shares SELECT new.key, key, new.entered_at FROM remotes
        WHERE project = new.project AND {_MAY_BE_SHARED} AND options ->> 'all_notes'
        AND NOT EXISTS (SELECT 1 FROM meta WHERE name = '{_RECEIVING}');
END;
CREATE TRIGGER log_fields AFTER UPDATE OF {", ".join(_LOGGED)} ON memories BEGIN
    INSERT INTO logging SELECT new.uid, column1
        FROM (VALUES {", ".join(map(_differs, _LOGGED))}) WHERE column2;
    DELETE FROM shares WHERE memory = new.key AND (NOT ({_MAY_BE_SHARED})
        OR remote IN (SELECT key FROM remotes WHERE project != new.project));
END;
CREATE TRIGGER log_removal AFTER DELETE ON memories BEGIN
    INSERT INTO logging VALUES (old.uid, '{REMOVED}');
    UPDATE arrivals SET sent_id = NULL, local_id = NULL, unjudged = 0 WHERE uid = old.uid;
END;
CREATE TRIGGER log_use AFTER INSERT ON uses BEGIN {_of_memory("new.memory", USES)} END;
CREATE TRIGGER log_share AFTER INSERT ON shares BEGIN {_of_memory("new.memory", SHARED)} END;
CREATE TRIGGER log_unshare AFTER DELETE ON shares BEGIN {_of_memory("old.memory", SHARED)} END;
CREATE TRIGGER log_supersede AFTER INSERT ON supersessions
    BEGIN {_of_memory("new.old", SUPERSEDED)} END;
CREATE TRIGGER log_unsupersede AFTER DELETE ON supersessions
    BEGIN {_of_memory("old.old", SUPERSEDED)} END;
CREATE TRIGGER log_name AFTER UPDATE OF name ON projects
    BEGIN INSERT INTO logging VALUES (new.uid, '{NAME}'); END;
"""
# Earlier edits get stamps from their times alone, on which two copies of one store agree.
_ENROL = f"""
INSERT OR IGNORE INTO changes (uid, field, clock, replica)
    SELECT uid, '{NEW}', 0, x'' FROM memories ORDER BY key;
INSERT OR IGNORE INTO changes (uid, field, clock, replica, replaced)
    SELECT uid, 'text', CAST(max(1, round(edited_at * 1e6)) AS INTEGER), x'', (
        SELECT group_concat(printf('%016x', max(1, round(replaced_at * 1e6))), ' ') FROM revisions
        WHERE memory = m.key AND replaced_at != m.edited_at)
    FROM memories m WHERE edited_at IS NOT NULL ORDER BY key;
"""


def is_kept(sql: Sql) -> bool:
    return bool(one(sql, "SELECT 1 FROM sqlite_schema WHERE name = 'logging'"))


def start(sql: Sql) -> None:
    """It is never stopped, since a change that was not logged could not be ordered later."""
    if not is_kept(sql):
        sql.execute(_TRIGGERS + _ENROL)


def note(sql: Sql, uid: bytes | None, field: str) -> None:
    """Log a change made here that no trigger can see."""
    if is_kept(sql):
        sql.execute("INSERT INTO logging VALUES (?, ?)", (uid, field))


def note_sealed(sql: Sql, old: Row, new: Row) -> None:
    """Of two rows in plain form, which a trigger sees only encrypted."""
    for field in SEALED_FIELDS:
        if getattr(old, field) != getattr(new, field):
            note(sql, new.uid, field)


@contextmanager
def receiving(sql: Sql) -> Iterator[None]:
    """What is written meanwhile was done elsewhere, and its caller logs it with `put`."""
    meta.put(sql, _RECEIVING, 1)
    yield  # a failure rolls the mark back
    meta.put(sql, _RECEIVING, None)


def of(sql: Sql, uid: bytes) -> dict[str, Entry]:
    query = "SELECT field, clock, replica, replaced, remote FROM changes WHERE uid = ?"
    return {
        field: Entry(f"{clock:016x}{tag.hex()}" if clock else "", replaced, remote)
        for field, clock, tag, replaced, remote in rows(sql, query, (uid,))
    }


def put(sql: Sql, uid: bytes, field: str, entry: Entry) -> None:
    clock, tag = int(entry.stamp[:16] or "0", 16), bytes.fromhex(entry.stamp[16:])
    sql.execute(
        "INSERT OR REPLACE INTO changes (uid, field, clock, replica, replaced, remote)"
        " VALUES (?, ?, ?, ?, ?, ?)",
        (uid, field, clock, tag, entry.replaced, entry.remote),
    )


def clear(sql: Sql, uid: bytes) -> None:
    sql.execute("DELETE FROM changes WHERE uid = ?", (uid,))


def last_key(sql: Sql) -> int:
    return one(sql, "SELECT max(key) FROM changes") or 0
