"""Find the hot vectors that are near a query: by sign bits first, then exactly."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

import numpy as np

from vecmem.store import meta, projects, vectors
from vecmem.store.database import Sql, column, keys_json, rows
from vecmem.store.sample import SIZE, Matrix, Sample, matrix_of
from vecmem.store.scope import Scope

Pool = list[tuple[int, float]]  # chunks and their cosines

# If a filter leaves no more chunks than this, comparing them all is as quick as the bits.
_FEW = 1_000
MAX_K = 4_096  # sqlite-vec's limit
_UNBOUNDED_UP_TO = 32  # neighbours


def _hot_chunks(scope: Scope) -> tuple[str, dict[str, object]]:
    where, values = scope.where()
    joined = "memories m CROSS JOIN chunks c INDEXED BY chunks_by_memory ON c.memory = m.key"
    return f"SELECT c.key FROM {joined} WHERE c.place = 'hot' AND {where}", values


def eligible(sql: Sql, scope: Scope, limit: int = -1) -> list[int]:
    """The hot chunks in a scope."""
    query, values = _hot_chunks(scope)
    return column(sql, f"{query} LIMIT {limit}", values)


def spread(sql: Sql, sample: Sample, scope: Scope) -> tuple[Matrix, float]:
    """Some hot vectors of the scope's projects and kind, and about what share of all such are."""
    keys, matrix = sample.within(scope)
    if len(keys) < SIZE // 4:  # they are a small part of the store
        more = set(eligible(sql, Scope(scope.projects, turns=scope.turns), SIZE)).difference(keys)
        matrix = np.vstack([matrix, matrix_of(vectors.fetch(sql, more).values(), matrix.shape[1])])
    return matrix, max(len(keys), 1) / SIZE


def _bounds(sql: Sql, sample: Sample, vector: bytes, scope: Scope, wanted: int) -> list[int]:
    """Distances within which the `wanted` nearest should lie, going by a sample; the least first.

    sqlite-vec's time grows with k, unless such a bound thins the rows first.
    """
    matrix, share = spread(sql, sample, scope)
    centre = np.frombuffer(meta.get(sql, meta.CENTRE), np.float32)
    differing = (matrix > centre) != (np.frombuffer(vector, np.float32) > centre)
    distances = sorted(differing.sum(axis=1).tolist())
    expected = len(distances) * wanted / max(share * vectors.count(sql), 1)
    place = math.ceil(expected) + 1
    return sorted({distances[at] for at in (place, 5 * place) if at < len(distances)})


def _by_bits(
    sql: Sql, sample: Sample, vector: bytes, scope: Scope, wanted: int, strictly: bool
) -> list[int]:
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
        for bound in _bounds(sql, sample, vector, scope, wanted):
            bounded = f"SELECT rowid {match} AND distance <= :bound"
            if len(found := column(sql, bounded, values | {"bound": bound})) * 2 >= wanted:
                return found
    return column(sql, f"SELECT rowid {match}", values)


def _cosines(sql: Sql, chunks: Iterable[int], vector: bytes) -> Pool:
    query = """SELECT chunk, 1 - vec_distance_cosine(vector, :vector) FROM vectors
        WHERE chunk IN (SELECT value FROM json_each(:keys))"""
    return rows(sql, query, {"vector": vector, "keys": keys_json(chunks)})


def pools(
    sql: Sql, sample: Sample, vector: bytes, scope: Scope, size: int, also: list[int]
) -> Iterator[Pool]:
    """Exact cosines of about `size` near chunks and of those in `also`, not all of them in scope.

    Ask for the next, slower pool if what the scope leaves out has crowded this one.
    """
    if scope.filtered and len(few := eligible(sql, scope, _FEW + 1)) <= _FEW:
        yield _cosines(sql, few, vector)
        return
    wanted = min(size, MAX_K)
    near = _by_bits(sql, sample, vector, scope, wanted, strictly=False)
    yield _cosines(sql, near + also, vector)
    if len(near) * 2 >= wanted:
        yield _cosines(
            sql, _by_bits(sql, sample, vector, scope, wanted, strictly=True) + also, vector
        )
