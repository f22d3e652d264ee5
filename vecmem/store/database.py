"""Connections and transactions."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from vecmem.core import clock, system
from vecmem.core.errors import VecmemError
from vecmem.core.home import UNFINISHED, close_to_others
from vecmem.core.locks import POLL_MS, READ_WAIT_MS, REFUSALS, explain, insist, lock
from vecmem.store import extension, schema
from vecmem.store.unwritable import Reader

Sql = apsw.Connection

SHORT_WAIT = 0.4  # seconds; for writes that an answer can do without
_COUNTED, _WAYS = 5_000, ("DESC", "ASC")
_SUFFIXES = ("", "-wal", "-shm")


def keys_json(keys: Iterable[int]) -> str:
    """Any number of keys as one parameter, for `IN (SELECT value FROM json_each(?))`."""
    return f"[{','.join(map(str, keys))}]"


def one(sql: Sql, query: str, parameters: Any = ()) -> Any:
    """The first column of the first row, or None."""
    rows = sql.execute(query, parameters).fetchall()
    return rows[0][0] if rows else None


def rows(sql: Sql, query: str, parameters: Any = ()) -> list[Any]:
    return sql.execute(query, parameters).fetchall()


def column(sql: Sql, query: str, parameters: Any = ()) -> list[Any]:
    return [row[0] for row in sql.execute(query, parameters)]


def about_how_many(sql: Sql, keys: str, parameters: Any = ()) -> int:
    """The rows of a query for `key`. Past some thousands, older keys are taken to be as dense."""
    newest = f"{keys} ORDER BY key DESC LIMIT 1 OFFSET "
    if (last := one(sql, f"{newest}{_COUNTED}", parameters)) is None:
        return int(one(sql, f"SELECT count(*) FROM ({keys})", parameters))
    top, bottom = (one(sql, f"{keys} ORDER BY key {way} LIMIT 1", parameters) for way in _WAYS)
    return int(_COUNTED * (top - bottom) / (top - last)) + 1


def file_bytes(sql: Sql) -> int:
    return int(sql.pragma("page_count") * sql.pragma("page_size"))


def stored_version(sql: Sql, path: Path) -> int:
    """The schema version, once it is sure that this release may touch the file."""
    version, application, tables = rows(
        sql,
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_schema)"
        " FROM pragma_user_version, pragma_application_id",
    )[0]
    if tables and application != schema.APPLICATION_ID:
        raise VecmemError(
            "not_a_store", f"{path} belongs to another program", "choose another folder with --home"
        )
    if version > len(schema.MIGRATIONS):
        raise VecmemError(
            "newer_store",
            f"{path} has schema version {version}, from a newer vecmem; "
            f"this one reads up to {len(schema.MIGRATIONS)}",
            "upgrade vecmem; the store was not changed",
        )
    return int(version)


def connect(path: Path, *, read_only: bool = False) -> Sql:
    flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_CREATE
    sql = apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY if read_only else flags)
    sql.set_busy_timeout(READ_WAIT_MS)
    # Otherwise a statement whose LIMIT is a parameter is compiled again each time that it runs.
    sql.config(apsw.SQLITE_DBCONFIG_ENABLE_QPSG, 1)
    if system.is_macos():  # see `system.flush`
        sql.execute("PRAGMA fullfsync = ON; PRAGMA checkpoint_fullfsync = ON")
    extension.load(sql)
    # The triggers of store/changes.py call this.
    sql.create_scalar_function("vecmem_clock", lambda *_: clock.microseconds(), 0)
    return sql


@contextmanager
def peeking(path: Path) -> Iterator[Sql]:
    """A connection for one quick look: it makes no file, migrates nothing and knows no vectors."""
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READWRITE)) as sql:
            yield sql
    except apsw.Error as error:
        raise explain(error, path) from error


@contextmanager
def _committing(sql: Sql, keep: bool = True) -> Iterator[None]:
    try:
        yield
        if keep:
            sql.execute("COMMIT")
    finally:
        if sql.in_transaction:
            with suppress(apsw.Error):
                sql.execute("ROLLBACK")


@contextmanager
def savepoint(sql: Sql) -> Iterator[None]:
    """A failure undoes only this part of a transaction."""
    with sql:
        yield


def migrate(sql: Sql, path: Path, wait: float, first: Callable[[], None] | None = None) -> None:
    """`first` runs when nobody else can write any more, and nothing has been changed yet."""
    version = stored_version(sql, path)
    if version == len(schema.MIGRATIONS):
        return
    if version == 0:
        sql.pragma("page_size", 8192)  # five 384-float vectors a page; the default fits two
        insist(sql, "PRAGMA journal_mode = WAL", wait)
    insist(sql, "BEGIN IMMEDIATE", wait)
    with _committing(sql):
        steps = schema.MIGRATIONS[stored_version(sql, path) :]
        if steps and first:
            first()
        for step in steps:
            step(sql)
        sql.pragma("user_version", len(schema.MIGRATIONS))


def _inode(path: str) -> tuple[int, int] | None:
    try:
        stat = os.stat(path)
    except OSError:
        return None
    return stat.st_dev, stat.st_ino


def _is_gone(path: Path) -> bool:
    """Deleted, or emptied under a process that has it open. A new one gets a WAL only later."""
    has_wal = os.path.exists(f"{path}-wal")
    try:
        return os.stat(path).st_size == 0 and has_wal
    except FileNotFoundError:
        return True
    except OSError:  # opening it explains why
        return False


def _file_id(path: Path) -> list[tuple[int, int] | None]:
    """Tells the files that a connection holds from others that have taken their names."""
    return [None] if _is_gone(path) else [_inode(f"{path}{suffix}") for suffix in _SUFFIXES]


def _close(sql: Sql, *, is_stale: bool) -> None:
    if is_stale:  # its WAL must not be written into a file that has moved on without it
        sql.config(apsw.SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1)
    sql.close()


@contextmanager
def making_or_replacing(home: Path, wait: float) -> Iterator[None]:
    """While this is held, no other process makes a new file where the store's is missing."""
    with lock(home, "file", wait, "making or replacing this store"):
        yield


