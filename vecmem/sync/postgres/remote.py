"""A project, or a person's own memories, on a PostgreSQL server: the seam's `Remote` and `Guarded`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from psycopg import errors

from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.sync.postgres import schema
from vecmem.sync.postgres.address import split_project
from vecmem.sync.postgres.server import Connection, Server, one
from vecmem.sync.seam import FORMAT, Access, Audience, Change, Entry, Event, Json, Page, Space

PAGE, PAGE_BYTES = 500, 16_000_000
_MOST_DIMENSIONS = 4_000  # that pgvector's HNSW can index
_BEYOND_REACH = (
    "the server keeps erased text in its backups and write-ahead log for as long as it keeps those,"
    " and on its disk until the space is reused"
)
_FIND = "SELECT vecmem.find_project(%s, %s, %s, %s) AS key"
_PROJECT = """
    SELECT name, level, person IS NOT NULL AS is_personal
    FROM vecmem.projects JOIN vecmem.access ON project = key WHERE key = %s"""
_STAMP = "(extract(epoch FROM received_at) * 1000000)::bigint"
_SEEN = f"SELECT {_STAMP} AS stamp FROM vecmem.changes WHERE project = %s AND position = %s"
_LEFT = """
    SELECT count(body) AS changes FROM vecmem.readable_changes WHERE project = %s AND position > %s"""
_PAGE = f"""
    SELECT position, {_STAMP} AS stamp, uid, event, epoch, format, writer, owner, by_moderator,
        CASE WHEN position <> ALL(%(own)s::bigint[]) THEN body END AS body
    FROM (
        SELECT *, sum(octet_length(body)) OVER (ORDER BY position) - octet_length(body) AS before
        FROM vecmem.readable_changes
        WHERE project = %(project)s AND position > %(after)s AND body IS NOT NULL
        ORDER BY position LIMIT %(rows)s
    ) page WHERE before < {PAGE_BYTES} ORDER BY position"""
_PUSH = """
    INSERT INTO vecmem.changes (project, uid, event, epoch, format, owner, body)
    SELECT %s, * FROM unnest(
        %b::bytea[], %b::text[], %b::bigint[], %b::integer[], %b::text[], %b::text[])
    RETURNING position"""
_ERASE = (
    "SELECT vecmem.erase(%s, uid, epoch) FROM unnest(%b::bytea[], %b::bigint[]) given (uid, epoch)"
)
_MEMBERS = """
    SELECT rolname, level::text FROM vecmem.members JOIN pg_roles ON pg_roles.oid = role
    WHERE project = %s ORDER BY members.level DESC, rolname"""
_GRANT = """
    INSERT INTO vecmem.members VALUES (%s, %s::oid, %s::vecmem.level)
    ON CONFLICT (project, role) DO UPDATE SET level = excluded.level"""
_REVOKE = "DELETE FROM vecmem.members WHERE project = %s AND role = %s::oid"


def _change(row: Any, where: str) -> Change:
    """The engine checks what is in the body, and comes back to a newer one after an upgrade."""
    try:
        event, body = Event.MEMORY, Json()
        if row.format <= FORMAT:
            event, body = Event(row.event), json.loads(row.body)
        if not isinstance(body, dict):
            raise ValueError("its body is not an object")
    except (ValueError, RecursionError) as error:
        hint = f"the rest goes on; {row.writer} can send it again with `vecmem sync --full`"
        raise VecmemError(
            "damaged_record", f"{where} is damaged: {str(error)[:100]}", hint
        ) from None
    return Change(
        row.uid,
        event,
        row.epoch,
        row.writer,
        row.owner,
        body,
        row.format,
        row.by_moderator,
        where=where,
    )


class PostgresRemote:
    def __init__(self, location: str, space: Space, *, set_up: bool) -> None:
        url, self._number = split_project(location)
        self.notices: list[str] = []
        self.space, self.server = space, Server(url)
        self._own: list[int] = []  # the positions of what was pushed through this object
        try:
            schema.make_ready(self.server, set_up=set_up)
            with self.server.write() if set_up else self.server.read() as sql:
                self._project = self._find_project(sql, set_up)
                self._role: str = one(sql, "SELECT session_user AS name").name
                self._level = self._level_in(sql)
                if set_up and space.audience is Audience.TEAM:
                    self.notices.append(self._welcome(sql))
        except BaseException:
            self.close()
            raise

    def _find_project(self, sql: Connection, joining: bool) -> int:
        space = self.space
        if space.audience is Audience.MINE:
            if self._number:
                raise invalid("a project's number is for a --team remote", "leave the # out")
            key = one(sql, _FIND, None, None, None, joining).key
        else:
            known_as = space.project_uid, space.project_origin, space.project_name
            key = self._number or one(sql, _FIND, *known_as, joining).key
        if key is None:
            message = f"{self.server.location} no longer knows this project"
            raise VecmemError("not_found", message, "remove the remote and add it again")
        return int(key)

    def _level_in(self, sql: Connection) -> str | None:
        project = one(sql, _PROJECT, self._project)
        if project and project.is_personal != (self.space.audience is Audience.MINE):
            raise invalid(f"project {self._project} is one person's own, and not a team's")
        return project.level if project else None

    def _welcome(self, sql: Connection) -> str:
        """Anyone may found a project for any origin, so whoever joins is told whose it is."""
        if self._level is None:
            return f"{self.outsider().message}: {self.outsider().hint}"
        members = sql.execute(_MEMBERS, [self._project])
        owners = ", ".join(role for role, level in members if level == "owner")
        said = f"your level is {self._level}, and the project's owners are: {owners}"
        if not (self.space.project_origin or self._number):
            said += (
                f"; it has no git remote, so teammates add {self.server.location}#{self._project}"
            )
        return said

    def outsider(self) -> VecmemError:
        message = f"{self._role} is not a member of this project on {self.server.location}"
        hint = f"ask one of its owners to run `vecmem remote grant REMOTE {self._role} --as writer`"
        return VecmemError("forbidden", message, hint)

    def _require_member(self, sql: Connection) -> None:
        """To a role that has lost its access, the project would only look empty."""
        self._level = self._level_in(sql)
        if self._level is None:
            raise self.outsider()

    @property
    def access(self) -> Access:
        return Access(
            self._role,
            verified=True,
            may_write=self._level in ("writer", "owner"),
            moderator=self._level == "owner",
            searches=True,
        )

    def pull(self, cursor: str | None) -> Iterator[Page]:
        """A cursor names the last change seen, and when it arrived.

        If the server no longer has that very change, it has been restored from a backup.
        """
        with self.server.read() as sql:
            self._require_member(sql)
            prefix = f"{self._project}:{schema.settings(sql, self.server.location).resends}"
            after, rewound = self._resumed(sql, cursor, prefix)
            left = one(sql, _LEFT, self._project, after).changes
        if rewound and not left:
            yield Page([], f"{prefix}:0:0", rewound=True, left=0)
        while left > 0:
            asked = {"project": self._project, "after": after, "own": self._own, "rows": PAGE}
            with self.server.read() as sql:
                rows = sql.execute(_PAGE, asked).fetchall()
            if not rows:
                return
            changes, problems = [], []
            for row in (row for row in rows if row.body is not None):
                try:
                    changes.append(_change(row, f"change {row.position} on {self.server.location}"))
                except VecmemError as problem:
                    problems.append(problem)
            after, left = rows[-1].position, max(left - len(rows), 0)
            yield Page(changes, f"{prefix}:{after}:{rows[-1].stamp}", problems, left, rewound)
            rewound = False

    def _resumed(self, sql: Connection, cursor: str | None, prefix: str) -> tuple[int, bool]:
        if not cursor or cursor == f"{prefix}:0:0":
            return 0, False
        position = cursor.removeprefix(f"{prefix}:").partition(":")[0]
        seen = one(sql, _SEEN, self._project, int(position)) if position.isdigit() else None
        if seen and cursor == f"{prefix}:{position}:{seen.stamp}":
            return int(position), False
        return 0, True

    def _settings_for(self, entries: Sequence[Entry]) -> schema.Settings:
        """The server takes the model of the first vectors that it is sent."""
        embedded = next((entry for entry in entries if entry.model and entry.passages), None)
        with self.server.write() as sql:
            settings = schema.settings(sql, self.server.location)
            dimensions = len(embedded.passages[0].vector) // 4 if embedded else 0
            if embedded and not settings.model and dimensions <= _MOST_DIMENSIONS:
                model = [embedded.model, embedded.model_name, dimensions]
                sql.execute("SELECT vecmem.adopt_model(%s, %s, %s::integer)", model)
                settings = schema.settings(sql, self.server.location)
        if embedded and embedded.model != settings.model:
            notice = settings.other_model(self.server.location, "finds your notes by keyword only")
            self.notices += [] if notice in self.notices else [notice]
        return settings

    def push(self, changes: Sequence[Change]) -> None:
        from vecmem.sync.postgres import indexing

        settings = self._settings_for([change.entry for change in changes if change.entry])
        notes = indexing.prepared(changes, settings.model)
        columns = [
            [change.uid for change in changes],
            [str(change.event) for change in changes],
            [change.epoch for change in changes],
            [change.format for change in changes],
            [None if change.owner == change.writer else change.owner for change in changes],
            [json.dumps(change.body, ensure_ascii=False) for change in changes],
        ]
        with self.server.write() as sql:
            positions = [row.position for row in sql.execute(_PUSH, [self._project, *columns])]
            if notes:
                indexing.index(sql, self._project, notes, settings.pgvector)
        self._own += positions

    def erase(self, epochs: Mapping[bytes, int]) -> Sequence[str]:
        if not (epochs and self.access.may_write):
            return []
        with self.server.write() as sql:
            sql.execute(_ERASE, [self._project, list(epochs), list(epochs.values())])
        return [_BEYOND_REACH]

    def members(self) -> Mapping[str, str]:
        with self.server.read() as sql:
            self._require_member(sql)
            return dict(sql.execute(_MEMBERS, [self._project]).fetchall())

    def grant(self, role: str, level: str) -> None:
        self._manage(_GRANT, role, level)

    def revoke(self, role: str) -> None:
        self._manage(_REVOKE, role)

    def _manage(self, query: str, role: str, *level: str) -> None:
        if self.space.audience is Audience.MINE:
            raise invalid("a --mine remote is yours alone", "share through a --team remote")
        with self.server.write() as sql:
            self._require_member(sql)
            if self._level != "owner":
                message = (
                    f"only an owner may change who has access, and {self._role} is a {self._level}"
                )
                raise VecmemError("forbidden", message, "ask one of the project's owners")
            named = "SELECT oid FROM pg_roles WHERE rolname::text = %s"
            if "\0" in role or not (found := one(sql, named, role)):
                hint = "an administrator makes one with `CREATE ROLE`; case matters"
                raise VecmemError("not_found", f"the server has no role {quoted(role)}", hint)
            try:
                changed = sql.execute(query, [self._project, found.oid, *level]).rowcount
            except errors.RestrictViolation:
                message = f"{role} is the project's only owner"
                raise invalid(message, "make another role an owner first") from None
            if not changed:
                hint = "if it has access through a group, take it out of the group"
                raise VecmemError("not_found", f"{quoted(role)} is not a member", hint)

    def close(self) -> None:
        self.server.close()
