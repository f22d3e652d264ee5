"""Which memory each note of a file already is, though it was edited or its file was renamed."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from vecmem.core.records import Record
from vecmem.store import memories, watches
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.text.sameness import comparable, likeness, vocabulary
from vecmem.workspace.workspace import Workspace

_ALIKE = 0.5  # the share of its words that an edited note has in common with the old one
_ALIKE_ELSEWHERE = 2 / 3  # more between files, since those of one folder often share a template
_MOST_COMPARISONS = 250_000


@dataclass
class _Strays:
    """A project's notes that another file may take over: the retired, and those of missing files."""

    by_words: dict[str, int] = field(default_factory=dict)
    missing_files: dict[str, set[str]] = field(default_factory=dict)  # each one's vocabulary
    of_missing_files: list[Row] = field(default_factory=list)


class _Pairs:
    """The notes of one file by their numbers, and the rows found for them so far."""

    def __init__(self, notes: Mapping[int, Record]) -> None:
        self.left = dict(notes)
        self.rows: dict[int, Row] = {}
        self._taken: set[int] = set()
        self.words = {number: comparable(note.text) for number, note in notes.items()}

    def take(self, number: int, row: Row | None) -> None:
        if row and row.key not in self._taken and number in self.left:
            self.rows[number] = row
            self._taken.add(row.key)
            del self.left[number]

    def free(self, rows: Iterable[Row]) -> list[Row]:
        """Retired ones come first, so that one in use wins a place in a dict."""
        left = (row for row in rows if row.key not in self._taken)
        return sorted(left, key=lambda row: row.retired_at is None) if self.left else []

    def by_words(self, rows: Iterable[Row], texts: Callable[[Row], Iterable[str]]) -> None:
        known: dict[str, list[Row]] = {}
        for row in self.free(rows):
            for text in texts(row):
                known.setdefault(comparable(text), []).append(row)
        for number in list(self.left):
            if same := known.get(self.words[number]):
                self.take(number, same.pop())

    def by_name(self, rows: Iterable[Row]) -> None:
        named = {_name(row): row for row in self.free(rows)}
        for number, note in list(self.left.items()):
            if note.source_key is not None:
                self.take(number, named.get(_name(note)))

    def by_likeness(self, rows: Iterable[Row], least: float) -> None:
        free = self.free(rows)
        if not 0 < len(self.left) * len(free) <= _MOST_COMPARISONS:
            return
        old = [(row, vocabulary(row.text)) for row in free]
        new = {number: vocabulary(note.text) for number, note in self.left.items()}
        scores = [(likeness(new[n], words), n, row) for n in new for row, words in old]
        for score, number, row in sorted(scores, key=lambda each: -each[0]):
            if score >= least:
                self.take(number, row)


def _name(note: Row | Record) -> str:
    """What tells a note from the others in its file."""
    return (note.source_key or "").removeprefix(note.source or "")


def is_from_a_file(row: Row) -> bool:
    is_imported_note = row.thread is None and row.imported is not None
    return is_imported_note and (row.source_key or "").startswith(f"{row.source}#")


def file_exists(sql: Sql, source: str) -> bool:
    """A source is a tidied path, which may not be spelt as the disk spells it."""
    return os.path.lexists(source) or any(map(os.path.lexists, watches.paths_of(sql, source)))


class Pairing:
    """One import's view of the notes that files have given. Its rows are in plain form."""

    def __init__(self, workspace: Workspace) -> None:
        self._keys = workspace.keys
        self._sealed: list[Row] | None = None
        self._strays: dict[int, _Strays] = {}
        self.claimed: set[int] = set()  # the notes that this import has found in some file

    def rows(self, sql: Sql, keys: Iterable[int]) -> list[Row]:
        return [self._keys.open(sql, row) for row in memories.by_keys(sql, keys)]

    def _sealed_notes(self, sql: Sql, project: int) -> list[Row]:
        """Their sources are encrypted, so no query finds them. Without the key there are none."""
        if self._sealed is None:
            notes = (row for row in memories.sealed_rows(sql) if row.thread is None)
            self._sealed = list(filter(is_from_a_file, (self._keys.open(sql, n) for n in notes)))
        return [row for row in self._sealed if row.project == project]

    def notes_of(self, sql: Sql, project: int, source: str) -> list[Row]:
        sealed = [row.key for row in self._sealed_notes(sql, project) if row.source == source]
        found = self.rows(sql, [*watches.notes_of(sql, project, source), *sealed])
        return [row for row in found if row.source == source]

    def _texts(self, sql: Sql, row: Row) -> list[str]:
        return [*(text for _, text in self._keys.history(sql, row)), row.text]

    def add_stray(self, sql: Sql, row: Row) -> None:
        if strays := self._strays.get(row.project):
            strays.by_words |= dict.fromkeys(map(comparable, self._texts(sql, row)), row.key)

    def _strays_in(self, sql: Sql, project: int) -> _Strays:
        if project in self._strays:
            return self._strays[project]
        strays = self._strays[project] = _Strays()
        notes = watches.notes_from_files(sql, project)
        for row in self._sealed_notes(sql, project):
            notes.append((row.key, row.source or "", row.retired_at is not None))
        missing = {source for source in {n[1] for n in notes} if not file_exists(sql, source)}
        found = self.rows(sql, [key for key, source, old in notes if old or source in missing])
        for row in sorted(found, key=lambda row: row.retired_at is None):
            self.add_stray(sql, row)
            if row.retired_at is None:
                words = strays.missing_files.setdefault(row.source or "", set())
                words |= vocabulary(row.text)
                strays.of_missing_files.append(row)
        return strays

    def _former_name(self, sql: Sql, project: int, notes: Iterable[Record]) -> str | None:
        """The missing file that these notes are most like."""
        missing = self._strays_in(sql, project).missing_files
        words = vocabulary(" ".join(note.text for note in notes)) if missing else set()
        best = max(missing, key=lambda source: likeness(words, missing[source]), default=None)
        return best if best and likeness(words, missing[best]) >= _ALIKE_ELSEWHERE else None

    def pair(
        self,
        sql: Sql,
        project: int,
        notes: Sequence[Record],
        own: Sequence[Row],
        was_purged: Callable[[Record], bool],
    ) -> tuple[dict[int, Row], list[Row]]:
        """The row of each note by its number, and the rows that the file no longer has.

        `own` are those that it had. A note is known by its words, else its name, else words that
        it once had, else its likeness.
        """
        pairs, stored = _Pairs(dict(enumerate(notes))), list(own)
        pairs.by_words(stored, lambda row: [row.text])
        pairs.left = {number: note for number, note in pairs.left.items() if not was_purged(note)}
        pairs.by_name(stored)
        pairs.by_words(stored, lambda row: self._texts(sql, row))
        for number in list(pairs.left):
            key = self._strays_in(sql, project).by_words.get(pairs.words[number])
            if key is not None and key not in self.claimed:
                pairs.take(number, next(iter(self.rows(sql, [key])), None))
        is_new = all(row.retired_at is not None for row in own)
        if pairs.left and is_new and (former := self._former_name(sql, project, notes)):
            stored += self.notes_of(sql, project, former)
            pairs.by_name(stored)
        pairs.by_likeness(stored, _ALIKE)
        if pairs.left:  # a file may have been split, or joined to another
            strays = self._strays_in(sql, project).of_missing_files
            pairs.by_likeness((r for r in strays if r.key not in self.claimed), _ALIKE_ELSEWHERE)
        found = {row.key for row in pairs.rows.values()}
        self.claimed |= found
        return pairs.rows, [row for row in stored if row.key not in found]
