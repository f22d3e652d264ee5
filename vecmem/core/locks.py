"""Locks between processes. SQLite's file lock is portable, and a killed holder lets go."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import apsw

from vecmem.core.errors import VecmemError, disk_full, no_sqlite_vec
from vecmem.core.home import LOCKS, make_folder

POLL_MS = 15
READ_WAIT_MS = 5_000
REFUSALS = (apsw.CantOpenError, apsw.FullError, apsw.IOError, apsw.ReadOnlyError)  # by a disk
# Told again and again for how long this thread has waited for a lock. It may raise, to give up.
ON_WAIT: ContextVar[Callable[[float], None] | None] = ContextVar("on_wait", default=None)


def _has_no_room(folder: Path) -> bool:
    """SQLite says that a disk is full only when a write fails, and not when a new file does."""
    if sys.platform == "win32":
        return False
    try:
        disk = os.statvfs(folder)
    except OSError:
        return False
    if disk.f_flag & os.ST_RDONLY:
        return False
    return bool((disk.f_blocks and not disk.f_bavail) or (disk.f_files and not disk.f_favail))


def explain(error: apsw.Error, path: Path) -> VecmemError:
    if getattr(error, "extendedresult", None) == apsw.SQLITE_IOERR_SHORT_READ:
        return VecmemError(
            "corrupt",
            f"{path} is damaged: it or its -wal file has been cut short or deleted",
            "stop the agents that use it and run `vecmem check`, or `vecmem restore` with a backup",
        )
    if isinstance(error, apsw.BusyError):
        return VecmemError(
            "busy",
            f"the store is locked: another process is writing to {path}",
            "try again when it has finished",
        )
    if isinstance(error, apsw.FullError) or "disk is full" in str(error):
        return disk_full(path)
    if isinstance(error, REFUSALS) and _has_no_room(path.parent):
        return disk_full(path)
    if str(error).startswith(("no such module: vec0", "no such function: vec_")):
        return no_sqlite_vec("`vecmem status` says why")
    if isinstance(error, apsw.ReadOnlyError | apsw.CantOpenError | apsw.PermissionsError):
        return VecmemError(
            "unwritable",
            f"cannot open {path} for writing: {error}",
            "check its permissions; in a sandbox, allow writes to its folder or use the MCP tools",
        )
    if isinstance(error, apsw.IOError) or "disk I/O error" in str(error):
        return VecmemError(
            "io_error",
            f"cannot read or write {path}: {error}",
            "the disk may be failing, or a quota may be full",
        )
    return VecmemError(
        "corrupt",
        f"{path} is damaged or is not a vecmem store: {error}",
        "try `vecmem check --repair`, or `vecmem restore` with a backup",
    )


def insist(sql: apsw.Connection, statement: str, wait: float) -> None:
    """Run a statement that needs the write lock.

    SQLite's own waiting backs off to long sleeps, which starves a writer among many, and
    cannot be interrupted.
    """
    began = time.monotonic()
    sql.set_busy_timeout(POLL_MS)
    try:
        while True:
            try:
                sql.execute(statement).fetchall()
                return
            except apsw.BusyError:
                if (waited := time.monotonic() - began) >= wait:
                    raise
                if on_wait := ON_WAIT.get():
                    on_wait(waited)
                time.sleep(0.001)
    finally:
        sql.set_busy_timeout(READ_WAIT_MS)


@contextmanager
def try_lock(home: Path, name: str, wait: float = 0) -> Iterator[bool]:
    """Yield whether the lock was had within `wait` seconds."""
    path = make_folder(home / LOCKS) / name
    with suppress(OSError):
        if path.stat().st_size:  # nothing is ever written to a lock, and SQLite would refuse junk
            os.truncate(path, 0)
    try:
        holder = apsw.Connection(str(path))
    except apsw.Error as error:
        raise explain(error, path) from error
    with closing(holder):
        try:
            insist(holder, "PRAGMA journal_mode = OFF; BEGIN IMMEDIATE", wait)
            held = True
        except apsw.BusyError:
            held = False
        except apsw.Error as error:
            raise explain(error, path) from error
        yield held


@contextmanager
def lock(home: Path, name: str, wait: float, doing: str) -> Iterator[None]:
    with try_lock(home, name, wait) as held:
        if not held:
            raise VecmemError(
                "busy", f"another process is {doing}", "try again when it has finished"
            )
        yield
