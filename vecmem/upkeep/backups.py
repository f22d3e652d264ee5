"""`backup`: the database, the archive and the settings, as one zip file."""

from __future__ import annotations

import zipfile
from pathlib import Path
from typing import NamedTuple

from vecmem.archive import folder
from vecmem.core import clock
from vecmem.core.drafts import draft_of, scratch_folder
from vecmem.core.errors import DISK_FAULTS, VecmemError
from vecmem.core.home import ARCHIVE, CONFIG, DATABASE, unused_path
from vecmem.store import copying, memories
from vecmem.workspace.own_files import refuse_own_files
from vecmem.workspace.workspace import Workspace


class Backup(NamedTuple):
    """A backup that was written or restored. `replaced` is where the store's old content went."""

    path: Path
    memories: int
    bytes: int
    replaced: Path | None
    notices: list[str]


def dated_name(place: Path, stem: str, suffix: str) -> Path:
    return unused_path(place, f"{stem}-{clock.moment(clock.now()):%Y%m%d-%H%M%S}", suffix)


def write_backup(workspace: Workspace, path: Path, scratch_in: Path | None = None) -> Backup:
    """The caller holds the archive's folder."""
    notices: list[str] = []
    with (
        scratch_folder(workspace.home, folder.SCRATCH, scratch_in) as scratch,
        draft_of(workspace.home, path) as draft,
    ):
        count, archive_files = copying.snapshot(workspace.db, scratch / DATABASE)
        with workspace.db.read() as sql:
            if sealed := memories.sealed_count(sql):
                notices.append(
                    f"encrypted memories: {sealed:,}; reading them needs the key, which no backup holds"
                )
        with zipfile.ZipFile(draft, "w", strict_timestamps=False) as bundle:
            bundle.write(scratch / DATABASE, DATABASE)
            for name in (CONFIG, *(f"{ARCHIVE}/{file.name}" for file in archive_files)):
                if (workspace.home / name).is_file():
                    bundle.write(workspace.home / name, name)
                elif name != CONFIG:
                    notices.append(f"{name} is missing; `vecmem check --repair` rebuilds it")
    return Backup(path, count, path.stat().st_size, replaced=None, notices=notices)


def backup(workspace: Workspace, path: Path, force: bool) -> Backup:
    if path.is_dir():
        path = dated_name(path, "vecmem-backup", ".zip")
    refuse_own_files(workspace, path)
    if path.exists() and not force:
        raise VecmemError("exists", f"{path} exists already", "choose another name, or add --force")
    with folder.reading(workspace):
        try:
            return write_backup(workspace, path)
        except VecmemError as error:
            if error.code not in DISK_FAULTS or not path.parent.is_dir():
                raise
        # The store's own disk may be the one that takes no more.
        return write_backup(workspace, path, scratch_in=path.parent)
