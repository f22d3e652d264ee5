"""Remove from disk every trace of rows that the store has dropped."""

from __future__ import annotations

from vecmem.archive import folder, packing
from vecmem.core.errors import VecmemError
from vecmem.store import chunks, meta, vectors
from vecmem.workspace.workspace import Workspace


def scrub(workspace: Workspace, wait: float) -> None:
    """Does nothing unless one is due, and leaves it due unless it finishes."""
    with workspace.db.read() as sql:
        request = meta.get(sql, meta.SCRUB_DUE)
    if not request:
        return
    with folder.changing(workspace, wait):
        with workspace.db.write(short_wait=wait < workspace.db.wait) as sql:
            chunks.rebuild_words(sql)
            vectors.rebuild(sql)
        packing.compact(workspace, small_too=False)
    # secure_delete zeroes what is freed, but not copies left in a page when rows were moved.
    if not workspace.db.vacuum(wait):
        raise VecmemError("busy", "another process is still reading the old pages")
    with workspace.db.write() as sql:
        if meta.get(sql, meta.SCRUB_DUE) == request:
            meta.put(sql, meta.SCRUB_DUE, None)


def try_to_scrub(workspace: Workspace, notices: list[str]) -> bool:
    try:
        scrub(workspace, workspace.db.wait)
    except VecmemError as error:
        notices.append(
            f"traces stay on disk until a later command can remove them: {error.message}"
        )
        return False
    return True