def _replaced() -> VecmemError:
    return VecmemError(
        "busy", "the store was restored or replaced while this was under way", "try again"
    )


class _Shared:
    """What all views of one `Database` have in common."""

    def __init__(self) -> None:
        self.idle: list[tuple[Sql, object]] = []  # each with the id of the file that it has open
        self.resident: Any = None


class Database:
    """The store's file. Each transaction borrows a connection, so threads never share one.

    `upgrade` is given a connection to a store of an earlier release, and has to migrate it.
    """

    def __init__(self, path: Path, wait: float, upgrade: Callable[[Database, Sql], None]) -> None:
        self.path = path
        self.wait = wait
        self.hurried = False  # whether the caller has a deadline
        self._upgrade = upgrade
        self._shared = _Shared()
        self._for_one_operation = False
        self._lineage: list[bytes] | None = None

    def view(self, *, for_one_operation: bool) -> Database:
        """The same connections. An operation holds keys from one transaction to the next, and
        after a restore those mean other rows, so its view then refuses to go on."""
        view = Database(self.path, self.wait, self._upgrade)
        view.hurried, view._shared = self.hurried, self._shared
        view._for_one_operation = for_one_operation
        return view

    @property
    def resident(self) -> Any:
        """Its hot vectors, as recall/resident.py last read them."""
        return self._shared.resident

    @resident.setter
    def resident(self, vectors: Any) -> None:
        self._shared.resident = vectors

    def _make_file(self) -> None:
        with making_or_replacing(self.path.parent, self.wait):
            if _is_gone(self.path):
                # A server may still hold these, and SQLite would take them for the new file's.
                for suffix in _SUFFIXES:
                    with suppress(OSError):
                        os.unlink(f"{self.path}{suffix}")
                connect(self.path).close()

    def _open(self) -> tuple[Sql, object]:
        if _is_gone(self.path):
            self._make_file()
        # Asked before it is opened, so that a change meanwhile is noticed.
        main_file = _inode(str(self.path))
        sql = connect(self.path)
        try:
            close_to_others(self.path.parent)
            version = stored_version(sql, self.path)
            if version == 0:
                # Whatever lies in the archive is not this store's to clear up.
                with suppress(OSError):
                    (self.path.parent / UNFINISHED).unlink()
                migrate(sql, self.path, self.wait)
            elif version < len(schema.MIGRATIONS):
                self._upgrade(self, sql)
            sql.execute(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;"
                "PRAGMA journal_size_limit = 8000000; PRAGMA temp_store = MEMORY"
            ).fetchall()
        except BaseException:
            sql.close()
            raise
        return sql, [main_file, *_file_id(self.path)[1:]]

    def _borrow(self) -> tuple[Sql, object]:
        """A connection to the file that has the store's name now, which a server may outlive."""
        present = _file_id(self.path)
        while True:
            try:
                sql, file = self._shared.idle.pop()
            except IndexError:
                return self._open()
            if file == present:
                return sql, file
            _close(sql, is_stale=True)

    @contextmanager
    def _only_reading(self, refusal: VecmemError) -> Iterator[Sql]:
        with ExitStack() as stack:
            stack.callback(self._close_idle)  # one opened meanwhile shares its read-only index
            try:
                sql = stack.enter_context(closing(Reader(self.path)))
                if stored_version(sql, self.path) < len(schema.MIGRATIONS):
                    raise refusal
            except (OSError, *REFUSALS):
                raise refusal from None
            try:
                yield sql
            except apsw.ReadOnlyError:
                raise refusal from None
            finally:
                sql.refuse_if_overtaken()

    @contextmanager
    def _borrowed(self) -> Iterator[tuple[Sql, object]]:
        try:
            try:
                borrowed = self._borrow()
            except REFUSALS as error:
                with self._only_reading(explain(error, self.path)) as sql:
                    yield sql, _file_id(self.path)
                return
            try:
                yield borrowed
            finally:
                self._shared.idle.append(borrowed)
        except apsw.Error as error:
            if isinstance(error, apsw.ReadOnlyError):
                self._close_idle()  # they would stay read-only when the disk no longer is
            raise explain(error, self.path) from error

    @contextmanager
    def connection(self) -> Iterator[Sql]:
        """A connection outside any transaction."""
        with self._borrowed() as (sql, _):
            yield sql

    def _refuse_if_changed(self, sql: Sql) -> None:
        # A newer release may have migrated the store since this process opened it.
        if one(sql, "PRAGMA user_version") != len(schema.MIGRATIONS):
            stored_version(sql, self.path)
        if self._for_one_operation:
            lineage = column(sql, "SELECT value FROM meta WHERE name IN ('restored', 'salt')")
            if self._lineage not in (None, lineage):
                raise _replaced()
            self._lineage = lineage

    @contextmanager
    def read(self) -> Iterator[Sql]:
        """One consistent view, which no writer can block."""
        with self.connection() as sql:
            sql.execute("BEGIN")
            with _committing(sql):
                self._refuse_if_changed(sql)
                yield sql

    @contextmanager
    def read_afresh(self) -> Iterator[Sql]:
        """As `read`, from the disk. An old connection has pages cached, and FTS5 checks its index
        against a layout that it remembers, though another process has changed that since."""
        fresh = Database(self.path, self.wait, self._upgrade)
        with closing(fresh), fresh.connection() as sql:
            sql.execute("BEGIN")
            with _committing(sql, keep=False):  # once it has met damage, SQLite refuses a COMMIT
                yield sql

    @contextmanager
    def write(
        self, *, short_wait: bool = False, durable: bool = True, keep: bool = True
    ) -> Iterator[Sql]:
        """All or nothing. Without `durable`, a power cut (though no crash) may undo it."""
        with self._borrowed() as (sql, file):
            sql.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            insist(sql, "BEGIN IMMEDIATE", min(SHORT_WAIT, self.wait) if short_wait else self.wait)
            with _committing(sql, keep):
                self._refuse_if_changed(sql)
                yield sql
                if _file_id(self.path) != file:
                    raise _replaced()

    def vacuum(self, wait: float) -> None:
        """Rewrite the file without its free space. The old pages stay until a checkpoint."""
        with self.connection() as sql:
            sql.pragma("temp_store", "FILE")  # the copy is as large as the store
            try:
                insist(sql, "VACUUM", wait)
            finally:
                sql.pragma("temp_store", "MEMORY")

    def checkpoint(self, wait: float) -> bool:
        """Move the WAL into the file, and empty it. False if a reader still holds old pages."""
        with self.connection() as sql:
            deadline = time.monotonic() + wait
            sql.set_busy_timeout(POLL_MS * 10)
            try:
                while one(sql, "PRAGMA wal_checkpoint(TRUNCATE)"):
                    if time.monotonic() >= deadline:
                        return False
                    time.sleep(0.02)  # lets writers in, which a waiting checkpoint blocks
                return True
            finally:
                sql.set_busy_timeout(READ_WAIT_MS)

    def close(self) -> None:
        self.resident = None
        self._close_idle()

    def _close_idle(self) -> None:
        with suppress(IndexError):  # another thread may take the last one
            while True:
                sql, file = self._shared.idle.pop()
                _close(sql, is_stale=file != _file_id(self.path))
