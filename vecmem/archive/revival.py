"""Take vectors back out of the archive."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from vecmem.archive import files
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE
from vecmem.core.records import Place
from vecmem.store import archives, chunks
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.workspace.model import stored_model
from vecmem.workspace.workspace import Workspace


def read_vectors(sql: Sql, home: Path, cold: Sequence[Chunk]) -> dict[int, bytes]:
    """Each chunk's vector, except those whose file is missing or damaged."""
    model, found = stored_model(sql), dict[int, bytes]()
    for file in archives.every(sql):
        wanted = {chunk.key for chunk in cold if chunk.archive == file.key}
        if wanted and model:
            with suppress(VecmemError):
                for keys, matrix in files.read(
                    home / ARCHIVE / file.name, model.fingerprint, list(wanted)
                ):
                    found |= {
                        key: matrix[at].tobytes()
                        for at, key in enumerate(keys.tolist())
                        if key in wanted
                    }
    return found


def restore_vectors(workspace: Workspace, cold: Sequence[Chunk], *, short_wait: bool) -> list[int]:
    """Move chunks to the hot index. Those that cannot be read become pending, and are returned."""
    with workspace.db.read() as sql:
        model, found = stored_model(sql), read_vectors(sql, workspace.home, cold)
    with workspace.db.write(short_wait=short_wait) as sql:
        if stored_model(sql) == model:
            chunks.make_hot(sql, found)
        lost = [
            c
            for c in chunks.by_keys(sql, [chunk.key for chunk in cold])
            if c.place == Place.ARCHIVED
        ]
        chunks.move(sql, lost, Place.PENDING)
    return [chunk.key for chunk in lost]
