"""`backup` and `restore`: the database, the archive and the settings, as one zip file."""

from __future__ import annotations

import shutil
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

from vecmem.archive import folder
from vecmem.core import clock
from vecmem.core.drafts import draft_of, scratch_folder
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE, CONFIG, DATABASE, make_folder, sync, unused_path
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


def _unused_name(place: Path, stem: str, suffix: str) -> Path:
    return unused_path(place, f"{stem}-{clock.moment(clock.now()):%Y%m%d-%H%M%S}", suffix)


def _write(workspace: Workspace, path: Path) -> Backup:
    notices: list[str] = []
    with (
        scratch_folder(workspace.home, folder.SCRATCH) as scratch,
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
        path = _unused_name(path, "vecmem-backup", ".zip")
    refuse_own_files(workspace, path)
    if path.exists() and not force:
        raise VecmemError("exists", f"{path} exists already", "choose another name, or add --force")
    with folder.changing(workspace):
        return _write(workspace, path)


def _unpack(path: Path, scratch: Path) -> int:
    """Only names that a backup has are taken, so no entry can land outside the folder."""
    try:
        with zipfile.ZipFile(path) as bundle:
            bundle.getinfo(DATABASE)
            for name in bundle.namelist():
                leaf = name.removeprefix(f"{ARCHIVE}/")
                if name in (DATABASE, CONFIG) or folder.OWN_NAME.fullmatch(leaf):
                    with bundle.open(name) as packed, (scratch / leaf).open("wb") as file:
                        shutil.copyfileobj(packed, file)
                    (scratch / leaf).chmod(0o600)
                    sync(scratch / leaf)
        count, files = copying.verify(scratch / DATABASE)
        if not all(folder.OWN_NAME.fullmatch(file.name) for file in files):
            raise VecmemError("corrupt", "it names archive files that vecmem would not")
        return count
    except (zipfile.BadZipFile, KeyError, EOFError, RuntimeError, zlib.error, VecmemError) as error:
        if isinstance(error, VecmemError) and error.code in ("newer_store", "disk_full"):
            raise
        raise VecmemError(
            "bad_backup",
            f"{path} is damaged, or is not a vecmem backup: {error}",
            "nothing was changed; a file from `vecmem export` goes through `vecmem import`",
        ) from error


def _make_way(workspace: Workspace, force: bool) -> Path | None:
    """Keep what the store holds now, since only a purge may destroy anything."""
    try:
        with workspace.db.read() as sql:
            empty = next(memories.pages(sql, 1), None) is None
        problem = None if empty else "holds memories"
        if problem and force:
            with folder.changing(workspace):
                return _write(
                    workspace, _unused_name(workspace.home, "before-restore", ".zip")
                ).path
    except VecmemError as error:
        if error.code != "corrupt":
            raise
        problem = "is damaged"
    if problem and not force:
        raise VecmemError(
            "exists",
            f"the store in {workspace.home} {problem}",
            "add --force to replace it (a copy is kept), or restore into another --home",
        )
    if not problem:
        return None
    workspace.close()
    aside = make_folder(_unused_name(workspace.home, "damaged", ""))
    for file in (
        *workspace.home.glob(f"{DATABASE}*"),
        *workspace.home.glob(f"{ARCHIVE}/*.parquet"),
    ):
        file.rename(aside / file.name)
    return aside


def restore(workspace: Workspace, path: Path, force: bool) -> Backup:
    make_folder(workspace.home)
    with scratch_folder(workspace.home, ".restoring-") as scratch:
        count = _unpack(path, scratch)
        replaced = _make_way(workspace, force)
        with folder.changing(workspace) as archive:
            for file in scratch.glob("*.parquet"):
                file.replace(archive / file.name)
            sync(archive)
            copying.overwrite(workspace.db, scratch / DATABASE)
            if (scratch / CONFIG).exists():
                (scratch / CONFIG).replace(workspace.home / CONFIG)
    return Backup(path, count, path.stat().st_size, replaced, [])
