"""`prune`: make the hot index hold just the hot and warm memories, once or on a schedule."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from vecmem.archive import folder, packing
from vecmem.archive.unpacking import revive
from vecmem.core import clock, fields, retention
from vecmem.core.errors import VecmemError, invalid
from vecmem.core.locks import lock
from vecmem.core.records import Place, Progress, Tier
from vecmem.embedding import pending
from vecmem.memories import learning, reindexing
from vecmem.store import census, chunks, memories, meta, vectors
from vecmem.store.database import file_bytes
from vecmem.upkeep.recovery import recover
from vecmem.workspace import recognition, upgrading
from vecmem.workspace.workspace import Workspace

if TYPE_CHECKING:
    from threading import Event

# Giving space back rewrites the whole database, so it waits until this share of the hot
# index has left. Until then new memories reuse the space.
RECLAIM_SHARE = 0.05
MAX_LISTED = 100
_WAKE_SECONDS = 60


class Pruned(NamedTuple):
    """Counts of memories moved each way, and of files rewritten. `ids` lists the first archived."""

    archived: int
    revived: int
    compacted: int
    freed_bytes: int
    dry_run: bool
    ids: list[str]
    notices: list[str]


class _Due(NamedTuple):
    to_archive: list[int]
    to_revive: list[int]
    ids: list[str]


def _due(workspace: Workspace, *ready: Place) -> _Due:
    now, config, leaving, returning = clock.now(), workspace.config, list[int](), list[int]()
    with workspace.db.read() as sql:
        for page in census.pages(sql, now, config):
            cooled = []
            for key, standing, place in page:
                is_cold = retention.tier(standing, now, config) is Tier.COLD
                if is_cold and place in (*ready, Place.ARCHIVED):
                    cooled.append(key)
                elif place is Place.ARCHIVED:
                    returning.append(key)
            # A memory leaves whole, but an edit or a learnt cue may add hot chunks to an archived one.
            leaving += chunks.with_a_chunk_in(sql, cooled, *ready)
        ids = [row.id for row in memories.by_keys(sql, leaving[:MAX_LISTED])]
    return _Due(leaving, returning, ids)


def _reclaim(workspace: Workspace, notices: list[str]) -> int:
    with workspace.db.read() as sql:
        before, moved_out = file_bytes(sql), meta.get(sql, meta.MOVED_OUT) or 0
        if moved_out <= chunks.count(sql, Place.HOT) * RECLAIM_SHARE:
            return 0
    wait = min(workspace.db.wait, 2)
    try:
        if not workspace.db.checkpoint(wait):  # behind a reader, the WAL would take a whole copy
            raise VecmemError("busy", "another process is still reading the old pages")
        with workspace.db.write() as sql:
            vectors.rebuild(sql)
            chunks.rebuild_words(sql)
        workspace.db.vacuum(wait)
        workspace.db.checkpoint(wait)
        with workspace.db.write() as sql:
            meta.put(sql, meta.MOVED_OUT, None)
            return max(0, before - file_bytes(sql))
    except VecmemError as error:
        notices.append(f"the freed space was not given back this time: {error.message}")
        return 0


def prune(
    workspace: Workspace, *, dry_run: bool = False, progress: Progress | None = None
) -> Pruned:
    notices: list[str] = []
    if dry_run:
        due = _due(workspace, Place.HOT, Place.PENDING)
        with workspace.db.read() as sql:
            untidy = packing.untidy_files(sql, small_too=True)
        return Pruned(
            archived=len(due.to_archive),
            revived=len(due.to_revive),
            compacted=len(untidy),
            freed_bytes=0,
            dry_run=True,
            ids=due.ids,
            notices=notices,
        )
    with workspace.db.write() as sql:
        learning.drop_faded(sql, clock.now())
        recognition.refresh(sql)
    upgrading.remove_expired_copies(workspace.home)
    reindexing.reindex(workspace, notices, progress, archived=True)
    pending.embed_pending(workspace, notices, progress)
    with folder.changing(workspace):
        due = _due(workspace, Place.HOT)
        revived = revive(workspace, due.to_revive)
        archived = packing.archive_memories(workspace, due.to_archive, progress)
        compacted = packing.compact(workspace, small_too=True, progress=progress)
        with workspace.db.write() as sql:
            meta.put(sql, meta.PRUNED_AT, clock.now())
            if archived:
                meta.put(sql, meta.MOVED_OUT, (meta.get(sql, meta.MOVED_OUT) or 0) + archived)
        freed = _reclaim(workspace, notices)
    return Pruned(archived, revived, compacted, freed, dry_run=False, ids=due.ids, notices=notices)


def is_due(workspace: Workspace) -> bool:
    with workspace.db.connection() as sql:
        last = None if reindexing.is_due(sql) else meta.get(sql, meta.PRUNED_AT)
    return last is None or abs(clock.now() - last) >= workspace.config.prune_every_hours * 3600


class _StoppedError(Exception):
    pass


def run_pruner(
    workspace: Workspace,
    stop: Event,
    report: Callable[[Pruned | VecmemError], None],
    hours: float | None,
) -> None:
    if hours is not None and not 0 < fields.number(hours) < 1e6:
        raise invalid(f"the interval must be a number of hours above 0, got {hours}")

    def between_steps(step: str, done: int, total: int | None) -> None:
        if stop.is_set():
            raise _StoppedError

    with (
        lock(workspace.db.path.parent, "pruner", 0, "running pruner-daemon on this store"),
        suppress(_StoppedError),
    ):
        while not stop.is_set():
            started, interval = time.time(), workspace.config.prune_every_hours
            try:
                recover(workspace)
                report(prune(workspace.for_one_operation(), progress=between_steps))
            except VecmemError as error:
                report(error)
            # Short waits on the wall clock, which goes on while a laptop sleeps.
            while (left := started + (hours or interval) * 3600 - time.time()) > 0:
                if stop.wait(min(left, _WAKE_SECONDS)):
                    return
