"""Read another program's SQLite file, whichever version of the program wrote it."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import apsw

Row = dict[str, Any]
Database = apsw.Connection
DatabaseError = apsw.Error
_BUSY_MILLISECONDS = 5_000


def open_database(path: Path) -> Database:
    # Even a read-only connection would leave -wal and -shm files beside a closed database.
    in_use = any(Path(f"{path}-{suffix}").exists() for suffix in ("wal", "journal"))
    connection = apsw.Connection(
        f"{path.as_uri()}?{'mode=ro' if in_use else 'immutable=1'}",
        flags=apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI,
    )
    connection.set_busy_timeout(_BUSY_MILLISECONDS)
    return connection


def columns(db: Database, table: str) -> list[str]:
    return [str(name) for (name,) in db.execute("SELECT name FROM pragma_table_info(?)", (table,))]


def select(db: Database, table: str, wanted: str, rest: str = "", *given: Any) -> list[Row]:
    """Whichever of the wanted columns this version has."""
    names = [name for name in columns(db, table) if name in wanted.split()]
    found = db.execute(f"SELECT {', '.join(names)} FROM {table} {rest}", given) if names else ()
    return [dict(zip(names, row, strict=True)) for row in found]
