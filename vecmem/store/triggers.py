"""The index by which an action finds its notes, and the queries that follow from a find."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence

from vecmem.store.database import Sql, keys_json, one, rows
from vecmem.store.scope import Scope
from vecmem.text.triggers import Trigger

_MOST_FOUND = 1_000  # for one key
_MOST_QUOTING = 30
_MOST_PASSAGES = 400
_COLUMNS = "t.key, t.kind, t.pattern, t.voice, t.start, t.stop"


def of_memories(sql: Sql, memories: Sequence[int]) -> dict[int, set[Trigger]]:
    found: dict[int, set[Trigger]] = {memory: set() for memory in memories}
    query = f"""SELECT memory, {_COLUMNS} FROM triggers t
        WHERE memory IN (SELECT value FROM json_each(?))"""
    for memory, *fields in rows(sql, query, (keys_json(memories),)):
        found[memory].add(Trigger(*fields))
    return found


def remove(sql: Sql, memory: int) -> None:
    sql.execute("DELETE FROM triggers WHERE memory = ?", (memory,))


def add(sql: Sql, memory: int, found: Iterable[Trigger]) -> None:
    sql.executemany(
        "INSERT INTO triggers (memory, key, kind, pattern, voice, start, stop)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        [(memory, *trigger) for trigger in found],
    )


def under(sql: Sql, keys: Iterable[str], scope: Scope) -> list[tuple[int, Trigger]]:
    """The triggers in scope that are filed under these keys, each with its memory."""
    where, values = scope.where()
    used = (
        "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM triggers t WHERE t.key = value)"
    )
    query = f"""SELECT t.memory, {_COLUMNS} FROM triggers t CROSS JOIN memories m ON m.key = t.memory
        WHERE t.key = :key AND {where} ORDER BY t.memory DESC LIMIT {_MOST_FOUND}"""
    return [
        (memory, Trigger(*fields))
        for (key,) in rows(sql, used, (json.dumps(sorted(keys)),))
        for memory, *fields in rows(sql, query, values | {"key": key})
    ]


def has_subfolders(sql: Sql, folder: str, scope: Scope) -> bool:
    """Whether the notes name a folder inside this one."""
    where, values = scope.where()
    query = f"""SELECT 1 FROM triggers t CROSS JOIN memories m ON m.key = t.memory
        WHERE t.kind = 'folder' AND t.pattern > :folder || '/' AND t.pattern < :folder || '0'
        AND {where} LIMIT 1"""
    return bool(one(sql, query, values | {"folder": folder}))


def holding_all(
    sql: Sql, table: str, terms: Iterable[str], scope: Scope
) -> list[tuple[int, int, int]]:
    """The newest passages with every term: the memory, start and stop of each."""
    where, values = scope.where()
    query = f"""SELECT m.key, c.start, c.stop FROM {table} w
        CROSS JOIN chunks c ON c.key = w.rowid CROSS JOIN memories m ON m.key = c.memory
        WHERE {table} MATCH :terms AND c.role IN ('passage', 'turn') AND {where}
        ORDER BY w.rowid DESC LIMIT {_MOST_QUOTING}"""
    wanted = " AND ".join('"' + term.replace('"', '""') + '"' for term in terms)
    return rows(sql, query, values | {"terms": wanted})


def same_document(sql: Sql, memory: int, scope: Scope) -> list[tuple[int, int, int, str]]:
    """The passages of a note and of those from its file, but for lists: memory, start, stop, terms."""
    where, values = scope.where()
    query = f"""
        WITH document (key) AS (SELECT :memory UNION
            SELECT m.key FROM memories own JOIN memories m USING (project, source)
            WHERE own.key = :memory AND m.thread IS NULL)
        SELECT m.key, c.start, c.stop, c.terms FROM document d
        CROSS JOIN memories m ON m.key = d.key CROSS JOIN chunks c ON c.memory = m.key
        WHERE c.role = 'passage' AND {where} AND NOT EXISTS (SELECT 1 FROM triggers t
            WHERE t.memory = m.key AND t.voice = 'entry' AND t.start < c.stop AND t.stop > c.start)
        LIMIT {_MOST_PASSAGES}"""
    return rows(sql, query, values | {"memory": memory})


def turns_from(sql: Sql, turn: int, scope: Scope, count: int) -> list[tuple[int, str | None, str]]:
    """A turn and those after it in its thread: the key, speaker and text of each."""
    where, values = scope.where()
    query = f"""SELECT m.key, m.speaker, m.text FROM memories own CROSS JOIN memories m
        ON m.project = own.project AND m.thread = own.thread AND m.position >= own.position
        WHERE own.key = :turn AND {where} ORDER BY m.position, m.key LIMIT :count"""
    return rows(sql, query, values | {"turn": turn, "count": count})


def text(sql: Sql, memory: int) -> str:
    return str(one(sql, "SELECT text FROM memories WHERE key = ?", (memory,)))


def spans(sql: Sql, turn: int) -> list[tuple[int, int]]:
    query = "SELECT start, stop FROM chunks WHERE memory = ? AND role = 'turn' ORDER BY start"
    return rows(sql, query, (turn,))


def notes_up_to(sql: Sql, last: int, count: int) -> list[int]:
    """The keys of the plain notes, from this one downwards."""
    query = """SELECT key FROM memories WHERE key <= ? AND thread IS NULL AND sealed IS NULL
        ORDER BY key DESC LIMIT ?"""
    return [key for (key,) in rows(sql, query, (last, count))]


def was_shown(sql: Sql, session: str | None, memory: int, trigger: Trigger) -> bool:
    """Whether a conversation has been shown this trigger's passage, as it now stands."""
    query = """SELECT 1 FROM shown JOIN sessions s ON s.id = session JOIN memories m ON m.key = memory
        WHERE session = ?1 AND memory = ?2 AND coalesce(m.edited_at, 0) < s.started_at AND
            iif(parts = 'whole', 1, EXISTS
                (SELECT 1 FROM json_each(parts) WHERE value ->> 0 <= ?4 AND value ->> 1 > ?3))"""
    return bool(one(sql, query, (session, memory, trigger.start, trigger.stop)))
