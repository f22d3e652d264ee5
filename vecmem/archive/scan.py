"""Search the archive by meaning, holding one row group in memory at a time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vecmem.archive import files
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE
from vecmem.store import archives
from vecmem.store.database import Sql
from vecmem.workspace.model import stored_model
from vecmem.workspace.workspace import Workspace

EXACT_UP_TO = 20_000  # chunks; a larger archive is searched by its rounded vectors


class Cosines(NamedTuple):
    """A query's cosine with every archived chunk. `keys` is sorted."""

    keys: NDArray[np.int64]
    cosines: NDArray[np.float32]

    def of(self, chunk: int) -> float | None:
        at = int(self.keys.searchsorted(chunk))
        return float(self.cosines[at]) if at < len(self.keys) and self.keys[at] == chunk else None


def _paths(sql: Sql, home: Path) -> list[Path]:
    return [home / ARCHIVE / file.name for file in archives.every(sql)]


def scan(
    sql: Sql, workspace: Workspace, vectors: Sequence[bytes], notices: list[str]
) -> list[Cosines]:
    fingerprint = model.fingerprint if (model := stored_model(sql)) else ""
    rounded = sum(file.rows for file in archives.every(sql)) > EXACT_UP_TO
    queries = np.frombuffer(b"".join(vectors), np.float32).reshape(len(vectors), -1)
    keys, cosines = [np.empty(0, np.int64)], [np.empty((0, len(queries)), np.float32)]
    paths = _paths(sql, workspace.home)
    for path in paths:  # grows if a prune replaces a file meanwhile
        try:
            for chunks, found in files.cosines(path, fingerprint, queries, rounded):
                keys.append(chunks)
                cosines.append(found)
        except VecmemError as error:
            with workspace.db.read() as fresh:
                current = _paths(fresh, workspace.home)
            paths.extend([other for other in current if other not in paths])
            if path in current:
                notices.append(
                    f"some cold memories are found by keyword only: {error.message} ({error.hint})"
                )
    unique, first = np.unique(np.concatenate(keys), return_index=True)
    return [Cosines(unique, column) for column in np.concatenate(cosines)[first].T]
