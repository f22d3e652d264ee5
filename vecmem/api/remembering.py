"""Storing, finding, using and forgetting memories."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from vecmem.api.base import Base, PathLike
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from collections.abc import Sequence
    from datetime import date

    from vecmem.core.records import LearntCue, Progress, ProjectChoice
    from vecmem.memories.browsing import Detail, Listing, Stream
    from vecmem.memories.lifecycle import Credited, Purged
    from vecmem.memories.memory import Memory
    from vecmem.recall.answer import Hits
    from vecmem.remember.storing import Reclassified, Stored


class Remembering(Base):
    def store(
        self,
        text: str,
        id: str | None = None,
        *,
        project: ProjectChoice = CURRENT,
        title: str | None = None,
        cues: str | Sequence[str] | None = None,
        kind: str | None = None,
        tags: str | Sequence[str] | None = None,
        importance: float | None = None,
        emotion: float | None = None,
        privacy: str | None = None,
        pinned: bool | None = None,
        created_at: str | date | None = None,
        thread: str | None = None,
        position: int | None = None,
        speaker: str | None = None,
        source: str | None = None,
        source_key: str | None = None,
        file: PathLike | None = None,
        supersedes: str | None = None,
        private: bool = False,
        mask: bool = True,
        by_agent: bool = False,
        dry_run: bool = False,
        progress: Progress | None = None,
    ) -> Stored:
        """Remember a text. Onto an existing id it is an edit, and fields left out stay.

        `mask=False` keeps what looks like a secret as it is typed. With `by_agent`, an edit of
        a shared memory is refused unless the user lets agents share.
        """
        given = locals() | {"file": file and os.fspath(file), "unmasked": None if mask else True}
        from vecmem.remember.storing import store

        return store(
            self._workspace,
            given,
            supersedes=supersedes,
            by_agent=by_agent,
            private=private,
            dry_run=dry_run,
            progress=progress,
        )

    def recall(
        self,
        query: str,
        limit: int = 5,
        *,
        reinforce: bool = True,
        layer: str = "explicit",
        deep: bool = False,
        rerank: bool = False,
        project: ProjectChoice = CURRENT,
        with_global: bool = False,
        all_projects: bool = False,
        kind: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        thread: str | None = None,
        speaker: str | None = None,
        history: bool = False,
        private: bool = False,
        source: str | None = None,
        batch: int | None = None,
        remote: str | None = None,
    ) -> Hits:
        """The best matches. Up to three that are `relevant` are credited with a use.

        With `remote`, that PostgreSQL server is searched and not this store, and none is credited.
        """
        from vecmem.workspace.filters import Filters

        filters, workspace = Filters.among(locals()), self._workspace
        workspace.warm_up()
        from vecmem.recall.answer import recall

        if remote is not None:
            from vecmem.sync import searching

            return searching.recall(workspace, remote, query, filters, limit=limit, rerank=rerank)
        return recall(
            workspace,
            query,
            filters,
            limit=limit,
            layer=layer,
            reinforce=reinforce,
            deep=deep,
            rerank=rerank,
        )

    def show(
        self,
        id: str,
        *,
        project: ProjectChoice = CURRENT,
        private: bool = False,
        opened: bool = True,
    ) -> Detail:
        """One memory with its history and uses, even a forgotten or superseded one.

        If a prompt has just brought it, that prompt becomes a learnt cue, unless `opened` is False.
        """
        from vecmem.memories import browsing

        detail = browsing.show(self._workspace, id, project, private)
        if opened:
            from vecmem.memories import lifecycle

            lifecycle.opened(self._workspace, detail.id, detail.project)
        return detail

    def used(
        self,
        ids: str | Sequence[str],
        layer: str = "implicit",
        *,
        project: ProjectChoice = CURRENT,
        unhelpful: bool = False,
        session: str | None = None,
        injection: int | None = None,
    ) -> Credited:
        """Credit exactly these memories with one use each, or none if an id is wrong.

        The prompt that last brought each, in `session` if one is named, becomes a learnt cue.
        `unhelpful` credits nothing, and teaches that the memory did not belong with that prompt.
        `injection` names the prompt by its number in `injections`.
        """
        from vecmem.memories.lifecycle import used

        named = [ids] if isinstance(ids, str) else ids
        return used(
            self._workspace,
            named,
            layer,
            project,
            unhelpful=unhelpful,
            session=session,
            injection=injection,
        )

    def unlearn(
        self, id: str, cue: str | None = None, *, project: ProjectChoice = CURRENT
    ) -> Sequence[LearntCue]:
        """Remove a memory's learnt cues, or only those that begin with `cue`. Returns them."""
        from vecmem.memories.lifecycle import unlearn

        return unlearn(self._workspace, id, cue, project)

    def keep(self, id: str, *, undo: bool = False, project: ProjectChoice = CURRENT) -> Memory:
        """Pin a memory, so that it never goes cold."""
        from vecmem.memories.lifecycle import keep

        return keep(self._workspace, id, undo, project)

    def forget(
        self,
        id: str,
        *,
        undo: bool = False,
        force: bool = False,
        project: ProjectChoice = CURRENT,
        private: bool = False,
    ) -> Memory:
        """Hide a memory from recall and injection. A pinned one needs `force`."""
        from vecmem.memories.lifecycle import forget

        return forget(self._workspace, id, undo, force, project, private)

    def purge(
        self,
        id: str,
        *,
        force: bool = False,
        project: ProjectChoice = CURRENT,
        private: bool = False,
    ) -> Purged:
        """Destroy a memory and its history, for good. A pinned one needs `force`."""
        from vecmem.memories.lifecycle import purge

        return purge(self._workspace, id, force, project, private)

    def set_privacy(
        self, id: str, level: str, *, project: ProjectChoice = CURRENT, private: bool = False
    ) -> Reclassified:
        """Change a memory's level. Raising it to P0 or P1 wipes its plain traces from the home."""
        from vecmem.remember.storing import set_privacy

        return set_privacy(self._workspace, id, level, project, private)

    def list(
        self,
        *,
        sort: str = "newest",
        limit: int | None = None,
        tier: str | None = None,
        pinned: bool = False,
        forgotten: bool = False,
        project: ProjectChoice = CURRENT,
        with_global: bool = False,
        all_projects: bool = False,
        kind: str | Sequence[str] | None = None,
        tags: str | Sequence[str] | None = None,
        since: str | date | None = None,
        until: str | date | None = None,
        thread: str | None = None,
        speaker: str | None = None,
        history: bool = False,
        private: bool = False,
        source: str | None = None,
        batch: int | None = None,
    ) -> Listing:
        """Memories without a query. Listing is not a use."""
        from vecmem.memories.browsing import Selection, list_memories
        from vecmem.workspace.filters import Filters

        filters = Filters.among(locals())
        chosen = Selection(sort, limit, tier, pinned, forgotten)
        return list_memories(self._workspace, filters, chosen)

    def stream(
        self,
        *,
        sort: str = "newest",
        limit: int | None = None,
        tier: str | None = None,
        pinned: bool = False,
        forgotten: bool = False,
        **filters: Any,
    ) -> Stream:
        """As `list`, with the same arguments, but holding only a few memories at a time."""
        from vecmem.memories.browsing import Selection, Stream
        from vecmem.workspace.filters import Filters

        chosen = Selection(sort, limit, tier, pinned, forgotten)
        return Stream(self._workspace, Filters(**filters), chosen)
