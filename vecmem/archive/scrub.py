"""Remove from disk every trace of rows that the store has dropped."""

from __future__ import annotations

from vecmem.archive import folder, packing
from vecmem.core.errors import VecmemError
from vecmem.core.home import UNFINISHED
from vecmem.store import chunks, meta, vectors
from vecmem.store.database import SHORT_WAIT
from vecmem.workspace import upgrading
from vecmem.workspace.workspace import Workspace


def _checkpoint(workspace: Workspace, wait: float) -> None:
    if not workspace.db.checkpoint(wait):
        raise VecmemError("busy", "another process is still reading the old pages")


def _rewrite(workspace: Workspace, wait: float) -> None:
    """The caller holds `folder.changing`."""
    with workspace.db.write(short_wait=wait < workspace.db.wait) as sql:
        request = meta.get(sql, meta.SCRUB_DUE)
        if request in (None, meta.get(sql, meta.SCRUB_REWRITTEN)):
            return  # another process did it while this one waited
        chunks.rebuild_words(sql)
        vectors.rebuild(sql)
    packing.compact(workspace, small_too=False)
    # secure_delete zeroes what is freed, but not copies left in a page when rows were moved.
    workspace.db.vacuum(wait)
    with workspace.db.write() as sql:
        meta.put(sql, meta.SCRUB_REWRITTEN, request)


def scrub(workspace: Workspace, wait: float, notices: list[str]) -> None:
    """Does nothing unless one is due, and leaves it due unless it finishes."""
    with workspace.db.read() as sql:
        request = meta.get(sql, meta.SCRUB_DUE)
        if not request:
            return
        rewritten = meta.get(sql, meta.SCRUB_REWRITTEN) == request
        if meta.get(sql, meta.SCRUB_TRIED) == request:
            wait = min(wait, SHORT_WAIT)  # a pager may stay open for days
        upgrading.remove_revealing_copies(sql, workspace.home, notices)
    if not rewritten:
        # Behind a reader the rewritten file would only pile up in the WAL. This write puts every
        # present reader behind, so that the checkpoint tells whether there is one.
        with workspace.db.write(short_wait=wait < workspace.db.wait, durable=False) as sql:
            meta.put(sql, meta.SCRUB_TRIED, request)
        _checkpoint(workspace, wait)
        with folder.changing(workspace, wait):
            _rewrite(workspace, wait)
    elif (workspace.home / UNFINISHED).exists():
        with folder.changing(workspace, wait):
            pass  # deletes a replaced file that was still open then, as Windows would not
    _checkpoint(workspace, wait)
    with workspace.db.write() as sql:
        if meta.get(sql, meta.SCRUB_DUE) == request:
            for name in (meta.SCRUB_DUE, meta.SCRUB_TRIED, meta.SCRUB_REWRITTEN):
                meta.put(sql, name, None)


def try_to_scrub(workspace: Workspace, notices: list[str]) -> bool:
    try:
        scrub(workspace, workspace.db.wait, notices)
    except VecmemError as error:
        notices.append(
            f"traces stay on disk until a later command can remove them: {error.message}"
        )
        return False
    return True
