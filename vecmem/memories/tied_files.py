"""A memory about a file goes stale with it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from vecmem.core.errors import VecmemError, from_os_error, invalid
from vecmem.core.home import expanded
from vecmem.core.records import CURRENT, Record
from vecmem.core.repositories import find_repository
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace

MAX_FILE_BYTES = 100_000_000  # it is read again each time that its memory is shown


def _digest(path: Path) -> str:
    import hashlib

    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def tie(workspace: Workspace, record: Record) -> Record:
    """A path in the project's repository is kept relative, so that each worktree checks its own."""
    given = workspace.folder / expanded(record.file or "")
    path = given.parent.resolve() / given.name
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise VecmemError("too_large", f"{path} is over the limit of 100 MB for --file")
        if not path.is_file():
            raise invalid(f"{path} is not a regular file")
        digest = _digest(path)
    except OSError as error:
        raise from_os_error(error, path) from error
    repository = find_repository(workspace.folder) if record.project is CURRENT else None
    if repository and path.is_relative_to(repository.root):
        path = path.relative_to(repository.root)
    return replace(record, file=path.as_posix(), file_digest=digest)


def file_state(sql: Sql, workspace: Workspace, row: Row) -> str | None:
    """unchanged, changed or missing; None where there is no file, or no telling."""
    if row.file is None:
        return None
    path = Path(row.file)
    if not path.is_absolute():
        repository = find_repository(workspace.folder)
        here = repository and projects.current(sql, workspace.folder) == row.project
        roots = [repository.root] if repository and here else projects.checkouts(sql, row.project)
        if not (root := next((root for root in roots if root.is_dir()), None)):
            return None
        path = root / path
    try:
        if not path.is_file():
            return "missing"
        same = path.stat().st_size <= MAX_FILE_BYTES and _digest(path) == row.file_digest
    except OSError:
        return None
    return None if row.file_digest is None else "unchanged" if same else "changed"
