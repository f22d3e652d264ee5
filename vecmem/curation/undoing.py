"""`undo`: put back what a batch changed, except where it has been changed again since."""

from __future__ import annotations

import os
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from vecmem.core import clock, fields
from vecmem.core.errors import VecmemError
from vecmem.core.records import GONE, Watch
from vecmem.curation import joining
from vecmem.formats.items import source_of
from vecmem.memories import journal, lifecycle, unsaved
from vecmem.memories.journal import Action, Fields, Reach, Steps
from vecmem.memories.relocating import relocate
from vecmem.memories.writer import Writer
from vecmem.privacy import gate
from vecmem.store import batches, bookmarks, chunks, curating, links, memories, watches
from vecmem.store.batches import BatchRow
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.workspace.workspace import Workspace

_PAGE = 2_000
_NAMED = 3  # sources or ids, in what a batch is about


@dataclass(frozen=True)
class Batch:
    """A change that can be undone. `about` names its sources, or else the first of its memories."""

    batch: int
    action: Action
    at: datetime
    count: int
    about: str


@dataclass(frozen=True)
class Undone:
    """What `undo` did, or would do.

    `count` memories were put back as they were; that includes those `removed`, which the batch had
    made. `kept` ones had been changed since, and stay as they are.
    """

    batch: int
    action: Action
    at: datetime
    about: str
    count: int
    removed: int
    kept: int
    kept_ids: list[str]
    dry_run: bool
    notices: list[str]


def _listed(names: list[str], total: int) -> str:
    more = f" and {total - _NAMED:,} more" if total > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more


def _about(sql: Sql, batch: BatchRow, keys: list[int]) -> str:
    """Worked out afresh, since a stored description would outlive a purge."""
    sources = batches.plain_sources(sql, batch.key) if batch.kind == Action.IMPORT else []
    if len(sources) > 1 and all(map(os.path.isabs, sources)):
        with suppress(ValueError):  # they are on several drives
            return f"{len(sources):,} files in {os.path.commonpath(sources)}"
    if sources:
        return _listed(sorted(sources, key=os.path.isabs), len(sources))
    return _listed([row.id for row in memories.by_keys(sql, keys[:_NAMED])], len(keys))


def undoable(workspace: Workspace, private: bool) -> list[Batch]:
    with workspace.db.read() as sql:
        return [
            Batch(
                batch.key,
                Action(batch.kind),
                clock.moment(batch.at),
                len(keys),
                _about(sql, batch, keys),
            )
            for batch in batches.with_steps(sql)
            if (keys := batches.members(sql, batch.key, gate.hidden_levels(private)))
        ]


def _find(sql: Sql, wanted: int | None, private: bool) -> tuple[BatchRow, list[int]]:
    for batch in batches.with_steps(sql):
        if wanted not in (None, batch.key):
            continue
        if keys := batches.members(sql, batch.key, gate.hidden_levels(private)):
            return batch, keys
        if wanted or batch.undone_at is None:  # undoing the one before it would be a surprise
            raise VecmemError(
                "private",
                f"batch {batch.key} changed only P0 memories, so it is undone only with --private",
                "the user can add --private, or name a batch from `vecmem undo --list`",
            )
    if wanted is None:
        hint = "an import, a scan, a move, a merge or a change to many can be undone"
        raise VecmemError("not_found", "there is nothing to undo", hint)
    known = batches.get(sql, wanted)
    problem = "has nothing left to undo" if known else "does not exist"
    raise VecmemError("not_found", f"batch {wanted} {problem}", "see `vecmem undo --list`")


