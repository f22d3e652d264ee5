"""Some hot vectors that stand for a large index, spread evenly over its keys."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vecmem.store import meta, vectors
from vecmem.store.database import Sql, column, one
from vecmem.store.scope import Scope

SIZE = 200
Matrix = NDArray[np.float32]


def matrix_of(found: Iterable[bytes], dimensions: int) -> Matrix:
    """A vector of the wrong size is left for `check` to report."""
    packed = b"".join(vector for vector in found if len(vector) == 4 * dimensions)
    return np.frombuffer(packed, np.float32).reshape(-1, dimensions)


def _range(sql: Sql) -> tuple[int, int]:
    """Less the newest hundredth or so, so that one more vector seldom changes the sample."""
    first, last = (one(sql, f"SELECT {end}(chunk) FROM vectors") or 0 for end in ("min", "max"))
    step = 1 << max((last - first).bit_length() - 7, 0)
    return first, last - (last - first) % step


class Sample:
    """It never changes once made."""

    def __init__(self, sql: Sql, dimensions: int, mark: tuple[object, int, int]) -> None:
        self.mark, (_, first, last) = mark, mark
        query = """WITH RECURSIVE step (n) AS (VALUES (0) UNION ALL SELECT n + 1 FROM step LIMIT ?1)
            SELECT (SELECT min(chunk) FROM vectors WHERE chunk >= ?2 + n * (?3 - ?2) / ?1) FROM step"""
        keys = filter(None, column(sql, query, (SIZE, first, last)))
        found = {k: v for k, v in vectors.fetch(sql, keys).items() if len(v) == 4 * dimensions}
        self._labels = vectors.labels(sql, found)
        self._matrix = matrix_of(map(found.__getitem__, self._labels), dimensions)

    def within(self, scope: Scope) -> tuple[list[int], Matrix]:
        """Those of the scope's projects and kind."""
        wanted = {
            at: key
            for at, (key, (project, turn)) in enumerate(self._labels.items())
            if scope.turns in (None, turn) and (scope.projects is None or project in scope.projects)
        }
        return list(wanted.values()), self._matrix[list(wanted)]


def current(sql: Sql, dimensions: int, known: Sample | None) -> Sample:
    mark = meta.get(sql, meta.HOT_EDITION), *_range(sql)
    return known if known and known.mark == mark else Sample(sql, dimensions, mark)
