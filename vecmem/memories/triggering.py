"""Keep a memory's triggers in step with its row."""

from __future__ import annotations

from vecmem.core.records import SEALED
from vecmem.store import memories, meta, triggers
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.mentions import triggers_of
from vecmem.text.triggers import Trigger

CATCH_UP = 500  # notes at a time, which takes well under a second


def _due(row: Row) -> set[Trigger]:
    """An encrypted memory has none, since they would lie in the file in clear. Nor has a turn."""
    if row.privacy in SEALED or row.thread is not None:
        return set()
    return triggers_of(row.text, row.cue_list)


def index(sql: Sql, row: Row) -> set[Trigger]:
    triggers.remove(sql, row.key)
    triggers.add(sql, row.key, due := _due(row))
    return due


def is_in_step(sql: Sql, row: Row) -> bool:
    waits = row.key <= (meta.get(sql, meta.TRIGGERS_DUE) or 0)
    return waits or triggers.of_memories(sql, [row.key])[row.key] == _due(row)


def catch_up(sql: Sql) -> None:
    """Index some of the notes that an earlier release stored. It needs no model and no key."""
    keys = triggers.notes_up_to(sql, meta.get(sql, meta.TRIGGERS_DUE) or 0, CATCH_UP)
    for row in memories.by_keys(sql, keys):
        index(sql, row)
    meta.put(sql, meta.TRIGGERS_DUE, keys[-1] - 1 if len(keys) == CATCH_UP else None)
