"""`threads` and `thread`: past conversations as a list, and one in full. Neither is a use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from vecmem.core import clock, fields
from vecmem.core.clock import moment
from vecmem.core.errors import VecmemError, invalid, quoted
from vecmem.core.records import ProjectChoice
from vecmem.memories.memory import Memory, load
from vecmem.store import memories, threads
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.scope import Scope
from vecmem.text.titles import made_title
from vecmem.workspace import projects
from vecmem.workspace.filters import Filters, to_scope
from vecmem.workspace.visibility import visible
from vecmem.workspace.workspace import Workspace

_SHORTEST_START = 4  # characters of a thread's name that may stand for it


@dataclass(frozen=True)
class Thread:
    """`id` is its turns' `thread`. Its `title` and `source` are those of its first turn."""

    id: str
    project: str | None
    title: str
    source: str | None
    turns: int
    started_at: datetime
    ended_at: datetime


class Threads(list[Thread]):
    """Conversations, the latest first, and the `total` that matched before the limit."""

    total = 0
    notices: Sequence[str] = ()


@dataclass(frozen=True)
class Transcript:
    """A conversation with its turns, in the order said."""

    id: str
    project: str | None
    title: str
    source: str | None
    turns: tuple[Memory, ...]
    started_at: datetime
    ended_at: datetime
    notices: Sequence[str]


def list_threads(workspace: Workspace, filters: Filters, limit: int | None) -> Threads:
    limit = None if limit is None else fields.whole("limit", limit, 1)
    found, notices = Threads(), list[str]()
    with workspace.db.read() as sql:
        scope = to_scope(sql, workspace, filters, clock.now(), notices)
        spans, names = threads.spans(sql, scope), project_table.names(sql)
        # A filter chooses conversations, and each is then described whole.
        whole = Scope(scope.projects, superseded=scope.superseded, levels=scope.levels)
        if scope != whole:
            chosen = {(span.project, span.thread) for span in spans}
            spans = [s for s in threads.spans(sql, whole) if (s.project, s.thread) in chosen]
        firsts = [threads.first_turn(sql, whole, span) for span in spans[:limit]]
        for span, stored in zip(spans, memories.by_keys(sql, firsts), strict=False):
            first = workspace.keys.open(sql, stored, private=filters.private)
            found.append(
                Thread(
                    id=span.thread,
                    project=names[span.project],
                    title=first.title or made_title(first.text),
                    source=first.source,
                    turns=span.turns,
                    started_at=moment(span.started_at),
                    ended_at=moment(span.ended_at),
                )
            )
    found.total, found.notices = len(spans), notices
    return found


def _not_found(sql: Sql, readable: Scope, id: str) -> VecmemError:
    names = project_table.names(sql)
    holders = [names[key] for key, name in threads.named_like(sql, readable, id) if name == id]
    flags = [f"--project {name}" if name else "--global" for name in holders]
    hint = f"it exists elsewhere: add {' or '.join(flags)}" if flags else "see `vecmem threads`"
    return VecmemError("not_found", f"no conversation or turn here has the id {quoted(id)}", hint)


def _find(
    sql: Sql, folder: Path, readable: Scope, id: str, choice: ProjectChoice
) -> tuple[int, str]:
    """By a thread's name, else by the id of one of its turns, else by the start of its name."""
    places = projects.for_reading(sql, folder, choice)
    alike = threads.named_like(sql, readable._replace(projects=places), id)
    for project in places:
        if (project, id) in alike:
            return project, id
    row = next(filter(None, (memories.by_id(sql, project, id) for project in places)), None)
    if row and row.thread is not None:
        return row.project, row.thread
    if len(alike) == 1 and len(id) >= _SHORTEST_START:
        return alike[0]
    if row:
        raise invalid(f"{quoted(id)} is a note, in no conversation", "read it with `vecmem show`")
    if len(alike) > 1 and len(id) >= _SHORTEST_START:
        raise invalid(f"{len(alike)} conversations begin with {quoted(id)}", "give more of the id")
    raise _not_found(sql, readable, id)


def read_thread(workspace: Workspace, id: str, project: ProjectChoice, private: bool) -> Transcript:
    id, notices = fields.name("id", id), list[str]()
    with workspace.db.read() as sql:
        readable = visible(sql, workspace, Scope(), notices, private=private)
        key, name = _find(sql, workspace.folder, readable, id, project)
        keys = memories.keys_in(sql, readable._replace(projects=(key,), thread=name), "oldest")
        turns = load(sql, workspace, keys, clock.now(), private=private)
    if not turns:
        message = f"every turn of {quoted(name)} is forgotten or encrypted"
        raise VecmemError("not_found", message, "see `vecmem list --forgotten`, or add --private")
    first, times = turns[0], [turn.created_at for turn in turns]
    return Transcript(
        name,
        first.project,
        first.title,
        first.source,
        tuple(turns),
        min(times),
        max(times),
        notices,
    )
