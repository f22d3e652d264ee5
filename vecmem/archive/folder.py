"""The archive's folder: who may change it, and clearing up after whoever was cut short."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from vecmem.core import system
from vecmem.core.errors import DISK_FAULTS, VecmemError, from_os_error
from vecmem.core.home import ARCHIVE, DATABASE, UNFINISHED, make_folder, write_text
from vecmem.core.locks import lock
from vecmem.store import archives, meta
from vecmem.workspace.workspace import Workspace

SCRATCH = ".copying-"  # starts the name of a folder in which a backup is put together
OWN_NAME = re.compile(r"cold-[0-9a-f]{16}\.parquet")


def new_name() -> str:
    return f"cold-{os.urandom(8).hex()}.parquet"


def sha256(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unregistered(workspace: Workspace) -> list[Path]:
    """Those of our own files, drafts included, that the register does not name."""
    own = [path for path in (workspace.home / ARCHIVE).glob("*") if OWN_NAME.search(path.name)]
    with workspace.db.read() as sql:
        registered = {file.name for file in archives.every(sql)}
    return sorted(path for path in own if path.name not in registered)


def strays(workspace: Workspace) -> list[Path]:
    """Files of a database that was emptied, deleted or set back: perhaps their texts' last copy.

    Whoever changes the folder clears up or leaves a mark, so without a mark no unregistered file
    is this store's. The mark lists the strays that were there before it.
    """
    found = [path for path in _unregistered(workspace) if OWN_NAME.fullmatch(path.name)]
    try:
        listed = (workspace.home / UNFINISHED).read_bytes()
    except FileNotFoundError:
        return found
    return [path for path in found if path.name.encode() in listed]


def stray_files(found: list[Path]) -> str:
    return (
        f"{DATABASE} does not know {len(found):,} of the archive's files, so it was emptied,"
        " deleted or replaced by an older one"
    )


def _tidy(workspace: Workspace, kept: list[Path], wait: float | None) -> None:
    """Delete drafts, and the files that were replaced."""
    unregistered = _unregistered(workspace)
    if not (workspace.home / UNFINISHED).exists():
        return  # the database has been made anew meanwhile
    whole = [path for path in unregistered if OWN_NAME.fullmatch(path.name) and path not in kept]
    for draft in unregistered:
        if not OWN_NAME.fullmatch(draft.name):
            system.remove(draft)
    for scratch in workspace.home.glob(f"{SCRATCH}*"):
        for path in scratch.iterdir():
            system.remove(path)
        scratch.rmdir()
    if whole:
        # A commit whose sync failed is still in the WAL, and may count after all once the store is
        # reopened. It could have registered one of these files. The next commit overwrites it.
        with workspace.db.write(short_wait=wait is not None and wait < workspace.db.wait) as sql:
            meta.put(sql, meta.TIDYING, "1")
            meta.put(sql, meta.TIDYING, None)
    # On Windows a search may have one open. If it stays so, the mark does too, for a later command.
    for path in whole:
        system.remove(path, None if wait is None else min(wait, system.PATIENCE_SECONDS))


@contextmanager
def holding(workspace: Workspace, wait: float | None = None) -> Iterator[None]:
    """While this is held, no other process adds or removes a file."""
    wait = workspace.db.wait if wait is None else wait
    with lock(workspace.home, "archive", wait, "pruning or backing up this store"):
        yield


@contextmanager
def reading(workspace: Workspace, wait: float | None = None) -> Iterator[None]:
    """As `holding`, but a disk that has no place for the lock does not stop it."""
    with ExitStack() as stack:
        try:
            stack.enter_context(holding(workspace, wait))
        except VecmemError as error:
            if error.code not in DISK_FAULTS:
                raise
        yield


@contextmanager
def changing(workspace: Workspace, wait: float | None = None) -> Iterator[Path]:
    """Hold the folder, and leave a mark for the next command if this one is killed."""
    with holding(workspace, wait):
        try:
            if kept := strays(workspace):
                write_text(workspace.home / UNFINISHED, "\n".join(path.name for path in kept))
            else:
                (workspace.home / UNFINISHED).touch()
            try:
                yield make_folder(workspace.home / ARCHIVE)
            finally:
                _tidy(workspace, kept, wait)
                (workspace.home / UNFINISHED).unlink(missing_ok=True)
        except OSError as error:
            raise from_os_error(error) from error
