"""The list of watched files, to which those that an earlier release imported are added once."""

from __future__ import annotations

import os
from contextlib import suppress

from vecmem.core import clock
from vecmem.core.errors import VecmemError
from vecmem.core.records import GONE, Kind, Record, Watch
from vecmem.store import memories, meta, projects, watches
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.workspace import Workspace


def _was_read_from_its_file(sql: Sql, workspace: Workspace, row: Row) -> bool:
    """An export names files too, which are someone else's. Only the stamp tells the two apart."""
    from vecmem.memories.identity import Recogniser
    from vecmem.transfer.revising import text_as_imported

    known = Recogniser(sql, workspace)
    texts = [row.text, *(text for _, text in workspace.keys.history(sql, row))]
    note = Record("", kind=Kind(row.kind), created_at=clock.moment(row.created_at))
    tagged = Record("", kind=note.kind, created_at=note.created_at, tags=row.tag_list)
    return any(text_as_imported(known, row, each, texts) for each in (note, tagged))


def _adopt(sql: Sql, workspace: Workspace, last_key: int) -> None:
    """Schema 1 tells only of files: nothing shows that their whole folder was imported."""
    for project, name in projects.names(sql).items():
        adopted = set()
        for key, path, _ in watches.notes_from_files(sql, project):
            if key > last_key or path in adopted:
                continue
            (row,) = memories.by_keys(sql, [key])
            if os.path.isabs(path) and _was_read_from_its_file(sql, workspace, row):
                # That release kept the notes of a deleted file, and people may count on it.
                stamp = "" if os.path.lexists(path) else GONE
                watch = Watch(path, name, path, stamp=stamp, chosen=True, encoding="utf-8")
                watches.put(sql, watch, project, path)
                adopted.add(path)
    meta.put(sql, meta.UNWATCHED, None)


def watched(workspace: Workspace) -> list[Watch]:
    with workspace.db.read() as sql:
        if meta.get(sql, meta.UNWATCHED) is None:
            return watches.every(sql)
    # If the store is busy, the next call does it.
    with suppress(VecmemError), workspace.db.write(short_wait=True) as sql:
        _adopt(sql, workspace, meta.get(sql, meta.UNWATCHED) or 0)
    with workspace.db.read() as sql:
        return watches.every(sql)
