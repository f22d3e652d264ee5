"""Locks between processes. SQLite's file lock is portable, and a killed holder lets go."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import apsw

from vecmem.errors import VecmemError
from vecmem.home import LOCKS, make_folder
from vecmem.store.database import explain, insist


@contextmanager
def try_lock(home: Path, name: str, wait: float = 0) -> Iterator[bool]:
    """Yield whether the lock was had within `wait` seconds."""
    path = make_folder(home / LOCKS) / name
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
