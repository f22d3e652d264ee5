"""Apply one imported record to the store: create it, edit its memory, or skip it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from vecmem.core import clock
from vecmem.core.errors import invalid, quoted
from vecmem.core.records import SEALED, Kind, Record
from vecmem.memories import writer as writing
from vecmem.memories.audiences import refuse_importing_over
from vecmem.memories.identity import Recogniser, as_worded, forms, has_own_id
from vecmem.privacy import gate
from vecmem.store import curating
from vecmem.store.database import Sql
from vecmem.store.memories import Row
from vecmem.transfer.given import Given
from vecmem.workspace.workspace import Workspace

P0_NOTICE = "P0 memories were left as they are; with --private an import changes them too"


class _Use(NamedTuple):
    """Where a name was first used, and a hash of the text that it named."""

    source: str
    line: int | None
    text: int


@dataclass
class Seen:
    """What has been seen so far in the file being read. `ids` are those of the whole import."""

    name: str
    ids: dict[tuple[int, str], _Use] = field(default_factory=dict)
    keys: dict[tuple[int, str], _Use] = field(default_factory=dict)
    claimed: set[int] = field(default_factory=set)
    positions: dict[tuple[int, str], int] = field(default_factory=dict)
    thread: str = ""
    turn_keys: dict[tuple[int, str], _Use] = field(default_factory=dict)

    def refuse_repeat(self, record: Record, project: int, line: int | None) -> None:
        """Two texts under one name would replace each other anew on every import."""
        label = "source_key" if record.id is None else "id"
        if (name := getattr(record, label)) is None:
            return
        use = _Use(self.name, line, hash(record.text))
        first = self._names(record).setdefault((project, name), use)
        # One export of a store may well follow another, and tells which is the later.
        if first.text != use.text and (first.source == self.name or not record.past):
            where = "" if first.source == self.name else f" in {first.source}"
            where += f" on line {first.line}" if first.line else ""
            raise invalid(
                f"{label} {quoted(name)} is already used{where} for another text",
                f"give each its own {label}, or none",
            )

    def _names(self, record: Record) -> dict[tuple[int, str], _Use]:
        """Turns' keys are kept for one thread at a time, as an export may hold millions."""
        if record.id is not None:
            return self.ids
        if record.thread is None:
            return self.keys
        if record.thread != self.thread:
            self.thread, self.turn_keys = record.thread, {}
        return self.turn_keys


def _is_named_by_its_file(note: Row | Record) -> bool:
    """A section of rules is the same rule, whichever agent's file it was copied to."""
    is_whole = note.source_key == f"{note.source}#"
    is_a_section = (note.source_key or "").startswith(f"{note.source}#")
    return bool(note.title) and (is_whole or (is_a_section and note.kind != Kind.PROCEDURAL))


def differ_by_name(one: Row | Record, other: Row | Record) -> bool:
    """Notes with the same words are about two things, if their files give them two titles."""
    are_named = _is_named_by_its_file(one) and _is_named_by_its_file(other)
    return are_named and one.source != other.source and one.title != other.title


def _relabelled(row: Row, record: Record) -> tuple[Record, str | None]:
    """A source that no longer gives a title or cues takes back its own, and only those."""
    before = Given.of(row)
    if before.words is not None:  # they are a file's, and this record is from somewhere else
        return record, row.given
    given = replace(before, title=record.title, cues=record.cues or ()).encoded()
    if record.title is None and row.title == before.title:
        record = replace(record, title="")
    if not record.cues:
        record = replace(record, cues=tuple(c for c in row.cue_list if c not in before.cues))
    return record, given


