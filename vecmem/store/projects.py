"""Projects and the folders linked to them."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from vecmem.core import system
from vecmem.store import meta
from vecmem.store.database import Sql, column, one, rows

GLOBAL = 0
_LAST_DELETED = "last deleted project"  # its key is not used again, since an undo may need it
_FORMER = "project once named "  # begins a name in `meta`, whose value is the project
Switch = Literal["capture", "inject"]


class Link(NamedTuple):
    """A git directory or a plain folder, and its project. See `Mark` in core/repositories.py."""

    path: Path
    project: int
    mark: str | None
    displaced: bool = False  # another repository has its path now


def by_name(sql: Sql, name: str) -> int | None:
    key: int | None = one(sql, "SELECT key FROM projects WHERE name = ?", (name,))
    return key


def link_at(sql: Sql, path: Path) -> Link | None:
    found = rows(sql, "SELECT project, mark FROM folders WHERE path = ?", (os.fsencode(path),))
    return Link(path, *found[0]) if found else _link_in_another_case(sql, path)


def _link_in_another_case(sql: Sql, path: Path) -> Link | None:
    """Only the disk can say whether case counts: a Mac may have either kind."""
    for link in links(sql) if system.ignores_case() else ():
        if not link.displaced and system.folded(link.path) == system.folded(path):
            with suppress(OSError):
                if path.samefile(link.path):
                    return link
    return None


def links(sql: Sql) -> list[Link]:
    found = rows(sql, "SELECT path, project, mark FROM folders ORDER BY project, path")
    return [
        Link(Path(os.fsdecode(path.partition(b"\0")[0])), project, mark, b"\0" in path)
        for path, project, mark in found
    ]


def names(sql: Sql) -> dict[int, str | None]:
    return dict(rows(sql, "SELECT key, name FROM projects"))


def ensure(sql: Sql, name: str) -> int:
    if (key := by_name(sql, name)) is not None:
        return key
    from vecmem.text.secrets import refuse_secret_name

    refuse_secret_name("project", name)
    key = 1 + max(one(sql, "SELECT max(key) FROM projects"), meta.get(sql, _LAST_DELETED) or 0)
    sql.execute("INSERT INTO projects (key, name, uid) VALUES (?, ?, randomblob(16))", (key, name))
    return sql.last_insert_rowid()


def _stored_path(link: Link) -> bytes:
    """No path holds a NUL, so a displaced link stands beside the one that took its place."""
    return os.fsencode(f"{link.path}\0{link.mark}" if link.displaced else link.path)


def link(sql: Sql, link: Link) -> None:
    query = "INSERT OR REPLACE INTO folders (path, project, mark) VALUES (?, ?, ?)"
    sql.execute(query, (_stored_path(link), link.project, link.mark))


def unlink(sql: Sql, link: Link) -> None:
    sql.execute("DELETE FROM folders WHERE path = ?", (_stored_path(link),))


def folders(sql: Sql, project: int) -> list[Path]:
    found = column(sql, "SELECT path FROM folders WHERE project = ? ORDER BY path", (project,))
    return [Path(os.fsdecode(path)) for path in found if b"\0" not in path]


def is_linked(sql: Sql, project: int) -> bool:
    """Whether it has a folder, or once had."""
    return bool(one(sql, "SELECT 1 FROM folders WHERE project = ?", (project,)))


def origins(sql: Sql) -> dict[int, str]:
    return dict(rows(sql, "SELECT key, origin FROM projects WHERE origin IS NOT NULL"))


def by_origin(sql: Sql, origin: str) -> list[int]:
    """Oldest first. Two clones that each stored before they had the remote are two projects."""
    query = "SELECT key FROM projects WHERE origin IN (?, ?) ORDER BY key"
    return column(sql, query, (origin, travelling_origin(origin)))


def travelling_origin(origin: str) -> str:
    """One that is a local path leaves this machine only as a digest."""
    if not os.path.isabs(origin):
        return origin
    from hashlib import sha256

    return f"path:{sha256(os.fsencode(origin)).hexdigest()[:32]}"


def set_origin(sql: Sql, project: int, origin: str) -> None:
    query = "UPDATE projects SET origin = ?1 WHERE key = ?2 AND origin IS NOT ?1"
    sql.execute(query, (origin, project))


def _keep_former_name(sql: Sql, project: int, successor: int) -> None:
    query = "INSERT OR REPLACE INTO meta SELECT ? || name, ? FROM projects WHERE key = ?"
    sql.execute(query, (_FORMER, successor, project))


def present_name(sql: Sql, name: str) -> str:
    """What a project is called since it was renamed or merged, unless the name is in use again."""
    query = "SELECT p.name FROM meta m JOIN projects p ON p.key = m.value WHERE m.name = ?"
    return name if by_name(sql, name) else one(sql, query, (_FORMER + name,)) or name


def rename(sql: Sql, project: int, name: str) -> None:
    _keep_former_name(sql, project, project)
    sql.execute("UPDATE projects SET name = ? WHERE key = ?", (name, project))


def delete(sql: Sql, project: int, successor: int) -> None:
    _keep_former_name(sql, project, successor)
    query = "UPDATE meta SET value = ? WHERE name GLOB ? || '*' AND value = ?"
    sql.execute(query, (successor, _FORMER, project))
    meta.put(sql, _LAST_DELETED, max(project, meta.get(sql, _LAST_DELETED) or 0))
    sql.execute("DELETE FROM projects WHERE key = ?", (project,))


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
