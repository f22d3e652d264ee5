"""The archive's folder: who may change it, and clearing up after whoever was cut short."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vecmem.core.errors import from_os_error
from vecmem.core.home import ARCHIVE, LOCKS, make_folder
from vecmem.core.locks import lock
from vecmem.store import archives
from vecmem.workspace.workspace import Workspace

UNFINISHED = f"{LOCKS}/archive.unfinished"
SCRATCH = ".copying-"  # starts the name of a folder in which a backup is put together
OWN_NAME = re.compile(r"cold-[0-9a-f]{16}\.parquet")


def new_name() -> str:
    return f"cold-{os.urandom(8).hex()}.parquet"


def sha256(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _tidy(workspace: Workspace) -> None:
    """Delete our own files that the register does not name: drafts, and those replaced."""
    with workspace.db.read() as sql:
        registered = {file.name for file in archives.every(sql)}
    for path in (workspace.home / ARCHIVE).glob("*"):
        if OWN_NAME.search(path.name) and path.name not in registered:
            path.unlink(missing_ok=True)
    for scratch in workspace.home.glob(f"{SCRATCH}*"):
        for path in scratch.iterdir():
            path.unlink()
        scratch.rmdir()


@contextmanager
def holding(workspace: Workspace, wait: float | None = None) -> Iterator[None]:
    """While this is held, no other process adds or removes a file."""
    wait = workspace.db.wait if wait is None else wait
    with lock(workspace.home, "archive", wait, "pruning or backing up this store"):
        yield


@contextmanager
def changing(workspace: Workspace, wait: float | None = None) -> Iterator[Path]:
    """Hold the folder, and leave a mark for the next command if this one is killed."""
    with holding(workspace, wait):
        try:
            (workspace.home / UNFINISHED).touch()
            try:
                yield make_folder(workspace.home / ARCHIVE)
            finally:
                _tidy(workspace)
                (workspace.home / UNFINISHED).unlink(missing_ok=True)
        except OSError as error:
            raise from_os_error(error) from error
