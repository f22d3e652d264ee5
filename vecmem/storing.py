"""`store`: one memory, given by a person or an agent."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from vecmem import clock, embedding, fields, projects, writing
from vecmem.errors import VecmemError, invalid
from vecmem.identity import Recogniser, same_words
from vecmem.lifecycle import refuse_if_pinned, revive
from vecmem.records import CURRENT, Place, Progress, Record
from vecmem.store import chunks
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.directives import FORGET, KEEP, take_directives
from vecmem.workspace import Workspace


@dataclass(frozen=True)
class Stored:
    """What `store` did: `outcome` is created, updated, unchanged or restored."""

    id: str
    project: str | None
    outcome: str
    pinned: bool
    forgotten: bool
    embedded: bool
    dry_run: bool
    contradiction_warnings: list[Any]
    notices: list[str]


class _Plan(NamedTuple):
    record: Record
    project: int | None  # None: one that does not exist yet
    old: Row | None


def _existing(sql: Sql, record: Record, project: int) -> Row | None:
    known = Recogniser(sql)
    if row := known.by_name(record, project):
        return row
    if record.thread is not None and record.position is None:
        return None  # a new turn, though its words were said before
    return next((row for row in known.alike(record, project) if same_words(row, record)), None)


def _plan(sql: Sql, workspace: Workspace, record: Record, tags_only: bool) -> _Plan:
    if record.project is CURRENT:
        project = projects.current(sql, workspace.folder)
    else:
        project = (
            project_table.GLOBAL
            if record.project is None
            else project_table.by_name(sql, record.project)
        )
    old = None if project is None else _existing(sql, record, project)
    if tags_only and not (old and record.id):
        raise invalid(
            "text is blank without its tag", "give the words to remember, or an existing id"
        )
    if old and (tags_only or (record.id is None and same_words(old, record))):
        record = replace(record, text=old.text)
    return _Plan(record, project, old)


def _outcome(plan: _Plan, forget: bool) -> str:
    if plan.old is None:
        return "created"
    if forget:
        refuse_if_pinned(plan.old)
    if plan.old.forgotten_at is not None and not forget:
        return "restored"
    same = writing.merged(plan.old, plan.record) == plan.old
    return "unchanged" if same and forget == (plan.old.forgotten_at is not None) else "updated"


def _write(sql: Sql, workspace: Workspace, plan: _Plan, forget: bool, now: float) -> Row:
    project = projects.for_writing(sql, workspace.folder, plan.record.project)
    forgotten_at = now if forget else None
    if plan.old:
        return writing.revise(sql, plan.old, plan.record, now, forgotten_at=forgotten_at)
    identity = Recogniser(sql).identity(plan.record)
    return writing.create(
        sql, plan.record, project, now, identity=identity, forgotten_at=forgotten_at
    )


def _embed(workspace: Workspace, row: Row, notices: list[str], progress: Progress | None) -> bool:
    try:
        revive(workspace, [row.key])
        if model := workspace.model(notices):
            embedding.embed_memories(workspace, model, [row.key], progress)
            embedding.catch_up(workspace, model)
    except VecmemError as error:
        notices.append(embedding.left_pending(error))
    with workspace.db.read() as sql:
        return chunks.places(sql, [row.key]).get(row.key) is not Place.PENDING


def store(
    workspace: Workspace, given: Mapping[str, Any], *, dry_run: bool, progress: Progress | None
) -> Stored:
    record = fields.record(given)
    text, directives = take_directives(record.text)
    forget = FORGET in directives
    if forget and (KEEP in directives or record.pinned):
        raise invalid(f"a memory cannot be both pinned and #{FORGET}", "choose one")
    record = replace(record, text=text, pinned=KEEP in directives or record.pinned)
    now, notices = clock.now(), list[str]()

    with workspace.db.read() if dry_run else workspace.db.write() as sql:
        plan = _plan(sql, workspace, record, tags_only=not text)
        outcome = _outcome(plan, forget)
        row = plan.old if dry_run else _write(sql, workspace, plan, forget, now)
        name = (
            projects.current_name(sql, workspace.folder)
            if record.project is CURRENT
            else record.project
        )
    embedded = bool(row and not dry_run and _embed(workspace, row, notices, progress))
    return Stored(
        id=row.id if row else record.id or "",
        project=name,
        outcome=outcome,
        pinned=bool(row and row.pinned if record.pinned is None else record.pinned),
        forgotten=forget,
        embedded=embedded,
        dry_run=dry_run,
        contradiction_warnings=[],
        notices=notices,
    )
