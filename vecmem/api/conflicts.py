"""Conflicts and supersession."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from vecmem.api.base import Base
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from collections.abc import Sequence

    from vecmem.conflicts.comparing import Comparison
    from vecmem.conflicts.settling import Conflict
    from vecmem.core.records import Progress, ProjectChoice
    from vecmem.memories.memory import Memory


class Conflicts(Base):
    def supersede(
        self,
        old: str,
        new: str | None = None,
        *,
        undo: bool = False,
        project: ProjectChoice = CURRENT,
        private: bool = False,
    ) -> Memory:
        """Take `old` out of recall and injection in favour of `new`, which an undo can do without."""
        from vecmem.conflicts.settling import supersede

        return supersede(self._workspace, old, new, undo, project, private)

    def conflicts(
        self,
        *,
        project: ProjectChoice = CURRENT,
        all_projects: bool = False,
        dismissed: bool = False,
        private: bool = False,
    ) -> Sequence[Conflict]:
        """The open conflicts and then a scan's suggestions, best first; or the dismissed ones."""
        from vecmem.conflicts.settling import list_conflicts

        return list_conflicts(
            self._workspace,
            project,
            all_projects=all_projects,
            dismissed=dismissed,
            private=private,
        )

    def scan_conflicts(
        self, *, private: bool = False, progress: Progress | None = None
    ) -> Sequence[str]:
        """Suggest conflicts among all notes, for `conflicts` to list. Returns any notices."""
        from vecmem.conflicts.scanning import scan

        return scan(self._workspace, progress, private)

    def dismiss(
        self,
        id: str,
        other: str | None = None,
        *,
        undo: bool = False,
        project: ProjectChoice = CURRENT,
        private: bool = False,
    ) -> Sequence[Conflict]:
        """Declare two memories both true; or, given one id, all that it conflicts with."""
        from vecmem.conflicts.settling import dismissed, settle

        change = partial(dismissed, undo=undo)
        return settle(self._workspace, id, other, change, project, private)

    def confirm(
        self,
        id: str,
        other: str | None = None,
        *,
        undo: bool = False,
        project: ProjectChoice = CURRENT,
        private: bool = False,
    ) -> Sequence[Conflict]:
        """Agree with a scan that two memories conflict; or, given one id, with all it found for it."""
        from vecmem.conflicts.settling import confirmed, settle

        change = partial(confirmed, undo=undo, by_name=other is not None)
        return settle(self._workspace, id, other, change, project, private)

    def compare(self, texts: Sequence[str], *, paragraphs: bool = False) -> Sequence[Comparison]:
        """Which of these texts repeat or contradict an earlier one. It needs no store.

        With `paragraphs`, each paragraph, item or row is compared with all others, in its text too.
        """
        from vecmem.conflicts.comparing import compare

        return compare(self._untouched, texts, paragraphs)
