"""Looking back: at conversations, and at what agents were told."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from vecmem.api.base import Base
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from datetime import date

    from vecmem.core.records import ProjectChoice
    from vecmem.memories.conversations import Threads, Transcript
    from vecmem.memories.told import Injections
    from vecmem.store.monitor import Monitor


class Looking(Base):
    def threads(self, *, limit: int | None = None, **filters: Any) -> Threads:
        """Stored conversations, the latest first: those with a turn that passes `recall`'s filters."""
        from vecmem.memories.conversations import list_threads
        from vecmem.workspace.filters import Filters

        return list_threads(self._workspace, Filters(**filters), limit)

    def thread(
        self, id: str, *, project: ProjectChoice = CURRENT, private: bool = False
    ) -> Transcript:
        """One conversation: by its id, the start of that, or the id of any of its turns."""
        from vecmem.memories.conversations import read_thread

        return read_thread(self._workspace, id, project, private)

    def injections(
        self,
        *,
        session: str | None = None,
        limit: int | None = None,
        project: ProjectChoice = CURRENT,
        with_global: bool = False,
        all_projects: bool = False,
        since: str | date | None = None,
        until: str | date | None = None,
        private: bool = False,
    ) -> Injections:
        """The blocks that agents got in the last 30 days. A `session` is sought in every project."""
        from vecmem.memories.told import list_injections
        from vecmem.workspace.filters import Filters

        everywhere = all_projects or (session is not None and project is CURRENT)
        filters = Filters(
            project, with_global, everywhere, since=since, until=until, private=private
        )
        return list_injections(self._workspace, filters, session, limit)

    def monitor(self) -> Monitor:
        """For a `with` block, in which its `changed()` says whether the store has been written to."""
        from vecmem.store.monitor import Monitor

        return Monitor(self._workspace.db)