class Merger:
    """Merges records into the store, within one transaction."""

    def __init__(
        self, sql: Sql, workspace: Workspace, now: float, notices: list[str], private: bool
    ) -> None:
        self.sql, self._keys = sql, workspace.keys
        self.known = Recogniser(sql, workspace, private=private)
        self._private, self._notices = private, notices
        self._destinations: dict[int, list[int]] = {}
        self.writer = writing.Writer(sql, workspace, now, notices)

    def may_change(self, row: Row) -> bool:
        """The answer and its notice are the same whatever the record says, and so tell nothing."""
        allowed = gate.may_see(row, self._private)
        if not allowed and P0_NOTICE not in self._notices:
            self._notices.append(P0_NOTICE)
        return allowed

    def merge(
        self, record: Record, project: int, seen: Seen, given: Given | None = None
    ) -> tuple[str, Row | None]:
        """The outcome (created, updated or skipped), and the memory unless it was purged."""
        if self.known.was_purged(record, project):
            return "skipped", None
        row, named = self.known.for_import(record, project, seen.claimed)
        if row is None:
            row, named = self._moved_away(record, project, seen)
        if row and not named and differ_by_name(row, record):
            row = None
        thread = project, record.thread or ""
        if row is None:
            after = seen.positions.get(thread)
            position = None if after is None or record.thread is None else after + 1
            marks = {"identity": self.known.identity(record), "imported": self.known.stamp(record)}
            given = given or Given(record.title, record.cues or ())
            row = self.writer.create(
                record, project, position=position, given=given.encoded(), **marks
            )
            outcome = "created"
        else:
            outcome = self._update(row, record, named) if self.may_change(row) else "skipped"
        if row.thread is not None and row.position is not None:
            seen.positions[thread] = row.position
            if not has_own_id(record) and None in (record.position, record.source_key):
                seen.claimed.add(row.key)
        return outcome, row

    def _moved_away(self, record: Record, project: int, seen: Seen) -> tuple[Row | None, bool]:
        """A memory that was moved to another project is still its source's."""
        if project not in self._destinations:
            self._destinations[project] = curating.destinations(self.sql, project)
        for other in self._destinations[project]:
            row, named = self.known.for_import(record, other, seen.claimed)
            if row and row.imported and curating.has_left(self.sql, row.key, project):
                return row, named
        return None, False

    def _is_outdated(self, row: Row, record: Record) -> bool:
        """Whether it is an export from before the memory last changed."""
        touched = record.past and record.past.touched_at
        if not touched or clock.seconds(touched) >= row.touched_at - 1e-3:
            return False
        return record.text in (row.text, *(text for _, text in self._keys.history(self.sql, row)))

    def _as_imported(self, row: Row, record: Record) -> Record:
        """An unchanged source is known as such, though it was masked in another way."""
        for form in forms(record)[1:]:
            if self.known.stamp(replace(form, author=None)) == row.imported:
                return replace(form, title=record.title, cues=record.cues)
        return as_worded(record, [row.text])

    def _update(self, row: Row, record: Record, named: bool) -> str:
        if record.other_forms:
            record = self._as_imported(row, record)
        stamp, touch = self.known.stamp(record), {}
        # An earlier release read none of these. They are all that is new, and no sign of a use.
        unlabelled = replace(record, title=None, cues=None, author=None)
        if stamp != row.imported == self.known.stamp(unlabelled):
            record = Record(row.text, title=record.title, cues=record.cues, author=record.author)
            touch = {"touched_at": row.touched_at}
        # A file may raise a level but never lower it. P0, the highest, sorts first.
        if record.privacy and record.privacy >= row.privacy:
            record = replace(record, privacy=None)
        if row.sealed:
            return "skipped"
        # An unchanged source must not undo what was done to the memory since.
        if (
            not named
            or row.forgotten_at is not None
            or row.imported == stamp
            or self._is_outdated(row, record)
        ):
            if record.privacy not in SEALED or row.imported == stamp:
                return "skipped"
            record, given = Record(row.text, privacy=record.privacy), row.given
        else:
            record, given = _relabelled(row, record)
        if record.past and record.past.touched_at:
            record = replace(record, pinned=record.pinned or None)
        if writing.merged(row, record) == row:
            return "skipped"
        refuse_importing_over(self.sql, row)
        self.writer.revise(row, record, imported=stamp, given=given, **touch)
        return "updated"
