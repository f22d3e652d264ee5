"""`check --repair`: make again whatever is derived and wrong."""

from __future__ import annotations

from collections.abc import Callable

from vecmem.archive import folder
from vecmem.archive.packing import archive_memories
from vecmem.core.records import Progress, Record
from vecmem.embedding import pending
from vecmem.memories import triggering
from vecmem.memories import writer as writing
from vecmem.store import archives, audit, chunks, memories, meta, rebuilding, vectors
from vecmem.upkeep.inspecting import Fault, Inspection
from vecmem.upkeep.recovery import recover
from vecmem.workspace.workspace import Workspace


def _mend(
    workspace: Workspace, found: Inspection, notices: list[str], progress: Progress | None
) -> None:
    with workspace.db.write() as sql:
        audit.reset(sql, found.miscut, found.lost)
        chunks.rebuild_words(sql)
        vectors.rebuild(sql)
        for row in memories.by_keys(sql, found.miscut):
            writing.Writer(sql, workspace, 0, notices).index(workspace.keys.open(sql, row))
        for row in memories.by_keys(sql, found.mistriggered):
            triggering.index(sql, row)
        meta.stamp_sealed(sql)
        audit.recount_uses(sql)
        archives.drop_unused(sql)
    pending.embed_pending(workspace, notices, progress)
    archive_memories(workspace, sorted(found.were_archived), progress)


def repair(
    workspace: Workspace, take_in: Callable[[list[Record]], int], progress: Progress | None
) -> tuple[Inspection, list[Fault], list[str]]:
    """How the store is afterwards, the faults that were mended, and notices."""
    notices: list[str] = []
    recover(workspace)
    with folder.holding(workspace):
        before = Inspection(workspace, thorough=True)
        if before.unreadable:
            rebuilding.renew(workspace.db)
    with folder.changing(workspace):
        # Another look, since tables may have been emptied, and the folder was let go.
        found = Inspection(workspace, thorough=True) if before.faults else before
        if found.faults:
            _mend(workspace, found, notices, progress)
        if found.strays:
            from vecmem.upkeep.salvaging import salvage

            salvage(workspace, found.strays, take_in, notices)
        pending.embed_pending(workspace, notices, progress)
        after = Inspection(workspace, thorough=True)
    mended = [fault for fault in before.faults if fault not in after.faults]
    return after, mended, list(dict.fromkeys(notices + after.notices))
