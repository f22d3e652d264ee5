"""Import a whole file of notes: add the new ones, edit the changed, and retire the missing."""

from __future__ import annotations

import os
from collections import deque
from dataclasses import dataclass, replace
from typing import Any

from vecmem.core import clock
from vecmem.core.records import Record
from vecmem.formats.items import NoteFile
from vecmem.memories import masking
from vecmem.memories import writer as writing
from vecmem.memories.identity import as_worded
from vecmem.privacy.digests import digest
from vecmem.store import memories, tombstones, watches
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.transfer.given import Given
from vecmem.transfer.merging import Merger, Seen, differ_by_name
from vecmem.transfer.pairing import Pairing, file_exists, is_from_a_file
from vecmem.transfer.revising import as_given, revised
from vecmem.workspace.workspace import Workspace


@dataclass(frozen=True)
class _Open:
    """The file whose notes are coming in, which may take several transactions."""

    file: NoteFile
    paired: deque[int | None]  # for each note still to come, its memory's key
    source_keys: set[str | None]  # those that its memories have
    lacking: set[int]
    held: set[int]


def _unique_key(source: str | None) -> str:
    return f"{source}#{os.urandom(6).hex()}"


def _only_gained_labels(old: Row, new: Row) -> bool:
    """An earlier release read no titles or cues, and reading them now is no edit of the file's."""
    same = (old.text, old.source, old.retired_at) == (new.text, new.source, None)
    return same and Given.of(old).words is None


