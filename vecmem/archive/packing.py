"""Put chunks into new Parquet files, from the hot index or from older files.

Callers hold `folder.changing`. A file is whole and verified before one transaction registers
it and moves its chunks, so a kill at any point leaves every vector somewhere.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from vecmem.archive import folder
from vecmem.archive.unpacking import read_vectors
from vecmem.core import clock, retention
from vecmem.core.home import ARCHIVE
from vecmem.core.records import Place, Progress, Tier
from vecmem.store import archives, chunks, memories, projects, uses
from vecmem.store.chunks import Chunk
from vecmem.store.database import Sql
from vecmem.workspace.model import ModelInfo, stored_model
from vecmem.workspace.workspace import Workspace

FILE_ROWS = 8_192  # also bounds how long one step holds the write lock


def _cold_memories(sql: Sql, workspace: Workspace, keys: Iterable[int]) -> set[int]:
    now, config = clock.now(), workspace.config
    standings = uses.standings(sql, now, config, keys)
    return {
        key for key, standing in standings if retention.tier(standing, now, config) is Tier.COLD
    }


def _described(sql: Sql, pieces: Sequence[Chunk], model: ModelInfo) -> list[dict[str, Any]]:
    names = projects.names(sql)
    rows = {row.key: row for row in memories.by_keys(sql, {chunk.memory for chunk in pieces})}
    return [
        {
            name: getattr(row, name)
            for name in ("id", "kind", "thread", "speaker", "source", "importance")
        }
        | {
            "project": names[row.project],
            "text": row.text[chunk.start : chunk.stop],
            "offset": chunk.start,
            "created_at": clock.moment(row.created_at),
            "tags": list(row.tag_list),
            "model": model.fingerprint,
            "chunk": chunk.key,
        }
        for chunk in pieces
        for row in [rows[chunk.memory]]
    ]


def _pack_file(workspace: Workspace, keys: Sequence[int]) -> set[int]:
    from vecmem.archive import files

    with workspace.db.read() as sql:
        model, before = stored_model(sql), chunks.by_keys(sql, keys)
        if model is None:
            return set()
        found = read_vectors(sql, workspace.home, before)
        packed = [chunk for chunk in before if chunk.key in found]
        rows = _described(sql, packed, model)
    path = workspace.home / ARCHIVE / folder.new_name()
    if packed:
        files.write(path, rows, [found[chunk.key] for chunk in packed], model.fingerprint)
        digest = folder.sha256(path)

    with workspace.db.write() as sql:
        if stored_model(sql) != model:
            return set()
        # While the file was being written, a memory may have been used, edited or purged.
        unchanged = sorted(set(before) & set(chunks.by_keys(sql, keys)))
        cold = _cold_memories(sql, workspace, {c.memory for c in unchanged if c.place == Place.HOT})
        due = [c for c in unchanged if c.place == Place.ARCHIVED or c.memory in cold]
        if moving := [c for c in due if c.key in found]:
            archive = archives.add(sql, path.name, len(packed), digest)
            chunks.move(sql, moving, Place.ARCHIVED, archive)
        lost = [c for c in due if c.key not in found and c.place == Place.ARCHIVED]
        chunks.move(sql, lost, Place.PENDING)
        archives.drop_unused(sql)
    return {chunk.memory for chunk in moving}


def _filefuls(pieces: Iterable[Chunk]) -> Iterator[list[int]]:
    """A memory's chunks stay together, so that it is never half archived."""
    keys: list[int] = []
    for _, own in groupby(pieces, lambda chunk: chunk.memory):
        keys += [chunk.key for chunk in own]
        if len(keys) >= FILE_ROWS:
            yield keys
            keys = []
    if keys:
        yield keys


def _pack(
    workspace: Workspace, pieces: Iterable[Chunk], total: int, step: str, progress: Progress | None
) -> int:
    """The chunks come in the order of their memories, of which there are `total`."""
    moved = 0
    for keys in _filefuls(pieces):
        if progress:
            progress(step, moved, total)
        moved += len(_pack_file(workspace, keys))
    if progress and total:
        progress(step, total, total)
    return moved


def archive_memories(workspace: Workspace, keys: Sequence[int], progress: Progress | None) -> int:
    """Returns how many were moved."""

    def hot_chunks() -> Iterator[Chunk]:
        for start in range(0, len(keys), FILE_ROWS):
            with workspace.db.read() as sql:
                pieces = chunks.of_memories(sql, keys[start : start + FILE_ROWS])
            yield from (chunk for chunk in pieces if chunk.place == Place.HOT)

    return _pack(workspace, hot_chunks(), len(keys), "Archiving", progress)


def untidy_files(sql: Sql, *, small_too: bool) -> list[int]:
    """Files with rows that no longer count, and, where there are several, small ones."""
    live, every = archives.live_rows(sql), archives.every(sql)
    stale = {file.key for file in every if live.get(file.key, 0) < file.rows}
    small = {file.key for file in every if small_too and file.rows < FILE_ROWS // 2}
    return sorted(stale | small if len(stale | small) > 1 else stale)


def compact(workspace: Workspace, *, small_too: bool, progress: Progress | None = None) -> int:
    """Rewrite the untidy files; returns how many there were."""
    with workspace.db.read() as sql:
        untidy = untidy_files(sql, small_too=small_too)
        pieces = [chunk for key in untidy for chunk in chunks.in_archive(sql, key)]
    pieces.sort(key=lambda chunk: chunk.memory)
    _pack(workspace, pieces, len({chunk.memory for chunk in pieces}), "Compacting", progress)
    if untidy:
        with workspace.db.write() as sql:
            archives.drop_unused(sql)
    return len(untidy)
