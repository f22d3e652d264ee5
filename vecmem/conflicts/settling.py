"""List conflicts, dismiss them, and supersede. Nothing here happens unless someone asks."""

from __future__ import annotations

import shlex
from datetime import datetime
from typing import NamedTuple

from vecmem.core import clock
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import CURRENT, ProjectChoice
from vecmem.memories.lifecycle import refuse_if_forgotten
from vecmem.memories.memory import Memory, load
from vecmem.privacy import gate
from vecmem.store import links, memories
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace


class Conflict(NamedTuple):
    """Two memories that disagree. `command` settles it in favour of the newer."""

    older: Memory
    newer: Memory
    reason: str
    found_at: datetime
    dismissed: bool
    command: str


def settle_command(
    sql: Sql, workspace: Workspace, old: Row, new_id: str, new_project: str | None
) -> str:
    project = project_table.names(sql)[old.project] or new_project
    elsewhere = project is not None and project != projects.current_name(sql, workspace.folder)
    flags = ["--project", project] if project and elsewhere else []
    dashed = old.id.startswith("-") or new_id.startswith("-")
    words = [*flags, "--", old.id, new_id] if dashed else [old.id, new_id, *flags]
    return f"vecmem supersede {shlex.join(words)}"


def to_replace(sql: Sql, workspace: Workspace, id: str, project: ProjectChoice) -> Row:
    """The memory that an id means beside a project's: its own, a global one, or the current one's."""
    for choice in (project, None if project is not None else CURRENT):
        try:
            return projects.resolve(sql, workspace.folder, id, choice)
        except VecmemError:
            continue
    return projects.resolve(sql, workspace.folder, id, project)


def _pair(
    sql: Sql, workspace: Workspace, old_id: str, new_id: str, project: ProjectChoice, private: bool
) -> tuple[Row, Row]:
    old, new = (to_replace(sql, workspace, id, project) for id in (old_id, new_id))
    if old.key == new.key:  # one id for both: the project's memory, over the global one
        old = memories.by_id(sql, GLOBAL, old.id) or old
    return gate.to_change(old, private), gate.to_change(new, private)


def _hidden_in(old: Row, new: Row) -> int:
    """A project's memory hides a global one only in that project."""
    return new.project if old.project == GLOBAL else old.project


def mark_superseded(sql: Sql, old: Row, new: Row, now: float, *, dry_run: bool = False) -> None:
    if old.key == new.key:
        raise invalid(
            f"{quoted(old.id)} cannot supersede itself",
            "storing onto an id already replaces its text",
        )
    refuse_if_forgotten(new)
    scope, successors = _hidden_in(old, new), {new.key}
    while (
        later := {
            m.new
            for m in links.supersessions(sql, successors)
            if m.new and m.project in (GLOBAL, scope)
        }
        - successors
    ):
        successors |= later
    if old.key in successors:
        raise invalid(
            f"{quoted(old.id)} already supersedes {quoted(new.id)}, so both would be hidden",
            f"first run `vecmem supersede {shlex.quote(new.id)} --undo`",
        )
    if not dry_run:
        links.supersede(sql, old.key, scope, new.key, now)


def supersede(
    workspace: Workspace,
    old_id: str,
    new_id: str | None,
    undo: bool,
    project: ProjectChoice,
    private: bool,
) -> Memory:
    now = clock.now()
    if new_id is None and not undo:
        raise invalid("the id of the new memory is missing", "try `vecmem supersede OLD NEW`")
    with workspace.db.write() as sql:
        old, new = _pair(
            sql, workspace, old_id, old_id if new_id is None else new_id, project, private
        )
        if not undo:
            mark_superseded(sql, old, new, now)
        else:
            here = (*projects.for_reading(sql, workspace.folder, project), GLOBAL, old.project)
            marks = links.supersessions(sql, {old.key} if new_id else {old.key, new.key})
            marks = [m for m in marks if (m.new == new.key if new_id else m.project in here)]
            if not marks:
                by = f" by {quoted(new_id)}" if new_id else ""
                raise VecmemError(
                    "not_found", f"{quoted(old_id)} is not superseded{by}", "see `vecmem show ID`"
                )
            for mark in marks:
                links.unsupersede(sql, mark.old, mark.project)
        return load(sql, workspace, [old.key], now, private=private)[0]


def _described(
    sql: Sql, workspace: Workspace, clashes: list[links.Clash], private: bool
) -> list[Conflict]:
    found, now = [], clock.now()
    for clash in clashes:
        older, newer = load(sql, workspace, [clash.older, clash.newer], now, private=private)
        (old,) = memories.by_keys(sql, [clash.older])
        command = settle_command(sql, workspace, old, newer.id, newer.project)
        found.append(
            Conflict(
                older, newer, clash.reason, clock.moment(clash.at), bool(clash.dismissed), command
            )
        )
    return found


def list_conflicts(
    workspace: Workspace,
    project: ProjectChoice,
    *,
    all_projects: bool,
    dismissed: bool,
    private: bool,
) -> list[Conflict]:
    with workspace.db.read() as sql:
        clashes = (
            [c for c in links.clashes(sql, open_only=False, private=private) if c.dismissed]
            if dismissed
            else links.clashes(sql, private=private)
        )
        if not all_projects:
            here = {*projects.for_reading(sql, workspace.folder, project), GLOBAL}
            clashes = [
                c for c in clashes if {row.project for row in memories.by_keys(sql, c[:2])} <= here
            ]
        return _described(sql, workspace, clashes, private)


def dismiss(
    workspace: Workspace,
    id: str,
    other: str | None,
    undo: bool,
    project: ProjectChoice,
    private: bool,
) -> list[Conflict]:
    with workspace.db.write() as sql:
        rows = (
            [gate.to_change(to_replace(sql, workspace, id, project), private)]
            if other is None
            else _pair(sql, workspace, id, other, project, private)
        )
        keys = {row.key for row in rows}
        recorded = links.clashes(sql, keys, open_only=False, private=private)
        clashes = [c for c in recorded if keys <= {c.older, c.newer}]
        if not clashes:
            between = quoted(id) if other is None else f"{quoted(id)} and {quoted(other)}"
            raise VecmemError(
                "not_found", f"no conflict is recorded for {between}", "see `vecmem conflicts`"
            )
        for clash in clashes:
            links.dismiss(sql, clash, not undo)
        return _described(
            sql, workspace, [clash._replace(dismissed=not undo) for clash in clashes], private
        )
