"""A disk that fails at its nth write: SQLite's through a VFS, and plain files' through `os` and `io`."""

import errno
import io
import os
from contextlib import contextmanager

import apsw
import pytest

FULL, BROKEN = errno.ENOSPC, errno.EIO


class Disk:
    """With `lasting`, every write after the nth fails too. With no `nth` it only counts."""

    def __init__(self, folder, error=FULL, nth=None, lasting=False):
        self.folder, self.error, self.nth, self.lasting = str(folder), error, nth, lasting
        self.writes = []  # for each, "sqlite", "sync" (SQLite's) or "file"

    def fails(self, path, kind):
        if not str(path).startswith(self.folder):
            return False
        self.writes.append(kind)
        if self.nth is None:
            return False
        return len(self.writes) >= self.nth if self.lasting else len(self.writes) == self.nth

    def write(self, path):
        if self.fails(path, "file"):
            raise OSError(self.error, os.strerror(self.error), str(path))


class _SqliteFile(apsw.VFSFile):
    def __init__(self, vfs, name, flags):
        super().__init__(vfs.base, name, flags)
        self._vfs = vfs
        self._path = name.filename() if isinstance(name, apsw.URIFilename) else name

    def _write(self, kind="sqlite"):
        disk = self._vfs.disk
        if disk and disk.fails(self._path, kind):
            raise apsw.FullError() if disk.error == FULL else apsw.IOError()

    def xWrite(self, data, offset):
        self._write()
        super().xWrite(data, offset)

    def xSync(self, flags):
        self._write("sync")  # the real one is left out: no test here cuts the power

    def xTruncate(self, size):
        self._write()
        super().xTruncate(size)


class _Vfs(apsw.VFS):
    def __init__(self, disk):
        self.disk, self.base = disk, apsw.vfs_names()[0]
        super().__init__("failing", self.base, makedefault=True)

    def xOpen(self, name, flags):
        return _SqliteFile(self, name, flags)


class _PlainFile(io.FileIO):
    def __init__(self, disk, path, mode):
        disk.write(path)
        super().__init__(path, mode)
        self._disk = disk

    def write(self, data):
        self._disk.write(self.name)
        return super().write(data)


@contextmanager
def failing(disk):
    """Connections that are opened within this must be closed within it."""
    real_open, real_create, real_replace = io.open, os.open, os.replace

    def open_file(path, mode="r", *rest, **options):
        if mode in ("wb", "w+b"):
            file = _PlainFile(disk, path, mode)
            return io.BufferedRandom(file) if file.readable() else io.BufferedWriter(file)
        return real_open(path, mode, *rest, **options)

    def create(path, flags, *rest, **options):
        if flags & os.O_CREAT:
            disk.write(path)
        return real_create(path, flags, *rest, **options)

    def replace(source, target):
        disk.write(target)
        real_replace(source, target)

    vfs = _Vfs(disk)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(io, "open", open_file)
            patch.setattr(os, "open", create)
            patch.setattr(os, "replace", replace)
            patch.setattr(os, "fsync", lambda descriptor: disk.write(disk.folder))
            yield
    finally:
        vfs.disk = None
        vfs.unregister()
