"""List conflicts, confirm or dismiss them, and supersede. Nothing here happens unless someone asks."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from datetime import datetime
from typing import NamedTuple

from vecmem.core import clock
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import CURRENT, Link, ProjectChoice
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

_SAME_MOMENT = 1e-4  # seconds; an export rounds its times


class _Conflict(NamedTuple):
    older: Memory
    newer: Memory
    reason: str
    found_at: datetime
    dismissed: bool
    command: str


class Conflict(_Conflict):
    """Two memories that disagree. `command` settles it in favour of the newer.

    It is not `confirmed` while only a scan has suggested it. `score` is the judge's confidence, and
    `older_claim` and `newer_claim` are the words that disagree.
    """

    confirmed: bool = True
    score: float | None = None
    older_claim: str = ""
    newer_claim: str = ""
    DERIVED = ("confirmed", "score", "older_claim", "newer_claim")  # given with the fields as JSON


def is_from_a_write(at: float, *rows: Row) -> bool:
    """A warning of `store` has the time at which one of its memories was written; a scan's has not."""
    times = (time for row in rows for time in (row.entered_at, row.edited_at, row.touched_at))
    return any(time and abs(at - time) < _SAME_MOMENT for time in times)


def restore_clash(sql: Sql, older: Row, newer: Row, link: Link, at: float) -> None:
    """Record a conflict from an export, which says `confirmed` unless the times tell that it is."""
    confirmed = link.confirmed
    if confirmed is None:
        confirmed = link.at is None or is_from_a_write(at, older, newer)
    reason = links.HIDDEN_REASON if older.sealed or newer.sealed else link.reason
    links.add_clash(sql, links.Clash(older.key, newer.key, at, reason, link.dismissed, confirmed))


def settle_command(
    sql: Sql, workspace: Workspace, old: Row, new_id: str, new_project: str | None
) -> str:
    project = project_table.names(sql)[old.project] or new_project
    elsewhere = project is not None and project != projects.current_name(sql, workspace.folder)
    flags = ["--project", project] if project and elsewhere else []
    dashed = old.id.startswith("-") or new_id.startswith("-")
    words = [*flags, "--", old.id, new_id] if dashed else [old.id, new_id, *flags]
    return f"vecmem supersede {shlex.join(words)}"


def superseded_notice(sql: Sql, workspace: Workspace, row: Row, private: bool) -> list[str]:
    """That a memory is hidden, if it is, with one step that brings it back."""
    here = GLOBAL, row.project, projects.current(sql, workspace.folder)
    name = project_table.names(sql)[row.project]
    for mark in (mark for mark in links.supersessions(sql, [row.key]) if mark.project in here):
        later = memories.by_keys(sql, _successors(sql, row.key, mark.project) - {row.key})
        hidden = {each.old for each in links.supersessions(sql, [each.key for each in later])}
        current = [
            each
            for each in later
            if each.key not in hidden and each.forgotten_at is None and gate.may_see(each, private)
        ]
        by = f" by {quoted(current[0].id)}" if current else ""
        if current:
            step = settle_command(sql, workspace, current[0], row.id, name)
        else:
            where = ["--project", name] if name else []
            step = f"vecmem supersede {shlex.join(['--undo', *where, '--', row.id])}"
        return [
            f"{quoted(row.id)} was superseded{by}, so it is retired and is not recalled;"
            f" if it holds again, run `{step}`"
        ]
    return []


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


def _unsupersede(sql: Sql, mark: links.Supersession) -> None:
    links.unsupersede(sql, mark.old, mark.project)
    if mark.took_pin and mark.new:
        memories.mark(sql, mark.new, pinned=False)


def _successors(sql: Sql, key: int, scope: int) -> set[int]:
    found = {key}
    while True:
        marks = links.supersessions(sql, found)
        later = {mark.new for mark in marks if mark.new and mark.project in (GLOBAL, scope)}
        if later <= found:
            return found
        found |= later


def mark_superseded(
    sql: Sql, old: Row, new: Row, now: float, *, dry_run: bool = False, with_pin: bool = True
) -> None:
    """The new one takes over a pin. If the old one had itself superseded it, it comes back."""
    if old.key == new.key:
        raise invalid(
            f"{quoted(old.id)} cannot supersede itself",
            "storing onto an id already replaces its text",
        )
    refuse_if_forgotten(new)
    if dry_run:
        return
    scope = _hidden_in(old, new)
    if old.key in _successors(sql, new.key, scope):
        for mark in links.supersessions(sql, [new.key]):
            if mark.project in (GLOBAL, scope):
                links.unsupersede(sql, mark.old, mark.project)
    takes_pin = with_pin and bool(old.pinned) and not new.pinned
    if takes_pin:
        memories.mark(sql, new.key, pinned=True)
    links.supersede(sql, old.key, scope, new.key, now, takes_pin)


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
                _unsupersede(sql, mark)
        return load(sql, workspace, [old.key], now, private=private)[0]


def _described(
    sql: Sql, workspace: Workspace, clashes: list[links.Clash], private: bool
) -> list[Conflict]:
    found, now = [], clock.now()
    for clash in clashes:
        older, newer = load(sql, workspace, [clash.older, clash.newer], now, private=private)
        (old,) = memories.by_keys(sql, [clash.older])
        command = settle_command(sql, workspace, old, newer.id, newer.project)
        found_at = clock.moment(clash.at)
        conflict = Conflict(older, newer, clash.reason, found_at, clash.dismissed, command)
        conflict.confirmed, conflict.score = clash.confirmed, clash.score
        was, now_said = clash.claims or ((0, None), (0, None))
        conflict.older_claim = older.text[slice(*was)]
        conflict.newer_claim = newer.text[slice(*now_said)]
        found.append(conflict)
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
            else links.clashes(sql, suggested=True, private=private)
        )
        if not all_projects:
            here = {*projects.for_reading(sql, workspace.folder, project), GLOBAL}
            clashes = [
                c
                for c in clashes
                if {row.project for row in memories.by_keys(sql, [c.older, c.newer])} <= here
            ]
        return _described(sql, workspace, clashes, private)


def settle(
    workspace: Workspace,
    id: str,
    other: str | None,
    change: Callable[[links.Clash], links.Clash],
    project: ProjectChoice,
    private: bool,
) -> list[Conflict]:
    """Change the conflict between two memories, or every conflict of one."""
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
        changed = [change(clash) for clash in clashes]
        for clash in changed:
            links.settle(sql, clash)
        return _described(sql, workspace, changed, private)


def dismissed(clash: links.Clash, undo: bool) -> links.Clash:
    return clash._replace(dismissed=not undo)


def confirmed(clash: links.Clash, undo: bool, by_name: bool) -> links.Clash:
    """A pair that was dismissed is opened again only when both are named."""
    if clash.dismissed and not by_name:
        return clash
    return clash._replace(confirmed=not undo, dismissed=clash.dismissed and undo)
