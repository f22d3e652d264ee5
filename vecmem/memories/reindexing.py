"""Cut anew the memories that an earlier release indexed. It can stop at any point."""

from __future__ import annotations

from vecmem.core.errors import VecmemError
from vecmem.core.records import Progress
from vecmem.embedding import pending
from vecmem.memories import indexing
from vecmem.store import memories, meta, outdated
from vecmem.store.database import Sql
from vecmem.workspace.workspace import Workspace

BATCH = 100  # memories to a transaction


def _due(sql: Sql, workspace: Workspace, archived: bool) -> list[int]:
    """The plain ones first, so that the key is asked for only when it is needed."""
    if keys := outdated.keys(sql, BATCH, sealed=False, archived=archived):
        return keys
    keys = outdated.keys(sql, BATCH, sealed=True, archived=archived)
    return keys if keys and workspace.keys.get(sql) else []


def is_due(sql: Sql) -> bool:
    return bool(outdated.keys(sql, 1, sealed=False, archived=True))


def reindex(
    workspace: Workspace, notices: list[str], progress: Progress | None, *, archived: bool
) -> None:
    """An archived note that is cut anew comes back to the hot index, so only `prune` asks for those."""
    done = 0
    while True:
        with workspace.db.read() as sql:
            keys = _due(sql, workspace, archived)
        # Without the model, the old vectors are better than none.
        if not (keys and (model := workspace.model(notices))):
            return
        with workspace.db.write(durable=False) as sql:
            for stored in memories.by_keys(sql, [key for key in keys if outdated.holds(sql, key)]):
                try:
                    row = workspace.keys.open(sql, stored)
                except VecmemError:  # damaged, which `check` reports
                    outdated.remove(sql, stored.key)
                    continue
                vault = workspace.keys.get(sql) if stored.sealed else None
                indexing.index(sql, row, vault, old=row)
                if vault:
                    meta.stamp_sealed(sql)
        pending.embed_memories(workspace, model, keys)
        done += len(keys)
        if progress:
            progress("Indexing", done, None)
