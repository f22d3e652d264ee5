"""Forget, pin, move or purge many memories, in one transaction.

A memory that cannot be changed fails the whole if it was named by its id. If a selector chose it,
it is skipped, and a notice says so.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError, quoted
from vecmem.core.records import CURRENT, ProjectChoice
from vecmem.memories import audiences, journal, lifecycle, selecting
from vecmem.memories.journal import Action, Fields
from vecmem.memories.relocating import relocate
from vecmem.memories.selecting import Changed, Selector
from vecmem.privacy import gate
from vecmem.store import curating, links, memories
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.workspace import projects
from vecmem.workspace.workspace import Workspace

_LEFT_OUT = {
    "pinned": "pinned, which needs --force",
    "forgotten": "forgotten",
    "exists": "the id is taken there",
}


@dataclass(frozen=True)
class Request:
    selector: Selector
    dry_run: bool
    expect: int | None


class _Change:
    """The chosen memories, as they are whittled down to those that change."""

    def __init__(self, sql: Sql, workspace: Workspace, request: Request) -> None:
        self.sql, self.now, self.notices = sql, clock.now(), list[str]()
        self._workspace, self._request = workspace, request
        self.chosen = selecting.select(sql, workspace, request.selector, self.now, self.notices)
        self.rows: list[Row] = []
        self._left_out: Counter[str] = Counter()
        self._batch: int | None = None
        if request.selector.filters.source is not None:
            self._explain_source(request.selector)

    def _count(self, selector: Selector) -> int:
        return len(selector.keys(self.sql, self._workspace, self.now, []))

    def _explain_source(self, selector: Selector) -> None:
        """A source may reach further than this project, or not be what the person thinks it is."""
        everywhere = self._count(
            replace(selector, filters=selector.filters._replace(all_projects=True))
        )
        if (others := everywhere - len(self.chosen)) and selector.filters.project is CURRENT:
            self.notices.append(
                f"left out {others:,}: in other projects, which needs --all-projects"
            )
        elif not everywhere:
            self.notices.append(
                "`vecmem show ID` gives a memory's source; records from JSON or a table have their"
                " own, so choose such a file's by --batch"
            )

    @contextmanager
    def trying(self, row: Row) -> Iterator[None]:
        """The memory changes unless the block refuses it."""
        try:
            yield
        except VecmemError as refusal:
            if self._request.selector.ids:
                raise
            self._left_out[_LEFT_OUT[refusal.code]] += 1
        else:
            self.rows.append(row)

    def goes_ahead(self) -> bool:
        selecting.refuse_other_count(self._request.expect, len(self.rows))
        return not self._request.dry_run

    def mark(self, action: Action, column: str, value: float | None) -> None:
        if self.goes_ahead():
            for row in self.rows:
                memories.mark(self.sql, row.key, **{column: value})
            self.record(action, [{column: getattr(row, column)} for row in self.rows])

    def record(self, action: Action, earlier: list[Fields]) -> None:
        changed = memories.by_keys(self.sql, [row.key for row in self.rows])
        changes = list(zip(changed, earlier, strict=True))
        self._batch = journal.record(self.sql, self._workspace, action, self.now, changes)

    def result(self, action: Action) -> Changed:
        private = self._request.selector.private
        self.notices += [f"left out {n:,}: {why}" for why, n in self._left_out.items()]
        return Changed(
            action=action,
            count=len(self.rows),
            ids=[row.id for row in self.rows],
            skipped=len(self.chosen) - len(self.rows),
            batch=self._batch,
            dry_run=self._request.dry_run,
            preview=selecting.preview(self.sql, self._workspace, self.rows, self.now, private),
            notices=self.notices,
        )


@contextmanager
def _changing(workspace: Workspace, request: Request) -> Iterator[_Change]:
    with workspace.db.read() if request.dry_run else workspace.db.write() as sql:
        yield _Change(sql, workspace, request)


def forget(workspace: Workspace, request: Request, force: bool) -> Changed:
    with _changing(workspace, request) as change:
        for row in change.chosen:
            gate.to_change(row, request.selector.private)
            if row.forgotten_at is None:
                with change.trying(row):
                    if not force:
                        lifecycle.refuse_if_pinned(row)
        change.mark(Action.FORGET, "forgotten_at", change.now)
        return change.result(Action.FORGET)


def bring_back(workspace: Workspace, request: Request) -> Changed:
    if not request.selector.ids and request.selector.narrows:
        request = replace(request, selector=replace(request.selector, forgotten=True))
    with _changing(workspace, request) as change:
        change.rows = [row for row in change.chosen if row.forgotten_at is not None]
        change.mark(Action.BRING_BACK, "forgotten_at", None)
        return change.result(Action.BRING_BACK)


def keep(workspace: Workspace, request: Request, undo: bool) -> Changed:
    action = Action.UNPIN if undo else Action.PIN
    with _changing(workspace, request) as change:
        for row in change.chosen:
            if bool(row.pinned) == undo:
                with change.trying(row):
                    if not undo:
                        lifecycle.refuse_if_forgotten(row)
        change.mark(action, "pinned", not undo)
        result = change.result(action)
    if not (undo or request.dry_run):
        lifecycle.try_to_revive(workspace, [row.key for row in change.rows], result.notices)
    return result


def _id_is_taken(id: str) -> VecmemError:
    return VecmemError(
        "exists",
        f"another memory there has the id {quoted(id)}",
        "store its text there under another id, or purge the one that is there",
    )


def move(workspace: Workspace, request: Request, to: ProjectChoice) -> Changed:
    to = fields.project(to)
    # A write even in a dry run, which has to make the project and then gives it up.
    with workspace.db.write(keep=not request.dry_run) as sql:
        change, arriving = _Change(sql, workspace, request), set()
        known = project_table.names(sql)
        target = projects.for_writing(sql, workspace.folder, to) if change.chosen else GLOBAL
        if target not in known:
            change.notices.append(f"{quoted(project_table.names(sql)[target])} is a new project")
        for row in change.chosen:
            if gate.to_change(row, request.selector.private).project != target:
                with change.trying(row):
                    if row.id in arriving or memories.by_id(sql, target, row.id):
                        raise _id_is_taken(row.id)
                    arriving.add(row.id)
        if change.goes_ahead():
            earlier: dict[int, Fields] = {row.key: {"project": row.project} for row in change.rows}
            for mark in links.supersessions(sql, earlier):
                earlier[mark.old]["supersessions"] = journal.supersessions_of(sql, mark.old)
            curating.note_moves(sql, earlier)
            relocate(sql, workspace, change.rows, target)
            change.record(Action.MOVE, list(earlier.values()))
        return change.result(Action.MOVE)


def _unlisted_notice(change: _Change, workspace: Workspace, selector: Selector) -> list[str]:
    """Whoever purges a source wants to know of what `list` does not show of it."""
    every = replace(selector, filters=selector.filters._replace(history=True))
    found = {
        key
        for forgotten in {True, selector.forgotten}
        for key in replace(every, forgotten=forgotten).keys(change.sql, workspace, change.now, [])
    }
    if others := len(found) - len(change.chosen):
        return [
            f"left out {others:,}: forgotten or superseded, which needs --forgotten or --history"
        ]
    return []


def purge(workspace: Workspace, request: Request, force: bool) -> Changed:
    with _changing(workspace, request) as change:
        for row in change.chosen:
            gate.to_change(row, request.selector.private)
            with change.trying(row):
                if not force:
                    lifecycle.refuse_if_pinned(row)
        if not request.selector.ids:
            change.notices += _unlisted_notice(change, workspace, request.selector)
        result = change.result(Action.PURGE)
        if not (change.goes_ahead() and change.rows):
            return result
        result.notices.extend(audiences.before_purging(change.sql, change.rows))
        traces = lifecycle.destroy(change.sql, workspace, change.rows, change.now)
    result.notices.append("their source files, exports and backups may still hold them")
    lifecycle.wipe_traces(workspace, traces, result.notices)
    return replace(result, preview=[])
