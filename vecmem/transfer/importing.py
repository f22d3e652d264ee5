"""`import`: many records, each of which may have come before."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import NamedTuple

from vecmem.archive.scrub import try_to_scrub
from vecmem.archive.unpacking import revive
from vecmem.conflicts.settling import restore_clash
from vecmem.core import clock
from vecmem.core.errors import VecmemError
from vecmem.core.records import CURRENT, SEALED, Link, Past, Progress, ProjectChoice, Record, Watch
from vecmem.embedding import pending
from vecmem.formats.items import Bookmark, Item, Marker, NoNotes, NoteFile, Unwatch, source_of
from vecmem.memories import masking
from vecmem.memories import writer as writing
from vecmem.memories.journal import Action, Journal, Reach
from vecmem.store import batches, bookmarks, chunks, curating, links, memories, tombstones, watches
from vecmem.store import projects as project_table
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.store.projects import GLOBAL
from vecmem.text.safe import one_line
from vecmem.text.secrets import mask_secrets, secret_in_name
from vecmem.transfer.merging import Merger, Seen
from vecmem.transfer.note_files import NoteFiles
from vecmem.workspace import projects
from vecmem.workspace.model import multilingual_advice
from vecmem.workspace.workspace import Workspace

# Small enough that other writers never wait long for the lock.
BATCH_RECORDS, BATCH_CHARACTERS = 500, 1_000_000
MAX_ERRORS, PREVIEW = 10_000, 10
_MANY = 100  # memories; fewer leave the keyword indexes quick enough


class Problem(NamedTuple):
    """A line or a file that could not be imported."""

    source: str
    line: int | None
    error: str
    message: str
    hint: str


class Placed(NamedTuple):
    """How many of an import's memories went to a project. None is global."""

    project: str | None
    memories: int


@dataclass(frozen=True)
class Imported:
    """`imported` counts new and `updated` memories; `skipped` known, forgotten and purged ones.

    `sources` gives the count for each file, and in a dry run `preview` has the first few texts.
    `retired` notes were found gone from their files, which `retired_from` names. `restored` ones,
    which count as updated, were found in a file again. `batch` is what selectors and `undo` know
    the import by, if it changed anything.
    """

    imported: int
    updated: int
    skipped: int
    failed: int
    masked: int
    dry_run: bool
    sources: dict[str, int]
    preview: list[str]
    errors: list[Problem]
    notices: list[str]
    _: KW_ONLY
    retired: int = 0
    retired_from: dict[str, int] = field(default_factory=dict)
    restored: int = 0
    batch: int | None = None
    projects: list[Placed] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.failed


def _unpacked(items: Iterable[Item]) -> Iterator[Item]:
    """A file stands before its notes and again after them, so that a transaction may end among them."""
    for item in items:
        yield item
        if isinstance(item.content, NoteFile):
            yield from (Item(note, item.source, line) for note, line in item.content.notes)
            yield item


def _portions(items: Iterable[Item]) -> Iterator[list[Item]]:
    portion: list[Item] = []
    size = 0
    for item in items:
        portion.append(item)
        size += len(item.content.text) if isinstance(item.content, Record) else 0
        if len(portion) >= BATCH_RECORDS or size >= BATCH_CHARACTERS:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


