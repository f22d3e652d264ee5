"""Find the hot vectors that are near a query: by sign bits first, then exactly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from vecmem.store import meta, projects, vectors
from vecmem.store.database import Sql, column, keys_json, one, rows
from vecmem.store.scope import Scope

Pool = list[tuple[int, float]]  # chunks and their cosines

# If a filter leaves no more chunks than this, comparing them all is as quick as the bits.
_FEW = 1_000
MAX_K = 4_096  # sqlite-vec's limit
_SAMPLE = 200  # chunks that stand for the index
_UNBOUNDED_UP_TO = 32  # neighbours


def _hot_chunks(scope: Scope) -> tuple[str, dict[str, object]]:
    where, values = scope.where()
    joined = "memories m CROSS JOIN chunks c INDEXED BY chunks_by_memory ON c.memory = m.key"
    return f"SELECT c.key FROM {joined} WHERE c.place = 'hot' AND {where}", values


def eligible(sql: Sql, scope: Scope, limit: int = -1) -> list[int]:
    """The hot chunks in a scope."""
    query, values = _hot_chunks(scope)
    return column(sql, f"{query} LIMIT {limit}", values)


def _spread(sql: Sql, scope: Scope) -> tuple[set[int], float]:
    """Some hot chunks of the scope's projects and kind, and about what share of all such are."""
    kind = "" if scope.turns is None else f"AND m.thread IS {'NOT ' if scope.turns else ''}NULL"
    within = (
        "" if scope.projects is None else f"AND m.project IN ({keys_json(scope.projects)[1:-1]})"
    )
    query = f"""
        WITH RECURSIVE step (n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM step LIMIT :size)
        SELECT c.key FROM step CROSS JOIN chunks c ON c.key = (SELECT min(chunk) FROM vectors
            WHERE chunk >= :first + n * (:last - :first) / :size)
        CROSS JOIN memories m ON m.key = c.memory WHERE true {kind} {within}"""
    first, last = (one(sql, f"SELECT {end}(chunk) FROM vectors") for end in ("min", "max"))
    keys = set(column(sql, query, {"size": _SAMPLE, "first": first, "last": last}))
    share = max(len(keys), 1) / _SAMPLE
    if len(keys) < _SAMPLE // 4:  # they are a small part of the store
        keys.update(eligible(sql, Scope(scope.projects, turns=scope.turns), _SAMPLE))
    return keys, share


def _bounds(sql: Sql, vector: bytes, scope: Scope, wanted: int) -> list[int]:
    """Distances within which the `wanted` nearest should lie, going by a sample; the least first.

    sqlite-vec's time grows with k, unless such a bound thins the rows first.
    """
    keys, share = _spread(sql, scope)
    sampled = [each for each in vectors.fetch(sql, keys).values() if len(each) == len(vector)]
    matrix = np.frombuffer(b"".join([vector, *sampled]), np.float32).reshape(len(sampled) + 1, -1)
    signs = matrix > np.frombuffer(meta.get(sql, meta.CENTRE), np.float32)
    distances = sorted((signs[1:] != signs[0]).sum(axis=1).tolist())
    expected = len(distances) * wanted / max(share * vectors.count(sql), 1)
    place = math.ceil(expected) + 1
    return sorted({distances[at] for at in (place, 5 * place) if at < len(distances)})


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
    if wanted > _UNBOUNDED_UP_TO:
        for bound in _bounds(sql, vector, scope, wanted):
            bounded = f"SELECT rowid {match} AND distance <= :bound"
            if len(found := column(sql, bounded, values | {"bound": bound})) * 2 >= wanted:
                return found
    return column(sql, f"SELECT rowid {match}", values)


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


def sample(sql: Sql, vector: bytes, scope: Scope) -> list[float]:
    """The cosines of some hot chunks of the scope's projects and kind, spread over their keys."""
    keys, _ = _spread(sql, scope)
    return [cosine for _, cosine in _cosines(sql, keys, vector) if cosine is not None]
