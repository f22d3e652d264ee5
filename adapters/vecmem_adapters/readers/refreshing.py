"""Import again what has changed in the watched files. Only notes are read, never conversations."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from vecmem.core.locks import lock
from vecmem.core.records import CURRENT, Watch
from vecmem.formats.items import Item
from vecmem_adapters.readers.changes import Changes
from vecmem_adapters.readers.paths import deleted_items, read_again
from vecmem_adapters.readers.reading import Mode, Reading

if TYPE_CHECKING:
    from vecmem import Problem, Vecmem

# A note that leaves one file can make another file due, which said the same.
_ROUNDS = 3


def _read(memory: Vecmem, watches: list[Watch]) -> Iterator[Item]:
    for watch in watches:
        mode = Mode.DISCOVERED if watch.discovered else Mode.NAMED
        reading = Reading(memory, watch.project if watch.chosen else CURRENT, mode, notes_only=True)
        yield from read_again(reading, watch)


def _take_in(memory: Vecmem, changes: Changes) -> list[Problem]:
    here, problems = memory.project_name(), []
    # The conversation that is waiting needs its own project's notes first.
    due = sorted(changes.unread, key=lambda w: (w.project != here, w.project or "", Path(w.path)))
    for project, watches in groupby(due, key=lambda watch: watch.project):
        items = _read(memory, list(watches))
        problems += memory.import_records(
            items, project=project, embed=False, undoable=False
        ).errors
    # After the new files, which may be these renamed. A folder's stamp vouches for all in it.
    last = [item for watch in changes.deleted for item in deleted_items(watch)]
    memory.import_records([*last, *map(Item, changes.listed)], embed=False, undoable=False)
    return problems


def refresh(memory: Vecmem, wait: float) -> list[Problem]:
    """Leaves the new text to be embedded later. Gives what could not be read."""
    problems: list[Problem] = []
    with lock(memory.home, "refresh", wait, "reading the imported files that have changed"):
        for _ in range(_ROUNDS):
            changes = Changes(memory.home, memory.watched())
            failed = {problem.source for problem in problems}
            changes.unread = [watch for watch in changes.unread if watch.path not in failed]
            if not changes:
                break
            problems += _take_in(memory, changes)
    return problems