class _Undoing:
    def __init__(self, sql: Sql, workspace: Workspace, batch: BatchRow, notices: list[str]) -> None:
        self._sql, self._workspace, self._batch, self._now = sql, workspace, batch, clock.now()
        self._steps = Steps(sql, workspace)
        self._writer = Writer(sql, workspace, self._now, notices)
        self._shared = curating.shared(sql)
        self.kept: list[str] = []
        self.removed = 0
        self.reworded: list[int] = []
        self.pinned: list[int] = []

    def page(self, keys: list[int]) -> None:
        sql, made, moving = self._sql, [], defaultdict(list)
        stored = {row.key: row for row in memories.by_keys(sql, keys)}
        for step in batches.steps(sql, self._batch.key, keys):
            row, earlier = self._steps.read(step, stored[step.memory]) or (None, None)
            if row is None:
                self.kept.append(stored[step.memory].id)
            elif earlier is None:
                made.append(row)
            elif "project" in earlier:
                moving[earlier["project"]].append((stored[row.key], earlier))
            elif "found" in earlier:
                self._withdraw(row, earlier["found"])
            else:
                self._put_back(row, earlier)
        for project, moved in moving.items():
            self._move_back(project, moved)
        self._remove(made)
        batches.remove_steps(sql, self._batch.key, keys)

    def _withdraw(self, row: Row, found: list[int]) -> None:
        withdrawn = [curating.remove_suggestion(self._sql, older, row.key) for older in found]
        if not all(withdrawn):
            self.kept.append(row.id)

    def _move_back(self, project: int, moved: list[tuple[Row, Fields]]) -> None:
        free = []
        for row, earlier in moved:
            if not curating.has_project(self._sql, project) or memories.by_id(
                self._sql, project, row.id
            ):
                self.kept.append(row.id)
            else:
                free.append((row, earlier))
        relocate(self._sql, self._workspace, [row for row, _ in free], project)
        curating.forget_moves(self._sql, [row.key for row, _ in free], project)
        for row, earlier in free:
            joining.relabel(self._sql, self._workspace, row.key, earlier)
            self._supersede_as_before(row, earlier)

    def _supersede_as_before(self, row: Row, earlier: Fields) -> None:
        if "supersessions" in earlier:
            curating.clear_supersessions(self._sql, row.key)
            for project, at, new, took_pin in earlier["supersessions"]:
                lives = new is not None and memories.by_keys(self._sql, [new])
                links.supersede(self._sql, row.key, project, new if lives else None, at, took_pin)

    def _put_back(self, row: Row, earlier: Fields) -> None:
        columns = {name: earlier[name] for name in earlier if name in journal.COLUMNS}
        if "gained_uses" in earlier:
            curating.remove_uses(self._sql, row.key, earlier["gained_uses"])
            (counted,) = memories.by_keys(self._sql, [row.key])
            row = row._replace(
                use_count=counted.use_count,
                use_weight=counted.use_weight,
                last_used_at=counted.last_used_at,
            )
        if "touched_at" in columns:  # a use since then still counts
            columns["touched_at"] = max(columns["touched_at"], row.last_used_at or 0)
        if journal.is_worded(earlier) or "thread" in earlier:
            history = earlier.get("history")
            if history is not None and self._batch.kind == Action.EDIT:  # it has no other copy
                history.append((self._now, row.text))
            if gained := earlier.get("gained_lessons"):
                own = (each for each in row.lesson_list if journal.lesson_mark(each) not in gained)
                columns["lessons"] = memories.encode_list(own)
            self._writer.put_back(row, row._replace(**columns), history)
            self.reworded.append(row.key)
        elif columns:
            memories.mark(self._sql, row.key, **columns)
        self._supersede_as_before(row, earlier)
        if columns.get("pinned"):
            self.pinned.append(row.key)

    def _remove(self, made: list[Row]) -> None:
        """They leave no tombstones, so that they can be imported again."""
        sql, needed = self._sql, set(self._shared)
        for mark in links.supersessions(sql, [row.key for row in made], side="new"):
            (old,) = memories.by_keys(sql, [mark.old])
            if old.batch != self._batch.key and mark.new:  # it has since taken another's place
                needed.add(mark.new)
        needed.update(row.key for row in made if unsaved.exists(self._workspace.home, row))
        self.kept += [row.id for row in made if row.key in needed]
        gone = [row.key for row in made if row.key not in needed]
        chunks.remove(sql, chunks.of_memories(sql, gone))
        curating.delete_memories(sql, gone)
        self.removed += len(gone)

    def finish(self) -> None:
        """What the import began to watch would bring its notes back, and a bookmark keep turns out."""
        reach = Reach.of(self._batch.reach)
        for root, project in reach.roots:
            curating.unwatch(self._sql, root, project)
        for values, project in reach.lost:  # as gone, so that only `import` retires its notes again
            watch = Watch(*values)._replace(stamp=GONE)
            if curating.has_project(self._sql, project):
                watches.put(self._sql, watch, project, source_of(watch.path))
        for source in reach.bookmarks:
            bookmarks.remove(self._sql, source)
        batches.mark_undone(self._sql, self._batch.key, self._now)


def undo(workspace: Workspace, wanted: int | None, dry_run: bool, private: bool) -> Undone:
    wanted, notices = None if wanted is None else fields.whole("batch", wanted, 1), list[str]()
    with workspace.db.write(keep=not dry_run) as sql:
        batch, keys = _find(sql, wanted, private)
        about, work = _about(sql, batch, keys), _Undoing(sql, workspace, batch, notices)
        joining.bring_project_back(sql, Reach.of(batch.reach))
        for start in range(0, len(keys), _PAGE):
            work.page(keys[start : start + _PAGE])
        work.finish()
        if batches.has_steps(sql, batch.key):
            notices.append(
                f"P0 memories were left as they are: see `vecmem undo {batch.key} --private`"
            )
    if not dry_run:
        lifecycle.try_to_revive(workspace, work.pinned, notices)
        lifecycle.refresh_vectors(workspace, work.reworded, notices)
    return Undone(
        batch=batch.key,
        action=Action(batch.kind),
        at=clock.moment(batch.at),
        about=about,
        count=len(keys) - len(work.kept),
        removed=work.removed,
        kept=len(work.kept),
        kept_ids=work.kept,
        dry_run=dry_run,
        notices=notices,
    )
