"""Migrate the store of an earlier release, and keep a copy by which to go back."""

from __future__ import annotations

import shutil
import time
import zipfile
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from vecmem.core.errors import VecmemError, from_os_error
from vecmem.core.home import ARCHIVE, CONFIG, DATABASE, make_folder, sync
from vecmem.core.locks import try_lock
from vecmem.store import copying, memories, schema
from vecmem.store.database import Database, Sql, file_bytes, migrate, stored_version
from vecmem.workspace import recognition

KEPT_DAYS = 30
QUICK_BYTES = 4_000_000  # so much is copied and migrated in a small part of a hook's deadline
_LONGEST_WAIT = 600  # seconds, for another process's upgrade
_COPIES = "before-upgrade-*.zip"
_SCRATCH = ".upgrading"


def _sealing(sql: Sql, last: int) -> str:
    """A digest that changes when a memory up to this key is purged or sealed."""
    return blake2b(str(memories.sealed_or_not(sql, last)).encode(), digest_size=16).hexdigest()


def _bundle(sql: Sql, home: Path, draft: Path) -> None:
    """A backup as the earlier release would have written it."""
    database = draft.with_name(DATABASE)
    database.touch(0o600)
    files = copying.copy_pages(home / DATABASE, database)
    draft.touch(0o600)
    with zipfile.ZipFile(draft, "w", strict_timestamps=False) as bundle:
        last = memories.last_key(sql)
        bundle.comment = f"{last} {_sealing(sql, last)}".encode()
        bundle.write(database, DATABASE)
        for name in (CONFIG, *(f"{ARCHIVE}/{file.name}" for file in files)):
            if (home / name).is_file():
                bundle.write(home / name, name)
    sync(draft)
    with zipfile.ZipFile(draft) as bundle:
        if bundle.testzip():
            raise VecmemError(
                "io_error", f"{draft} does not read back as written", "check the disk"
            )


def _size(sql: Sql, home: Path) -> int:
    return file_bytes(sql) + sum(file.stat().st_size for file in home.glob(f"{ARCHIVE}/*.parquet"))


def _keep_copy(sql: Sql, home: Path) -> None:
    if not memories.last_key(sql):
        return
    # The database is there twice while it is packed. Later that room takes the migration's WAL.
    needed, free = _size(sql, home) + file_bytes(sql), shutil.disk_usage(home).free
    if free < needed:
        raise VecmemError(
            "disk_full",
            f"the disk is too full to upgrade the store in {home}: that keeps a copy, and needs "
            f"{needed / 1e6:,.1f} MB where {free / 1e6:,.1f} MB are free",
            "free some space; the store was not changed, and the earlier vecmem still opens it",
        )
    name = _COPIES.replace("*", f"schema-{sql.pragma('user_version')}")
    scratch = home / _SCRATCH
    shutil.rmtree(scratch, ignore_errors=True)  # what an upgrade that was killed has left
    try:
        _bundle(sql, home, make_folder(scratch) / name)
        (scratch / name).replace(home / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    sync(home)


def upgrade(db: Database, sql: Sql) -> None:
    home = db.path.parent
    try:
        with try_lock(home, "upgrade", 0 if db.hurried else _LONGEST_WAIT) as held:
            if not held:
                raise VecmemError(
                    "upgrading",
                    "another process is upgrading this store",
                    "try again when it has finished",
                )
            if stored_version(sql, db.path) == len(schema.MIGRATIONS):
                return  # the process that held the lock has done it
            if db.hurried and _size(sql, home) > QUICK_BYTES:
                raise VecmemError(
                    "upgrade_due",
                    "this store is from an earlier vecmem, and too large to upgrade in a hurry",
                    "run `vecmem init`",
                )
            migrate(sql, db.path, db.wait, first=lambda: _keep_copy(sql, home))
            with sql:
                recognition.refresh(sql)
    except OSError as error:
        raise from_os_error(error) from error


def _is_revealing(sql: Sql, copy: Path) -> bool:
    try:
        with zipfile.ZipFile(copy) as bundle:
            last, digest = bundle.comment.decode().split()
        return _sealing(sql, int(last)) != digest
    except (zipfile.BadZipFile, ValueError):
        return True


def remove_revealing_copies(sql: Sql, home: Path, notices: list[str]) -> None:
    """Nobody asked for these copies, so they must not outlast a purge or a rise in privacy."""
    for copy in home.glob(_COPIES):
        try:
            if _is_revealing(sql, copy):
                copy.unlink()
                notices.append(f"{copy}, kept from before an upgrade, held it too and was deleted")
        except FileNotFoundError:  # another process was quicker
            continue
        except OSError as error:
            raise from_os_error(error) from error


def remove_expired_copies(home: Path) -> None:
    for copy in home.glob(_COPIES):
        with suppress(OSError):
            if time.time() - copy.stat().st_mtime > KEPT_DAYS * 86_400:
                copy.unlink()
