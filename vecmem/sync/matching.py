"""Which project here a project elsewhere is: by its uid, and at first by its git remote."""

from __future__ import annotations

from vecmem.core import fields
from vecmem.core.errors import invalid, quoted
from vecmem.store import arrivals, changes, projects
from vecmem.store.database import Sql
from vecmem.store.projects import GLOBAL
from vecmem.sync import bodies
from vecmem.sync.seam import Json
from vecmem.workspace import recognition

# Stands as the origin of a repository that has none, so that no namesake takes its memories.
_NO_ORIGIN = "uid:"


def git_remote(origin: object) -> str | None:
    return origin if isinstance(origin, str) and not origin.startswith(_NO_ORIGIN) else None


class Projects:
    """Describes and finds projects, within one transaction."""

    def __init__(self, sql: Sql, notices: list[str]) -> None:
        self._sql, self._notices = sql, notices
        self._described: dict[int, Json | None] = {GLOBAL: None}

    def _origin(self, key: int) -> str | None:
        """None for a project that is only a name, which somebody typed."""
        if origin := projects.origins(self._sql).get(key):
            return projects.travelling_origin(origin)
        links = (link for link in projects.links(self._sql) if link.project == key)
        if any(map(recognition.is_repository, links)):
            return _NO_ORIGIN + arrivals.project_uid(self._sql, key).hex()
        return None

    def describe(self, key: int) -> Json | None:
        if key not in self._described:
            name = projects.names(self._sql).get(key)
            uid = arrivals.project_uid(self._sql, key).hex() if name else None
            described = {"uid": uid, "name": name, "origin": self._origin(key)}
            self._described[key] = described if name else None
        return self._described[key]

    def _free_name(self, wanted: str) -> str:
        name, number = wanted, 1
        while projects.by_name(self._sql, name) is not None:
            number += 1
            name = f"{wanted}-{number}"
        if name != wanted:
            self._notices.append(
                f"another project here is named {quoted(wanted)}, so the one that arrived is"
                f" {quoted(name)}; if they are one, run `vecmem project merge {name} {wanted}`"
            )
        return name

    def _counterpart(self, name: str, origin: str | None) -> int | None:
        if origin:
            keys = (key for key in projects.origins(self._sql) if self._origin(key) == origin)
            return min(keys, default=None)
        key = projects.by_name(self._sql, name)
        return key if key is not None and self._origin(key) is None else None

    def place(self, described: object) -> int:
        """This store's key for a project, which is made if it is new."""
        if described is None:
            return GLOBAL
        if not isinstance(described, dict):
            raise invalid("project must be an object")
        sql, uid = self._sql, bodies.uid(described.get("uid"))
        if (key := arrivals.project_by_uid(sql, uid)) is not None:
            return key
        name, origin = fields.name("project", described.get("name")), described.get("origin")
        origin = None if origin is None else fields.source("a project's origin", origin)
        if (key := self._counterpart(name, origin)) is not None:
            arrivals.add_project_alias(sql, key, uid)
            return key
        key = projects.ensure(sql, self._free_name(name))
        arrivals.set_project_uid(sql, key, uid)
        if origin:
            projects.set_origin(sql, key, origin)
        return key

    def renaming(self, key: int) -> Json:
        entry = changes.of(self._sql, arrivals.project_uid(self._sql, key))[changes.NAME]
        return {"project": self.describe(key), "stamp": entry.stamp}

    def rename(self, body: Json, remote: int) -> bool:
        """The last name given holds, unless another project here has it."""
        sql, described = self._sql, bodies.part(body, "project", dict)
        key, stamp = self.place(described), bodies.stamp(body.get("stamp"))
        uid, name = arrivals.project_uid(sql, key), fields.name("project", described.get("name"))
        last = changes.of(sql, uid).get(changes.NAME)
        if key == GLOBAL or (last and last.stamp >= stamp):
            return False
        changes.put(sql, uid, changes.NAME, changes.Entry(stamp, None, remote))
        if projects.by_name(sql, name) is not None:
            return False
        projects.rename(sql, key, name)
        self._described.pop(key, None)
        return True
