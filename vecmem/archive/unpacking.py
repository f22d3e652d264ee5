"""Take vectors out of the archive: to read them, or to put them back in the hot index."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE
from vecmem.core.records import Place
from vecmem.embedding import pending
from vecmem.store import archives, chunks, vectors
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.workspace.model import stored_model
from vecmem.workspace.workspace import Workspace


def read_vectors(sql: Sql, home: Path, pieces: Sequence[Chunk]) -> dict[int, bytes]:
    """The vector of each hot or archived chunk, except those whose file is missing or damaged."""
    model, found = stored_model(sql), vectors.fetch(sql, [chunk.key for chunk in pieces])
    for file in archives.every(sql):
        wanted = {chunk.key for chunk in pieces if chunk.archive == file.key}
        if wanted and model:
            from vecmem.archive import files  # imports pyarrow, which most commands never need

            path = home / ARCHIVE / file.name
            with suppress(VecmemError):
                for keys, matrix in files.read(path, model.fingerprint, list(wanted)):
                    rows = zip(keys.tolist(), matrix, strict=True)
                    found |= {key: vector.tobytes() for key, vector in rows if key in wanted}
    return found


def revive(workspace: Workspace, keys: Iterable[int], *, short_wait: bool = False) -> int:
    """Bring these memories' archived vectors back to the hot index; how many had any."""
    with workspace.db.read() as sql:
        cold = [chunk for chunk in chunks.of_memories(sql, keys) if chunk.place == Place.ARCHIVED]
        if not cold:
            return 0
        read_for, found = stored_model(sql), read_vectors(sql, workspace.home, cold)
    with workspace.db.write(short_wait=short_wait) as sql:
        if stored_model(sql) == read_for:
            chunks.make_hot(sql, found)
        # Those that could not be read are embedded again from their text.
        current = chunks.by_keys(sql, [chunk.key for chunk in cold])
        lost = [chunk for chunk in current if chunk.place == Place.ARCHIVED]
        chunks.move(sql, lost, Place.PENDING)
    if lost and (model := workspace.model([])):
        pending.embed_chunks(workspace, model, [chunk.key for chunk in lost], short_wait=short_wait)
    return len({chunk.memory for chunk in cold})
