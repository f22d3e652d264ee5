"""What changes to many memories, and their undoing, need beyond that of one memory."""

from __future__ import annotations

import os
from collections.abc import Iterable

from vecmem.store import meta
from vecmem.store.database import Sql, column, keys_json, rows
from vecmem.store.scope import Scope

_AMONG = "IN (SELECT value FROM json_each(?))"


def delete_memories(sql: Sql, keys: Iterable[int]) -> None:
    sql.execute(f"DELETE FROM memories WHERE key {_AMONG}", (keys_json(keys),))


def shared(sql: Sql) -> set[int]:
    return set(column(sql, "SELECT memory FROM shares"))


def relabel_vectors(sql: Sql, memories: Iterable[int], project: int) -> None:
    query = f"SELECT key FROM chunks WHERE memory {_AMONG} AND +place = 'hot'"
    if hot := column(sql, query, (keys_json(memories),)):
        update = "UPDATE hot_index SET project = ? WHERE rowid = ?"
        sql.executemany(update, [(project, key) for key in hot])
        meta.new_hot_edition(sql)


def carry_marks(sql: Sql, memories: Iterable[int], old: int, new: int) -> None:
    """What hid a memory in its own project, or made it the handoff there, now does so in another."""
    keys = keys_json(memories)
    query = f"UPDATE OR REPLACE supersessions SET project = ? WHERE project = ? AND old {_AMONG}"
    sql.execute(query, (new, old, keys))
    sql.execute(f"UPDATE OR IGNORE handoffs SET project = ? WHERE memory {_AMONG}", (new, keys))
    sql.execute(f"DELETE FROM handoffs WHERE project != ? AND memory {_AMONG}", (new, keys))


def note_moves(sql: Sql, memories: Iterable[int]) -> None:
    """Before they leave their projects."""
    query = f"INSERT OR IGNORE INTO moves SELECT key, project FROM memories WHERE key {_AMONG}"
    sql.execute(query, (keys_json(memories),))


def forget_moves(sql: Sql, memories: Iterable[int], project: int) -> None:
    query = f"DELETE FROM moves WHERE project = ? AND memory {_AMONG}"
    sql.execute(query, (project, keys_json(memories)))


def destinations(sql: Sql, project: int) -> list[int]:
    """The projects in which the memories that left this one are now."""
    query = """SELECT DISTINCT m.project FROM moves CROSS JOIN memories m ON m.key = moves.memory
        WHERE moves.project = ?1 AND m.project != ?1"""
    return column(sql, query, (project,))


def has_left(sql: Sql, memory: int, project: int) -> bool:
    return bool(
        rows(sql, "SELECT 1 FROM moves WHERE memory = ? AND project = ?", (memory, project))
    )


def former_projects(sql: Sql, memory: int) -> list[int]:
    return column(sql, "SELECT project FROM moves WHERE memory = ?", (memory,))


def clear_supersessions(sql: Sql, old: int) -> None:
    sql.execute("DELETE FROM supersessions WHERE old = ?", (old,))


def remove_uses(sql: Sql, key: int, logged: Iterable[tuple[float, str, float]]) -> None:
    """One row for each of these."""
    sql.executemany(
        """DELETE FROM uses WHERE rowid = (
            SELECT max(rowid) FROM uses WHERE memory = ? AND at = ? AND layer = ? AND weight = ?)""",
        [(key, *use) for use in logged],
    )
    sql.execute(
        """UPDATE memories SET (use_count, use_weight, last_used_at) =
            (SELECT count(*), total(weight), max(at) FROM uses WHERE memory = ?1) WHERE key = ?1""",
        (key,),
    )


def remove_suggestion(sql: Sql, older: int, newer: int) -> bool:
    """A conflict that nobody has confirmed or dismissed. False if somebody has."""
    pair = "older = ? AND newer = ?"
    sql.execute(
        f"DELETE FROM conflicts WHERE {pair} AND NOT (confirmed OR dismissed)", (older, newer)
    )
    return not rows(sql, f"SELECT 1 FROM conflicts WHERE {pair}", (older, newer))


def watched_roots(sql: Sql) -> set[tuple[str, int]]:
    found = rows(sql, "SELECT DISTINCT root, project FROM watches")
    return {(os.fsdecode(root), project) for root, project in found}


def unwatch(sql: Sql, root: str, project: int) -> None:
    sql.execute("DELETE FROM watches WHERE root = ? AND project = ?", (os.fsencode(root), project))


def has_project(sql: Sql, key: int) -> bool:
    return bool(rows(sql, "SELECT 1 FROM projects WHERE key = ?", (key,)))


def sources(sql: Sql, scope: Scope) -> dict[str, int]:
    where, values = scope.where()
    query = f"""SELECT m.source, count(*) FROM memories m
        WHERE m.source IS NOT NULL AND {where} GROUP BY 1 ORDER BY 2 DESC, 1"""
    return dict(rows(sql, query, values))
