"""What has changed among the imported files and folders. Nothing here opens a file.

Every conversation's start waits for this, so it imports no reader.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from vecmem.core.records import GONE, Watch
from vecmem_adapters.readers import folders, layouts


class Changes:
    """A stat of each watched path, and a listing of each folder whose entries have changed."""

    def __init__(self, home: Path, watches: Sequence[Watch]) -> None:
        self._home = home
        self._known = {(watch.path, watch.project) for watch in watches}
        self._inodes: set[tuple[str, int, int]] = set()  # links may repeat a file, or loop
        self.unread: list[Watch] = []  # files that are new or changed
        self.deleted: list[Watch] = []
        self.listed: list[Watch] = []  # folders with their new stamps
        self._is_due = False
        stale = [found for watch in watches if (found := self._look_at(watch))]
        while stale:
            folder = stale.pop()
            try:
                stale += self._list(folder)
            except OSError:
                continue
            self.listed.append(folder)

    def __bool__(self) -> bool:
        """A folder that only gained other files, such as transcripts, is not worth a write."""
        return bool(self.unread or self.deleted or self._is_due)

    def _look_at(self, watch: Watch) -> Watch | None:
        """Gives a folder that has to be listed."""
        try:
            stat = os.stat(watch.path)
        except OSError:
            if watch.stamp != GONE and folders.was_deleted(watch):
                self.deleted.append(watch)
            return None
        self._inodes.add((watch.root, stat.st_dev, stat.st_ino))
        if folders.stamp_of(stat) == watch.stamp:
            return None
        if watch.is_folder:
            return folders.stamped(watch, stat)
        if os.path.isfile(watch.path):
            self.unread.append(watch)
        return None

    def _new_entries(self, folder: Watch) -> Iterator[Path]:
        with os.scandir(folder.path) as entries:
            new = [
                Path(entry.path)
                for entry in entries
                if (entry.path, folder.project) not in self._known
                and (folders.has_a_notes_suffix(entry.name) or os.path.isdir(entry))
            ]
        host = layouts.parts_of(Path(folder.path)) if new else None
        ignored = folders.ignored_in(folder)
        for path in sorted(new):
            is_passed = layouts.holds_only_conversations(path)
            if not (is_passed or folders.reason_to_pass(self._home, path, host, ignored)):
                yield path

    def _list(self, folder: Watch) -> list[Watch]:
        """Gives the new folders in it."""
        inner = []
        for path in self._new_entries(folder):
            stat = os.stat(path)
            if (inode := (folder.root, stat.st_dev, stat.st_ino)) in self._inodes:
                continue
            self._inodes.add(inode)
            watch = folder._replace(path=str(path), is_folder=path.is_dir(), stamp="")
            if watch.is_folder:
                self._is_due = True
                inner.append(folders.stamped(watch, stat))
            else:
                self.unread.append(watch)
        return inner
