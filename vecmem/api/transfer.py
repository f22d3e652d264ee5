"""Memories in and out."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from vecmem.api.base import Base, PathLike
from vecmem.core.records import CURRENT

if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping, Sequence
    from typing import TextIO

    from vecmem.core.records import Progress, ProjectChoice, Watch
    from vecmem.formats.items import Item
    from vecmem.transfer.exporting import Exported, Records
    from vecmem.transfer.importing import Imported
    from vecmem.upkeep.backups import Backup


class Transfer(Base):
    def import_records(
        self,
        records: Iterable[Mapping[str, Any] | Item],
        *,
        project: ProjectChoice = CURRENT,
        embed: bool = True,
        dry_run: bool = False,
        private: bool = False,
        progress: Progress | None = None,
        undoable: bool = True,
    ) -> Imported:
        """Add or update records. Bad ones are reported by number, and the good ones kept.

        `undoable=False` is for imports that nobody asked for, which `undo` should pass over.
        """
        from vecmem.core import fields
        from vecmem.formats.items import Item, record_items
        from vecmem.transfer.importing import import_items

        items = (
            item
            for number, each in enumerate(records, 1)
            for item in ([each] if isinstance(each, Item) else record_items(each, "", number))
        )
        return import_items(
            self._workspace,
            items,
            project=fields.project(project),
            embed=embed,
            dry_run=dry_run,
            private=private,
            progress=progress,
            undoable=undoable,
        )

    def import_file(
        self,
        path: PathLike,
        *,
        project: ProjectChoice = CURRENT,
        encoding: str | None = None,
        embed: bool = True,
        private: bool = False,
        progress: Progress | None = None,
    ) -> Imported:
        """Import a file of JSON Lines, or a JSON array."""
        from vecmem.formats.jsonl import read_file

        items = read_file(self._path(path), encoding)
        return self.import_records(
            items, project=project, embed=embed, private=private, progress=progress
        )

    def bookmark(self, key: str) -> str | None:
        """How far a reader got with a source, as it last told `import_records`."""
        from vecmem.store import bookmarks

        with self._workspace.db.read() as sql:
            return bookmarks.get(sql, key)

    def watched(self) -> Sequence[Watch]:
        """The imported files and folders that are kept current, as readers told `import_records`."""
        from vecmem.transfer.watching import watched

        return watched(self._workspace)

    def export_records(
        self,
        *,
        project: ProjectChoice = CURRENT,
        vectors: bool = False,
        share: bool = False,
        include_sensitive: bool = False,
        **selectors: Any,
    ) -> Records:
        """Iterate over every memory, or those chosen as for `list`, as `import_records` takes them."""
        from vecmem.transfer.exporting import Choices, Records

        choices = Choices(project, vectors, share, include_sensitive, selectors)
        return Records(self._workspace, choices)

    def export(
        self,
        target: PathLike | TextIO,
        *,
        project: ProjectChoice = CURRENT,
        vectors: bool = False,
        share: bool = False,
        include_sensitive: bool = False,
        **selectors: Any,
    ) -> Exported:
        """Write `export_records` as JSON Lines, to a path or an open file."""
        from vecmem.transfer.exporting import Choices, export

        where = self._path(target) if isinstance(target, str | os.PathLike) else target
        choices = Choices(project, vectors, share, include_sensitive, selectors)
        return export(self._workspace, where, choices)

    def backup(self, path: PathLike = ".", *, force: bool = False) -> Backup:
        """Write a consistent copy of everything, to a file or under a new name in a folder."""
        from vecmem.upkeep.backups import backup

        return backup(self._workspace, self._path(path), force)

    def restore(self, path: PathLike, *, force: bool = False) -> Backup:
        """Make the store what a backup holds. One that has memories needs `force`."""
        from vecmem.upkeep.restoring import restore

        return restore(self._untouched, self._path(path), force)
