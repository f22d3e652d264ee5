"""A small hot index is read into memory once, and compared with each query in full.

That is exact, and in a process that stays it is several times quicker than going through the
bits. It only proposes candidates: their scope and their final cosines still come from SQL.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecmem.recall.keywords import Floats, Keys
from vecmem.store import meta, sample, vectors
from vecmem.store.database import Sql
from vecmem.store.sample import Sample
from vecmem.store.scope import Scope
from vecmem.workspace.workspace import Workspace

# 30 MB with the default model. Past this, reading them would slow a single command too much.
UP_TO = 20_000
_BLOCK = 256  # vectors; adding some copies only the last block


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


def _with(blocks: list[_Block], new: _Block) -> list[_Block]:
    *full, last = blocks
    if len(last.labels) >= _BLOCK:
        return [*blocks, new]
    return [
        *full,
        _Block(np.vstack([last.labels, new.labels]), np.vstack([last.matrix, new.matrix])),
    ]


class Resident:
    """The hot vectors as one view of the store had them. It never changes once made."""

    def __init__(
        self, sql: Sql, dimensions: int, edition: object, count: int, earlier: Resident | None
    ) -> None:
        self.edition, self.count = edition, count
        # A thread's view may be older than the last one read, and then has fewer vectors.
        if earlier and earlier.edition == edition and earlier.count < count:
            blocks, due = earlier._blocks, earlier._missing(sql, count)
        else:
            blocks, due = [_read(sql, [], dimensions)], vectors.keys_after(sql, 0)
        for start in range(0, len(due), _BLOCK):
            blocks = _with(blocks, _read(sql, due[start : start + _BLOCK], dimensions))
        self._blocks: list[_Block] = blocks
        self._keys, self._projects, self._turns = np.vstack([b.labels for b in blocks]).T.copy()

    def _missing(self, sql: Sql, count: int) -> list[int]:
        """New vectors nearly always have the highest keys. One from the archive has an old one."""
        newer = vectors.keys_after(sql, int(self._keys.max(initial=0)))
        if self.count + len(newer) == count:
            return newer
        return sorted(set(vectors.keys_after(sql, 0)).difference(self._keys.tolist()))

    def cosines(self, vectors: Sequence[bytes]) -> list[Floats]:
        # Not `@`: BLAS would start threads, which cost more than they save here.
        queries = np.frombuffer(b"".join(vectors), np.float32).reshape(len(vectors), -1)
        return list(np.hstack([np.einsum("qd,cd->qc", queries, b.matrix) for b in self._blocks]))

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


def held(sql: Sql, workspace: Workspace, dimensions: int) -> Resident | Sample:
    """All of a small hot index, or a sample of a large one. In one edition vectors are only added."""
    count, edition = vectors.count(sql), meta.get(sql, meta.HOT_EDITION)
    known: Resident | Sample | None = workspace.db.resident
    if count > UP_TO:
        known = sample.current(sql, dimensions, known if isinstance(known, Sample) else None)
    elif not isinstance(known, Resident):
        known = Resident(sql, dimensions, edition, count, None)
    elif (known.edition, known.count) != (edition, count):
        known = Resident(sql, dimensions, edition, count, known)
    workspace.db.resident = known
    return known
