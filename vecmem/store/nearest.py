"""Find the hot vectors that are near a query: by sign bits first, then exactly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from vecmem.store import projects, vectors
from vecmem.store.database import Sql, column, keys_json, rows
from vecmem.store.scope import Scope

Pool = list[tuple[int, float]]  # chunks and their cosines

# If a filter leaves no more chunks than this, comparing them all is as quick as the bits.
_FEW = 1_000
MAX_K = 4_096  # sqlite-vec's limit
# Beyond the fourth nearest, the number within reach grows about e-fold for each 1.8% of the bits.
_PROBE, _MARGIN = 4, 0.018


def _hot_chunks(scope: Scope) -> tuple[str, dict[str, object]]:
    where, values = scope.where()
    joined = "memories m CROSS JOIN chunks c INDEXED BY chunks_by_memory ON c.memory = m.key"
    return f"SELECT c.key FROM {joined} WHERE c.place = 'hot' AND {where}", values


def eligible(sql: Sql, scope: Scope, limit: int = -1) -> list[int]:
    """The hot chunks in a scope."""
    query, values = _hot_chunks(scope)
    return column(sql, f"{query} LIMIT {limit}", values)


def _by_bits(sql: Sql, vector: bytes, scope: Scope, wanted: int, strictly: bool) -> list[int]:
    """About `wanted` chunks whose sign bits are nearest."""
    (bits,) = vectors.sign_bits(sql, [vector])
    values: dict[str, object] = {"bits": bits, "k": wanted}
    match = "FROM hot_index WHERE bits MATCH vec_bit(:bits) AND k = :k"
    if scope.turns is not None:
        match += f" AND turn = {int(scope.turns)}"
    if strictly:  # only `rowid IN` and the index's own columns filter before its top-k
        allowed, more = _hot_chunks(scope)
        return column(sql, f"SELECT rowid {match} AND rowid IN ({allowed})", values | more)
    if scope.projects is not None and set(scope.projects) != projects.names(sql).keys():
        match += f" AND project IN ({','.join(map(str, scope.projects))})"
    if wanted <= 8 * _PROBE:
        return column(sql, f"SELECT rowid {match}", values)
    # sqlite-vec's time grows with k unless a distance bound thins the rows first, so a small
    # search finds the bound for the large one.
    probed = column(sql, f"SELECT distance {match}", values | {"k": _PROBE})
    width = len(bits) * 8
    step = max(1, round(width * _MARGIN * math.log(wanted / _PROBE)))
    bound = probed[-1] + step if len(probed) == _PROBE else width
    while True:
        found = column(
            sql, f"SELECT rowid {match} AND distance <= :bound", values | {"bound": bound}
        )
        if len(found) * 2 >= wanted or bound >= width:
            return found
        bound, step = bound + step, step * 2


def _cosines(sql: Sql, chunks: Iterable[int], vector: bytes) -> Pool:
    query = """SELECT chunk, 1 - vec_distance_cosine(vector, :vector) FROM vectors
        WHERE chunk IN (SELECT value FROM json_each(:keys))"""
    return rows(sql, query, {"vector": vector, "keys": keys_json(chunks)})


def pools(sql: Sql, vector: bytes, scope: Scope, size: int, also: list[int]) -> Iterator[Pool]:
    """Exact cosines of about `size` near chunks and of those in `also`, not all of them in scope.

    Ask for the next, slower pool if what the scope leaves out has crowded this one.
    """
    if scope.filtered and len(few := eligible(sql, scope, _FEW + 1)) <= _FEW:
        yield _cosines(sql, few, vector)
        return
    wanted = min(size, MAX_K)
    near = _by_bits(sql, vector, scope, wanted, strictly=False)
    yield _cosines(sql, near + also, vector)
    if len(near) * 2 >= wanted:
        yield _cosines(sql, _by_bits(sql, vector, scope, wanted, strictly=True) + also, vector)


def sample(sql: Sql, vector: bytes, scope: Scope, size: int) -> list[float]:
    """The cosines of some hot chunks of the scope's projects and kind, spread over their keys."""
    kind = "" if scope.turns is None else f"AND m.thread IS {'NOT ' if scope.turns else ''}NULL"
    within = (
        "" if scope.projects is None else f"AND m.project IN ({keys_json(scope.projects)[1:-1]})"
    )
    query = f"""
        WITH RECURSIVE step (n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM step LIMIT :size)
        SELECT c.key FROM step CROSS JOIN chunks c ON c.key = (
            SELECT min(chunk) FROM vectors WHERE chunk > n * (SELECT max(chunk) FROM vectors) / :size)
        CROSS JOIN memories m ON m.key = c.memory WHERE true {kind} {within}"""
    keys = set(column(sql, query, {"size": size}))
    if len(keys) < size // 4:  # they are a small part of the store
        keys.update(eligible(sql, scope, size))
    return [cosine for _, cosine in _cosines(sql, keys, vector) if cosine is not None]
