"""Whether an action may have notes, told in a fraction of the time that opening a `Vecmem` takes."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from vecmem.core.errors import VecmemError
from vecmem.core.home import DATABASE, expanded, resolve_home
from vecmem.core.repositories import find_repository, superproject
from vecmem.injection.actions import MOST_NOTES, Action, matches
from vecmem.store import meta, projects, schema, triggers
from vecmem.store.database import Sql, peeking
from vecmem.store.scope import Scope
from vecmem.text.triggers import ENTRY
from vecmem.workspace import recognition


def _may_have_notes(sql: Sql, folder: Path, action: Action, session: str | None) -> bool:
    if sql.pragma("user_version") != len(schema.MIGRATIONS) or meta.get(sql, meta.TRIGGERS_DUE):
        return True
    repository = find_repository(folder)
    alone = repository and not superproject(repository)
    project = recognition.at_its_path(sql, repository) if repository and alone else None
    # Any other way of finding the project is left to `hot_context`.
    scope = Scope((project, projects.GLOBAL) if project else None)
    found = matches(sql, action, scope)
    if found and not (project and session):
        return True
    for _, memory, trigger in found[:MOST_NOTES]:
        if trigger.voice == ENTRY or not triggers.was_shown(sql, session, memory, trigger):
            return True
    if not action.errors:
        return False
    from vecmem.injection.fixes import quoting

    return bool(quoting(sql, action.errors, scope))


def may_have_notes(
    home: str | os.PathLike[str] | None = None,
    *,
    cwd: str | os.PathLike[str] | None = None,
    files: Iterable[str] = (),
    command: str | None = None,
    failure: str | None = None,
    session: str | None = None,
) -> bool:
    """False if `Vecmem.hot_context` would surely say nothing about this action. For a hook."""
    path, folder = resolve_home(home) / DATABASE, expanded(cwd or ".").resolve()
    action = Action(folder, files, command, failure)
    if not (path.exists() and action.keys()):
        return False
    try:
        with peeking(path) as sql:
            return _may_have_notes(sql, folder, action, session)
    except VecmemError:  # `hot_context` waits for a lock, and explains a fault
        return True