class _Import:
    def __init__(
        self,
        workspace: Workspace,
        project: ProjectChoice,
        dry_run: bool,
        private: bool,
        undoable: bool,
    ) -> None:
        self._workspace, self._default_project, self._dry_run = workspace, project, dry_run
        self._now, self._private = clock.now(), private
        self.journal = (
            Journal(workspace, Action.IMPORT, self._now) if undoable and not dry_run else None
        )
        self._reach, self._saved_reach = Reach(), ""
        self._roots: set[tuple[str, int]] | None = None  # those that are watched
        self.counts: Counter[str] = Counter()
        self.sources: Counter[str] = Counter()
        self.placed: Counter[str | None] = Counter()
        self._names: dict[int, str | None] = {}
        self.errors: list[Problem] = []
        self.notices: list[str] = []
        self.secrets: list[str] = []
        self.preview: list[str] = []
        self.updated: list[int] = []
        self.files = NoteFiles(workspace, self._now)
        self._placed: dict[str, int] = {}  # the project that each file's notes went to
        self._seen = Seen("")
        self._projects: dict[ProjectChoice, int] = {}
        self._markers: list[Marker] = []
        self._linked: list[tuple[int, int, Past]] = []
        self._rehearsed: set[tuple[ProjectChoice, bytes]] = set()

    def _project(self, sql: Sql, choice: ProjectChoice) -> int:
        choice = self._default_project if choice is CURRENT else choice
        if choice not in self._projects:
            self._projects[choice] = projects.for_writing(sql, self._workspace.folder, choice)
        return self._projects[choice]

    def add(self, sql: Sql, portion: list[Item]) -> None:
        merger = Merger(sql, self._workspace, self._now, self.notices, self._private)
        merger.writer.journal = self.journal
        self._names.clear()
        self._projects.clear()  # a dry run has undone the last portion's
        for content, source, line in portion:
            if source != self._seen.name:
                self._seen = Seen(source, self._seen.ids)
            if isinstance(content, Record):
                try:
                    self._record(sql, merger, content, line)
                except VecmemError as problem:
                    content = problem
            if isinstance(content, Marker):
                self._markers.append(content)
            elif isinstance(content, Bookmark):
                # Without its bookmark a source is only read again.
                if not any(map(secret_in_name, content)):
                    bookmarks.put(sql, *content)
                    self._reach.bookmarks.append(content.key)
            elif isinstance(content, NoteFile | NoNotes):
                self._file(merger, content)
            elif isinstance(content, Watch):
                self._watch(merger, content)
            elif isinstance(content, Unwatch):
                self._unwatch(sql, content.watch)
            elif isinstance(content, str):
                self.notices.append(f"{source}: {content}" if source else content)
            elif isinstance(content, VecmemError):
                self.counts["failed"] += 1
                if len(self.errors) < MAX_ERRORS:
                    self.errors.append(
                        Problem(source, line, content.code, content.message, content.hint)
                    )

    def save(self, sql: Sql) -> None:
        """What it takes to undo the records of this transaction is committed with them."""
        if self.journal:
            self.journal.save(sql)
            if self.journal.saved and self._saved_reach != (reach := self._reach.encoded()):
                batches.set_reach(sql, self.journal.saved, reach)
                self._saved_reach = reach

    def _note_root(self, sql: Sql, root: str, project: int) -> None:
        if self._roots is None:
            self._roots = curating.watched_roots(sql)
        if (root, project) not in self._roots:
            self._roots.add((root, project))
            self._reach.roots.append((root, project))

    def _unwatch(self, sql: Sql, watch: Watch) -> None:
        project = self._project(sql, watch.project)
        watches.remove(sql, watch.path, project)
        if not (watch.is_folder or os.path.exists(watch.path)):
            self._reach.lost.append((list(watch._replace(project=None)), project))

    def _file(self, merger: Merger, file: NoteFile | NoNotes) -> None:
        if isinstance(file, NoNotes):
            for project in project_table.names(merger.sql):
                self.files.retire_all(merger, file.source, project)
        elif self.files.is_open:
            self.files.close(merger)
        else:
            project = self._placed[file.source] = self._project(merger.sql, file.project)
            self.files.open(merger, file, project)

    def _watch(self, merger: Merger, watch: Watch) -> None:
        sql, source = merger.sql, source_of(watch.path)
        if secret_in_name(watch.path):
            self.notices.append(
                f"{mask_secrets(watch.path)[0]}: not watched, as its path holds a secret"
            )
            return
        project = self._project(sql, watch.project)
        if self.journal:
            self._note_root(sql, watch.root, project)
        watches.put(sql, watch, project, source)
        if (placed := self._placed.pop(source, None)) is not None:
            before = watches.place(sql, watch.path, project, placed)
            if before is not None and before != placed:  # the file now names another project
                self.files.retire_all(merger, source, before)

    def _record(self, sql: Sql, merger: Merger, given: Record, line: int | None) -> None:
        record = writing.without_blocks(given)
        if record is not given and writing.BLOCK_NOTICE not in self.notices:
            self.notices.append(writing.BLOCK_NOTICE)
        if not record.text:  # no failure, since an export of 0.1.0 may hold such a memory
            self.counts["skipped"] += 1
            return
        in_a_file = self.files.is_open
        if not in_a_file:  # the names of a file's notes are checked by its reader
            masking.refuse_secret_names(record)
        record, secrets = masking.for_import(record)
        project = self._project(sql, record.project)
        if not in_a_file:
            self._seen.refuse_repeat(record, project, line)
        if self._dry_run and not in_a_file and merger.known.repeats(record, self._rehearsed):
            self.counts["skipped"] += 1
            return
        if self._dry_run and record.privacy in SEALED:
            record = replace(record, privacy=None)  # a dry run must not make a key
        if in_a_file:
            outcome, row = self.files.merge(merger, record, project, self._seen)
        else:
            outcome, row = merger.merge(record, project, self._seen)
        self.counts[outcome] += 1
        if outcome == "skipped" or row is None:
            return
        self.sources[self._seen.name] += 1
        if project not in self._names:
            self._names = dict(project_table.names(sql))
        self.placed[self._names[project]] += 1
        self.secrets += secrets
        if record.unmasked and masking.UNMASKED_NOTICE not in self.notices:
            self.notices.append(masking.UNMASKED_NOTICE)
        if self._dry_run and len(self.preview) < PREVIEW and given.privacy not in SEALED:
            self.preview.append(one_line(record.text, 120))
        if outcome == "updated":
            self.updated.append(row.key)
        elif record.past and (record.past.superseded_by or record.past.conflicts):
            self._linked.append((row.key, project, record.past._replace(history=(), use_log=())))

    def _other(self, sql: Sql, link: Link, own: int) -> tuple[int, Row | None, float]:
        project = own if link.project is CURRENT else self._project(sql, link.project)
        row = memories.by_id(sql, project, link.id) if link.id else None
        return project, row, clock.seconds(link.at) if link.at else self._now

    def finish(self) -> None:
        """Links and tombstones come last: either may concern a record further down the file."""
        if not (self._linked or self._markers):
            return
        with self._workspace.db.write() as sql:
            for key, own, past in self._linked:
                for row in memories.by_keys(sql, [key]):
                    self._link(sql, row, own, past)
            for project, salt, mark, at in self._markers:
                key, when = self._project(sql, project), clock.seconds(at)
                tombstones.add(sql, tombstones.Tombstone(salt, mark, key, when))

    def _link(self, sql: Sql, row: Row, own: int, past: Past) -> None:
        for link in past.superseded_by:
            project, new, at = self._other(sql, link, own)
            if link.id is None or (new and new.key != row.key):  # no id: the successor is gone
                links.supersede(
                    sql, row.key, project if own == GLOBAL else own, new.key if new else None, at
                )
        for link in past.conflicts:
            _, older, at = self._other(sql, link, own)
            if older and older.key != row.key:
                restore_clash(sql, older, row, link, at)


