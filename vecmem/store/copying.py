"""Whole-database copies, through SQLite: opening the live file otherwise would drop its locks."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from vecmem.core.errors import VecmemError
from vecmem.core.locks import POLL_MS, READ_WAIT_MS, explain
from vecmem.store import archives, audit, meta
from vecmem.store.archives import ArchiveFile
from vecmem.store.database import Database, Sql, connect, migrate, one


def _contents(sql: Sql) -> tuple[int, list[ArchiveFile]]:
    return one(sql, "SELECT count(*) FROM memories"), archives.every(sql)


def snapshot(db: Database, path: Path) -> tuple[int, list[ArchiveFile]]:
    """Copy one consistent view to a new file; gives its memories' count and its archive files."""
    with db.connection() as sql:
        sql.execute("VACUUM INTO ?", (str(path),))
        with closing(connect(path, read_only=True)) as copy:
            return _contents(copy)


def _faults(path: Path) -> list[str]:
    try:
        with closing(connect(path, read_only=True)) as sql:
            return audit.structural_faults(sql)
    except apsw.CorruptError as error:
        return [str(error)]


def copy_pages(path: Path, target: Path) -> list[ArchiveFile]:
    """Copy a store of any release, which nobody may be writing to; gives its archive files.

    Damage is copied as it is, since refusing would keep `check --repair` from ever running.
    """
    with closing(connect(path, read_only=True)) as source, closing(connect(target)) as copy:
        with copy.backup("main", source, "main") as pages:
            pages.step()
        copy.pragma("journal_mode", "DELETE")
        files = archives.every(copy)
    if (faults := _faults(target)) and not _faults(path):
        raise VecmemError(
            "io_error", f"a copy of {path} came out damaged: {faults[0]}", "check the disk"
        )
    return files


def verify(path: Path) -> tuple[int, list[ArchiveFile]]:
    """Bring a copy up to this release's schema, and refuse it if it is damaged or newer."""
    try:
        with closing(connect(path)) as sql:
            if not sql.pragma("user_version"):
                raise VecmemError("corrupt", "its database is not a vecmem store")
            migrate(sql, Path(path.name), 0)
            if faults := audit.structural_faults(sql):
                raise VecmemError("corrupt", f"its database is damaged: {faults[0]}")
            return _contents(sql)
    except apsw.Error as error:
        raise explain(error, Path(path.name)) from error


def _mark_as_restored(sql: Sql) -> None:
    """From here on, keys that the live store has used come again."""
    meta.put(sql, meta.RESTORED, os.urandom(8))
    meta.new_hot_edition(sql)


def make_ready_to_serve(path: Path) -> None:
    """Prepare a verified copy to be renamed into the store's place."""
    try:
        with closing(connect(path)) as sql:
            _mark_as_restored(sql)
            sql.pragma("journal_mode", "WAL")
    except apsw.Error as error:
        raise explain(error, path) from error


def _take_write_lock(copy: apsw.Backup, wait: float) -> None:
    deadline = time.monotonic() + wait
    while True:
        try:
            copy.step(0)  # copies nothing, and keeps the lock
            return
        except apsw.BusyError:
            if time.monotonic() >= deadline:
                raise


@contextmanager
def overwriting(db: Database, path: Path) -> Iterator[Sql]:
    """Replace the live store's content in one transaction, which other processes see whole.

    Within the block the store can be read, but nobody can write to it, so no write is lost
    unseen. It is given the copy, to amend. If it raises, the store stays as it was.
    """
    with db.connection() as sql, closing(connect(path)) as source:
        sql.pragma("synchronous", "FULL")
        sql.set_busy_timeout(POLL_MS)  # as in `insist`, or steady writers would starve this one
        try:
            with sql.backup("main", source, "main") as copy:
                _take_write_lock(copy, db.wait)
                with source:
                    _mark_as_restored(source)
                    yield source
                copy.step()
        finally:
            sql.set_busy_timeout(READ_WAIT_MS)
