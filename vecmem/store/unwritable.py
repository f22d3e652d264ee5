"""Read a store on a disk that is full or read-only, where SQLite cannot make its WAL's index."""

from __future__ import annotations

import os
from pathlib import Path

import apsw

from vecmem.core.errors import VecmemError
from vecmem.core.locks import READ_WAIT_MS
from vecmem.store import extension


def _stamp(path: Path) -> tuple[int, int]:
    stat = path.stat()
    return stat.st_mtime_ns, stat.st_size


class Reader(apsw.Connection):
    """It serves one transaction, so that the next finds out whether the disk has room again."""

    def __init__(self, path: Path) -> None:
        self._path, self._stamp = path, _stamp(path)
        wal, index = (os.path.exists(f"{path}-{part}") for part in ("wal", "shm"))
        self._locks = wal and index
        if self._locks:
            mode = "readonly_shm=1"  # the index is built in memory
        elif wal:
            mode = f"vfs={'win32' if os.name == 'nt' else 'unix'}-none"
        else:
            mode = "immutable=1"  # this would pass over a WAL
        flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
        super().__init__(f"{path.absolute().as_uri()}?{mode}", flags=flags)
        self.set_busy_timeout(READ_WAIT_MS)
        if not self._locks:
            self.pragma("locking_mode", "EXCLUSIVE")  # needs no index file, and locks nothing here
        self.pragma("temp_store", "MEMORY")
        extension.load(self)

    def refuse_if_overtaken(self) -> None:
        """A folder may be read-only just for a sandbox, and without locks no writer waits for this."""
        if not self._locks and _stamp(self._path) != self._stamp:
            raise VecmemError("busy", f"{self._path} changed while it was being read", "try again")
