"""Cut anew the memories that an earlier release indexed. It can stop at any point."""

from __future__ import annotations

import time

from vecmem.core.errors import VecmemError
from vecmem.core.records import Progress
from vecmem.embedding import pending
from vecmem.memories import indexing
from vecmem.store import memories, meta, outdated
from vecmem.store.database import Sql
from vecmem.workspace.model import stored_model
from vecmem.workspace.workspace import Workspace

BATCH = 100  # memories to a transaction
PAUSE = 0.01  # seconds after each, or a hook that waits to write might never get its turn


def _due(sql: Sql, workspace: Workspace, archived: bool) -> list[int]:
    """The key is asked for only when it is needed."""
    plain, sealed = (outdated.keys(sql, sealed=each, archived=archived) for each in (False, True))
    return plain + sealed if sealed and workspace.keys.get(sql) else plain


def is_due(sql: Sql) -> bool:
    return outdated.any_plain(sql)


def _cut_anew(sql: Sql, workspace: Workspace, keys: list[int]) -> None:
    for stored in memories.by_keys(sql, [key for key in keys if outdated.holds(sql, key)]):
        try:
            row = workspace.keys.open(sql, stored)
        except VecmemError:  # damaged, which `check` reports
            outdated.remove(sql, stored.key)
            continue
        vault = workspace.keys.require(sql, []) if stored.sealed else None
        indexing.index(sql, row, vault, old=row)
        if vault:
            meta.stamp_sealed(sql)


def reindex(
    workspace: Workspace, notices: list[str], progress: Progress | None, *, archived: bool
) -> None:
    """An archived note that is cut anew comes back to the hot index, so only `prune` asks for those."""
    with workspace.db.read() as sql:
        due, has_vectors = _due(sql, workspace, archived), stored_model(sql) is not None
    model = workspace.model(notices) if due else None
    if has_vectors and not model:  # the old ones are better than none
        return
    for start in range(0, len(due), BATCH):
        keys = due[start : start + BATCH]
        with workspace.db.write(durable=False) as sql:
            _cut_anew(sql, workspace, keys)
        time.sleep(PAUSE)
        if model:
            pending.embed_memories(workspace, model, keys)
        if progress:
            progress("Indexing", start + len(keys), len(due))