class NoteFiles:
    """One import's files of notes. Each is opened, has its notes merged in order, and is closed."""

    def __init__(self, workspace: Workspace, now: float) -> None:
        self._keys, self._now = workspace.keys, now
        self._pairing = Pairing(workspace)
        self._held: dict[str, set[int]] = {}  # the notes of each file that has been read
        self._open: _Open | None = None
        self.retired: dict[int, str] = {}  # with their sources
        self.restored = 0

    @property
    def is_open(self) -> bool:
        return self._open is not None

    def open(self, merger: Merger, file: NoteFile, project: int) -> None:
        sql, notes = merger.sql, [note for note, _ in file.notes]
        own = self._pairing.notes_of(sql, project, file.source)

        def was_purged(note: Record) -> bool:
            return merger.known.was_purged(masking.for_import(note)[0], project)

        rows, lacking = self._pairing.pair(sql, project, notes, own, was_purged)
        held = self._held[file.source] = {row.key for row in rows.values()}
        paired = deque(rows[n].key if n in rows else None for n in range(len(notes)))
        source_keys = {row.source_key for row in own}
        self._open = _Open(file, paired, source_keys, {row.key for row in lacking}, held)

    def merge(
        self, merger: Merger, note: Record, project: int, seen: Seen
    ) -> tuple[str, Row | None]:
        """As `Merger.merge`, for the open file's next note."""
        assert self._open
        key = self._open.paired.popleft()
        row = next(iter(self._pairing.rows(merger.sql, [] if key is None else [key])), None)
        if row is None and merger.known.was_purged(note, project):
            self._bury_name(merger, note, project)
            return "skipped", None
        if row and row.source == note.source:
            note = replace(note, source_key=row.source_key)
        elif note.source_key is None or note.source_key in self._open.source_keys:
            note = replace(note, source_key=_unique_key(note.source))
        # Saving a file must not make every note in it new.
        created_at = clock.moment(row.created_at) if row else self._open.file.modified
        note = replace(note, created_at=note.created_at or created_at)
        if row:
            return self._update(merger, row, note)
        outcome, row = merger.merge(note, project, seen, as_given(merger.known, note))
        if row:
            self._open.held.add(row.key)
            if row.source != note.source and is_from_a_file(row):
                self._note_repeat(merger, row, self._open.file.source)
        return outcome, row

    def close(self, merger: Merger) -> None:
        assert self._open
        done, self._open = self._open, None
        if done.file.is_whole:
            for row in self._pairing.rows(merger.sql, done.lacking - done.held):
                self._retire(merger, row)

    def retire_all(self, merger: Merger, source: str, project: int) -> None:
        for row in self._pairing.notes_of(merger.sql, project, source):
            if row.key not in self._pairing.claimed and row.key not in self._held.get(source, ()):
                self._retire(merger, row)

    def _bury_name(self, merger: Merger, note: Record, project: int) -> None:
        """So that a purged note stays out when its file is renamed, and then it is edited."""
        if note.source_key is not None:
            salt = merger.known.salt
            mark = digest(salt, ("source", note.source_key))
            tombstones.add(merger.sql, tombstones.Tombstone(salt, mark, project, self._now))

    def _mark(self, merger: Merger, row: Row, **columns: Any) -> Row:
        if row._replace(**columns) == row:
            return row
        return merger.writer.revise(row, Record(row.text), touched_at=row.touched_at, **columns)

    def _note_repeat(self, merger: Merger, row: Row, source: str) -> None:
        given = Given.of(row)
        if source not in given.also_in:
            also_in = [*given.also_in, source]
            self._mark(merger, row, given=replace(given, also_in=also_in).encoded())

    def _update(self, merger: Merger, row: Row, note: Record) -> tuple[str, Row]:
        sql, known = merger.sql, merger.known
        if row.source and row.source != note.source:
            watches.mark_unread(sql, row.source)  # it may only be on a disk that is not mounted
        if row.forgotten_at is not None or not merger.may_change(row):
            found = replace(Given.of(row), missing=False).encoded()
            place = {"source": note.source, "source_key": note.source_key}
            return "skipped", self._mark(merger, row, given=found, retired_at=None, **place)
        history = [text for _, text in self._keys.history(sql, row)]
        note = as_worded(note, [row.text, *history])
        record, given = revised(known, row, note, history)
        for source in set(Given.of(row).also_in) - set(given.also_in):
            watches.mark_unread(sql, source)  # no memory may be left that says what it says
        marks: dict[str, Any] = {"given": given.encoded(), "imported": known.stamp(note)}
        if row.identity:
            marks["identity"] = known.identity(note)  # by which another file's copy of it is known
        if writing.merged(row, record) == row and row.retired_at is None:
            return "skipped", self._mark(merger, row, **marks)
        if record.text == row.text:
            marks["touched_at"] = row.touched_at
        new = merger.writer.revise(row, record, retired_at=None, **marks)
        if new.text in history:
            self._drop_from_history(sql, new)
        if self._yields_to_a_copy(merger, new) or _only_gained_labels(row, new):
            return "skipped", new
        if row.retired_at is not None and self.retired.pop(row.key, None) is None:
            self.restored += 1
        return "updated", new

    def _drop_from_history(self, sql: Sql, row: Row) -> None:
        """The present text is no earlier one, or each switch of branch would add to the history."""
        stored, plain = memories.revisions(sql, row.key), self._keys.history(sql, row)
        for revision, (_, text) in zip(stored, plain, strict=True):
            if text == row.text:
                memories.remove_revision(sql, row.key, *revision)

    def _yields_to_a_copy(self, merger: Merger, row: Row) -> bool:
        """When two files come to say the same, the older memory stands for both."""
        alike = memories.by_identity(merger.sql, row.project, row.identity) if row.identity else []
        for other in filter(is_from_a_file, alike):
            in_use = other.retired_at is None and other.forgotten_at is None
            older, newer = sorted((row, other), key=lambda each: each.key)
            if (
                in_use
                and other.text == row.text
                and other.source != row.source
                and not newer.pinned
                and not differ_by_name(row, other)
            ):
                self._note_repeat(merger, older, newer.source or "")
                self._mark(merger, newer, retired_at=self._now)
                return newer is row
        return False

    def _may_hold(self, sql: Sql, source: str, row: Row) -> bool:
        return row.key in self._held[source] if source in self._held else file_exists(sql, source)

    def _retire(self, merger: Merger, row: Row) -> None:
        sql, given = merger.sql, Given.of(row)
        # One that is missing and yet not retired was brought back by `store`.
        if given.missing or row.retired_at is not None:
            return
        if others := [source for source in given.also_in if self._may_hold(sql, source, row)]:
            heir = others.pop(0)
            rest = replace(given, also_in=others).encoded()
            self._mark(merger, row, source=heir, source_key=_unique_key(heir), given=rest)
            watches.mark_unread(sql, heir)
            return
        if not merger.may_change(row):  # whoever makes a note P0 will want its plain source gone
            return
        missing = replace(given, missing=True, also_in=()).encoded()
        self._mark(merger, row, retired_at=self._now, given=missing)
        self._pairing.add_stray(sql, row)
        if row.forgotten_at is None:
            self.retired[row.key] = row.source or ""
