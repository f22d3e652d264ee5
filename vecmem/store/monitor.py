"""Notices that the store has been written to, without reading any of it."""

from __future__ import annotations

from typing import Self

from vecmem.store.database import Database


class Monitor:
    """It keeps a connection of its own, since SQLite counts changes for each connection.

    It holds no transaction, and follows the store through a restore. Use it from one thread at a time.
    """

    def __init__(self, db: Database) -> None:
        self._db = Database(db.path, db.wait, upgrade=lambda db, sql: None)
        self._seen = self._state()

    def _state(self) -> tuple[object, int]:
        with self._db.connection() as sql:
            return sql, sql.pragma("data_version")

    def changed(self) -> bool:
        """Whether any process, this one included, has written since the last call."""
        before, self._seen = self._seen, self._state()
        return before != self._seen

    def close(self) -> None:
        self._db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
