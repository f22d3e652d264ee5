"""Connections and transactions."""

from __future__ import annotations

import importlib.util
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from vecmem.core.errors import VecmemError
from vecmem.core.home import close_to_others
from vecmem.core.locks import POLL_MS, READ_WAIT_MS, explain, insist
from vecmem.store import schema

Sql = apsw.Connection

SHORT_WAIT = 0.4  # seconds; for writes that an answer can do without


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


def file_bytes(sql: Sql) -> int:
    return int(sql.pragma("page_count") * sql.pragma("page_size"))


def _sqlite_vec() -> str:
    # Importing the package would import numpy, which most commands never need.
    spec = importlib.util.find_spec("sqlite_vec")
    if spec is None or spec.origin is None:
        raise VecmemError("broken_install", "sqlite-vec is not installed", "reinstall vecmem")
    return os.path.join(os.path.dirname(spec.origin), "vec0")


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
    sql.enable_load_extension(True)
    sql.load_extension(_sqlite_vec())
    sql.enable_load_extension(False)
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


def migrate(sql: Sql, path: Path, wait: float) -> None:
    version = stored_version(sql, path)
    if version == len(schema.MIGRATIONS):
        return
    if version == 0:
        sql.pragma("page_size", 8192)  # five 384-float vectors a page; the default fits two
        insist(sql, "PRAGMA journal_mode = WAL", wait)
    insist(sql, "BEGIN IMMEDIATE", wait)
    with _committing(sql):
        for step in schema.MIGRATIONS[stored_version(sql, path) :]:
            step(sql)
        sql.pragma("user_version", len(schema.MIGRATIONS))


class Database:
    """The store's file. Each transaction borrows a connection, so threads never share one."""

    def __init__(self, path: Path, wait: float) -> None:
        self.path = path
        self.wait = wait
        self.resident: Any = None  # its hot vectors, as recall/resident.py last read them
        self._idle: list[Sql] = []

    def _open(self) -> Sql:
        sql = connect(self.path)
        try:
            close_to_others(self.path.parent)
            migrate(sql, self.path, self.wait)
            sql.execute(
                "PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_size = -32000;"
                "PRAGMA journal_size_limit = 8000000; PRAGMA temp_store = MEMORY"
            ).fetchall()
        except BaseException:
            sql.close()
            raise
        return sql

    @contextmanager
    def connection(self) -> Iterator[Sql]:
        """A connection outside any transaction."""
        try:
            try:
                sql = self._idle.pop()
            except IndexError:
                sql = self._open()
            try:
                yield sql
            finally:
                self._idle.append(sql)
        except apsw.Error as error:
            raise explain(error, self.path) from error

    @contextmanager
    def read(self) -> Iterator[Sql]:
        """One consistent view, which no writer can block."""
        with self.connection() as sql:
            sql.execute("BEGIN")
            with _committing(sql):
                yield sql

    @contextmanager
    def write(
        self, *, short_wait: bool = False, durable: bool = True, keep: bool = True
    ) -> Iterator[Sql]:
        """All or nothing. Without `durable`, a power cut (though no crash) may undo it."""
        with self.connection() as sql:
            sql.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            insist(sql, "BEGIN IMMEDIATE", min(SHORT_WAIT, self.wait) if short_wait else self.wait)
            with _committing(sql, keep):
                # A newer release may have migrated the store since this process opened it.
                if sql.pragma("user_version") != len(schema.MIGRATIONS):
                    stored_version(sql, self.path)
                yield sql

    def vacuum(self, wait: float) -> bool:
        """Rewrite the file without its free space. False if a reader still holds old pages."""
        with self.connection() as sql:
            sql.pragma("temp_store", "FILE")  # the copy is as large as the store
            try:
                insist(sql, "VACUUM", wait)
            finally:
                sql.pragma("temp_store", "MEMORY")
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
        while self._idle:
            self._idle.pop().close()
