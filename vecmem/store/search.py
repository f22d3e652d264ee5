"""The queries behind recall."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import NamedTuple

from vecmem.store import memories, projects
from vecmem.store.database import Sql, about_how_many, column, keys_json, one, rows
from vecmem.store.scope import Scope

MAX_SPEAKERS = 500


class Found(NamedTuple):
    """A chunk, with what ranking needs to know of its memory."""

    chunk: int
    memory: int
    start: int
    stop: int
    place: str
    terms: str
    role: str
    project: int
    thread: str | None
    position: int | None
    speaker: str | None
    created_at: float
    cosine: float | None


def _found(
    sql: Sql, picked: str, scope: Scope, vector: bytes | None, keys: Iterable[int]
) -> list[Found]:
    where, values = scope.where()
    cosine = "NULL"  # a search by keyword must not need sqlite-vec
    if vector:
        cosine = (
            "(SELECT 1 - vec_distance_cosine(vector, :vector) FROM vectors WHERE chunk = c.key)"
        )
    query = f"""
        SELECT c.key, m.key, c.start, c.stop, c.place, c.terms, c.role,
            m.project, m.thread, m.position, m.speaker, m.created_at, {cosine}
        FROM json_each(:keys) j CROSS JOIN chunks c ON {picked} = j.value
        CROSS JOIN memories m ON m.key = c.memory WHERE {where}"""
    values |= {"vector": vector, "keys": keys_json(keys)}
    return list(map(Found._make, rows(sql, query, values)))


def chunks_in_scope(
    sql: Sql, chunks: Iterable[int], scope: Scope, vector: bytes | None
) -> list[Found]:
    """In the order given."""
    return _found(sql, "c.key", scope, vector, chunks)


def openings(sql: Sql, keys: Iterable[int], scope: Scope, vector: bytes | None) -> list[Found]:
    """The first few passages of each of these memories."""
    picked = "c.start < 2000 AND c.role IN ('passage', 'turn') AND c.memory"
    return _found(sql, picked, scope, vector, keys)


def wholes(sql: Sql, keys: Iterable[int], scope: Scope, vector: bytes | None) -> list[Found]:
    """Every chunk of each of these memories."""
    return _found(sql, "c.memory", scope, vector, keys)


def postings(sql: Sql, table: str, terms: Iterable[Iterable[str]], limit: int) -> list[str | None]:
    """For each term, the newest chunks that hold any of its spellings.

    They come as one string, since a row for each would cost ten times more.
    """
    query = f"""SELECT (SELECT group_concat(rowid) FROM
        (SELECT rowid FROM {table} WHERE {table} MATCH j.value ORDER BY rowid DESC LIMIT {limit:d}))
        FROM json_each(?) j"""
    wanted = [" OR ".join(map(_quoted, spellings)) for spellings in terms]
    return column(sql, query, (json.dumps(wanted),)) if wanted else []


def holding(sql: Sql, table: str, term: str, scope: Scope, limit: int) -> list[int]:
    """The newest chunks in scope that hold a term."""
    where, values = scope.where()
    query = f"""SELECT c.key FROM {table} w CROSS JOIN chunks c ON c.key = w.rowid
        CROSS JOIN memories m ON m.key = c.memory
        WHERE {table} MATCH :term AND {where} ORDER BY w.rowid DESC LIMIT :limit"""
    return column(sql, query, values | {"term": _quoted(term), "limit": limit})


def archived_note_holds(sql: Sql, terms: Iterable[str], scope: Scope) -> bool:
    """Whether an archived note in scope has any of these terms."""
    where, values = scope.where()
    query = f"""SELECT 1 FROM note_words w CROSS JOIN chunks c ON c.key = w.rowid
        CROSS JOIN memories m ON m.key = c.memory
        WHERE note_words MATCH :terms AND c.place = 'archived' AND {where} LIMIT 1"""
    wanted = " OR ".join(map(_quoted, terms))
    return bool(wanted and one(sql, query, values | {"terms": wanted}))


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def _beside(side: str, order: str) -> str:
    return f"""(SELECT group_concat(key) FROM (SELECT key FROM memories
        WHERE project = t.project AND thread = t.thread AND position {side}= t.position
            AND (position {side} t.position OR key {side} t.key)
        ORDER BY position {order}, key {order} LIMIT :reach))"""


_AROUND = f"""SELECT t.key, {_beside("<", "DESC")}, {_beside(">", "ASC")}
    FROM json_each(:keys) j CROSS JOIN memories t ON t.key = j.value WHERE t.thread IS NOT NULL"""


def around(sql: Sql, turns: Iterable[int], reach: int) -> dict[int, tuple[list[int], list[int]]]:
    """The memories before and after each turn in its thread, nearest first."""

    def listed(keys: str | None) -> list[int]:
        return list(map(int, keys.split(","))) if keys else []

    found = rows(sql, _AROUND, {"keys": keys_json(turns), "reach": reach})
    return {key: (listed(before), listed(after)) for key, before, after in found}


def chunks_around(sql: Sql, turns: Iterable[int], reach: int) -> dict[int, str]:
    """For each turn, the keys of its chunks and of those within reach, with commas between."""
    query = """SELECT t.key, group_concat(c.key) FROM json_each(:keys) j
        CROSS JOIN memories t ON t.key = j.value
        CROSS JOIN memories m ON m.project = t.project AND m.thread = t.thread
            AND m.position BETWEEN t.position - :reach AND t.position + :reach
        CROSS JOIN chunks c ON c.memory = m.key GROUP BY t.key"""
    return dict(rows(sql, query, {"keys": keys_json(turns), "reach": reach}))


def _of_projects(scope: Scope) -> str:
    return "true" if scope.projects is None else f"project IN ({keys_json(scope.projects)[1:-1]})"


def count_notes(sql: Sql, scope: Scope) -> int:
    """About how many the scope's projects have, whatever its filters."""
    query = (
        "SELECT key FROM memories INDEXED BY memories_notes WHERE thread IS NULL AND project = ?"
    )
    seen = projects.names(sql) if scope.projects is None else scope.projects
    return sum(about_how_many(sql, query, (project,)) for project in seen)


