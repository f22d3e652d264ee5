"""Finish what a killed process left half done."""

from __future__ import annotations

from contextlib import suppress

from vecmem.archive.folder import changing
from vecmem.core.drafts import clear_abandoned
from vecmem.core.errors import VecmemError
from vecmem.core.home import UNFINISHED
from vecmem.store import meta
from vecmem.store.database import SHORT_WAIT
from vecmem.workspace.workspace import Workspace


def recover(workspace: Workspace) -> None:
    """Finish a purge, or clear up after a prune, that was killed. A live one is left to it."""
    clear_abandoned(workspace.home)
    with workspace.db.connection() as sql:
        scrub_due = meta.get(sql, meta.SCRUB_DUE)
    if scrub_due:
        from vecmem.archive.scrub import scrub

        with suppress(VecmemError):
            scrub(workspace, SHORT_WAIT, [])
    if (workspace.home / UNFINISHED).exists():
        with suppress(VecmemError), changing(workspace, wait=0):
            pass
