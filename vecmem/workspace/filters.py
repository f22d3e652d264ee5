"""A caller's filters, checked and turned into a scope."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from vecmem.core import fields
from vecmem.core.errors import VecmemError, invalid
from vecmem.core.records import CURRENT, Kind, ProjectChoice
from vecmem.store.database import Sql
from vecmem.store.projects import GLOBAL
from vecmem.store.scope import Scope
from vecmem.workspace import projects
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace


class Filters(NamedTuple):
    """What `recall` and `list` take to narrow their answer."""

    project: ProjectChoice = CURRENT
    with_global: bool = False
    all_projects: bool = False
    kind: str | Sequence[str] | None = None
    tags: str | Sequence[str] | None = None
    since: str | date | None = None
    until: str | date | None = None
    thread: str | None = None
    speaker: str | None = None
    history: bool = False
    private: bool = False
    source: str | None = None
    batch: int | None = None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Filters:
        return cls(**{name: arguments[name] for name in cls._fields if name in arguments})


def _dates(filters: Filters, now: float) -> tuple[float | None, float | None]:
    if filters.since is None and filters.until is None:
        return None, None
    from vecmem.core.dates import parse_bound

    since = None if filters.since is None else parse_bound("since", filters.since, now)
    until = None if filters.until is None else parse_bound("until", filters.until, now, end=True)
    if since is not None and until is not None and since > until:
        raise invalid(f"since ({filters.since}) is after until ({filters.until})", "swap them")
    return since, until


def _sources(workspace: Workspace, source: str | None) -> tuple[str, ...]:
    """As it was typed, and as the path that an import from this folder would have recorded."""
    if source is None:
        return ()
    from vecmem.formats.items import source_of

    typed = fields.source("source", source)
    path = os.path.join(workspace.folder, os.path.expanduser(typed))
    paths = map(source_of, (os.path.normpath(path), os.path.realpath(path)))
    return tuple(dict.fromkeys((typed, *paths)))


def _of_batch(sql: Sql, scope: Scope, batch: int) -> Scope:
    from vecmem.store import batches

    found = batches.get(sql, fields.whole("batch", batch, 1))
    if found is None:
        raise VecmemError("not_found", f"batch {batch} does not exist", "see `vecmem undo --list`")
    if found.kind == "import":
        return scope._replace(batch=found.key)
    return scope._replace(changed_by=found.key)


def to_scope(
    sql: Sql, workspace: Workspace, filters: Filters, now: float, notices: list[str]
) -> Scope:
    keys = None
    # One import may fill many projects, and its batch means all of it.
    if not (filters.all_projects or (filters.batch is not None and filters.project is CURRENT)):
        keys = projects.for_reading(sql, workspace.folder, filters.project)
        keys += (GLOBAL,) if filters.with_global and GLOBAL not in keys else ()
        if filters.project is CURRENT:
            notices += projects.hints(sql, workspace.folder)
    kinds = [filters.kind] if isinstance(filters.kind, str) else filters.kind or ()
    since, until = _dates(filters, now)
    scope = Scope(
        projects=keys,
        kinds=tuple(fields.choice("kind", kind, Kind) for kind in kinds),
        tags=fields.tags("tags", filters.tags or ()),
        since=since,
        until=until,
        thread=None if filters.thread is None else fields.name("thread", filters.thread),
        speaker=None if filters.speaker is None else fields.name("speaker", filters.speaker),
        superseded=filters.history,
        retired=filters.history,
        sources=_sources(workspace, filters.source),
    )
    if filters.batch is not None:
        scope = _of_batch(sql, scope, filters.batch)
    return visible(sql, workspace, scope, notices, private=filters.private)
