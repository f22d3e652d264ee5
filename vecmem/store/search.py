"""The queries behind recall."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

from vecmem.store import memories, projects, vectors
from vecmem.store.database import Sql, column, keys_json, one, rows
from vecmem.store.scope import Scope

# Up to this many chunks, comparing every float vector is as quick as going through the bits.
EXACT_UP_TO = 1_000
SHORTLIST_FACTOR, MAX_K = 10, 4_096
# From the distance of the fourth nearest, the number within reach grows about e-fold for
# each 1.8% of the bits.
_PROBE, _MARGIN = 4, 0.018
MAX_SPEAKERS = 500
_JOINED = "chunks c CROSS JOIN memories m ON m.key = c.memory"


class Found(NamedTuple):
    """A chunk, with what ranking needs to know of its memory."""

    chunk: int
    memory: int
    start: int
    stop: int
    place: str
    terms: str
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
    query = f"""
        SELECT c.key, m.key, c.start, c.stop, c.place, c.terms,
            m.project, m.thread, m.position, m.speaker, m.created_at,
            CASE WHEN :vector IS NOT NULL THEN
                (SELECT 1 - vec_distance_cosine(vector, :vector) FROM vectors WHERE chunk = c.key) END
        FROM {_JOINED} WHERE {picked} IN (SELECT value FROM json_each(:keys)) AND {where}"""
    return [
        Found._make(row)
        for row in sql.execute(query, values | {"vector": vector, "keys": keys_json(keys)})
    ]


def chunks_in_scope(
    sql: Sql, chunks: Iterable[int], scope: Scope, vector: bytes | None
) -> list[Found]:
    return _found(sql, "c.key", scope, vector, chunks)


def openings(sql: Sql, keys: Iterable[int], scope: Scope, vector: bytes | None) -> list[Found]:
    """The first few chunks of each of these memories."""
    return _found(sql, "c.start < 2000 AND c.memory", scope, vector, keys)


def postings(sql: Sql, table: str, term: str, limit: int) -> str:
    """The newest chunks that hold a term, as one string: a row each would cost ten times more."""
    query = f"""SELECT group_concat(rowid) FROM
        (SELECT rowid FROM {table} WHERE {table} MATCH ? ORDER BY rowid DESC LIMIT ?)"""
    return one(sql, query, (_quoted(term), limit)) or ""


def holding_all(sql: Sql, table: str, terms: Iterable[str], scope: Scope, limit: int) -> list[int]:
    """The newest chunks in scope that hold every one of these terms."""
    where, values = scope.where()
    query = f"""SELECT c.key FROM {table} w CROSS JOIN chunks c ON c.key = w.rowid
        CROSS JOIN memories m ON m.key = c.memory
        WHERE {table} MATCH :terms AND {where} ORDER BY w.rowid DESC LIMIT :limit"""
    return column(sql, query, values | {"terms": " ".join(map(_quoted, terms)), "limit": limit})


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'


def _hot_chunks(scope: Scope) -> tuple[str, dict[str, object]]:
    where, values = scope.where()
    joined = "memories m CROSS JOIN chunks c INDEXED BY chunks_by_memory ON c.memory = m.key"
    return f"SELECT c.key FROM {joined} WHERE c.place = 'hot' AND {where}", values


def _by_bits(sql: Sql, vector: bytes, scope: Scope, wanted: int, exhaustive: bool) -> list[int]:
    """About `wanted` chunks whose sign bits are nearest."""
    (bits,) = vectors.sign_bits(sql, [vector])
    values: dict[str, object] = {"bits": bits, "k": wanted}
    match = "FROM hot_index WHERE bits MATCH vec_bit(:bits) AND k = :k"
    if scope.turns is not None:
        match += f" AND turn = {int(scope.turns)}"
    if exhaustive:  # only `rowid IN` and the index's own columns filter before its top-k
        eligible, more = _hot_chunks(scope)
        return column(sql, f"SELECT rowid {match} AND rowid IN ({eligible})", values | more)
    if scope.projects is not None and set(scope.projects) != projects.names(sql).keys():
        match += f" AND project IN ({','.join(map(str, scope.projects))})"
    # sqlite-vec's time grows with k unless a distance bound thins the rows first, so a small
    # search finds the bound for the large one.
    nearest = column(sql, f"SELECT distance {match}", values | {"k": _PROBE})
    width = len(bits) * 8
    step = max(1, round(width * _MARGIN * math.log(wanted / _PROBE)))
    bound = nearest[-1] + step if len(nearest) == _PROBE else width
    while True:
        found = column(sql, f"SELECT rowid {match} AND distance <= :bound", values | {"bound": bound})
        if len(found) * 2 >= wanted or bound >= width:
            return found
        bound, step = bound + step, step * 2


def _closest(sql: Sql, chunks: str, values: dict[str, object], vector: bytes) -> list[tuple[int, float]]:
    query = f"""SELECT chunk, 1 - vec_distance_cosine(vector, :vector) FROM vectors
        WHERE chunk IN ({chunks}) ORDER BY 2 DESC"""
    return rows(sql, query, values | {"vector": vector})


def _every_one(sql: Sql, vector: bytes, scope: Scope) -> list[tuple[int, float]] | None:
    """Exact cosines with at least all that is in scope, if that is little enough."""
    if not one(sql, f"SELECT 1 FROM chunks WHERE place = 'hot' LIMIT 1 OFFSET {EXACT_UP_TO}"):
        return rows(sql, "SELECT chunk, 1 - vec_distance_cosine(vector, ?) FROM vectors ORDER BY 2 DESC", (vector,))
    eligible, values = _hot_chunks(scope)
    if scope.filtered and not one(sql, f"{eligible} LIMIT 1 OFFSET {EXACT_UP_TO}", values):
        return _closest(sql, eligible, values, vector)
    return None


def _first_in_scope(sql: Sql, ranked: list[tuple[int, float]], scope: Scope, count: int) -> list[Found]:
    found: list[Found] = []
    start, size = 0, count
    while len(found) < count and start < len(ranked):
        cosines = dict(ranked[start : start + size])
        found += [Found(*row[:-1], cosines[row.chunk]) for row in chunks_in_scope(sql, cosines, scope, None)]
        start, size = start + size, size * 4
    return sorted(found, key=lambda chunk: -(chunk.cosine or 0))[:count]


def nearest(sql: Sql, vector: bytes, scope: Scope, count: int) -> list[Found]:
    """The `count` chunks of the hot index that are nearest to a vector, nearest first."""
    if (exact := _every_one(sql, vector, scope)) is not None:
        return _first_in_scope(sql, exact, scope, count)
    wanted = min(count * SHORTLIST_FACTOR, MAX_K)
    for exhaustive in (False, True):
        shortlist = _by_bits(sql, vector, scope, wanted, exhaustive)
        ranked = _closest(sql, "SELECT value FROM json_each(:keys)", {"keys": keys_json(shortlist)}, vector)
        found = _first_in_scope(sql, ranked, scope, count)
        # Too few: what the scope leaves out has crowded the shortlist.
        if len(found) >= count or len(shortlist) * 2 < wanted:
            break
    return found


def around(
    sql: Sql, project: int, thread: str | None, position: int | None, key: int, reach: int
) -> tuple[list[int], list[int]]:
    """The memories before and after a turn in its thread, nearest first."""
    query = """SELECT key FROM memories WHERE project = ? AND thread = ? AND (position, key) {0} (?, ?)
        ORDER BY position {1}, key {1} LIMIT ?"""
    values = (project, thread, position, key, reach)
    return column(sql, query.format("<", "DESC"), values), column(
        sql, query.format(">", "ASC"), values
    )


def has_notes(sql: Sql, scope: Scope) -> bool:
    within = (
        "" if scope.projects is None else f"AND project IN ({','.join(map(str, scope.projects))})"
    )
    return bool(
        one(
            sql,
            f"SELECT 1 FROM memories INDEXED BY memories_notes WHERE thread IS NULL {within} LIMIT 1",
        )
    )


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
