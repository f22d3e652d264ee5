"""Two of one's machines may each have a memory already, from an export or from the same file.

The one that has never been sent takes the uid of the one that arrives, and then they merge.
"""

from __future__ import annotations

from collections.abc import Iterator

from vecmem.core import clock
from vecmem.core.records import Past, Record, Revision
from vecmem.memories import unsaved
from vecmem.memories.identity import Recogniser
from vecmem.store import arrivals, memories, remotes
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.sync.replica import Replica
from vecmem.sync.state import State
from vecmem.workspace.workspace import Workspace


def _is_an_edit_of(one: State, other: State) -> bool:
    return bool(one.text.stamp) and any(words == other.text.words for _, words in one.history)


def _are_one(ours: State, theirs: State) -> bool:
    if ours.values["thread"] != theirs.values["thread"]:
        return False
    if ours.text.words == theirs.text.words:
        return True
    return _is_an_edit_of(ours, theirs) or _is_an_edit_of(theirs, ours)


class Twins:
    """Works within one transaction."""

    def __init__(self, sql: Sql, workspace: Workspace, replica: Replica) -> None:
        self._sql, self._home, self._replica = sql, workspace.home, replica
        self._known = Recogniser(sql, workspace)

    def _candidates(self, state: State) -> Iterator[Row | None]:
        values = state.values
        yield memories.by_id(self._sql, values["project"], values["id"])
        if state.auto_id:
            history = tuple(Revision(words, clock.moment(at)) for at, words in state.history)
            record = Record(
                state.text.words,
                created_at=clock.moment(values["created_at"]),
                past=Past(history=history),
                **{name: values[name] for name in ("thread", "speaker", "position")},
            )
            if row := self._known.for_import(record, values["project"], ())[0]:
                yield memories.by_keys(self._sql, [row.key])[0]

    def adopt(self, state: State) -> Row | None:
        """This store's own copy of a memory that is new to it, which now has that memory's uid."""
        for row in filter(None, self._candidates(state)):
            if (
                row.privacy == state.values["privacy"]
                and not remotes.has_travelled(self._sql, row.uid)
                and not unsaved.exists(self._home, row)
                and _are_one(self._replica.read(row), state)
            ):
                arrivals.take_uid(self._sql, row, state.uid)
                return row._replace(uid=state.uid)
        return None
