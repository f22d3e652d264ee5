"""Changes to many memories, edits, merges, and their undoing.

`which` is an id, a `Memory`, or a list of either. Without it, the keywords of `list` choose.
With `expect`, nothing is changed unless just that many memories would be.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Unpack

from vecmem.api.base import Base
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from collections.abc import Callable, Sequence

    from vecmem.core.records import Progress, ProjectChoice
    from vecmem.curation.changing import Request
    from vecmem.curation.duplicates import Duplicates
    from vecmem.curation.editing import Edited
    from vecmem.curation.undoing import Batch, Undone
    from vecmem.memories.memory import Memory
    from vecmem.memories.selecting import Changed, Selectors, Which


def _request(which: Which, selectors: Selectors, dry_run: bool, expect: int | None) -> Request:
    from vecmem.curation.changing import Request
    from vecmem.memories.selecting import Selector

    return Request(Selector.of(which, selectors), dry_run, expect)


class Curating(Base):
    def forget_many(
        self,
        which: Which = (),
        *,
        undo: bool = False,
        force: bool = False,
        dry_run: bool = False,
        expect: int | None = None,
        **selectors: Unpack[Selectors],
    ) -> Changed:
        """Hide memories, or with `undo` bring forgotten ones back. Pinned ones need `force`."""
        from vecmem.curation.changing import bring_back, forget

        request = _request(which, selectors, dry_run, expect)
        return (
            bring_back(self._workspace, request)
            if undo
            else forget(self._workspace, request, force)
        )

    def keep_many(
        self,
        which: Which = (),
        *,
        undo: bool = False,
        dry_run: bool = False,
        expect: int | None = None,
        **selectors: Unpack[Selectors],
    ) -> Changed:
        """Pin memories, or with `undo` unpin them."""
        from vecmem.curation.changing import keep

        return keep(self._workspace, _request(which, selectors, dry_run, expect), undo)

    def purge_many(
        self,
        which: Which = (),
        *,
        force: bool = False,
        dry_run: bool = False,
        expect: int | None = None,
        **selectors: Unpack[Selectors],
    ) -> Changed:
        """Destroy memories and their histories. This cannot be undone."""
        from vecmem.curation.changing import purge

        return purge(self._workspace, _request(which, selectors, dry_run, expect), force)

    def move(
        self,
        which: Which = (),
        *,
        to: ProjectChoice,
        dry_run: bool = False,
        expect: int | None = None,
        **selectors: Unpack[Selectors],
    ) -> Changed:
        """Put memories in another project, which is made if it is new; None is the global scope."""
        from vecmem.curation.changing import move

        return move(self._workspace, _request(which, selectors, dry_run, expect), to)

    def sources(self, *, forgotten: bool = False, **filters: Any) -> dict[str, int]:
        """How many memories each source has, the largest first. It takes `recall`'s filters.

        An encrypted memory is not counted, since its source is encrypted too.
        """
        from vecmem.curation.sources import sources
        from vecmem.workspace.filters import Filters

        return sources(self._workspace, Filters(**filters), forgotten)

    def undo(
        self, batch: int | None = None, *, dry_run: bool = False, private: bool = False
    ) -> Undone:
        """Reverse a batch, by default the last. A memory that has changed since stays as it is."""
        from vecmem.curation.undoing import undo

        return undo(self._workspace, batch, dry_run, private)

    def undoable(self, *, private: bool = False) -> Sequence[Batch]:
        """The batches that `undo` can reverse, the last one first."""
        from vecmem.curation.undoing import undoable

        return undoable(self._workspace, private)

    def edit(
        self,
        id: str | Memory,
        editor: Callable[[str], str] | None = None,
        *,
        project: ProjectChoice = CURRENT,
        private: bool = False,
        resume: bool = False,
        undoable: bool = False,
    ) -> Edited:
        """Change a memory's text, title, tags and cues, in $VISUAL or $EDITOR.

        `editor` stands in for that: it takes the document and gives it back edited. `resume` opens
        the last edit that could not be saved, and `undoable` makes the edit a batch.
        """
        from vecmem.curation.editing import Edit

        edit = Edit(self._workspace, id, project, private)
        return edit.run(editor, resume=resume, undoable=undoable)

    def duplicates(
        self, *, progress: Progress | None = None, **selectors: Unpack[Selectors]
    ) -> Duplicates:
        """Groups of notes that say the same, among those that `list` would show."""
        from vecmem.curation.duplicates import duplicates
        from vecmem.memories.selecting import Selector

        return duplicates(self._workspace, Selector.of((), selectors), progress)

    def merge(
        self,
        keep: str | Memory,
        others: Which,
        *,
        project: ProjectChoice = CURRENT,
        private: bool = False,
        dry_run: bool = False,
    ) -> Changed:
        """Hide the others, and give their uses, tags, cues, pins and history to the one kept."""
        from vecmem.curation.merging import merge

        return merge(self._workspace, keep, others, project, private=private, dry_run=dry_run)