def _brings_vectors(portion: list[Item]) -> bool:
    return any(isinstance(item.content, Record) and item.content.vectors for item in portion)


def _tidy_words(workspace: Workspace, created: int) -> None:
    """It rewrites the indexes, so only an import that made much of them pays for it."""
    if created >= _MANY:
        with suppress(VecmemError), workspace.db.write(short_wait=True, durable=False) as sql:
            if 4 * created >= chunks.count(sql):
                chunks.merge_words(sql)


def import_items(
    workspace: Workspace,
    items: Iterable[Item],
    *,
    project: ProjectChoice,
    embed: bool,
    dry_run: bool,
    private: bool,
    progress: Progress | None,
    undoable: bool = True,
) -> Imported:
    run, read = _Import(workspace, project, dry_run, private, undoable), 0
    for portion in _portions(_unpacked(items)):
        if _brings_vectors(portion) and not dry_run:
            workspace.model([])  # a new store has no active model to compare theirs with yet
        with workspace.db.write(keep=not dry_run) as sql:
            run.add(sql, portion)
            run.save(sql)
        read += len(portion)
        if progress:
            progress("Reading", read, None)
    if not dry_run:
        run.finish()
        if run.updated:
            revive(workspace, run.updated)
            try_to_scrub(workspace, run.notices)
        _tidy_words(workspace, run.counts["created"])
        if embed:
            pending.embed_pending(workspace, run.notices, progress)
        if run.sources:
            with workspace.db.read() as sql:
                run.notices += multilingual_advice(sql)
    return Imported(
        imported=run.counts["created"] + run.counts["updated"],
        updated=run.counts["updated"],
        skipped=run.counts["skipped"],
        failed=run.counts["failed"],
        masked=len(run.secrets),
        dry_run=dry_run,
        sources=dict(run.sources),
        preview=run.preview,
        errors=run.errors,
        notices=masking.masking_notice(run.secrets) + run.notices,
        retired=len(run.files.retired),
        retired_from=dict(Counter(run.files.retired.values())),
        restored=run.files.restored,
        batch=run.journal.saved if run.journal else None,
        projects=[Placed(*each) for each in run.placed.most_common()],
    )
