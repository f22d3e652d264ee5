"""`restore`: make the store what a backup holds, and keep what it held before."""

from __future__ import annotations

import shutil
import zipfile
import zlib
from pathlib import Path

from vecmem.archive import folder
from vecmem.core import system
from vecmem.core.config import Config, load_config
from vecmem.core.drafts import draft_of, scratch_folder
from vecmem.core.errors import VecmemError
from vecmem.core.home import ARCHIVE, CONFIG, DATABASE, make_folder, sync
from vecmem.core.locks import lock
from vecmem.store import copying, memories
from vecmem.store.database import SHORT_WAIT, making_or_replacing
from vecmem.upkeep import carrying
from vecmem.upkeep.backups import Backup, dated_name, write_backup
from vecmem.upkeep.restored_settings import restore_settings
from vecmem.workspace.remote_states import mark_home
from vecmem.workspace.workspace import Workspace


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


def _needs_force(home: Path, problem: str) -> VecmemError:
    return VecmemError(
        "exists",
        f"the store in {home} {problem}",
        "add --force to replace it (a copy is kept), or restore into another --home",
    )


def _move_archive_files(source: Path, target: Path) -> None:
    for file in source.glob("*.parquet"):
        system.move(file, target / file.name)
    sync(target)


def _overwrite(workspace: Workspace, scratch: Path, force: bool, notices: list[str]) -> Path | None:
    """Gives the copy that is kept of what was there, since only a purge may destroy anything."""
    kept = None
    with (
        folder.changing(workspace) as archive,
        copying.overwriting(workspace.db, scratch / DATABASE) as restored,
    ):
        with workspace.db.read() as live:
            holds_memories = bool(memories.last_key(live))
            if holds_memories and not force:
                raise _needs_force(workspace.home, "holds memories")
            changes = carrying.differences(live, restored)
            carrying.carry_over(live, restored)
            mark_home(restored, workspace.home)
        if holds_memories:
            name = dated_name(workspace.home, "before-restore", ".zip")
            kept = write_backup(workspace, name).path
        for file in scratch.glob("*.parquet"):
            # The scratch folder keeps its own, in case the store still turns out to be damaged.
            with draft_of(workspace.home, archive / file.name) as draft:
                shutil.copyfile(file, draft)
    workspace.db.checkpoint(SHORT_WAIT)
    notices += changes
    return kept


def _replace_damaged(workspace: Workspace, scratch: Path) -> Path:
    """Gives the folder that the damaged files have gone to."""
    home, wait = workspace.home, workspace.config.write_wait_seconds
    workspace.close()
    copying.make_ready_to_serve(scratch / DATABASE)
    with (
        lock(home, "archive", wait, "pruning or backing up this store"),
        making_or_replacing(home, wait),
    ):
        for file in home.glob(f"{DATABASE}*") if system.is_windows() else ():
            system.move(file, file)  # fails, before anything has moved, if a server has it open
        aside, archive = make_folder(dated_name(home, "damaged", "")), make_folder(home / ARCHIVE)
        _move_archive_files(archive, aside)
        for file in sorted(home.glob(f"{DATABASE}*")):  # the database before its WAL
            system.move(file, aside / file.name)
        _move_archive_files(scratch, archive)
        system.move(scratch / DATABASE, home / DATABASE)
        sync(home)
    return aside


def restore(workspace: Workspace, path: Path, force: bool) -> Backup:
    home = make_folder(workspace.home)
    notices: list[str] = []
    had_settings = (home / CONFIG).exists()  # asked first, since opening a store writes them
    try:
        workspace = workspace.with_config(load_config(home))
    except VecmemError:  # damaged settings are one more reason to restore
        workspace = workspace.with_config(Config())
    with scratch_folder(home, ".restoring-") as scratch:
        count = _unpack(path, scratch)
        try:
            replaced = _overwrite(workspace, scratch, force, notices)
        except VecmemError as error:
            if error.code != "corrupt":
                raise
            if not force:
                raise _needs_force(home, "is damaged") from error
            replaced = _replace_damaged(workspace, scratch)
            notices.append(
                "the damaged store could not be compared with the backup: whatever was purged, "
                "forgotten or encrypted after the backup was made is back as it was"
            )
        notices += restore_settings(home, scratch, had_settings)
    return Backup(path, count, path.stat().st_size, replaced, notices)
