"""`import`: many records, each of which may have come before."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from vecmem import clock, embedding, lifecycle, projects, writing
from vecmem.errors import VecmemError, brief, invalid
from vecmem.identity import Recogniser, digest, has_own_id, same_words
from vecmem.records import CURRENT, Link, Progress, ProjectChoice, Record
from vecmem.store import links, memories, tombstones
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.transfer.items import Item, Marker
from vecmem.workspace import Workspace

# Small enough that other writers never wait long for the lock.
BATCH_RECORDS, BATCH_CHARACTERS = 500, 2_000_000
MAX_ERRORS = 10_000


class Problem(NamedTuple):
    """A line or a file that could not be imported."""

    source: str
    line: int | None
    error: str
    message: str
    hint: str


@dataclass(frozen=True)
class Imported:
    """`imported` counts new and `updated` memories; `skipped` known, forgotten and purged ones."""

    imported: int
    updated: int
    skipped: int
    failed: int
    errors: list[Problem]
    notices: list[str]

    @property
    def ok(self) -> bool:
        return not self.failed


@dataclass
class _Source:
    """What has been seen so far in the file being read."""

    name: str
    ids: dict[tuple[int, str], tuple[int | None, int]] = field(default_factory=dict)
    claimed: set[int] = field(default_factory=set)
    positions: dict[tuple[int, str], int] = field(default_factory=dict)


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    batch: list[Item] = []
    size = 0
    for item in items:
        batch.append(item)
        size += len(item.content.text) if isinstance(item.content, Record) else 0
        if len(batch) >= BATCH_RECORDS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Import:
    def __init__(self, workspace: Workspace, project: ProjectChoice) -> None:
        self.workspace, self.default_project, self.now = workspace, project, clock.now()
        self.counts: Counter[str] = Counter()
        self.errors: list[Problem] = []
        self.notices: list[str] = []
        self.updated: list[int] = []
        self._source = _Source("")
        self._projects: dict[ProjectChoice, int] = {}
        self._markers: list[Marker] = []
        self._linked: list[tuple[int, int, Record]] = []

    def _project(self, sql: Sql, choice: ProjectChoice) -> int:
        choice = self.default_project if choice is CURRENT else choice
        if choice not in self._projects:
            self._projects[choice] = projects.for_writing(sql, self.workspace.folder, choice)
        return self._projects[choice]

    def add(self, sql: Sql, batch: list[Item]) -> None:
        known = Recogniser(sql)
        for item in batch:
            if item.source != self._source.name:
                self._source = _Source(item.source)
            content = item.content
            if isinstance(content, Record):
                try:
                    self.counts[self._record(sql, known, content, item.line)] += 1
                except VecmemError as problem:
                    content = problem
            if isinstance(content, Marker):
                self._markers.append(content)
            elif isinstance(content, str):
                self.notices.append(f"{item.source}: {content}" if item.source else content)
            elif isinstance(content, VecmemError):
                self.counts["failed"] += 1
                if len(self.errors) < MAX_ERRORS:
                    self.errors.append(
                        Problem(item.source, item.line, content.code, content.message, content.hint)
                    )

    def _refuse_repeat(self, record: Record, project: int, line: int | None) -> None:
        """Two texts under one name would replace each other anew on every import."""
        label, name = (
            ("id", record.id) if record.id is not None else ("source_key", record.source_key)
        )
        if name is None:
            return
        first, text = self._source.ids.setdefault(
            (project, f"{label} {name}"), (line, hash(record.text))
        )
        if text != hash(record.text):
            where = f" on line {first}" if first else ""
            raise invalid(
                f"{label} {brief(name)} is already used{where} for another text",
                f"give each its own {label}",
            )

    def _existing(self, known: Recogniser, record: Record, project: int) -> tuple[Row | None, bool]:
        """The memory that a record is, and whether the record names it or only repeats it."""
        if row := known.by_name(record, project):
            return row, True
        for row in known.alike(record, project):
            if record.thread is not None:
                # A speaker may say "ok" twice: each line of a file stands for another turn.
                if record.position is not None or row.key not in self._source.claimed:
                    return row, False
            elif (
                record.source_key is None or same_words(row, record) or row.forgotten_at is not None
            ):
                return row, False
        return None, False

    def _record(self, sql: Sql, known: Recogniser, record: Record, line: int | None) -> str:
        project = self._project(sql, record.project)
        self._refuse_repeat(record, project, line)
        if known.was_purged(record, project):
            return "skipped"
        row, named = self._existing(known, record, project)
        stamp = digest(
            known.salt, (repr(replace(record, project=None, vectors=None, model=None, past=None)),)
        )
        thread = project, record.thread or ""
        if row is None:
            after = self._source.positions.get(thread)
            position = None if after is None or record.thread is None else after + 1
            row = writing.create(
                sql,
                record,
                project,
                self.now,
                identity=known.identity(record),
                imported=stamp,
                position=position,
            )
            if record.past and (record.past.superseded_by or record.past.conflicts):
                self._linked.append((row.key, project, replace(record, text="", vectors=None)))
            outcome = "created"
        else:
            outcome = self._update(sql, row, record, stamp) if named else "skipped"
        if row.thread is not None and row.position is not None:
            self._source.positions[thread] = row.position
            if not has_own_id(record):
                self._source.claimed.add(row.key)
        return outcome

    def _update(self, sql: Sql, row: Row, record: Record, stamp: bytes) -> str:
        # An unchanged source must not undo what was done to the memory since.
        if row.forgotten_at is not None or row.imported == stamp:
            return "skipped"
        if record.past and record.past.touched_at:  # an export, which may be older than the memory
            if clock.seconds(record.past.touched_at) < row.touched_at - 1e-3 and record.text in (
                row.text,
                *(text for _, text in memories.revisions(sql, row.key)),
            ):
                return "skipped"
            record = replace(record, pinned=record.pinned or None)
        if writing.merged(row, record) == row:
            return "skipped"
        self.updated.append(writing.revise(sql, row, record, self.now, imported=stamp).key)
        return "updated"

    def _other(self, sql: Sql, link: Link, own: int) -> tuple[int, Row | None]:
        project = own if link.project is CURRENT else self._project(sql, link.project)
        return project, memories.by_id(sql, project, link.id) if link.id else None

    def finish(self, sql: Sql) -> None:
        """Links and tombstones come last: either may concern a record further down the file."""
        for key, own, record in self._linked:
            if not (record.past and memories.by_keys(sql, [key])):
                continue
            for link in record.past.superseded_by:
                project, new = self._other(sql, link, own)
                at = clock.seconds(link.at) if link.at else self.now
                if new or link.id is None:  # no id: the successor was purged
                    links.supersede(
                        sql,
                        key,
                        project if own == project_table.GLOBAL else own,
                        new and new.key,
                        at,
                    )
            for link in record.past.conflicts:
                if older := self._other(sql, link, own)[1]:
                    at = clock.seconds(link.at) if link.at else self.now
                    links.add_clash(
                        sql, links.Clash(older.key, key, at, link.reason, link.dismissed)
                    )
        for marker in self._markers:
            project = self._project(sql, marker.project)
            tombstones.add(
                sql,
                tombstones.Tombstone(marker.salt, marker.mark, project, clock.seconds(marker.at)),
            )

    @property
    def unfinished(self) -> bool:
        return bool(self._linked or self._markers)


def _brings_vectors(batch: list[Item]) -> bool:
    return any(isinstance(item.content, Record) and item.content.vectors for item in batch)


def import_items(
    workspace: Workspace,
    items: Iterable[Item],
    *,
    project: ProjectChoice,
    embed: bool,
    progress: Progress | None,
) -> Imported:
    run, read = _Import(workspace, project), 0
    for batch in _batches(items):
        if _brings_vectors(batch):
            workspace.model([])  # a new store has no active model to compare theirs with yet
        with workspace.db.write() as sql:
            run.add(sql, batch)
        read += len(batch)
        if progress:
            progress("Reading", read, None)
    if run.unfinished:
        with workspace.db.write() as sql:
            run.finish(sql)
    lifecycle.revive(workspace, run.updated)
    if embed:
        embedding.embed_pending(workspace, run.notices, progress)
    counts = run.counts
    return Imported(
        counts["created"] + counts["updated"],
        counts["updated"],
        counts["skipped"],
        counts["failed"],
        run.errors,
        run.notices,
    )
