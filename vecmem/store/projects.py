"""Projects and the folders linked to them."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Literal

from vecmem.store.database import Sql, column, one, rows

GLOBAL = 0
Switch = Literal["capture", "inject"]


def by_name(sql: Sql, name: str) -> int | None:
    key: int | None = one(sql, "SELECT key FROM projects WHERE name = ?", (name,))
    return key


def by_folder(sql: Sql, path: Path) -> int | None:
    key: int | None = one(sql, "SELECT project FROM folders WHERE path = ?", (os.fsencode(path),))
    return key


def names(sql: Sql) -> dict[int, str | None]:
    return dict(rows(sql, "SELECT key, name FROM projects"))


def ensure(sql: Sql, name: str) -> int:
    if (key := by_name(sql, name)) is not None:
        return key
    from vecmem.text.secrets import refuse_secret_name

    refuse_secret_name("project", name)
    sql.execute("INSERT INTO projects (name, uid) VALUES (?, randomblob(16))", (name,))
    return sql.last_insert_rowid()


def link(sql: Sql, path: Path, project: int) -> None:
    sql.execute(
        "INSERT OR REPLACE INTO folders (path, project) VALUES (?, ?)", (os.fsencode(path), project)
    )


def folders(sql: Sql, project: int) -> list[Path]:
    found = column(sql, "SELECT path FROM folders WHERE project = ? ORDER BY path", (project,))
    return [Path(os.fsdecode(path)) for path in found]


def switches(sql: Sql) -> dict[int, tuple[int | None, int | None]]:
    """Each project's own settings for capture and injection, if it has any."""
    query = "SELECT key, capture, inject FROM projects WHERE coalesce(capture, inject) IS NOT NULL"
    return {key: (capture, inject) for key, capture, inject in sql.execute(query)}


def set_switches(sql: Sql, project: int, capture: int | None, inject: int | None) -> None:
    query = "UPDATE projects SET capture = ?, inject = ? WHERE key = ?"
    sql.execute(query, (capture, inject, project))


def turned_off(sql: Sql, switch: Switch) -> set[int]:
    return set(column(sql, f"SELECT key FROM projects WHERE NOT {switch}"))


def turn(sql: Sql, project: int, switch: Switch, on: bool) -> None:
    """On means as config.toml says."""
    sql.execute(f"UPDATE projects SET {switch} = ? WHERE key = ?", (None if on else 0, project))


def sizes(sql: Sql) -> dict[int, int]:
    return dict(
        rows(sql, "SELECT project, count(*) FROM memories WHERE forgotten_at IS NULL GROUP BY 1")
    )
