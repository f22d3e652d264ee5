"""A small hot index is read into memory once, and compared with each query in full.

That is exact, and in a process that stays it is several times quicker than going through the
bits. It only proposes candidates: their scope and their final cosines still come from SQL.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecmem.core.records import Place
from vecmem.recall.keywords import Floats, Keys
from vecmem.store import chunks, meta, vectors
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.workspace.workspace import Workspace

# 30 MB with the default model. Past this, reading them would slow a single command too much.
UP_TO = 20_000
_BLOCK = 256  # full blocks are kept when vectors are added, so little is read again


class _Block(NamedTuple):
    labels: NDArray[np.int64]  # a row for each chunk: its key, its project, whether it is a turn
    matrix: Floats


def _read(sql: Sql, keys: Sequence[int], dimensions: int) -> _Block:
    # A vector of the wrong size is left for `check` to report.
    found = {key: v for key, v in vectors.fetch(sql, keys).items() if len(v) == 4 * dimensions}
    labelled = vectors.labels(sql, found)
    packed = np.frombuffer(b"".join([found[key] for key in labelled]), np.float32)
    labels = np.array([(key, *rest) for key, rest in labelled.items()], np.int64)
    return _Block(labels.reshape(-1, 3), packed.reshape(-1, dimensions))


class Resident:
    """The hot vectors as one view of the store had them. It never changes once made."""

    def __init__(
        self, sql: Sql, dimensions: int, edition: object, count: int, earlier: Resident | None
    ) -> None:
        self.edition, self.count = edition, count
        blocks: list[_Block] = []
        # A thread's view may be older than the last one read, and then has fewer vectors.
        if earlier and earlier.edition == edition and earlier.count < count:
            blocks = [block for block in earlier._blocks if len(block.labels) == _BLOCK]
        held = {key for block in blocks for key in block.labels[:, 0].tolist()}
        due = sorted(set(chunks.keys_in_place(sql, Place.HOT)) - held)
        # There is always a last, partial block, if only an empty one.
        starts = range(0, len(due) + 1, _BLOCK)
        self._blocks: list[_Block] = blocks + [
            _read(sql, due[start : start + _BLOCK], dimensions) for start in starts
        ]
        self._keys, self._projects, self._turns = np.vstack(
            [block.labels for block in self._blocks]
        ).T.copy()

    def cosines(self, vector: bytes) -> Floats:
        # Not `@`: BLAS would start threads, which cost more than they save here.
        query = np.frombuffer(vector, np.float32)
        return np.concatenate([np.einsum("cd,d->c", b.matrix, query) for b in self._blocks])

    def within(
        self, scope: Scope, cosines: Floats, only: Sequence[int] | None
    ) -> tuple[Keys, Floats]:
        """The keys and cosines of the chunks that a scope may hold, going by their labels."""
        wanted = np.full(len(self._keys), scope.projects is None)
        for project in scope.projects or ():
            wanted |= self._projects == project
        if scope.turns is not None:
            wanted &= self._turns == scope.turns
        if only is not None:
            wanted &= np.isin(self._keys, only)
        return self._keys[wanted], cosines[wanted]


def resident(sql: Sql, workspace: Workspace, dimensions: int) -> Resident | None:
    """None if the hot index is too large. Within one edition vectors are only ever added."""
    count, edition = vectors.count(sql), meta.get(sql, meta.HOT_EDITION)
    known: Resident | None = workspace.db.resident
    if count > UP_TO:
        known = None
    elif known is None or (known.edition, known.count) != (edition, count):
        known = Resident(sql, dimensions, edition, count, known)
    workspace.db.resident = known
    return known