def notes_among(sql: Sql, groups: Iterable[list[int]], scope: Scope) -> list[int]:
    """For each group of chunks, how many notes of the scope's projects have a passage in it."""
    query = f"""SELECT (SELECT count(DISTINCT c.memory) FROM json_each(g.value) j
        CROSS JOIN chunks c ON c.key = j.value CROSS JOIN memories m ON m.key = c.memory
        WHERE c.role = 'passage' AND {_of_projects(scope)}) FROM json_each(?) g"""
    wanted = list(groups)
    return column(sql, query, (json.dumps(wanted),)) if wanted else []


class NoteFacts(NamedTuple):
    key: int
    opening: str
    source: str | None
    from_source: int  # how many notes of its project come from that


def note_facts(sql: Sql, notes: Iterable[int]) -> list[NoteFacts]:
    """In the order given."""
    query = """SELECT m.key, substr(m.text, 1, 320), m.source, (SELECT count(*) FROM (
            SELECT 1 FROM memories INDEXED BY memories_notes_by_source
            WHERE project = m.project AND source = m.source AND thread IS NULL LIMIT 500))
        FROM json_each(?) j CROSS JOIN memories m ON m.key = j.value"""
    return [NoteFacts._make(row) for row in sql.execute(query, (keys_json(notes),))]


def has_notes(sql: Sql, scope: Scope) -> bool:
    query = "SELECT 1 FROM memories INDEXED BY memories_notes WHERE thread IS NULL"
    return bool(one(sql, f"{query} AND {_of_projects(scope)} LIMIT 1"))


def has_turns(sql: Sql) -> bool:
    query = "SELECT 1 FROM memories INDEXED BY memories_by_thread WHERE thread IS NOT NULL LIMIT 1"
    return bool(one(sql, query))


def newest(sql: Sql, scope: Scope, count: int, vector: bytes | None) -> list[Found]:
    return openings(sql, memories.keys_in(sql, scope, "newest", count), scope, vector)


def speakers(sql: Sql, within: Iterable[int]) -> set[str]:
    """The names of these projects' speakers, by hopping through the index from one to the next."""
    query = f"""
        WITH RECURSIVE known (name) AS (
            SELECT min(speaker) FROM memories WHERE project = ?1 AND speaker IS NOT NULL
            UNION ALL
            SELECT (SELECT min(speaker) FROM memories WHERE project = ?1 AND speaker > name)
            FROM known WHERE name IS NOT NULL LIMIT {MAX_SPEAKERS})
        SELECT name FROM known WHERE name IS NOT NULL"""
    return {name for project in within for name in column(sql, query, (project,))}


def latest(sql: Sql, within: Iterable[int]) -> float | None:
    """When the newest memory of these projects was made."""
    query = "SELECT max(created_at) FROM memories WHERE project = ?"
    times = [one(sql, query, (project,)) for project in within]
    return max((at for at in times if at is not None), default=None)
