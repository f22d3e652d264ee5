"""Hand all that belongs to a project, but its memories, to another; and give it back."""

from __future__ import annotations

from typing import Any

from vecmem.store import projects
from vecmem.store.database import Sql, column, one, rows

# Each table's rows of the project, as JSON holds them. None of them has a memory's words.
Snapshot = dict[str, list[list[Any]]]
_TABLES = ("folders", "tombstones", "watches", "moves", "project_aliases")


def _plain(row: Any) -> list[Any]:
    return [[value.hex()] if isinstance(value, bytes) else value for value in row]


def snapshot(sql: Sql, project: int, into: int) -> Snapshot:
    queries = {"projects": "SELECT * FROM projects WHERE key = ?"}
    queries |= {table: f"SELECT * FROM {table} WHERE project = ?" for table in _TABLES}
    queries["placed"] = "SELECT path, project FROM watches WHERE placed = ?"
    queries["hidden"] = """SELECT old FROM supersessions JOIN memories m ON m.key = old
        WHERE supersessions.project = ? AND m.project = 0"""
    queries["lent_origin"] = f"""SELECT 1 FROM projects WHERE key = ? AND origin IS NOT NULL
        AND (SELECT origin FROM projects WHERE key = {into}) IS NULL"""
    return {name: [*map(_plain, rows(sql, query, (project,)))] for name, query in queries.items()}


def twins(sql: Sql, project: int, other: int) -> dict[int, int]:
    """The plain memories that the other project has too, word for word, each with its twin."""
    alike = "a.text = b.text AND a.thread IS b.thread AND a.sealed IS NULL AND b.sealed IS NULL"
    live = """coalesce(a.forgotten_at, b.forgotten_at, b.retired_at) IS NULL
        AND NOT EXISTS (SELECT 1 FROM supersessions WHERE old IN (a.key, b.key))"""
    query = " UNION ALL ".join(
        f"""SELECT a.key, b.key FROM memories a CROSS JOIN memories b ON {same}
            WHERE a.project = ?1 AND {alike} AND {live}"""
        for same in (
            "+b.project = ?2 AND b.identity = a.identity AND a.thread IS NULL",
            "+b.project = ?2 AND b.source_key = a.source_key",
            "b.project = ?2 AND b.id = a.id",
        )
    )
    return dict(rows(sql, query, (project, other)))


def has_remote(sql: Sql, project: int) -> bool:
    return bool(one(sql, "SELECT 1 FROM remotes WHERE project = ?", (project,)))


def absorb(sql: Sql, project: int, into: int) -> None:
    """Once it has no memories left. What either had turned off stays off."""
    both = {"old": project, "new": into}
    for table in (*_TABLES, "supersessions", "injections", "handoffs"):
        sql.execute(f"UPDATE OR IGNORE {table} SET project = :new WHERE project = :old", both)
        sql.execute(f"DELETE FROM {table} WHERE project = :old", both)
    sql.execute("UPDATE watches SET placed = :new WHERE placed = :old", both)
    sql.execute(
        """UPDATE projects AS new SET origin = coalesce(new.origin, old.origin),
            capture = coalesce(new.capture, old.capture), inject = coalesce(new.inject, old.inject)
        FROM projects old WHERE new.key = :new AND old.key = :old""",
        both,
    )
    alias = "REPLACE INTO project_aliases SELECT uid, :new FROM projects WHERE key = :old"
    sql.execute(alias, both)  # other machines still send its uid
    projects.delete(sql, project, into)


def give_back(sql: Sql, was: Snapshot, into: int) -> int | None:
    """Make the project again, under its old key. None if another has its name by now."""

    def stored(table: str) -> list[list[Any]]:
        return [
            [bytes.fromhex(v[0]) if isinstance(v, list) else v for v in r]
            for r in was.get(table, [])
        ]

    def insert(table: str, row: list[Any], *, only_if: str = "1") -> None:
        names = column(sql, "SELECT name FROM pragma_table_info(?)", (table,))
        columns = ", ".join(names[: len(row)])  # a later release may have added some
        values = ", ".join(f"?{n}" for n in range(1, len(row) + 1))
        sql.execute(f"REPLACE INTO {table} ({columns}) SELECT {values} WHERE {only_if}", row)

    ((key, name, _, origin, *_),) = stored("projects")
    if projects.by_name(sql, name) not in (None, key):
        return None
    if key in projects.names(sql):  # by an undo that left P0 memories for later
        return int(key)
    insert("projects", stored("projects")[0])
    for path, *_ in stored("watches"):
        sql.execute("DELETE FROM watches WHERE path = ? AND project = ?", (path, into))
    for table in _TABLES:
        exists = "EXISTS (SELECT 1 FROM memories WHERE key = ?1)" if table == "moves" else "1"
        for row in stored(table):
            insert(table, row, only_if=exists)
    placed = [(key, *row) for row in stored("placed")]
    sql.executemany("UPDATE watches SET placed = ? WHERE path = ? AND project = ?", placed)
    hidden = [(key, into, old) for (old,) in stored("hidden")]
    sql.executemany("UPDATE supersessions SET project = ? WHERE project = ? AND old = ?", hidden)
    if was["lent_origin"]:
        sql.execute(
            "UPDATE projects SET origin = NULL WHERE key = ? AND origin = ?", (into, origin)
        )
    return int(key)
