"""Bring memories back to the hot index. Most have nothing archived, and never import pyarrow."""

from __future__ import annotations

from collections.abc import Iterable

from vecmem.core.records import Place
from vecmem.embedding import pending
from vecmem.store import chunks
from vecmem.workspace.workspace import Workspace


def revive(workspace: Workspace, keys: Iterable[int], *, short_wait: bool = False) -> int:
    """Bring these memories' archived vectors back to the hot index; how many had any."""
    with workspace.db.read() as sql:
        cold = [chunk for chunk in chunks.of_memories(sql, keys) if chunk.place == Place.ARCHIVED]
    if not cold:
        return 0
    from vecmem.archive.revival import restore_vectors

    if (lost := restore_vectors(workspace, cold, short_wait=short_wait)) and (
        model := workspace.model([])
    ):
        pending.embed_chunks(workspace, model, lost, short_wait=short_wait)
    return len({chunk.memory for chunk in cold})
