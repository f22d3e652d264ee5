"""Changes to many memories, edits, merges, and their undoing.

`which` is an id, a `Memory`, or a list of either. Without it, the keywords of `list` choose.
With `expect`, nothing is changed unless just that many memories would be.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Unpack

from vecmem.api.base import Base

if TYPE_CHECKING:
    from collections.abc import Sequence

    from vecmem.core.records import ProjectChoice
    from vecmem.curation.changing import Request
    from vecmem.curation.undoing import Batch, Undone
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
